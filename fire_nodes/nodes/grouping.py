"""What the nodes that compare rows with each other share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fire_nodes.core.audit import Reads
from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.order import Key, Order
from fire_nodes.core.spark import Column, F, T, sql
from fire_nodes.core.table import Table


def key_names(table: Table, names: Sequence[str]) -> list[str]:
    """The table's spelling of columns whose values will be compared, each once."""
    for name in names:
        if not _is_comparable(kind := table.type_of(name)):
            raise WorkflowError(
                f"Column '{name}' holds {kind.simpleString()}, which cannot be compared. "
                "Leave it out, or put a ChangeToString first.",
                subject=name,
            )
    return list(dict.fromkeys(map(table.find, names)))


def _is_comparable(kind: T.DataType) -> bool:
    if isinstance(kind, T.ArrayType):
        return _is_comparable(kind.elementType)
    if isinstance(kind, T.StructType):
        return all(_is_comparable(field.dataType) for field in kind)
    return kind.typeName() not in ("map", "variant")


def window_by(table: Table, names: Sequence[str]) -> sql.WindowSpec:
    """A window for each group.

    Spark sorts by the first eight bytes of the first key, and must fetch both rows when those tie,
    as they do for addresses and prefixed codes. A hash in front seldom ties.
    """
    keys = key_names(table, names)
    texts = [col(key) for key in keys if table.type_of(key) == T.StringType()]
    return sql.Window.partitionBy(*([F.xxhash64(*texts)] if texts else []), *map(col, keys))


def doubt_common_audits(tables: Sequence[Table]) -> None:
    """A check that lies upstream of two inputs sees its rows twice."""
    for audit, inputs in Counter(audit for table in tables for audit in table.audits).items():
        if inputs > 1:
            audit.doubt(Reads.PARTLY)


def in_group_order(result: Table, groups: Sequence[str], source: Table) -> Table:
    """A table with one row for each group of `source`, ordered by group."""
    requested = bool(source.order and source.order.requested)
    if groups:
        return replace(result, order=Order(tuple(map(Key, groups)), requested=requested))
    only = hidden_name("group")  # Spark cannot sort by nothing, so even one row gets a key.
    order = Order((Key(only),), blocks=(), requested=requested)
    return replace(result.with_hidden({only: F.lit(0)}), order=order)


def rising(keys: Sequence[Key]) -> list[Column]:
    """The fields of a struct that grows along ascending keys. Alone, it would put nulls first."""
    return [part for key in keys for part in (col(key.column).isNull(), col(key.column))]


def packed(values: Sequence[Column]) -> Column:
    """A struct whose fields are `_0`, `_1`..., whatever the values are called."""
    return F.struct(*(value.alias(f"_{index}") for index, value in enumerate(values)))
