"""Workflows as Airflow tasks. Needs the `airflow` extra."""

from fire_nodes.airflow.operator import FireNodesOperator

__all__ = ["FireNodesOperator"]
