"""The files that a source's path stands for."""

import re

from fire_nodes.core.errors import RunError
from fire_nodes.core.spark import SparkSession
from fire_nodes.core.step import Step
from fire_nodes.storage.files import Entry, Location, is_bookkeeping, walk


def input_entries(step: Step, path: str) -> list[Entry]:
    """The files and folders that a source's path stands for."""
    location = Location(step.spark, path)
    entries = [e for e in location.matches() if e.uri == location.uri or not is_bookkeeping(e.name)]
    if not entries:
        raise RunError(
            f"Nothing exists at, or matches, '{location}'. Check the path.", field="path"
        )
    step.context.inputs += [entry.uri for entry in entries]
    return entries


def data_files(spark: SparkSession, entries: list[Entry]) -> list[Entry]:
    """Every data file of a source, in order."""
    files = sorted(walk(spark, entries))
    for file in files:
        if "/_delta_log/" in file.uri:
            raise RunError("This is a Delta table. Read it with ReadDelta.", field="path")
        if file.name.startswith(("_", ".")):
            raise RunError(
                f"Spark will not read '{file.uri.removeprefix('file:')}', because its name starts "
                f"with '{file.name[0]}'. Rename the file, or use a path that leaves it out.",
                field="path",
            )
    if not files:
        raise RunError(f"There are no files in '{entries[0].uri}'. Check the path.", field="path")
    return files


def unglobbed(uri: str) -> str:
    """A path in which Spark's readers find no wildcard."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", uri)
