"""File outputs: written beside their target, and moved into place when the run has succeeded."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from hashlib import sha256

from fire_nodes.core.node import Staged
from fire_nodes.core.step import Step
from fire_nodes.storage.files import Location
from fire_nodes.storage.layout import RUN_KEYS
from fire_nodes.storage.workspace import Workspace


@dataclass(frozen=True)
class RunKey:
    """What makes an append the same append again. Outputs store it, so its form is fixed."""

    workflow: str | None
    node: str
    key: str

    @classmethod
    def of(cls, step: Step) -> RunKey | None:
        key = step.context.run_key
        return cls(step.context.workflow_name, step.id, key) if key else None

    @property
    def digest(self) -> str:
        return sha256(json.dumps([self.workflow, self.node, self.key]).encode()).hexdigest()

    @property
    def mark(self) -> str:
        """The file, within a folder of files, which says that the append has happened."""
        return f"{RUN_KEYS}/{self.digest}"

    def write_mark(self, folder: Location) -> None:
        (folder / self.mark).write(json.dumps({"format": 1, **asdict(self)}).encode())

    @property
    def delta_options(self) -> dict[str, str]:
        # Delta skips any version up to the highest that it has seen of an id. An id for each
        # key is what lets an earlier day be filled in later.
        return {"txnAppId": f"fire-nodes:1:{self.digest}", "txnVersion": "1"}


class Skipped(Staged):
    """An append that a run with the same key has made, or an output that `ignore` found there."""

    rows = 0

    def publish(self) -> bool:
        return False

    def discard(self) -> None:
        """Nothing was written."""


Change = tuple[list[str], dict[str, Location]]
"""The paths to take out of a target, and those to put in, each with its staged content."""


@dataclass
class StagedFiles(Staged):
    workspace: Workspace
    change: Callable[[], Change | None]
    """Asked under the lock, as another run may have published meanwhile. None is a skip."""
    rows: int | None

    def publish(self) -> bool:
        with self.workspace.locked():
            if change := self.change():
                self.workspace.commit(*change)
            else:
                self.rows = 0
        return change is not None

    def discard(self) -> None:
        self.workspace.close()
