"""The workflow, as Python programs use it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from fire_nodes.core.context import Context
from fire_nodes.core.failures import translating
from fire_nodes.core.node import handed_over
from fire_nodes.core.report import RunReport
from fire_nodes.core.spark import DataFrame, SparkSession, sql
from fire_nodes.engine import runner, settings
from fire_nodes.engine.delta import require_delta
from fire_nodes.engine.planner import Plan
from fire_nodes.engine.session import SessionOptions, start_session, stop_session
from fire_nodes.workflow.checker import check, graph_of
from fire_nodes.workflow.document import read_json
from fire_nodes.workflow.graph import Graph

Parameters = Mapping[str, object] | None


class Workflow:
    """A checked workflow. Loading one raises all its faults together, and needs no Java."""

    def __init__(self, content: Mapping[str, Any], parameters: Parameters = None) -> None:
        """`parameters` are only checked here. Each call below takes its own."""
        self.drafts = check(content, parameters or {})
        self._content = deepcopy(dict(content))

    @classmethod
    def load(cls, path: str | Path, parameters: Parameters = None) -> Workflow:
        return cls(read_json(path), parameters)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Workflow:
        return cls(content)

    def to_dict(self) -> dict[str, Any]:
        """The workflow as written, with its parameters not filled in."""
        return deepcopy(self._content)

    @property
    def name(self) -> str | None:
        return self._content.get("name")

    def graph(self, parameters: Parameters = None) -> Graph:
        return graph_of(self._content, parameters or {})

    def run(
        self,
        spark: SparkSession | None = None,
        *,
        parameters: Parameters = None,
        run_key: str | None = None,
    ) -> RunReport:
        """Writes every output, or raises a `FireNodesError` whose `report` says how far it got.

        Without `spark` it uses the active session, or else starts a local one and stops it after.
        """
        graph = self.graph(parameters)
        if spark := spark or sql.SparkSession.getActiveSession():
            return runner.run(graph, spark, run_key)
        with own_session(graph, SessionOptions()) as spark:
            return runner.run(graph, spark, run_key)

    def dataframe(
        self,
        node: str,
        spark: SparkSession | None = None,
        *,
        parameters: Parameters = None,
        ordered: bool = False,
    ) -> DataFrame:
        """The rows that leave a node, or a port such as `email.rejects`. Writes nothing.

        They are in table order if `ordered` is true or the workflow keeps track of it anyway.
        """
        graph = self.graph(parameters)
        output = graph.find(node)
        graph = graph.upstream_of([output])
        spark = spark or sql.SparkSession.getActiveSession() or _started(graph, SessionOptions())
        with graph.secrets.guarded(), translating(), settings.applied(spark, graph.spark_settings):
            if any(v.node.uses_delta for v in graph.vertices.values() if v.id not in graph.sinks):
                require_delta(spark)
            plan = Plan(graph, Context(spark), ordered=[output] if ordered else [])
            return handed_over(plan.build().tables[output])


@contextmanager
def own_session(graph: Graph, options: SessionOptions) -> Iterator[SparkSession]:
    """A new session that suits the workflow, for the length of a `with` block."""
    spark = _started(graph, options)
    try:
        yield spark
    finally:
        stop_session(spark)


def _started(graph: Graph, options: SessionOptions) -> SparkSession:
    options = replace(options, settings={**graph.spark_settings, **options.settings})
    with graph.secrets.guarded():
        return start_session(options, name=graph.name, delta=graph.uses_delta)
