"""The Spark settings that hold while a workflow is planned and run, and no longer."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from fire_nodes.core.conf import temporarily
from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.failures import root_cause
from fire_nodes.core.spark import SparkSession
from fire_nodes.engine import connect, java
from fire_nodes.engine.hosts import is_databricks, is_remote
from fire_nodes.engine.profiles import (
    COMPILE_LONG_METHODS,
    DRIVER_JAVA_OPTIONS,
    EXECUTOR_JAVA_OPTIONS,
    adds_up,
    platform_of,
)
from fire_nodes.engine.session import is_ours

# Our meaning of users' text depends on these.
_REQUIRED = {
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.variable.substitute": "false",
}

# Used unless the session, the cluster or the workflow has its own value.
_DEFAULTS = {
    "spark.sql.session.timeZone": "UTC",
    # Deriving constraints takes exponential time along a chain of computed columns.
    "spark.sql.constraintPropagation.enabled": "false",
    # Java's own tables of letter case are quicker than ICU's, and are what Spark 3.5 uses.
    "spark.sql.icu.caseMappings.enabled": "false",
    # Other readers overflow on Spark's own INT96 beyond the year 2262, as in 9999-12-31.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    # Spark 3.5 would refuse to write a date such as 0001-01-01.
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
}

# With few cores, one task more than there are cores would leave the others idle for half a stage.
_TASKS_PER_LOCAL_CORE = 4
_LOCAL_DEFAULTS = {"spark.sql.adaptive.advisoryPartitionSizeInBytes": "16m"}


@contextmanager
def applied(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[list[str]]:
    """Yields the names of the `settings` that came too late for a session that is running."""
    if is_remote(spark):
        if not is_databricks():
            connect.require_apache_spark(spark)
    elif is_ours(spark):
        settings = java.not_overridden(settings)
    wanted = {key: value for key, value in _defaults(spark).items() if _own(spark, key) is None}
    wanted |= settings
    # Setting one that is deprecated draws a warning, even if it changes nothing.
    wanted |= {k: v for k, v in _REQUIRED.items() if k in wanted or spark.conf.get(k) != v}
    too_late = []
    with ExitStack() as restore:
        for key, value in wanted.items():
            before = _own(spark, key)
            if before == value or (adds_up(key) and before is not None):
                continue
            try:
                restore.enter_context(temporarily(spark, {key: value}))
            except Exception as error:
                if "Cannot modify" not in str(error):
                    raise WorkflowError(root_cause(error), field=f"spark.{key}") from error
                too_late.append(key)
        yield too_late


def _own(spark: SparkSession, key: str) -> str | None:
    return spark.conf.get(key, None)


def _defaults(spark: SparkSession) -> dict[str, str]:
    # Files are split by the number of cores, and two jobs of a run must split them alike even if
    # executors come and go.
    cores = (
        connect.default_parallelism(spark)
        if is_remote(spark)
        else spark.sparkContext.defaultParallelism
    )
    is_local = platform_of(_own(spark, "spark.master") or "") == "local"
    tasks = cores * _TASKS_PER_LOCAL_CORE if is_local else cores
    defaults = {**_DEFAULTS, "spark.sql.files.minPartitionNum": str(tasks)}
    defaults |= _LOCAL_DEFAULTS if is_local else {}
    java_options = _own(spark, DRIVER_JAVA_OPTIONS if is_local else EXECUTOR_JAVA_OPTIONS)
    if COMPILE_LONG_METHODS not in (java_options or ""):
        defaults["spark.sql.codegen.hugeMethodLimit"] = "8000"
    return defaults
