"""Carrying values into the empty cells next to them."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from fire_nodes.core.audit import Reads
from fire_nodes.core.fields import Name, Names
from fire_nodes.core.literals import array_literal
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.node import Example, InOrder, RowTransform
from fire_nodes.core.ordering import in_order_of, numbered, order_of, sorted_by
from fire_nodes.core.registry import register
from fire_nodes.core.routing import route_to
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, DataFrame, F, T, sql
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import window_by

_ROWS_PER_BLOCK = 400_000
_FEWEST_BLOCKS, _MOST_BLOCKS = 4, 2000


@register
class FillEmpty(InOrder, RowTransform):
    """Fills null and empty cells with the nearest value above or below them.

    A cell that no value reaches stays as it is.
    """

    column: Name
    """The column to fill."""
    direction: Literal["above", "below"] = "above"
    """Where the value comes from."""
    limit: Annotated[int, Field(ge=1)] | None = 1
    """How many empty cells in a row one value fills. `null` fills them all."""
    partition_by: Names = []
    """A value only fills rows that agree with its own in these columns. One task fills a group."""
    output: Name | None = None
    """A new column for the result, which otherwise replaces `column`."""

    vendor_names = {"BDB": "Fill Empty"}
    example = Example(
        {"column": "shelf", "limit": None},
        given=[("shelf", "item"), ("A", "hat"), (None, "coat"), ("", "scarf"), ("B", "boots")],
        result=[("shelf", "item"), ("A", "hat"), ("A", "coat"), ("A", "scarf"), ("B", "boots")],
    )

    def compute(self, row: Row) -> None:
        cell = row.column(self.column)
        is_text = isinstance(row.table.type_of(self.column), T.StringType)
        value = F.when(cell != "", cell) if is_text else cell
        fill = self._within_groups if self.partition_by else self._across_blocks
        row.table, nearest = fill(row.table, value)
        row.put(self.column, F.coalesce(value, nearest, cell), self.output)

    def _within_groups(self, table: Table, value: Column) -> tuple[Table, Column]:
        keys = order_of(sorted_by(table, self.order_by)).keys
        if self.direction == "above":
            ordering = [key.expression() for key in keys]
        else:  # Read backwards, because a frame that looks ahead takes quadratic time.
            ordering = [
                col(name).asc_nulls_first() if descending else col(name).desc_nulls_first()
                for name, descending in keys
            ]
        window = window_by(table, self.partition_by).orderBy(*ordering)
        if self.limit == 1:
            return _windowed(table, table.df, F.lag(value).over(window))
        if self.limit is None:
            return _windowed(table, table.df, _latest(value, window))
        name = hidden_name("place")
        df, place = table.df.withColumn(name, F.row_number().over(window)), F.col(name)
        table, source = _windowed(table, df, _latest(_source(place, value), window))
        return table, self._reaching(source, place)

    def _across_blocks(self, table: Table, value: Column) -> tuple[Table, Column]:
        """Fills blocks of rows side by side. Each borrows the nearest row with a value."""
        table, number, rows = numbered(table.shared(), self.order_by)
        blocks = min(_FEWEST_BLOCKS * (rows // _FEWEST_BLOCKS // _ROWS_PER_BLOCK + 1), _MOST_BLOCKS)
        own_block = F.floor((number - 1) / (rows // blocks + 1)).cast("int")
        place = number if self.direction == "above" else -number
        lasts = table.df.groupBy(own_block).agg(F.max(F.when(value.isNotNull(), place)))
        lenders, reaches = self._loans(dict(map(tuple, table.collect(lasts))), blocks)
        is_lent = place == array_literal(lenders, T.LongType())[own_block]
        reach = F.when(is_lent, array_literal(reaches, T.IntegerType())[own_block])

        if not self.order_by:
            table = in_order_of(table, number)
        block, route = hidden_name("block"), hidden_name("route")
        each_block = F.explode(F.sequence(own_block, F.coalesce(reach, own_block)))
        df = table.df.withColumn(block, each_block)
        df = df.withColumn(route, route_to(F.col(block), blocks)).repartition(blocks, route)
        window = sql.Window.partitionBy(route).orderBy(place)
        source = value if self.limit is None else _source(place, value)
        filled, nearest = _windowed(table, df, _latest(source, window))
        df = filled.df.where(F.col(block) == own_block)
        if not self.order_by:
            df = df if self.direction == "above" else df.sortWithinPartitions(number)
            filled = replace(filled, order=replace(order_of(filled), blocks=()))
        nearest = nearest if self.limit is None else self._reaching(nearest, place)
        return filled.with_df(df), nearest

    def _loans(
        self, lasts: dict[int, int | None], blocks: int
    ) -> tuple[list[int | None], list[int]]:
        """For each block, the place of its last value, and the farthest block that needs it."""
        lenders = [lasts.get(block) for block in range(blocks)]
        backwards = range(blocks)[:: -1 if self.direction == "above" else 1]
        reaches, farthest = [0] * blocks, backwards[0]
        for block in backwards:
            reaches[block] = farthest
            farthest = farthest if lenders[block] is None else block
        return lenders, reaches

    def _reaching(self, source: Column, place: Column) -> Column:
        return F.when(place - source["place"] <= F.lit(self.limit), source["value"])


def _source(place: Column, value: Column) -> Column:
    return F.when(value.isNotNull(), F.struct(place.alias("place"), value.alias("value")))


def _latest(value: Column, window: sql.WindowSpec) -> Column:
    so_far = window.rowsBetween(sql.Window.unboundedPreceding, sql.Window.currentRow)
    return F.last(value, ignorenulls=True).over(so_far)


def _windowed(table: Table, df: DataFrame, value: Column) -> tuple[Table, Column]:
    name, order = hidden_name("nearest"), order_of(table).scattered()
    df = df.withColumn(name, value)
    return table.derive(df, table.columns, order=order, reads=Reads.SHUFFLED), F.col(name)
