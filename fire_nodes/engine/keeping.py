"""Holding a table's rows for the jobs of one run.

A checkpoint costs the least planning and cuts the plan short, but it holds two Java objects for
each row, which the garbage collector must copy, and it is lost with its executor. A cache of one
struct column holds the same bytes in large blocks, and can be computed again.
"""

from contextlib import ExitStack

from fire_nodes.core.conf import temporarily
from fire_nodes.core.spark import DataFrame, F, sql
from fire_nodes.engine.hosts import is_remote

SMALL_BYTES = 32 << 20
_MERGING_SMALL_PARTITIONS = {"spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true"}


def is_small(df: DataFrame) -> bool:
    """By Spark's estimate, which for cached rows is exact."""
    stats = df._jdf.queryExecution().optimizedPlan().stats()
    return int(str(stats.sizeInBytes())) <= SMALL_BYTES


def checkpointed(df: DataFrame, release: ExitStack) -> DataFrame:
    kept = df.localCheckpoint()
    if is_remote(df.sparkSession):
        release.callback(id, kept)  # The client releases a checkpoint together with its DataFrame.
    else:
        release.callback(kept._jdf.queryExecution().logical().rdd().unpersist, False)
    return kept


def cached(df: DataFrame, release: ExitStack) -> DataFrame:
    """The rows in one column, for `unpacked`."""
    packed = df.select(F.struct("*").alias("row"))
    with temporarily(df.sparkSession, _MERGING_SMALL_PARTITIONS):
        release.callback(packed.persist().unpersist)
        packed.write.format("noop").mode("overwrite").save()
    return packed


def unpacked(packed: DataFrame) -> DataFrame:
    return packed.select("row.*")


def without_history(df: DataFrame) -> DataFrame:
    """The same rows with no plan behind them. Spark describes nested caches in exponential time."""
    spark, rows = df.sparkSession, df._jdf.queryExecution().toRdd()
    return sql.DataFrame(
        spark._jsparkSession.internalCreateDataFrame(rows, df._jdf.schema(), False), spark
    )
