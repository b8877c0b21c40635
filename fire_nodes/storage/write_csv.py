"""Writing CSV files."""

from typing import Any

from fire_nodes.core.names import col
from fire_nodes.core.node import Example
from fire_nodes.core.registry import register
from fire_nodes.core.spark import DataFrame, F, T
from fire_nodes.storage.sinks import FileSink


@register
class WriteCsv(FileSink):
    """Writes CSV files with a header. Arrays, maps and structs are written as JSON."""

    example = Example({"path": "out/orders", "mode": "overwrite"})

    @property
    def extension(self) -> str:
        return "csv"

    def writer(self, df: DataFrame) -> Any:
        nested = [f.name for f in df.schema if not isinstance(f.dataType, T.AtomicType)]
        df = df.withColumns({name: F.to_json(col(name)) for name in nested})
        return df.write.format("csv").options(
            header=True, escape='"', ignoreLeadingWhiteSpace=False, ignoreTrailingWhiteSpace=False
        )
