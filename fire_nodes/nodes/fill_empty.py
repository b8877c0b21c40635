"""Carrying values into the empty cells next to them."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from fire_nodes.core.audit import Reads
from fire_nodes.core.fields import Name, Names
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.node import Example, InOrder, RowTransform
from fire_nodes.core.ordering import numbered, order_of, sorted_by
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, DataFrame, F, T, sql
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import key_names

_ROWS_PER_BLOCK = 100_000
_FEWEST_BLOCKS, _MOST_BLOCKS = 64, 2000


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
        groups = map(col, key_names(table, self.partition_by))
        window = sql.Window.partitionBy(*groups).orderBy(*ordering)
        if self.limit == 1:
            return _windowed(table, table.df, F.lag(value).over(window))
        if self.limit is None:
            return _windowed(table, table.df, _latest(value, window))
        name = hidden_name("place")
        df, place = table.df.withColumn(name, F.row_number().over(window)), F.col(name)
        table, source = _windowed(table, df, _latest(_source(place, value), window))
        return table, self._reaching(source, place)

    def _across_blocks(self, table: Table, value: Column) -> tuple[Table, Column]:
        """Fills blocks of rows side by side, each told the last value of the blocks before it."""
        table, number, rows = numbered(table.shared(), self.order_by)
        place = number - 1 if self.direction == "above" else rows - number
        blocks = min(max(rows // _ROWS_PER_BLOCK, _FEWEST_BLOCKS), _MOST_BLOCKS)
        size = rows // blocks + 1
        block, carried = hidden_name("block"), hidden_name("carried")
        df = table.df.withColumn(block, F.floor(place / size))

        source = _source(place, value)
        lasts = (
            df.where(value.isNotNull()).groupBy(block).agg(F.max_by(source, place).alias(carried))
        )
        later = F.explode(F.sequence(F.col(block) + 1, F.lit(blocks))).alias(block)
        handed_on = lasts.select(carried, later)
        carries = handed_on.groupBy(block).agg(
            F.max_by(carried, F.col(carried)["place"]).alias(carried)
        )
        df = df.join(F.broadcast(carries), block, "left")
        latest = _latest(source, sql.Window.partitionBy(block).orderBy(place))
        table, nearest = _windowed(table, df, F.coalesce(latest, carried), Reads.REPEATEDLY)
        return table, self._reaching(nearest, place)

    def _reaching(self, source: Column, place: Column) -> Column:
        if self.limit is None:
            return source["value"]
        return F.when(place - source["place"] <= self.limit, source["value"])


def _source(place: Column, value: Column) -> Column:
    return F.when(value.isNotNull(), F.struct(place.alias("place"), value.alias("value")))


def _latest(value: Column, window: sql.WindowSpec) -> Column:
    so_far = window.rowsBetween(sql.Window.unboundedPreceding, sql.Window.currentRow)
    return F.last(value, ignorenulls=True).over(so_far)


def _windowed(
    table: Table, df: DataFrame, value: Column, reads: Reads = Reads.SHUFFLED
) -> tuple[Table, Column]:
    name = hidden_name("nearest")
    order = order_of(table).scattered()
    return table.derive(df.withColumn(name, value), table.columns, order=order, reads=reads), F.col(
        name
    )
