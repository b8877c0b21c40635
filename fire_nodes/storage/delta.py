"""Delta tables at a path, and reading them."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from fire_nodes.core.errors import RunError, WorkflowError
from fire_nodes.core.fields import Name
from fire_nodes.core.names import quoted
from fire_nodes.core.node import Example, Source
from fire_nodes.core.registry import register
from fire_nodes.core.spark import DataFrame, F, SparkSession
from fire_nodes.core.step import Step
from fire_nodes.core.table import COSTLY, Table
from fire_nodes.storage.files import Location, is_bookkeeping, reaches_files
from fire_nodes.storage.scan import scanned

_NO_TABLE = re.compile(
    "MISSING_DELTA_TABLE|DELTA_TABLE_ONLY_OPERATION|PATH_DOES_NOT_EXIST|(PATH|TABLE)_NOT_FOUND"
)


class DeltaFolder:
    """Where a Delta table is or will be. Over Spark Connect it has no `location`."""

    def __init__(self, spark: SparkSession, path: str) -> None:
        self.spark = spark
        self.location = Location(spark, path) if reaches_files(spark) else None
        if not (self.location or re.match(r"/|\w+:/", path)):
            raise WorkflowError(
                f"Over Spark Connect, '{path}' must be an absolute path or a URI.", field="path"
            )
        self.uri = self.location.uri if self.location else path.rstrip("/")
        self.sql_name = f"delta.{quoted(self.uri)}"

    def version(self) -> int | None:
        """The latest one, or None if there is no table."""
        if self.location:  # Listing the log spares the job that Delta's history takes.
            names = (self.location / "_delta_log").names()
            commits = [int(name[:20]) for name in names if re.fullmatch(r"\d{20}\.json", name)]
            return max(commits, default=None)
        try:
            return int(self.history(1).collect()[0]["version"])
        except Exception as error:
            if _NO_TABLE.search(str(error)):
                return None
            raise

    def holds_other_files(self) -> bool:
        """For a path without a table: whether a new one would land among files not its own."""
        if self.location:
            if not self.location.is_folder():
                return self.location.exists()
            names = [name for name in self.location.names() if not is_bookkeeping(name)]
            # A log without commits is what a killed first write leaves.
            return bool(names) and "_delta_log" not in names
        files = self.spark.read.format("binaryFile").option("recursiveFileLookup", True)
        try:
            return not files.load(re.sub(r"[][{}*?\\]", r"\\\g<0>", self.uri)).isEmpty()
        except Exception as error:
            if _NO_TABLE.search(str(error)):
                return False
            raise

    def history(self, commits: int) -> DataFrame:
        return self.spark.sql(f"DESCRIBE HISTORY {self.sql_name} LIMIT {commits}")

    def partition_columns(self) -> list[str]:
        detail = self.spark.sql(f"DESCRIBE DETAIL {self.sql_name}").collect()[0]
        return list(detail["partitionColumns"])

    def read(self, **options: str | int) -> DataFrame:
        return self.spark.read.format("delta").options(**options).load(self.uri)


def _iso_time(text: str) -> str:
    try:
        # Spark reads only the full form, and Python 3.10 no Z.
        return datetime.fromisoformat(text.replace("Z", "+00:00")).isoformat()
    except ValueError:
        raise ValueError(f"'{text}' is no time such as 2027-01-31 or 2027-01-31T18:00Z.") from None


@register
class ReadDelta(Source):
    """Reads a Delta table as it stands when the run starts, or as it stood earlier."""

    path: Name
    """The table's folder."""
    version: Annotated[int, Field(ge=0)] | None = None
    """Reads this version."""
    timestamp: Annotated[Name, AfterValidator(_iso_time)] | None = None
    """Reads the version that was current at this time, such as `2027-01-31T18:00:00Z`."""

    uses_delta = True
    example = Example({"path": "lake/orders"})

    @model_validator(mode="after")
    def _travels_one_way(self) -> ReadDelta:
        if self.version is not None and self.timestamp:
            raise ValueError("Give version or timestamp, not both.")
        return self

    def read(self, step: Step) -> Table:
        folder = DeltaFolder(step.spark, self.path)
        latest = folder.version()
        if latest is None:
            raise RunError(
                f"There is no Delta table at '{folder.location or self.path}'. Check the path.",
                field="path",
            )
        step.context.inputs.append(folder.uri)
        # Without a version, each job of the run would read whatever is newest by then.
        version = step.report.details["version"] = self._version(folder, latest)
        table = scanned(folder.read(versionAsOf=version), step)
        if table.order is None:
            return table
        # Delta lists a table's files anew for each job.
        return replace(table, order=replace(table.order, repeatable=False), cost=COSTLY)

    def _version(self, folder: DeltaFolder, latest: int) -> int:
        if self.timestamp:
            # Delta's own timestampAsOf refuses any time after the last commit.
            earlier = F.col("timestamp") <= F.lit(self.timestamp).cast("timestamp")
            found = folder.history(latest + 1).where(earlier).agg(F.max("version")).collect()[0][0]
            if found is None:
                raise RunError(
                    f"The table's history starts after {self.timestamp}. Give a later time.",
                    field="timestamp",
                )
            return int(found)
        if self.version is not None and self.version > latest:
            raise RunError(
                f"There is no version {self.version}: the latest is {latest}.", field="version"
            )
        return latest if self.version is None else self.version
