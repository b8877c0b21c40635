"""One node's place in one plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fire_nodes.core.context import Context
from fire_nodes.core.errors import Fault, FireNodesError
from fire_nodes.core.failures import translating
from fire_nodes.core.report import NodeReport
from fire_nodes.core.spark import SparkSession
from fire_nodes.core.table import Table

if TYPE_CHECKING:
    from fire_nodes.core.node import Node


@dataclass
class Step:
    id: str
    node: Node
    context: Context
    report: NodeReport
    order_wanted: bool = False
    """This node or a later one needs row order, so the node's result must have one."""
    ports: dict[str, Table] = field(default_factory=dict)
    """Where a node puts the tables that leave by `<id>.<port>`."""
    connected: frozenset[str | None] = frozenset({None})
    """The ports, None for the main output, that another node reads."""
    closed: set[str | None] = field(default_factory=set)
    """The ports, None for the main output, after which no sink is to run."""

    @property
    def spark(self) -> SparkSession:
        return self.context.spark

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Names this node, and the field where it can be told, in errors that name none."""
        try:
            with translating():
                yield
        except FireNodesError as error:
            error.faults = [self._placed(fault) for fault in error.faults]
            raise

    def _placed(self, fault: Fault) -> Fault:
        if fault.node is not None:
            return fault
        if sql := fault.sql:
            authors = [
                (id, field)
                for id, node in self.context.nodes.items()
                if (field := _field_of(node, lambda value: isinstance(value, str) and sql in value))
            ]
            if len(authors) == 1:
                return replace(fault, node=authors[0][0], field=authors[0][1])
            fault = replace(
                fault, message=f"{fault.message} That is in this node or an earlier one."
            )
        subject = fault.subject
        holder = _field_of(self.node, lambda value: value == subject) if subject else None
        return replace(fault, node=self.id, field=fault.field or holder)


def _field_of(node: Node, is_sought: Callable[[object], bool]) -> str | None:
    def holds(setting: object) -> bool:
        if isinstance(setting, dict):
            return holds([*setting, *setting.values()])
        return any(map(holds, setting)) if isinstance(setting, list) else is_sought(setting)

    settings = node.model_dump(by_alias=True, exclude_unset=True)
    return next((name for name, value in settings.items() if holds(value)), None)
