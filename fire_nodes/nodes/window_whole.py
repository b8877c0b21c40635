"""Window functions over a table without groups, which Spark would give to a single task.

The rows are numbered and cut into chunks. A function that looks a few rows away borrows them from
the neighbouring chunks. One that looks all the way is given, as an extra row at the start of each
chunk, the summary of the other chunks.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from fire_nodes.core.audit import Reads
from fire_nodes.core.fields import SortKey
from fire_nodes.core.names import hidden_name
from fire_nodes.core.ordering import numbered, order_of
from fire_nodes.core.spark import Column, DataFrame, F, T, sql
from fire_nodes.core.table import Table
from fire_nodes.nodes.aggregation import operand, without_overflow
from fire_nodes.nodes.window_functions import NEIGHBOURS, WindowFunction

CHUNK_ROWS = 100_000


def over_whole_table(
    table: Table, by: Sequence[SortKey], results: Mapping[str, WindowFunction], node: str
) -> Table:
    """The table with a working column for each of the `results`."""
    table, number, _ = numbered(table, by)
    table = table.with_hidden({r: number for r, f in results.items() if f.function == "rowNumber"})
    if all(each.function == "rowNumber" for each in results.values()):
        return table

    near = {result: each for result, each in results.items() if _reach(each)}
    chunks = _Chunks(table, number, max([CHUNK_ROWS, *map(_reach, near.values())]), node)
    far = {}
    for result, each in results.items():
        if each.function in ("rank", "denseRank"):
            rank = chunks.rank([table.column(key.column) for key in by])
            starts_tie = F.when(rank == number, 1)
            far[result] = rank if each.function == "rank" else chunks.count(starts_tie, whole=False)
        elif each.function != "rowNumber" and result not in near:
            far[result] = chunks.accumulated(each)
    df = chunks.with_near(chunks.with_far(far), near)
    return table.derive(df, table.columns, order=order_of(table).scattered(), reads=Reads.PARTLY)


def _reach(each: WindowFunction) -> int:
    """How far away the rows that it needs can lie, or 0 if there is no bound."""
    if each.function in NEIGHBOURS:
        return each.offset
    return each.frame if isinstance(each.frame, int) else 0


class _Chunks:
    def __init__(self, table: Table, number: Column, size: int, node: str) -> None:
        self._table, self._size, self._node = table, size, node
        self._number, self._chunk = hidden_name("number"), hidden_name("chunk")
        self._df = table.df.withColumns({self._number: number, self._chunk: self._chunk_at(number)})
        self._window = sql.Window.partitionBy(self._chunk).orderBy(self._number)
        self._terms: dict[str, Column] = {}
        """What each row puts into an aggregate."""
        self._summaries: dict[str, Column] = {}
        """The same for all the rows of a chunk."""
        self._carried: dict[str, Column] = {}
        """The same for the chunks before it, or for the whole table."""

    def rank(self, ties: Sequence[Column]) -> Column:
        rank = hidden_name("rank")
        first_of_tie = F.min(self._number).over(sql.Window.partitionBy(*ties))
        self._df = self._df.withColumn(rank, first_of_tie)
        return F.col(rank)

    def count(self, values: Column, *, whole: bool) -> Column:
        return self._folded("sum", values.isNotNull().cast("long"), whole)

    def accumulated(self, each: WindowFunction) -> Column:
        values = operand(each.function, self._table, each.column)
        whole = each.frame == "all"
        if each.function == "count":
            return self.count(values, whole=whole)
        if each.function not in ("sum", "avg"):
            return self._folded(each.function, values, whole)
        usual = self._table.df.select(F.try_sum(values), F.try_avg(values)).schema
        total_kind, kind = usual[0].dataType, usual[int(each.function == "avg")].dataType
        values = values.cast(kind) if isinstance(kind, T.DoubleType) else values
        count = self.count(values, whole=whole)
        total = self._folded("try_sum", values, whole, each)
        total = without_overflow(total, count, each.function, each.column, self._node)
        if isinstance(total_kind, T.DecimalType):
            total = total.cast(total_kind)  # A wider dividend would leave fewer decimal places.
        return (total if each.function == "sum" else F.try_divide(total, count)).cast(kind)

    def with_far(self, results: Mapping[str, Column]) -> DataFrame:
        if not self._terms:
            return self._df.withColumns(dict(results)) if results else self._df
        rows = self._df.withColumns(self._terms)
        summaries = rows.groupBy(self._chunk).agg(*(v.alias(n) for n, v in self._summaries.items()))
        carried = summaries.select(self._chunk, *(v.alias(n) for n, v in self._carried.items()))
        df = rows.unionByName(carried, allowMissingColumns=True).withColumns(dict(results))
        return df.where(F.col(self._number).isNotNull())

    def with_near(self, df: DataFrame, results: Mapping[str, WindowFunction]) -> DataFrame:
        if not results:
            return df
        reach, number = max(map(_reach, results.values())), F.col(self._number)
        seen_from = F.array(*(self._chunk_at(number + step) for step in (-reach, 0, reach)))
        df = df.withColumn(self._chunk, F.explode(F.array_distinct(seen_from)))
        values = {
            r: each.over(self._window, self._table, self._node) for r, each in results.items()
        }
        return df.withColumns(values).where(F.col(self._chunk) == self._chunk_at(number))

    def _chunk_at(self, number: Column) -> Column:
        return F.floor((number - 1) / self._size)

    def _folded(
        self, function: str, values: Column, whole: bool, total: WindowFunction | None = None
    ) -> Column:
        """An aggregate that gives the same for summaries as for the rows behind them."""
        name = hidden_name("term")
        term = F.col(name)

        def fold(window: sql.WindowSpec | None) -> Column:
            skips_nulls = [F.lit(True)] if function in ("first", "last") else []
            parts = [F.call_function(function, term, *skips_nulls), F.count(term)]
            result, count = (part if window is None else part.over(window) for part in parts)
            if total is None:
                return result
            return without_overflow(result, count, total.function, total.column, self._node)

        self._terms[name] = values
        if function in ("first", "last"):
            choose = F.min_by if function == "first" else F.max_by
            self._summaries[name] = choose(term, F.when(term.isNotNull(), F.col(self._number)))
        else:
            self._summaries[name] = fold(None)
        start = sql.Window.unboundedPreceding
        # One row per chunk is little for one task. The key only spares users Spark's warning.
        chunks = sql.Window.partitionBy(F.col(self._chunk) < 0).orderBy(self._chunk)
        end = sql.Window.unboundedFollowing if whole else -1
        self._carried[name] = fold(chunks.rowsBetween(start, end))
        # The extra row has no number, and so comes first.
        rows = self._window.rowsBetween(start, 0)
        return F.first(term).over(rows) if whole else fold(rows)
