"""Whole workflows, in one warm session."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import by_hand
from benchmarks.data import Data
from benchmarks.race import Result, race, require_same_outputs
from fire_nodes import Workflow

WORKFLOWS = Path(__file__).parent / "workflows"
_WARM_UP_SHARE = 20


@dataclass(frozen=True)
class Job:
    file: Path
    by_hand: Callable[..., None]
    inputs: Callable[[Data], Mapping[str, str]]
    """The parameters of the workflow and of `by_hand`, other than `out`."""
    ordered: Sequence[str] = ()

    def sides(self, data: Data) -> tuple[Callable[[], object], Callable[[], object]]:
        inputs, (theirs, ours) = self.inputs(data), self.outputs(data)
        return (
            lambda: self.by_hand(data.spark, **inputs, out=str(theirs)),
            lambda: Workflow.load(self.file).run(
                data.spark, parameters={**inputs, "out": str(ours)}
            ),
        )

    def outputs(self, data: Data) -> tuple[Path, Path]:
        folder = data.folder / "results" / f"{self.by_hand.__name__}-{data.rows}"
        return folder / "theirs", folder / "ours"


JOBS = {
    "clean": Job(WORKFLOWS / "clean.json", by_hand.clean, lambda d: {"source": d.orders_csv()}),
    "web": Job(WORKFLOWS / "web.json", by_hand.web, lambda d: {"source": d.events()}),
    "pivot": Job(WORKFLOWS / "pivot.json", by_hand.pivot, lambda d: {"source": d.orders()}),
    "fill": Job(
        WORKFLOWS / "fill.json", by_hand.fill, lambda d: {"source": d.orders()}, ["detail"]
    ),
}


def warm_up_data(data: Data) -> Data:
    return replace(data, rows=max(data.rows // _WARM_UP_SHARE, 1000))


def jobs(data: Data, rounds: int, only: Sequence[str]) -> Iterator[Result]:
    for name in only or JOBS:
        job = JOBS[name]
        race(name, *job.sides(warm_up_data(data)), rounds=1)
        result = race(name, *job.sides(data), rounds)
        require_same_outputs(data.spark, *job.outputs(data), job.ordered)
        yield result
