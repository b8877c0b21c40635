"""What a Spark session needs in order to use Delta."""

from fire_nodes.core.errors import RunError
from fire_nodes.core.failures import root_cause
from fire_nodes.core.spark import SparkSession, sql

DELTA_SETTINGS = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}


def delta_package() -> str:
    """The Maven coordinates that go with the installed delta-spark and pyspark."""
    from delta import configure_spark_with_delta_pip

    builder = configure_spark_with_delta_pip(sql.SparkSession.Builder())
    return str(builder._options["spark.jars.packages"])


def require_delta(spark: SparkSession) -> None:
    try:
        # Only Delta's parser knows this statement, and EXPLAIN does not run it.
        spark.sql("EXPLAIN DESCRIBE DETAIL delta.`/`")
    except Exception as error:
        settings = " ".join(f"--conf {key}={value}" for key, value in DELTA_SETTINGS.items())
        raise RunError(
            f"The workflow uses Delta, and this Spark session has none ({root_cause(error)}). "
            f"Start Spark with: --packages {delta_package()} {settings}"
        ) from error
