"""Long and wide workflows on 1,000 rows, where planning is all the work."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from benchmarks.data import FIRST_NAMES, Data
from benchmarks.nodes import discard
from benchmarks.race import Result, race, require_same_rows
from fire_nodes import Workflow

Steps = list[tuple[str, str]]
"""The columns to trim, each with the column for its result."""


def _by_hand(data: Data, source: str, steps: Steps) -> DataFrame:
    df = data.spark.read.parquet(source)
    for column, output in steps:
        df = df.withColumn(output, F.trim(column))
    return df


def _run(data: Data, source: str, nodes: list[dict[str, Any]], to: Any = discard) -> None:
    read = {"id": "source", "type": "ReadParquet", "path": source}
    end = {"id": "end", "type": "Discard", "to": to}
    Workflow.from_dict({"nodes": [read, *nodes, end]}).run(data.spark)


def _chain(steps: Steps) -> list[dict[str, Any]]:
    return [
        {"id": f"n{n}", "type": "Trim", "column": column, "output": None if column == to else to}
        for n, (column, to) in enumerate(steps)
    ]


def _one_node(steps: Steps) -> list[dict[str, Any]]:
    settings = {
        "inputCols": [column for column, _ in steps],
        "functions": ["trim"] * len(steps),
        "replaceExistingCols": [True] * len(steps),
    }
    return [{"id": "all", "type": "StringFunctionsMultiple", **settings}]


def planning(data: Data, rounds: int, only: Sequence[str]) -> Iterator[Result]:
    shapes = {
        "nodes, each adding a column": (_chain, 200, lambda n: ("c0", f"new{n}")),
        "nodes, in place on ten columns": (_chain, 200, lambda n: (f"c{n % 10}",) * 2),
        "columns in one node": (_one_node, 2000, lambda n: (f"c{n}",) * 2),
    }
    for shape, (nodes_for, most, step) in shapes.items():
        for size in (most // 4, most) if not only or any(word in shape for word in only) else ():
            name, steps = f"{size:,} {shape}", [step(n) for n in range(size)]
            width = len({column for column, _ in steps})
            columns = {f"c{n}": f"concat(' ', {data.pick(FIRST_NAMES)})" for n in range(width)}
            source = data.saved(f"{width}-columns.parquet", columns, rows=1000)
            theirs = partial(_by_hand, data, source, steps)
            ours = partial(_run, data, source, nodes_for(steps))
            if size < most:
                ours(lambda df, name=name, theirs=theirs: require_same_rows(name, theirs(), df))
            yield race(name, lambda theirs=theirs: discard(theirs()), ours, rounds)
