"""The node types that a workflow file can name."""

from typing import TypeVar

from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.node import Node

NodeType = TypeVar("NodeType", bound=type[Node])

registered: dict[str, type[Node]] = {}


def register(node_type: NodeType) -> NodeType:
    """A class decorator that makes a node available to workflows under its class name."""
    name = node_type.__name__
    # The same module may define it again, as a notebook cell does each time it is run.
    if name in registered and registered[name].__module__ != node_type.__module__:
        raise WorkflowError(
            f"{registered[name].__module__} already has a node type '{name}'. Rename the class."
        )
    registered[name] = node_type
    return node_type
