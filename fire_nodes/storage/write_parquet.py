"""Writing Parquet files."""

from typing import Any

from fire_nodes.core.node import Example
from fire_nodes.core.registry import register
from fire_nodes.core.spark import DataFrame
from fire_nodes.storage.sinks import FileSink


@register
class WriteParquet(FileSink):
    """Writes Parquet files."""

    example = Example({"path": "out/orders", "mode": "overwrite"})

    @property
    def extension(self) -> str:
        return "parquet"

    def writer(self, df: DataFrame) -> Any:
        return df.write.format("parquet")
