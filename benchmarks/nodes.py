"""Each node alone, between a Parquet source and a sink that discards the rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from benchmarks.data import Data
from benchmarks.jobs import warm_up_data
from benchmarks.race import Result, race, require_same_rows
from benchmarks.usual_forms import CASES, Case
from fire_nodes import Workflow, register
from fire_nodes.core.node import Sink, Staged
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.storage.sinks import in_output_order


def discard(df: DataFrame) -> None:
    df.write.format("noop").mode("overwrite").save()


class _Nothing(Staged):
    def publish(self) -> bool:
        return True

    def discard(self) -> None:
        pass


@register
class Discard(Sink):
    """Hands the rows to a function, in place of storing them."""

    to: Any = discard

    @property
    def target(self) -> str:
        return "nowhere"

    def stage(self, table: Table, step: Step) -> Staged:
        table = in_output_order(table)
        self.to(table.visible())
        step.context.settle(table.audits)
        return _Nothing()


def _theirs(case: Case, data: Data) -> DataFrame:
    return case.usual(data.spark.read.parquet(case.source(data)).select(*case.columns))


def _ours(kind: str, case: Case, data: Data, to: Callable[[DataFrame], None] = discard) -> None:
    inputs = {"inputs": case.inputs} if case.inputs else {}
    nodes = [
        {"id": "source", "type": "ReadParquet", "path": case.source(data)},
        {"id": "rows", "type": "KeepColumns", "columns": case.columns},
        *case.others,
        {"id": "node", "type": kind, **inputs, **case.settings},
        {"id": "end", "type": "Discard", "to": to},
    ]
    Workflow.from_dict({"nodes": nodes}).run(data.spark)


def nodes(data: Data, rounds: int, only: Sequence[str]) -> Iterator[Result]:
    small = warm_up_data(data)
    for kind in only or CASES:
        case = CASES[kind]

        def compare(ours: DataFrame, kind: str = kind, case: Case = case) -> None:
            theirs = _theirs(case, small)
            require_same_rows(kind, case.comparable(theirs), case.comparable(ours))

        _ours(kind, case, small, compare)
        yield race(
            kind,
            lambda case=case: discard(_theirs(case, data)),
            partial(_ours, kind, case, data),
            rounds,
        )
