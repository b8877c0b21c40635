"""Nodes that choose rows by their place, or move them between partitions."""

from __future__ import annotations

from dataclasses import replace
from time import time_ns
from typing import Annotated, Literal

from pydantic import Field, model_validator

from fire_nodes.core.audit import Reads
from fire_nodes.core.fields import Names
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.node import Example, InOrder, Transform
from fire_nodes.core.order import Key, Order
from fire_nodes.core.ordering import numbered, order_of, sorted_by
from fire_nodes.core.registry import register
from fire_nodes.core.spark import Column, F
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import key_names, window_by

DUPLICATES = "duplicates"
_ROWS_FOR_ONE_TASK = 10_000
_DRAW_BITS = 53


@register
class Limit(InOrder, Transform):
    """Keeps the first rows."""

    rows: Annotated[int, Field(ge=0, lt=2**63)]
    """How many."""

    vendor_names = {"Sparkflows": "Limit"}
    example = Example(
        {"rows": 2},
        given=[("item",), ("scarf",), ("hat",), ("coat",)],
        result=[("item",), ("scarf",), ("hat",)],
    )

    def apply(self, table: Table, step: Step) -> Table:
        return _first_rows(table, order_of(sorted_by(table, self.order_by)), self.rows)


def _first_rows(table: Table, by: Order, rows: int) -> Table:
    """The rows that come first in the order `by`. The table keeps its own."""
    own = order_of(table)
    if rows > _ROWS_FOR_ONE_TASK:
        first, number, _ = numbered(replace(table, order=by))
        first = first.where(number <= rows)
    else:
        # Each partition hands on only its own first rows, so nothing is sorted in full.
        df = table.df.orderBy(*by.expressions()).limit(rows)
        # It takes every row to find them. Spark makes it a plain sort if it knows that all fit.
        reads = Reads.REPEATEDLY if rows else Reads.PARTLY
        first = table.derive(df, table.columns, order=Order(by.keys, blocks=()), reads=reads)
    return (first if by == own else replace(first, order=own.scattered())).select(table.columns)


@register
class Sample(InOrder, Transform):
    """Keeps a random choice of rows, in their order.

    One seed and one input give the same rows on any cluster.
    """

    fraction: Annotated[float, Field(ge=0, le=1)] | None = None
    """The chance that each row has."""
    rows: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    """An exact number of rows instead, or all if there are fewer."""
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    """Left out, it is taken from the clock and reported."""

    vendor_names = {"Sparkflows": "Sample"}
    example = Example(
        {"rows": 2, "seed": 7},
        given=[("item",), ("scarf",), ("hat",), ("coat",), ("belt",)],
        result=[("item",), ("coat",), ("belt",)],
    )

    @model_validator(mode="after")
    def _has_one_size(self) -> Sample:
        if (self.fraction is None) == (self.rows is None):
            raise ValueError("Give either fraction or rows.")
        return self

    def apply(self, table: Table, step: Step) -> Table:
        seed = step.report.details["seed"] = time_ns() // 1000 if self.seed is None else self.seed
        table, number, step.report.rows_in = numbered(table, self.order_by)
        # Salted, or a RandomNumber with this seed might be low in just the sampled rows.
        noise = F.xxhash64(F.lit("sample"), F.lit(seed).cast("long"), number)
        draw = hidden_name("draw")
        table = table.with_hidden({draw: F.shiftrightunsigned(noise, 64 - _DRAW_BITS)})
        if self.rows is not None:
            return _first_rows(table, Order((Key(draw), *order_of(table).keys)), self.rows)
        return table.where(F.col(draw) < int((self.fraction or 0) * 2**_DRAW_BITS)).select(
            table.columns
        )


