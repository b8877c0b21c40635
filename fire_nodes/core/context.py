"""What the tables of one plan share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fire_nodes.core.audit import Audit
from fire_nodes.core.spark import Column, DataFrame, SparkSession

if TYPE_CHECKING:
    from fire_nodes.core.node import Node, Sink


@dataclass
class Context:
    """The context of a plan that is handed to the caller, who starts its jobs.

    A run extends it: see `engine.context`.
    """

    spark: SparkSession
    is_run: bool = False
    """A run counts bad rows, enforces thresholds and holds Spark's settings still."""
    stages_may_rerun: bool = True
    reads_little: bool = False
    """The inputs are so small that planning is most of the work."""
    has_neutral_case: bool = False
    """All Java that runs the plan is known to change letter case as in English."""
    run_key: str | None = None
    workflow_name: str | None = None
    nodes: Mapping[str, Node] = field(default_factory=dict)
    sinks: Mapping[str, Sink] = field(default_factory=dict)
    """The plan's sinks, by id."""
    audits: list[Audit] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    """The URIs of the files and folders that the sources read."""
    _columns: dict[tuple[object, str], Column] = field(default_factory=dict, init=False)

    def once(self, make: Callable[[str], Column], text: str) -> Column:
        """A column or literal that many nodes ask for. Making one takes four calls to Java."""
        if (make, text) not in self._columns:
            self._columns[make, text] = make(text)
        return self._columns[make, text]

    def keep(self, df: DataFrame, *, recomputable: bool) -> DataFrame:
        """Computes the rows now, and holds them in the partitions in which they came out."""
        # Unlike a cache, a checkpoint is released when the DataFrame is.
        return df.localCheckpoint()

    def forbid_inlining(self) -> None:
        """Says that the plan has a chain of steps that would be huge as one expression."""

    def settle(self, audits: Iterable[Audit]) -> None:
        """To be called after each job that read every row of a table with these audits."""
        covered = set(audits)
        for audit in self.audits:
            if audit in covered:
                audit.settle(stages_may_rerun=self.stages_may_rerun)

    def finish_audits(self) -> None:
        # Last first, because its job also covers the checks upstream of it.
        for audit in reversed(self.audits):
            if not audit.done:
                audit.recount()
