"""Delta tables."""

import re
from dataclasses import dataclass, replace
from typing import Any

from fire_nodes.core.errors import RunError
from fire_nodes.core.fields import Name
from fire_nodes.core.node import Example, Source, Staged
from fire_nodes.core.registry import register
from fire_nodes.core.step import Step
from fire_nodes.core.table import COSTLY, Table
from fire_nodes.storage.files import Location
from fire_nodes.storage.scan import scanned
from fire_nodes.storage.sinks import PathSink, in_output_order

_NEEDS_COLUMN_MAPPING = re.compile(r"[ ,;{}()\n\t=]")


@register
class ReadDelta(Source):
    """Reads a Delta table as it stands when the run starts."""

    path: Name
    """The table's folder."""

    uses_delta = True
    example = Example({"path": "lake/orders"})

    def read(self, step: Step) -> Table:
        location = Location(step.spark, self.path)
        log = location / "_delta_log"
        names = [entry.name for entry in log.children()] if log.exists() else []
        versions = [int(name[:20]) for name in names if re.fullmatch(r"\d{20}\.json", name)]
        if not versions:
            raise RunError(
                f"There is no Delta table at '{location}'. Check the path.", field="path"
            )
        # Without a version, each job of the run would read whatever is newest by then.
        step.report.details["version"] = max(versions)
        reader = step.spark.read.format("delta").option("versionAsOf", max(versions))
        table = scanned(reader.load(location.uri), step, files=2)
        if table.order is None:
            return table
        # Delta lists a table's files anew for each job.
        return replace(table, order=replace(table.order, repeatable=False), cost=COSTLY)


@dataclass
class _StagedCommit(Staged):
    writer: Any
    uri: str
    rows: int | None

    def publish(self) -> bool:
        self.writer.save(self.uri)
        return True

    def discard(self) -> None:
        """The rows are held by Spark, and the run releases them."""


@register
class WriteDelta(PathSink):
    """Writes a Delta table, in one transaction."""

    uses_delta = True
    example = Example({"path": "lake/orders", "mode": "append"})

    def stage(self, table: Table, step: Step) -> Staged:
        # Computing the rows now lets every check pass before the transaction starts.
        table = in_output_order(table).kept()
        writer = table.visible().write.format("delta").mode(self.mode)
        if self.partition_by:
            writer = writer.partitionBy(*map(table.find, self.partition_by))
        if any(map(_NEEDS_COLUMN_MAPPING.search, table.columns)):
            writer = writer.option("delta.columnMapping.mode", "name")
        return _StagedCommit(writer, Location(step.spark, self.path).uri, table.df.count())
