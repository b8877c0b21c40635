"""Whole workflows, in one warm session."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import by_hand, example_data, examples_by_hand
from benchmarks.data import Data
from benchmarks.race import Output, Result, race
from fire_nodes import Workflow

_OURS, _EXAMPLES = Path(__file__).parent / "workflows", Path(__file__).parent.parent / "workflows"
_WARM_UP_SHARE = 10


@dataclass(frozen=True)
class Job:
    file: Path
    by_hand: Callable[..., None]
    inputs: Callable[[Data], Mapping[str, str]]
    """The parameters of the workflow and of `by_hand`, other than `out`."""
    outputs: Sequence[Output]

    def sides(self, data: Data) -> tuple[Callable[[], None], Callable[[], None]]:
        inputs, (their_folder, our_folder) = self.inputs(data), self.folders(data)

        def theirs() -> None:
            shutil.rmtree(their_folder, ignore_errors=True)
            self.by_hand(data.spark, *inputs.values(), str(their_folder))

        def ours() -> None:
            shutil.rmtree(our_folder, ignore_errors=True)
            Workflow.load(self.file).run(data.spark, parameters={**inputs, "out": str(our_folder)})

        return theirs, ours

    def folders(self, data: Data) -> tuple[Path, Path]:
        folder = data.folder / "results" / f"{self.by_hand.__name__}-{data.rows}"
        return folder / "theirs", folder / "ours"

    def require_same_outputs(self, data: Data) -> None:
        for output in self.outputs:
            output.require_same(data.spark, *self.folders(data))


def _job(name: str, source: Callable[[Data], str], *outputs: Output) -> Job:
    return Job(
        _OURS / f"{name}.json", getattr(by_hand, name), lambda d: {"source": source(d)}, outputs
    )


def _example(name: str, *outputs: Output) -> Job:
    file = _EXAMPLES / name / "workflow.json"
    return Job(file, getattr(examples_by_hand, name), getattr(example_data, name), outputs)


_PRICE = ["supplier", "sku", "description", "unit_price", "in_stock", "valid_from"]
JOBS = {
    "clean": _job("clean", Data.orders_csv, Output("orders")),
    "web": _job("web", Data.events, Output("events")),
    "pivot": _job("pivot", Data.orders, Output("totals")),
    "fill": _job("fill", Data.orders, Output("detail", is_ordered=True), Output("summary")),
    "suppliers": _example(
        "suppliers",
        Output("prices", "Delta", columns=_PRICE),
        Output("duplicates", "Csv", columns=_PRICE),
        Output("rejected", "Csv", columns=_PRICE[:3]),
    ),
    "clicks": _example(
        "clicks",
        Output("detail"),
        Output("summary"),
        Output("rejected/*/*", "Json", columns=["visit", "url"]),
    ),
    "finance": _example("finance", Output("export.csv", "Csv", is_ordered=True)),
}


def warm_up_data(data: Data) -> Data:
    return replace(data, rows=max(data.rows // _WARM_UP_SHARE, 1000))


def jobs(data: Data, rounds: int, only: Sequence[str]) -> Iterator[Result]:
    for name in only or JOBS:
        job = JOBS[name]
        race(name, *job.sides(warm_up_data(data)), rounds=1)
        result = race(name, *job.sides(data), rounds)
        job.require_same_outputs(data)
        yield result
