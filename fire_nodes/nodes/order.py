"""Nodes that set or use the order of rows."""

import time
from dataclasses import replace
from decimal import Decimal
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

    @property
    def requests_order(self) -> bool:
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


@register
class RandomNumber(InOrder, RowTransform):
    """Adds a random decimal with 15 places, at least 0 and less than 1.

    A row's number follows from the seed and the row's place in the table, so one seed and one
    input give the same numbers on any cluster.
    """

    output: Name
    """The new column."""
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    """Taken from the clock if left out. The run's report gives it either way."""

    vendor_names = {"BDB": "Random Number Between Zero and One"}
    example = Example(
        {"output": "draw", "seed": 7},
        given=[("item",), ("coat",), ("scarf",)],
        result=[
            ("item", "draw"),
            ("coat", Decimal("0.148328363424865")),
            ("scarf", Decimal("0.994807287660699")),
        ],
    )

    def compute(self, row: Row) -> None:
        seed = time.time_ns() // 1000 if self.seed is None else self.seed
        row.step.report.details["seed"] = seed
        noise = F.xxhash64(F.lit(seed).cast("long"), row.number(self.order_by))
        digits = F.pmod(noise, F.lit(10**15)).cast("decimal(15,0)")
        row.add(self.output, (digits * F.lit(Decimal("1e-15"))).cast("decimal(15,15)"))