@register
class Deduplicate(InOrder, Transform):
    """Keeps one row for each key, in its place. The rest leave by the port `<id>.duplicates`.

    Null is a key like any other. A row with null in an `orderBy` column loses to one with a value,
    whether the first or the last is kept.
    """

    keys: Names = []
    """The columns that make two rows the same. Left out, all of them."""
    keep: Literal["first", "last"] = "first"
    """Which row stays, by `orderBy` and then in table order."""

    vendor_names = {"Sparkflows": "Drop Duplicate Rows"}
    example = Example(
        {"keys": ["item"], "keep": "last"},
        given=[("item", "stock"), ("coat", 4), ("hat", 1), ("coat", 3)],
        result=[("item", "stock"), ("hat", 1), ("coat", 3)],
    )

    @property
    def ports(self) -> tuple[str, ...]:
        return (*super().ports, DUPLICATES)

    @property
    def needs_order(self) -> bool:
        # Between rows that are the same in every column, there is nothing to choose.
        return bool(self.keys or self.order_by) or self.on_error == "stop"

    def apply(self, table: Table, step: Step) -> Table:
        keys = key_names(table, self.keys or table.columns)
        order = table.order or Order((Key(keys[0]),))  # Without one, the rows of a key are alike.
        scattered = table.order and order.scattered()
        by = order_of(sorted_by(table, self.order_by)).keys if table.order else ()
        leading = by[: len(self.order_by)]

        if table.order is None and DUPLICATES not in step.connected:
            firsts = table.derive(table.visible().distinct(), table.columns, reads=Reads.SHUFFLED)
            return firsts.known_unique(keys)

        window = window_by(table, keys).orderBy(*self._best_first(leading, order))
        rank = hidden_name("rank")
        df = table.df.withColumn(rank, F.row_number().over(window))
        ranked = table.derive(df, table.columns, order=scattered, reads=Reads.SHUFFLED)
        if DUPLICATES in step.connected:
            ranked = ranked.shared()
        step.ports[DUPLICATES] = ranked.where(F.col(rank) > 1).select(table.columns)
        # Unfenced, this filter lets each partition send only one row per key.
        firsts = ranked.with_df(ranked.df.where(F.col(rank) == 1))
        firsts = replace(firsts, order=ranked.order and ranked.order.uncounted())
        firsts = firsts.select(table.columns).known_unique(keys)
        return firsts.known_held() if ranked.is_held else firsts

    def _best_first(self, leading: tuple[Key, ...], order: Order) -> list[Column]:
        if self.keep == "first":
            return [key.expression() for key in (*leading, *order.keys)]
        turned = [key._replace(descending=not key.descending).expression() for key in leading]
        backwards = [
            col(key.column).asc_nulls_first()
            if key.descending
            else col(key.column).desc_nulls_first()
            for key in order.keys
        ]
        return [*turned, *backwards]


@register
class Repartition(Transform):
    """Spreads the rows over partitions, which sets the number of tasks and of output files.

    After a `Sort` the partitions follow the order, and `by` has no effect.
    """

    partitions: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    """How many. Left out, Spark chooses."""
    by: Names = []
    """Columns whose equal values go to one partition."""

    vendor_names = {"Sparkflows": "Repartition"}
    example = Example(
        {"partitions": 2, "by": ["item"]},
        given=[("item",), ("scarf",), ("hat",), ("coat",)],
        result=[("item",), ("scarf",), ("hat",), ("coat",)],
    )

    @model_validator(mode="after")
    def _says_how(self) -> Repartition:
        if self.partitions is None and not self.by:
            raise ValueError("Give partitions, by, or both.")
        return self

    def apply(self, table: Table, step: Step) -> Table:
        by = [col(name) for name in key_names(table, self.by)]
        if not (table.order and table.order.requested):
            df = (
                table.df.repartition(self.partitions, *by)
                if self.partitions
                else table.df.repartition(*by)
            )
            scattered = table.order and table.order.scattered()
            return table.derive(df, table.columns, order=scattered, reads=Reads.SHUFFLED)
        if self.partitions is None:
            return table
        table = table.shared()  # Ranges are chosen by reading the rows once more.
        keys = order_of(table).expressions()
        df = table.df.repartitionByRange(self.partitions, *keys).sortWithinPartitions(*keys)
        order = replace(order_of(table).scattered(), blocks=())
        return table.derive(df, table.columns, order=order, reads=Reads.REPEATEDLY)
