"""File outputs: written beside their target, and moved into place when the run has succeeded."""

from uuid import uuid4

from fire_nodes.core.node import Staged
from fire_nodes.core.spark import SparkSession
from fire_nodes.storage.files import Location, walk


class StagedFiles(Staged):
    def __init__(self, spark: SparkSession, target: Location, *, append: bool) -> None:
        self._spark, self._target, self._append = spark, target, append
        # A sibling is on the same file system, and the dot hides it from Spark's readers.
        self._workspace = target.parent / f".{target.name}.staging-{uuid4().hex}"
        self.folder = self._workspace / "new"
        self._old = self._workspace / "old"

    def publish(self) -> bool:
        if self._append and self._target.exists():
            for file in walk(self._spark, self.folder.matches()):
                relative = file.uri.removeprefix(f"{self.folder.uri}/")
                (self.folder / relative).move_to(self._target / relative)
            return True
        if self._target.exists():
            self._target.move_to(self._old)
        self.folder.move_to(self._target)
        return True

    def discard(self) -> None:
        if self._old.exists() and not self._target.exists():
            self._old.move_to(self._target)
        self._workspace.delete()
