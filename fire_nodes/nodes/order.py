"""Nodes that set or use the order of rows."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from fire_nodes.core.fields import Name, SortKeys
from fire_nodes.core.node import Example, InOrder, RowTransform, Transform
from fire_nodes.core.ordering import order_of, sorted_by
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table


@register
class Sort(Transform):
    """Orders the rows, for later nodes and for the output.

    It is stable and puts nulls last. The last `Sort` leads, and the earlier order breaks ties.
    """

    by: Annotated[SortKeys, Field(min_length=1)]
    """The columns to order by, the most important first."""

    vendor_names = {"BDB": "Sorting"}
    example = Example(
        {"by": [{"column": "stock", "order": "descending"}]},
        given=[("item", "stock"), ("hat", None), ("coat", 4), ("scarf", 12)],
        result=[("item", "stock"), ("scarf", 12), ("coat", 4), ("hat", None)],
    )

    @property
    def needs_order(self) -> bool:
        return True

    def apply(self, table: Table, step: Step) -> Table:
        table = sorted_by(table, self.by)
        return replace(table, order=replace(order_of(table), requested=True))


@register
class GeneratePrimaryKey(InOrder, RowTransform):
    """Adds a unique whole number as the first column.

    The keys follow from the order of the rows alone, so they are the same on any cluster.
    """

    mode: Literal["contiguous", "nonContiguous"] = "contiguous"
    """1, 2, 3... in table order; or positive numbers of up to 15 digits that look random."""
    output: Name = "Primary_column"
    """The new column."""

    vendor_names = {"BDB": "Generate Primary Key"}
    example = Example(
        {},
        given=[("item",), ("coat",), ("scarf",)],
        result=[("Primary_column", "item"), (1, "coat"), (2, "scarf")],
    )

    def compute(self, row: Row) -> None:
        number = row.number(self.order_by)
        row.add(
            self.output, number if self.mode == "contiguous" else _scrambled(row, number), "start"
        )


def _scrambled(row: Row, number: Column) -> Column:
    """A Feistel network over 48 bits. Each round can be undone, so no two numbers collide."""
    bits, mask = 24, 2**24 - 1
    left, right = F.shiftright(number, bits), number.bitwiseAND(mask)
    for round_number in range(3):
        noise = F.xxhash64(right, F.lit(round_number)).bitwiseAND(mask)
        left, right = right, row.let(left.bitwiseXOR(noise))
    return F.shiftleft(left, bits) + right + 1
