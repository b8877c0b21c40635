"""From a graph to one lazy Spark plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fire_nodes.core.context import Context
from fire_nodes.core.node import CheckingNode, Sink
from fire_nodes.core.report import NodeReport
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.workflow.graph import Graph, Ref, Vertex

_NODES_PER_PLAN = 250
"""Spark's time to analyse a plan grows faster than its depth, so a longer chain is cut."""


@dataclass
class Plan:
    graph: Graph
    context: Context
    ordered: Sequence[Ref] = ()
    """Outputs that the caller wants in table order."""
    steps: dict[str, Step] = field(init=False)
    tables: dict[Ref, Table] = field(default_factory=dict)

    def __post_init__(self) -> None:
        wanting_order = self.graph.wanting_order(self.ordered)
        self.steps = {
            id: Step(id, vertex.node, self.context, _blank_report(vertex), id in wanting_order)
            for id, vertex in self.graph.vertices.items()
        }

    def build(self) -> "Plan":
        depths: dict[str, int] = {}
        for id, vertex in self.graph.vertices.items():
            depths[id] = 1 + max((depths[ref.node] for ref in vertex.inputs), default=0)
            with self.steps[id].blamed():
                self._add(vertex, cut=depths[id] % _NODES_PER_PLAN == 0)
        return self

    def _add(self, vertex: Vertex, *, cut: bool) -> None:
        step = self.steps[vertex.id]
        table = vertex.node.build({str(ref): self.tables[ref] for ref in vertex.inputs}, step)
        step.report.columns = {name: table.types[name].simpleString() for name in table.columns}
        for port, result in [(None, table.kept() if cut else table), *step.ports.items()]:
            ref = Ref(vertex.id, port)
            readers = len(self.graph.readers[ref]) + isinstance(vertex.node, Sink)
            self.tables[ref] = result.shared() if readers > 1 else result


def _blank_report(vertex: Vertex) -> NodeReport:
    on_error = vertex.node.on_error if isinstance(vertex.node, CheckingNode) else None
    return NodeReport(vertex.id, type(vertex.node).__name__, on_error)
