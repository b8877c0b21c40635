"""Spark settings that hold for a while."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from fire_nodes.core.spark import SparkSession


@contextmanager
def temporarily(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    with ExitStack() as restore:
        for key, value in settings.items():
            before = spark.conf.get(key, None)
            spark.conf.set(key, value)
            if before is None:
                restore.callback(spark.conf.unset, key)
            else:
                restore.callback(spark.conf.set, key, before)
        yield
