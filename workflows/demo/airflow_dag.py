"""The demo as a daily Airflow DAG. Point Airflow's DAG folder here, or copy this folder into it."""

from datetime import datetime, timedelta
from pathlib import Path

from airflow.sdk import DAG, Param, task

from fire_nodes.airflow import FireNodesOperator

HERE = Path(__file__).parent

with DAG(
    "fire_nodes_demo",
    schedule="@daily",
    start_date=datetime(2027, 1, 1),
    params={"out": Param("/tmp/fire-nodes-demo", description="Gets one folder for each day.")},
) as dag:
    orders = FireNodesOperator(
        task_id="orders",
        conn_id="spark_default",
        workflow=str(HERE / "workflow.json"),
        parameters={
            "orders": str(HERE / "orders.csv"),
            "out": "{{ params.out }}/{{ dag_run.run_after | ds }}",
        },
        retries=2,
        retry_delay=timedelta(minutes=5),
    )

    @task
    def rejected_orders(report):
        return report["outputs"]["rejected"]["rows"]

    rejected_orders(orders.output)
