"""The first rows of a table, as text."""

from __future__ import annotations

from fire_nodes.core.names import col
from fire_nodes.core.report import Sample
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.table import Table
from fire_nodes.nodes.to_text import as_text


def first_rows(table: Table, count: int) -> Sample:
    keys = table.order.expressions() if table.order else []
    df = table.df.orderBy(*keys) if keys else table.df
    kinds = {name: table.types[name] for name in table.columns}
    rows = df.limit(count).select(*(shown(col(name), kind) for name, kind in kinds.items()))
    types = {name: kind.simpleString() for name, kind in kinds.items()}
    return Sample(types, list(map(list, rows.collect())))


def shown(value: Column, kind: T.DataType) -> Column:
    """Spark makes the text, because Python would move timestamps to the machine's time zone."""
    return F.hex(value) if isinstance(kind, T.BinaryType) else as_text(value, kind)
