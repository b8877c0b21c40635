# A Spark master, two workers and a job:  docker compose --file docker/compose.yaml run --rm job
name: fire-nodes

x-spark: &spark
  image: fire-nodes
  pull_policy: never
  # The driver and the executors must find the data under the same path.
  volumes: ["data:/data"]

x-worker: &worker
  <<: *spark
  command: >-
    /opt/spark/bin/spark-class org.apache.spark.deploy.worker.Worker
    --cores 1 --memory 1g --work-dir /opt/spark/work-dir spark://master:7077
  depends_on: [master]

services:
  master:
    <<: *spark
    build: {context: .., dockerfile: docker/Dockerfile}
    command: >-
      /opt/spark/bin/spark-class org.apache.spark.deploy.master.Master
      --host master --port 7077 --webui-port 8080
    environment:
      # This port would run anybody's program.
      SPARK_MASTER_OPTS: -Dspark.master.rest.enabled=false
    ports: ["127.0.0.1:8080:8080"]

  worker-1: *worker
  worker-2: *worker

  job:
    <<: *spark
    command: >-
      fire-nodes submit /opt/workflows/suppliers/workflow.json --master spark://master:7077
      --var in=/opt/workflows/suppliers/data --var out=/data/suppliers
    depends_on: [worker-1, worker-2]

volumes:
  data:
