"""From a Spark file scan to a table."""

from fire_nodes.core.ordering import in_file_order
from fire_nodes.core.spark import Column, DataFrame, F
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table


def scanned(df: DataFrame, step: Step, *, files: int, row: str | None = None) -> Table:
    """`row` names the format's own row index in Spark's file metadata, if it has one."""
    table = Table.of(df, step.context)
    if not step.order_wanted:
        return table
    metadata = file_metadata(df)
    file = metadata["file_path"] if files > 1 else None
    index = metadata[row] if row else F.monotonically_increasing_id()
    return in_file_order(table, file, metadata["file_block_start"], index)


def file_metadata(df: DataFrame) -> Column:
    name = "_metadata"
    while name in (column.lower() for column in df.columns):
        name = f"_{name}"  # This is how Spark avoids a data column of that name.
    return F.col(name)
