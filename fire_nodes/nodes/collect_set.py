"""Giving each row something that its whole group has."""

from dataclasses import replace
from functools import reduce
from operator import and_

from pydantic import model_validator

from fire_nodes.core.audit import Reads
from fire_nodes.core.fields import Name, Names
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import F
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import key_names

_BROADCAST_BYTES = 32 * 2**20
_BYTES_PER_VALUE = 24  # What Spark's rows spend on a value beside its text, roughly.


@register
class CollectSet(RowTransform):
    """Gives every row the distinct values that a column has in the row's group.

    They come as a sorted array without nulls. A null key is a group of its own.
    """

    column: Name
    """The values to collect."""
    partition_by: Names = []
    """The columns that make a group. Without any, the table is one group."""
    output: Name | None = None
    """The new column. `<column>_collect_set_1` if left out."""
    replace: bool = False
    """Puts the array in the place of `column` instead."""

    vendor_names = {"BDB": "Collect Set"}
    example = Example(
        {"column": "size", "partitionBy": ["item"], "output": "sizes"},
        given=[("item", "size"), ("coat", "S"), ("hat", None), ("coat", "M"), ("coat", "S")],
        result=[
            ("item", "size", "sizes"),
            ("coat", "S", ["M", "S"]),
            ("hat", None, []),
            ("coat", "M", ["M", "S"]),
            ("coat", "S", ["M", "S"]),
        ],
    )

    @model_validator(mode="after")
    def _fields_agree(self) -> "CollectSet":
        if self.replace and self.output:
            raise ValueError("replace makes no new column. Remove it, or remove output.")
        return self

    def compute(self, row: Row) -> None:
        (value,) = map(col, key_names(row.table, [self.column]))
        keys = map(col, key_names(row.table, self.partition_by))
        table = row.table.shared()
        name, named_keys = hidden_name("set"), {hidden_name("key"): key for key in keys}
        # Distinct first: that is generated code, and it shrinks a huge group before any shuffle.
        pairs = table.df.select(*(k.alias(n) for n, k in named_keys.items()), value.alias(name))
        collected = F.sort_array(F.collect_list(name)).alias(name)
        df = pairs.distinct().groupBy(*named_keys).agg(collected)
        sets = table.derive(df, [*named_keys, name], reads=Reads.SHUFFLED).kept()

        # A broadcast leaves every row where it is, so the order stands and no key is too big.
        is_small = _bytes_in(sets, name) <= _BROADCAST_BYTES
        same = reduce(and_, (k.eqNullSafe(F.col(n)) for n, k in named_keys.items()), F.lit(True))
        joined = table.df.join(F.broadcast(sets.df) if is_small else sets.df, same, "left")
        # Spark drops a sort below a join, unless the rows were kept, as only a run does.
        stays = is_small and table.context.is_run
        order = table.order if stays else table.order and table.order.scattered()
        row.table = table.derive(joined, table.columns, order=order, reads=Reads.SHUFFLED)
        row.table = replace(row.table, cost=table.cost + 1) if is_small else row.table
        output = self.output or f"{row.name(self.column)}_collect_set_1"
        row.put(self.column, F.col(name), None if self.replace else output)


def _bytes_in(sets: Table, array: str) -> int:
    text = F.octet_length(F.struct(*sets.columns).cast("string"))
    values = F.array_size(array).cast("long") + len(sets.columns)
    return sets.collect(sets.df.agg(F.sum(text + values * _BYTES_PER_VALUE)))[0][0] or 0
