"""Nodes that take Spark SQL."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import Field, field_validator

from fire_nodes.core.audit import Reads
from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.fields import Name, Names, SqlText
from fire_nodes.core.names import folded, hidden_name, quoted
from fire_nodes.core.node import Combiner, Example, Transform
from fire_nodes.core.on_error import without_empty_results
from fire_nodes.core.ordering import arranged, as_it_lies, order_of
from fire_nodes.core.registry import register
from fire_nodes.core.spark import F, T
from fire_nodes.core.sql import code_of, protected
from fire_nodes.core.step import Step
from fire_nodes.core.table import COSTLY, Table
from fire_nodes.nodes.user_sql import (
    is_plain,
    multiplies_rows,
    outermost,
    parsed,
    refuse_columns_in_double_quotes,
    result_type,
    with_condition,
    with_sql,
)

OTHER = "other"


@register
class Filter(Transform):
    """Keeps the rows that meet a condition.

    All the rest, those for which it is null too, leave by the port `<id>.other`.
    """

    condition: SqlText
    """Spark SQL that is true or false. It may use window functions."""

    vendor_names = {"Sparkflows": "Row Filter"}
    example = Example(
        {"condition": "stock > 0"},
        given=[("item", "stock"), ("hat", 0), ("coat", 4), ("belt", None)],
        result=[("item", "stock"), ("coat", 4)],
    )

    @property
    def ports(self) -> tuple[str, ...]:
        return (*super().ports, OTHER)

    def apply(self, table: Table, step: Step) -> Table:
        table, condition = with_condition(table, self.condition)
        if OTHER in step.connected:
            # Decided once, so that no condition can send a row both ways or neither.
            verdict = hidden_name("verdict")
            table, condition = table.with_hidden({verdict: condition}).kept(), F.col(verdict)
        step.ports[OTHER] = table.where(~condition.eqNullSafe(True)).select(table.columns)
        return table.where(condition).select(table.columns)


@register
class Expression(Transform):
    """Computes columns with Spark SQL.

    An expression that raises fails the run whatever `onError` says. Use `try_cast`, `try_divide`
    and their like to get null instead.
    """

    columns: Annotated[dict[Name, SqlText], Field(min_length=1)]
    """Name to SQL. Each sees the results before it, and replaces a column of the same name."""

    vendor_names = {"Sparkflows": "Expressions"}
    example = Example(
        {"columns": {"total": "price * count", "large": "total >= 100"}},
        given=[("price", "count"), (40, 3), (15, 2)],
        result=[("price", "count", "total", "large"), (40, 3, 120, True), (15, 2, 30, False)],
    )

    def apply(self, table: Table, step: Step) -> Table:
        for batch in self._batches():
            kinds = {name: result_type(table, text) for name, text in batch.items()}
            working = {name: hidden_name("value") for name in batch if not is_plain(batch[name])}
            table = with_sql(table, {hidden: batch[name] for name, hidden in working.items()})
            results = {}
            for name, text in batch.items():
                value = F.col(working[name]) if name in working else parsed(table, text)
                is_untyped = isinstance(kinds[name], T.NullType)  # No format stores it.
                value = value.cast("string") if is_untyped else value
                results[table.find(name) if table.has(name) else name] = value
            table = table.with_columns(results)
            table = table.select(table.columns)
        step.report.changed = list(map(table.find, self.columns))
        if self.on_error == "skipEmpty":
            return without_empty_results(table, list(self.columns), step)
        return table

    def _batches(self) -> Iterator[dict[str, str]]:
        """Entries that cannot depend on each other, and so can share one step of the plan."""
        batch: dict[str, str] = {}
        for name, text in self.columns.items():
            mentioned = folded(f"{name} {text}").replace("``", "`")
            reads_all = re.search(r"[(,]\s*\*", text)
            if any(
                reads_all or folded(earlier) in mentioned or multiplies_rows(sql)
                for earlier, sql in batch.items()
            ):
                yield batch
                batch = {}
            batch[name] = text
        yield batch


@register
class Sql(Combiner):
    """Runs a Spark SQL query over one or several inputs.

    Each input is a table named by its node id, and a port such as `email.rejects` is
    `email_rejects`. A final `ORDER BY` acts like a `Sort`. Statements that change anything are
    refused.
    """

    query: SqlText
    """One query."""
    tables: Names = []
    """Other names for the inputs, one for each, in their order."""

    least_inputs = 1
    vendor_names = {"Sparkflows": "SQL"}
    example = Example(
        {"query": "SELECT item, stock * 2 AS doubled FROM rows WHERE stock > 0 ORDER BY stock"},
        given=[("item", "stock"), ("scarf", 12), ("hat", 0), ("coat", 4)],
        result=[("item", "doubled"), ("coat", 8), ("scarf", 24)],
    )

    @field_validator("query")
    @classmethod
    def _is_one_query(cls, query: str) -> str:
        code = code_of(query).rstrip("; \t\r\n")
        starts_well = re.match(r"[\s(]*(select|with|from|values|table)\b", code, re.I)
        writes = re.search(
            r"\b(insert\s+(into|overwrite)|merge\s+(into|with)|delete\s+from|update\s.*\sset)\b",
            outermost(code),
            re.I | re.S,
        )
        if not starts_well or writes or ";" in code:
            raise ValueError(
                "Give one query, such as SELECT or WITH ... SELECT. Other statements are not run: "
                "use a Write node to store the result."
            )
        return query

    @property
    def keeps_order(self) -> bool:
        return False

    @property
    def requests_order(self) -> bool:
        code = code_of(self.query).strip("; \t\r\n")
        while not outermost(code).strip("() \t\r\n") and code.startswith("("):
            code = code[1:-1].strip()
        return bool(re.search(r"\border\s+by\b", outermost(code), re.I))

    def combine(self, inputs: Mapping[str, Table], step: Step) -> Table:
        names = self.tables or [ref.replace(".", "_") for ref in inputs]
        if len(set(map(folded, names))) != len(inputs) or len(names) != len(inputs):
            raise WorkflowError(
                f"The {len(inputs)} input(s) need one name each, all different.", field="tables"
            )
        refuse_columns_in_double_quotes(self.query, inputs.values())
        # After a Sort, a query that only selects and filters should find the rows in order.
        tables = [arranged(t) if t.order and t.order.requested else t for t in inputs.values()]
        # Dropping a view also drops the cache of an equal plan, so each is made to differ.
        frames = {f"input_{n}": t.visible().where("true") for n, t in enumerate(tables)}
        definitions = ", ".join(
            f"{_unformatted(quoted(name))} AS (SELECT * FROM {{{frame}}})"
            for name, frame in zip(names, frames, strict=True)
        )
        query = self.query[: len(code_of(self.query).rstrip("; \t\r\n"))]
        # Spark's grammar allows nothing but a query in these brackets, and names given by WITH
        # hide a caller's views without touching them.
        df = step.spark.sql(
            f"WITH {definitions} ({_unformatted(protected(query))}\n)", None, **frames
        )
        for table in tables:
            for audit in table.audits:
                audit.doubt(Reads.PARTLY)
        result = Table.of(df, step.context, cost=COSTLY)
        if not (step.order_wanted or self.requests_order):
            return result
        result = as_it_lies(result)
        return replace(result, order=replace(order_of(result), requested=self.requests_order))


def _unformatted(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
