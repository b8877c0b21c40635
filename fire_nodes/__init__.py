"""Data-preparation nodes that a JSON workflow wires into an Apache Spark job."""

from typing import Any

from fire_nodes.api import Workflow
from fire_nodes.core.errors import FireNodesError, RunError, WorkflowError
from fire_nodes.core.node import Combiner, Example, RowTransform, Sink, Source, Staged, Transform
from fire_nodes.core.registry import register
from fire_nodes.core.report import RunReport
from fire_nodes.core.row import Row
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.nodes.frames import FrameTransform
from fire_nodes.workflow.catalog import find_node_type, node_types

__all__ = [
    "Combiner",
    "Example",
    "FireNodesError",
    "FrameTransform",
    "Row",
    "RowTransform",
    "RunError",
    "RunReport",
    "Sink",
    "Source",
    "Staged",
    "Step",
    "Table",
    "Transform",
    "Workflow",
    "WorkflowError",
    "node_types",
    "register",
]


def __getattr__(name: str) -> Any:
    """Every node type can be imported from here."""
    kind = find_node_type(name) if name[0].isupper() else None
    if kind and kind.__name__ == name:
        return kind
    raise AttributeError(f"module 'fire_nodes' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*globals(), *node_types()]
