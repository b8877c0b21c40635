"""Finding node types by name."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from fire_nodes import nodes, storage
from fire_nodes.core.node import Node
from fire_nodes.core.registry import registered


@cache
def _import_built_in_nodes() -> None:
    for package in (nodes, storage):
        for module in iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")


def node_types() -> dict[str, type[Node]]:
    """Every registered node type, by name."""
    _import_built_in_nodes()
    return dict(sorted(registered.items()))


def find_node_type(name: str) -> type[Node] | None:
    _import_built_in_nodes()
    matches = (kind for known, kind in registered.items() if known.casefold() == name.casefold())
    return registered.get(name) or next(matches, None)
