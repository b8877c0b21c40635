"""What all sinks that write to a path share."""

from abc import abstractmethod
from typing import Any, Literal

from fire_nodes.core.audit import delivered
from fire_nodes.core.errors import RunError
from fire_nodes.core.fields import Name, Names
from fire_nodes.core.node import Sink, Staged
from fire_nodes.core.ordering import arranged
from fire_nodes.core.spark import DataFrame, F, sql
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.storage.files import Location, is_bookkeeping, walk
from fire_nodes.storage.publishing import StagedFiles


class PathSink(Sink):
    path: Name
    """The folder to write."""
    mode: Literal["error", "overwrite", "append"] = "error"
    """What to do if it already holds data."""
    partition_by: Names = []
    """Columns whose values become subfolders."""

    @property
    def target(self) -> str:
        return self.path

    def check(self, step: Step) -> None:
        target = Location(step.spark, self.path)
        if self.mode == "error" and any(walk(step.spark, target.matches()[: target.exists()])):
            raise RunError(
                f"'{target}' already exists. Set mode to 'overwrite' or 'append', "
                "or choose another path.",
                field="mode",
            )


def in_output_order(table: Table) -> Table:
    return arranged(table) if table.order and table.order.requested else table


class FileSink(PathSink):
    """Writes a folder of files in one format."""

    @property
    @abstractmethod
    def extension(self) -> str: ...

    @abstractmethod
    def writer(self, df: DataFrame) -> Any:
        """`df.write` with the format and its options."""

    def check(self, step: Step) -> None:
        super().check(step)
        target = Location(step.spark, self.path)
        if not target.exists():
            return
        for file in walk(step.spark, target.matches()):
            is_ours = file.name.startswith("part-") and f".{self.extension}" in file.name
            if not is_ours and not is_bookkeeping(file.name):
                raise RunError(
                    f"'{target}' holds '{file.name}', which is not part of a {self.extension} "
                    "output. Choose a folder of its own for this output.",
                    field="path",
                )

    def stage(self, table: Table, step: Step) -> Staged:
        table = in_output_order(table)
        partitions = [table.find(name) for name in self.partition_by]
        observation = sql.Observation()
        df = table.visible().observe(observation, F.count(F.lit(1)).alias("rows"))
        target = Location(step.spark, self.path)
        staged = StagedFiles(step.spark, target, append=self.mode == "append")
        try:
            self.writer(df).partitionBy(*partitions).save(staged.folder.uri)
            step.context.settle(table.audits)
            (staged.rows,) = delivered(observation) or [table.df.count()]
        except BaseException:
            staged.discard()
            raise
        return staged
