"""The duty to look at every row that enters a checking node, and to count the bad ones exactly.

An audit rides on a job that the run starts anyway. Spark's observed metrics are only right
when that job reads each row once, so a doubtful count is thrown away and made again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from threading import Thread
from typing import TYPE_CHECKING

from fire_nodes.core.frame import Frame
from fire_nodes.core.spark import Column, F, sql

if TYPE_CHECKING:
    from fire_nodes.core.table import Table

_DELIVERY_SECONDS = 10


class Reads(IntEnum):
    """How an operation reads the rows of its input, from the most dependable way to the least."""

    ONCE = 0
    SHUFFLED = 1
    """Once, unless a cluster loses an executor and runs the stage again: aggregates, windows."""
    REPEATEDLY = 2
    """All of them, some more than once: a sort samples its input first."""
    PARTLY = 3
    """Perhaps not all: limits, inner joins, users' SQL."""


@dataclass(eq=False)
class Audit:
    table: Table
    """The rows to cover."""
    conditions: Sequence[Column] = ()
    """What to count. With none, the check fails the job itself and only has to be run."""
    record: Callable[[int | None, list[int]], None] = lambda rows, counts: None
    """Receives the number of rows, where it is known, and one count per condition."""
    reads: Reads = Reads.ONCE
    done: bool = False

    def observed(self, frame: Frame) -> Frame:
        if not self.conditions:
            return frame
        self._observation = sql.Observation()
        return Frame(frame.df.observe(self._observation, *self._metrics()))

    def doubt(self, reads: Reads) -> None:
        self.reads = max(self.reads, reads)

    def settle(self, *, stages_may_rerun: bool) -> None:
        """Takes the counts of a job that has just read all the rows, if they can be trusted."""
        if self.done or not self.conditions:
            self.done = True
            return
        if self.reads is Reads.PARTLY:
            return
        exact = self.reads <= (Reads.ONCE if stages_may_rerun else Reads.SHUFFLED)
        self.doubt(Reads.PARTLY)  # An observation only ever reports its first job.
        rows, *counts = delivered(self._observation) or [0]
        if rows and (exact or not any(counts)):
            self._finish(rows if exact else None, counts)

    def recount(self) -> None:
        """Covers the rows with a job of its own."""
        rows, *counts = self.table.collect(self.table.df.agg(*self._metrics()))[0]
        self._finish(rows, counts)

    def _finish(self, rows: int | None, counts: list[int]) -> None:
        self.done = True
        self.record(rows, counts)

    def _metrics(self) -> list[Column]:
        counts = [F.count(F.lit(1)), *(F.count(F.when(holds, 1)) for holds in self.conditions)]
        return [count.alias(f"count_{index:06}") for index, count in enumerate(counts)]


def delivered(observation: sql.Observation) -> list[int] | None:
    """A finished job's metrics, or None if Spark optimised the observed step away."""
    values: list[int] = []

    def wait() -> None:
        # For metrics that never come, Spark 4 raises and Spark 3.5 waits for ever.
        with suppress(Exception):
            # Spark 3.5 shuffles more than four, and the names hold their order.
            values.extend(value for _, value in sorted(observation.get.items()))

    waiter = Thread(target=wait, daemon=True)
    waiter.start()
    waiter.join(_DELIVERY_SECONDS)
    return list(values) or None
