"""The first rows of a table, as text."""

from __future__ import annotations

from fire_nodes.core.errors import FireNodesError
from fire_nodes.core.names import col
from fire_nodes.core.report import Sample
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.table import Table
from fire_nodes.engine.planner import Plan, column_types
from fire_nodes.nodes.to_text import as_text
from fire_nodes.workflow.graph import Ref


def first_rows(table: Table, count: int) -> Sample:
    keys = table.order.expressions() if table.order else []
    df = table.df.orderBy(*keys) if keys else table.df
    texts = [shown(col(name), table.types[name]) for name in table.columns]
    return Sample(column_types(table), list(map(list, df.limit(count).select(*texts).collect())))


def shown(value: Column, kind: T.DataType) -> Column:
    """Spark makes the text, because Python would move timestamps to the machine's time zone."""
    return F.hex(value) if isinstance(kind, T.BinaryType) else as_text(value, kind)


def sample_nodes(plan: Plan, count: int) -> None:
    """Gives a sample to the report of each node that can be computed, with one job for each."""
    for id, vertex in plan.graph.vertices.items():
        step = plan.steps[id]
        if Ref(id) in plan.tables and all(plan.steps[r.node].report.sample for r in vertex.inputs):
            try:
                with step.blamed():
                    step.report.sample = first_rows(plan.tables[Ref(id)], count)
            except FireNodesError:
                continue  # The run itself reports the failure.
