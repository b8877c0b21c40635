"""What a row-by-row node works with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.fields import SortKey
from fire_nodes.core.names import folded, hidden_name
from fire_nodes.core.on_error import ErrorPolicy, Flaw, Guard, without_empty_results
from fire_nodes.core.ordering import numbered
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.core.text import filled

Position = Literal["start", "end", "before", "after"]


def index_for(layout: Sequence[str], position: Position, anchor: str | None) -> int:
    """Where a column goes. `anchor` is spelt as in the layout."""
    if position in ("start", "end"):
        return 0 if position == "start" else len(layout)
    return layout.index(anchor) + (position == "after")


def name_taken(name: str) -> WorkflowError:
    return WorkflowError(
        f"There is already a column '{name}'. Choose another name for the result, "
        "or rename or remove that column first.",
        subject=name,
    )


class Row:
    """A node reads columns from it, says when a row is bad, and gives it results.

    Every read sees the incoming values: results are written together, at the end.
    """

    def __init__(self, table: Table, policy: ErrorPolicy, step: Step) -> None:
        self.table = table
        """The incoming table with the node's working columns, for nodes that must see the data."""
        self.step = step
        self.evidence: dict[str, Column] = {}
        """Further columns for the rejected rows alone."""
        self._policy = policy
        self._layout = list(table.columns)
        self._taken = {folded(name) for name in table.columns}
        self._results: dict[str, tuple[Column, str | None]] = {}
        self._flaws: list[Flaw] = []
        self._guard: Guard | None = None

    def column(self, name: str, *kinds: type[T.DataType], wanted: str = "") -> Column:
        return self.table.column(name, *kinds, wanted=wanted)

    def text(self, name: str) -> Column:
        return self.table.text(name)

    def filled(self, name: str) -> Column:
        """A column's text, trimmed, or null if nothing is left."""
        return filled(self.text(name), self.table)

    def name(self, name: str) -> str:
        """The table's own spelling of a column's name, from which to name results."""
        return self.table.find(name)

    def let(self, value: Column) -> Column:
        """Computes a value once, however often it is used. It must not raise on a bad row."""
        return self.let_each([value])[0]

    def let_each(self, values: Sequence[Column]) -> list[Column]:
        named = {hidden_name("let"): value for value in values}
        self.table = self.table.with_working(named)
        return [F.col(name) for name in named]

    def number(self, order_by: Sequence[SortKey] = ()) -> Column:
        """The row's place in the table, from 1. The node must declare `needs_order`."""
        self.table, number, self.step.report.rows_in = numbered(self.table, order_by)
        return number

    def fail_if(
        self, column: str | None, condition: Column, reason: str, value: Column | None = None
    ) -> None:
        """Hands a row to `onError`. `reason` ends the sentence "column 'x' ...".

        Of several reasons for one column, the first that holds is given. Without a column the
        sentence starts "the row", and `value` is what it shows.
        """
        assert self._guard is None, "Rows are checked before they are exploded."
        name = None if column is None else self.name(column)
        if value is None:
            value = F.lit(None) if name is None else self.column(name)
        self._flaws.append(Flaw(name, condition, reason, value))

    def explode(self, array: Column) -> Column:
        """Repeats the row for each element, or keeps it once with null. Returns the element."""
        self._guarded(None)
        self.table, element = self.table.exploded(array)
        return element

    def add(
        self, name: str, value: Column, position: Position = "end", anchor: str | None = None
    ) -> None:
        """A new column."""
        if folded(name) in self._taken:
            raise name_taken(name)
        self._taken.add(folded(name))
        self._layout.insert(index_for(self._layout, position, anchor and self.name(anchor)), name)
        self._results[name] = (value, None)

    def put(self, column: str, value: Column, output: str | None = None) -> None:
        """A column's new value: in its place or, if `output` is given, in a new column."""
        source = self.name(column)
        if output is not None:
            self.add(output, value)
        self._results[output or source] = (value, source)

    def drop(self, column: str) -> None:
        self._layout.remove(self.name(column))
        self._taken.remove(folded(column))

    def finish(self) -> Table:
        """The outgoing table. The base class calls this."""
        guard = self._guarded([value for value, _ in self._results.values()])
        if self._policy.on_error == "empty" and self._flaws:
            self._refuse_results_other_than_text()
        results = {name: guard.blanked(*result) for name, result in self._results.items()}
        table = self.table.with_columns(results).select(self._layout)
        self.step.report.changed = list(results)
        if self._policy.on_error == "skipEmpty":
            return without_empty_results(table, list(results), self.step)
        return table

    def _guarded(self, results: Sequence[Column] | None) -> Guard:
        if self._guard is None:
            self._guard = Guard(
                self.table, self._flaws, self._policy, self.step, results, self.evidence
            )
            self.table = self._guard.table
        return self._guard

    def _refuse_results_other_than_text(self) -> None:
        results = self.table.df.select(*(value for value, _ in self._results.values()))
        for name, field in zip(self._results, results.schema, strict=True):
            if not isinstance(field.dataType, T.StringType):
                raise WorkflowError(
                    f"'empty' needs text results, and '{name}' holds "
                    f"{field.dataType.simpleString()}. Use 'null'.",
                    field="onError",
                )
