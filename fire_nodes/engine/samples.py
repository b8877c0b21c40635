"""The first rows of a table, as text."""

from collections.abc import Sequence
from decimal import Decimal

from fire_nodes.core.errors import FireNodesError
from fire_nodes.core.names import col
from fire_nodes.core.report import Sample
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.table import Table
from fire_nodes.engine.planner import Plan, column_types
from fire_nodes.workflow.graph import Ref


def first_rows(table: Table, count: int) -> Sample:
    df = table.df.orderBy(*table.order.expressions()) if table.order else table.df
    texts = [shown(col(name), table.types[name]) for name in table.columns]
    kinds = [table.types[name] for name in table.columns]
    rows = df.limit(count).select(*texts).collect()
    return Sample(column_types(table), [in_plain_digits(row, kinds) for row in rows])


def shown(value: Column, kind: T.DataType) -> Column:
    """Spark makes the text, because Python would move timestamps to the machine's time zone."""
    if isinstance(kind, T.ArrayType | T.MapType | T.StructType):
        return F.to_json(value, {"ignoreNullFields": "false"})
    return F.hex(value) if isinstance(kind, T.BinaryType) else value.cast("string")


def in_plain_digits(texts: Sequence[str | None], kinds: Sequence[T.DataType]) -> list[str | None]:
    """Without ANSI mode, Spark spells a small decimal with an exponent."""
    return [
        f"{Decimal(text):f}" if text and isinstance(kind, T.DecimalType) else text
        for text, kind in zip(texts, kinds, strict=True)
    ]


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
