"""What each column of a table holds, from two passes over its rows."""

from __future__ import annotations

from dataclasses import dataclass

from fire_nodes.core.names import col
from fire_nodes.core.spark import Column, DataFrame, F, T, sql
from fire_nodes.core.table import Table
from fire_nodes.engine.samples import shown

_COMMONEST = 3


@dataclass(frozen=True)
class Frequency:
    value: str
    rows: int


@dataclass(frozen=True)
class ColumnProfile:
    column: str
    type: str
    nulls: int
    distinct: int
    least: str | None
    greatest: str | None
    commonest: list[Frequency]
    majority_type: str | None
    majority_share: float | None
    """Of the values that are not empty."""


def profiled(table: Table) -> list[ColumnProfile]:
    frequencies = _frequencies(table)
    summaries = {row["place"]: row for row in _summaries(frequencies).collect()}
    ranges = table.df.agg(*(_range(table, name) for name in table.columns)).collect()[0]
    return [
        _profile(name, table.types[name], summaries.get(place), ranges[place])
        for place, name in enumerate(table.columns)
    ]


def _frequencies(table: Table) -> DataFrame:
    """The rows of each value of each column, which keeps the plan small for a wide table."""
    texts = F.array(*(shown(col(name), table.types[name]) for name in table.columns))
    cells = table.df.select(F.posexplode(texts).alias("place", "value"))
    return cells.groupBy("place", "value").agg(F.count("*").alias("rows"))


def _summaries(frequencies: DataFrame) -> DataFrame:
    value, rows = F.col("value"), F.col("rows")
    by_rows = sql.Window.partitionBy("place").orderBy(rows.desc(), value)
    # Spark cuts each partition down to its first few before it shuffles for this window.
    commonest = (
        frequencies.where(value.isNotNull())
        .withColumn("rank", F.row_number().over(by_rows))
        .where(F.col("rank") <= _COMMONEST)
        .groupBy("place")
        .agg(F.array_sort(F.collect_list(F.struct("rank", value, rows))).alias("commonest"))
    )
    counts = frequencies.groupBy("place").agg(
        F.count(value).alias("distinct"),
        F.sum(F.when(value.isNull(), rows)).alias("nulls"),
        F.sum(F.when(value != "", rows)).alias("filled"),
        F.struct(
            *(F.sum(F.when(fits, rows)).alias(kind) for kind, fits in _fitting(value).items())
        ).alias("fits"),
    )
    return counts.join(commonest, "place", "left")


def _fitting(text: Column) -> dict[str, Column]:
    return {"bigint": text.rlike(r"\A(?:-?[1-9]\d{0,17}|0)\z")}


def _range(table: Table, name: str) -> Column:
    kind = table.types[name]
    if not isinstance(kind, T.AtomicType) or kind.typeName() == "variant":
        return F.lit(None)
    return F.array(shown(F.min(col(name)), kind), shown(F.max(col(name)), kind))


def _profile(
    name: str, kind: T.DataType, summary: T.Row | None, extremes: list[str] | None
) -> ColumnProfile:
    if summary is None:
        return ColumnProfile(name, kind.simpleString(), 0, 0, None, None, [], None, None)
    least, greatest = extremes or (None, None)
    commonest = [Frequency(row["value"], row["rows"]) for row in summary["commonest"] or ()]
    counts = summary["nulls"] or 0, summary["distinct"]
    majority = _majority(kind, summary)
    return ColumnProfile(name, kind.simpleString(), *counts, least, greatest, commonest, *majority)


def _majority(kind: T.DataType, summary: T.Row) -> tuple[str | None, float | None]:
    if not summary["filled"]:
        return None, None
    if isinstance(kind, T.StringType):
        best, rows = max(summary["fits"].asDict().items(), key=lambda item: item[1] or 0)
        if (rows or 0) * 2 > summary["filled"]:
            return best, rows / summary["filled"]
    return kind.simpleString(), 1.0
