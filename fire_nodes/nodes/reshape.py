"""Columns into rows, and structs into columns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from pydantic import model_validator

from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.fields import Name, Names
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import packed
from fire_nodes.nodes.widening import common_type, widened


@register
class Unpivot(RowTransform):
    """Turns columns into rows, each with one column's name and its value.

    Types widen where no value can change: whole numbers to decimals, dates to timestamps.
    """

    columns: Names = []
    """The columns that become rows. The others are repeated."""
    keep: Names = []
    """The columns to repeat instead, so that all the others become rows."""
    name_column: Name = "name"
    """The new column for the names."""
    value_column: Name = "value"
    """The new column for the values."""
    drop_nulls: bool = False
    """Whether to leave out the rows whose value is null."""
    mixed_types: Literal["fail", "text"] = "fail"
    """What to do if the types cannot be widened."""

    example = Example(
        {"keep": ["team"], "nameColumn": "month", "valueColumn": "budget"},
        given=[("team", "may", "june"), ("Sales", 40, 45), ("Legal", 12, None)],
        result=[
            ("team", "month", "budget"),
            ("Sales", "may", 40),
            ("Sales", "june", 45),
            ("Legal", "may", 12),
            ("Legal", "june", None),
        ],
    )

    @model_validator(mode="after")
    def _chooses_one_way(self) -> Unpivot:
        if bool(self.columns) == bool(self.keep):
            raise ValueError("Give either columns or keep.")
        return self

    def apply(self, table: Table, step: Step) -> Table:
        table = super().apply(table.detached(), step)
        return (
            table.where(table.column(self.value_column).isNotNull()) if self.drop_nulls else table
        )

    def compute(self, row: Row) -> None:
        table, kept = row.table, set(map(row.name, self.keep))
        listed = list(dict.fromkeys(map(row.name, self.columns)))
        names = listed or [name for name in table.columns if name not in kept]
        if not names:
            raise WorkflowError("No column is left to become rows.", field="keep")
        kind = common_type(
            {f"'{name}'": table.type_of(name) for name in names},
            or_text=self.mixed_types == "text",
            remedy=", or set mixedTypes to 'text'",
        )
        cell = row.explode(F.array(*(packed([F.lit(n), widened(table, n, kind)]) for n in names)))
        for name in names:
            row.drop(name)
        row.add(self.name_column, cell["_0"])
        row.add(self.value_column, cell["_1"])


@register
class StructToColumns(RowTransform):
    """Puts the fields of a struct in its place, each as a column."""

    column: Name
    """The struct."""
    prefix: str | None = None
    """Put in front of each field's name. Left out, `<column>_`."""
    recursive: bool = True
    """Whether structs inside it are opened too, so that `a.b` becomes `a_b`."""

    vendor_names = {"Sparkflows": "Flatten"}
    example = Example(
        {"column": "ship"},
        given=[("ship", "parcels"), ({"city": "Leeds", "floor": 2}, 3), (None, 1)],
        result=[("ship_city", "ship_floor", "parcels"), ("Leeds", 2, 3), (None, None, 1)],
    )

    def compute(self, row: Row) -> None:
        struct = row.column(self.column, T.StructType, wanted="a struct")
        kind = row.table.type_of(self.column)
        if not isinstance(kind, T.StructType):
            raise WorkflowError(f"Column '{self.column}' has no type.", field="column")
        prefix = f"{row.name(self.column)}_" if self.prefix is None else self.prefix
        row.drop(self.column)
        for name, value in self._fields(struct, kind, prefix):
            row.add(name, value)

    def apply(self, table: Table, step: Step) -> Table:
        result = super().apply(table.detached([table.find(self.column)]), step)
        place, others = table.columns.index(table.find(self.column)), len(table.columns) - 1
        names = result.columns
        return result.select([*names[:place], *names[others:], *names[place:others]])

    def _fields(
        self, struct: Column, kind: T.StructType, prefix: str
    ) -> Iterator[tuple[str, Column]]:
        for field in kind:
            name, value = prefix + field.name, struct.getField(field.name)
            if self.recursive and isinstance(field.dataType, T.StructType):
                yield from self._fields(value, field.dataType, f"{name}_")
            else:
                yield name, value
