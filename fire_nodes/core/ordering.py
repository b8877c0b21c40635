"""Giving a table an order, and using it, without ever sending all rows through one task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fire_nodes.core.audit import Reads
from fire_nodes.core.fields import SortKey
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.order import Key, Order, Stretch
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.table import COSTLY, Table

PARTITION_SHIFT = 33  # monotonically_increasing_id holds the partition above this bit.


def as_it_lies(table: Table) -> Table:
    """Takes the order in which Spark happens to hold the rows as the table's order."""
    name = hidden_name("row")
    stamped = table.with_hidden({name: F.monotonically_increasing_id()})
    # Costly, so that all readers share one copy: another job might find another order.
    return replace(stamped, order=Order((Key(name),), blocks=()), cost=COSTLY)


def sorted_by(table: Table, by: Sequence[SortKey]) -> Table:
    """Lets these columns lead the order, with the earlier order for ties. No row moves yet."""
    if not by:
        return table
    for key in by:
        table.column(
            key.column, T.AtomicType, T.ArrayType, T.StructType, wanted="a type that has an order"
        )
    leading = [Key(table.find(key.column), key.order == "descending") for key in by]
    earlier = order_of(table)
    return replace(table, order=Order((*leading, *earlier.keys), requested=earlier.requested))


def arranged(table: Table) -> Table:
    """Moves the rows so that partitions, and the rows in each, are in table order."""
    order = order_of(table)
    if order.blocks == ():
        return table
    table = table.shared()  # A sort reads its input twice, first to choose the partitions.
    df = table.df.orderBy(*order.expressions())
    order = replace(order.scattered(), blocks=())
    return table.derive(df, table.columns, order=order, reads=Reads.REPEATEDLY)


class Numbered(NamedTuple):
    table: Table
    number: Column
    """1 to `rows`. A hidden column, which lasts until `select`."""
    rows: int


def numbered(table: Table, by: Sequence[SortKey] = ()) -> Numbered:
    """Numbers the rows in table order or, leaving that order as it is, by other columns.

    One light job counts the rows of each stretch. A row's number is then its place in its
    stretch plus the sizes of the stretches before it.
    """
    original = order_of(table)
    table = _counted(_repeatable(sorted_by(table, by)))
    stretches = order_of(table).stretches or ()
    row_id, number = hidden_name("id"), hidden_name("number")
    table = table.with_hidden({row_id: F.monotonically_increasing_id()})
    table = table.with_hidden({number: F.expr(_number_sql(row_id, stretches))})
    if by:
        table = replace(table, order=original.scattered())
    return Numbered(table, F.col(number), sum(stretch.rows for stretch in stretches))


def in_order_of(table: Table, number: Column) -> Table:
    """Lets the rows' numbers stand for all keys, which lightens a shuffle."""
    key = hidden_name("number")
    order = Order((Key(key),), requested=order_of(table).requested)
    return replace(table.with_hidden({key: number}), order=order)


def order_of(table: Table) -> Order:
    assert table.order is not None, "A node that uses row order must say so with `needs_order`."
    return table.order


def _repeatable(table: Table) -> Table:
    order = order_of(table)
    if order.blocks is None:
        # Two jobs would split a sort differently, so it is kept. A lost partition comes back the
        # same, because the keys tell all rows apart.
        table = arranged(table)
        return replace(table, order=replace(order_of(table), repeatable=True)).kept()
    return table if order.repeatable else table.kept()


def _counted(table: Table) -> Table:
    order = order_of(table)
    if order.stretches is not None:
        return table
    blocks = order.blocks or ()
    row_id = hidden_name("id")
    ids = table.df.select(*map(col, blocks), F.monotonically_increasing_id().alias(row_id))
    summary = ids.groupBy(*map(col, blocks), F.shiftright(row_id, PARTITION_SHIFT)).agg(
        F.min(row_id), F.count(row_id)
    )
    stretches = tuple(Stretch(*row[-2:]) for row in sorted(table.collect(summary)))
    return replace(table, order=replace(order, stretches=stretches))


def _number_sql(row_id: str, stretches: Sequence[Stretch]) -> str:
    """Adds to each id the offset of its stretch, from arrays with one entry per partition."""
    by_partition: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    first_number = 1
    for first_id, rows in stretches:
        by_partition[first_id >> PARTITION_SHIFT].append((first_id, first_number - first_id))
        first_number += rows
    partitions = [
        sorted(by_partition.get(index, [(0, 0)]))
        for index in range(max(by_partition, default=0) + 1)
    ]

    def lookup(nth: int, part: int) -> str:
        values = (found[min(nth, len(found) - 1)][part] for found in partitions)
        array = ",".join(f"{value}L" for value in values)
        return f"array({array})[int(shiftright({row_id}, {PARTITION_SHIFT}))]"

    def search(low: int, high: int) -> str:
        if high - low == 1:
            return lookup(low, 1)
        middle = (low + high) // 2
        return f"if({row_id} < {lookup(middle, 0)}, {search(low, middle)}, {search(middle, high)})"

    return f"{row_id} + {search(0, max(map(len, partitions)))}"
