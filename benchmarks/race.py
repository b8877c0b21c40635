"""Timing two ways to one result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fire_nodes import Workflow


@dataclass(frozen=True)
class Result:
    name: str
    theirs: float
    ours: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    def __str__(self) -> str:
        return f"| {self.name} | {self.theirs:.2f} | {self.ours:.2f} | {self.ratio:.2f}x |"


def seconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


def race(
    name: str, theirs: Callable[[], object], ours: Callable[[], object], rounds: int
) -> Result:
    """The medians of alternating runs. The side that starts alternates too."""
    times: dict[Callable[[], object], list[float]] = {theirs: [], ours: []}
    for turn in range(rounds):
        for side in (ours, theirs) if turn % 2 else (theirs, ours):
            times[side].append(seconds(side))
    return Result(name, median(times[theirs]), median(times[ours]))


def require_same_rows(name: str, theirs: DataFrame, ours: DataFrame) -> None:
    if sorted(theirs.columns) != sorted(ours.columns):
        raise SystemExit(f"{name}: the columns differ: {theirs.columns} and {ours.columns}")
    theirs, ours = _comparable(theirs), _comparable(ours)
    if _fingerprint(theirs) != _fingerprint(ours):
        missing, added = theirs.exceptAll(ours).take(2), ours.exceptAll(theirs).take(2)
        raise SystemExit(f"{name}: the rows differ. Only theirs: {missing}. Only ours: {added}")


@dataclass(frozen=True)
class Output:
    path: str
    format: str = "Parquet"
    is_ordered: bool = False
    columns: Sequence[str] = ("*",)
    """Those that both sides share. Each words its own error messages, for one."""

    def require_same(self, spark: SparkSession, theirs: Path, ours: Path) -> None:
        require_same_rows(self.path, self._stored(spark, theirs), self._stored(spark, ours))

    def _stored(self, spark: SparkSession, folder: Path) -> DataFrame:
        source = {"id": "stored", "type": f"Read{self.format}", "path": str(folder / self.path)}
        place = {"id": "numbered", "type": "GeneratePrimaryKey", "output": "place in the output"}
        workflow = Workflow.from_dict({"nodes": [source, place]})
        df = workflow.dataframe("numbered" if self.is_ordered else "stored", spark)
        return df.select(*self.columns)


def _comparable(df: DataFrame) -> DataFrame:
    """Spark infers a double or an int where we infer a decimal or a long."""
    kinds = {
        f.name: "double" if isinstance(f.dataType, T.NumericType) else "string" for f in df.schema
    }
    return df.select(*(df[f"`{name}`"].cast(kinds[name]).alias(name) for name in sorted(kinds)))


def _fingerprint(df: DataFrame) -> T.Row:
    cells = [df[f"`{name}`"] for name in df.columns]
    # A hash skips nulls, and would miss a value that moved to the next column.
    row = F.xxhash64(*cells, *(cell.isNull() for cell in cells))
    return df.agg(F.count("*"), F.sum(row.cast("decimal(38,0)"))).collect()[0]
