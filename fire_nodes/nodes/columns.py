"""Nodes that add, move and rename columns. They compute no values, so they never drop a row."""

from pydantic import model_validator

from fire_nodes.core.fields import Name
from fire_nodes.core.names import folded
from fire_nodes.core.node import Example, Transform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Position, index_for, name_taken
from fire_nodes.core.spark import F
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table


def renamed(table: Table, column: str, output: str) -> Table:
    """The table with one column under a new name, which may differ in letter case alone."""
    source = table.find(column)
    is_respelt = folded(output) == folded(source)
    return table.renamed({source: output if is_respelt else _free(table, output)})


def _free(table: Table, name: str) -> str:
    if table.has(name):
        raise name_taken(name)
    return name


def _moved(table: Table, column: str, position: Position, anchor: str | None) -> Table:
    layout = [name for name in table.columns if name != column]
    index = index_for(layout, position, anchor and table.find(anchor))
    return table.select([*layout[:index], column, *layout[index:]])


def _check_place(column: str, position: Position, anchor: str | None) -> None:
    if position in ("before", "after") and anchor is None:
        raise ValueError(f"Give anchor, to say which column this one stands {position}.")
    if position in ("start", "end") and anchor is not None:
        raise ValueError("anchor needs position 'before' or 'after'.")
    if anchor is not None and folded(anchor) == folded(column):
        raise ValueError(f"'{column}' cannot stand {position} itself. Choose another anchor.")


@register
class AddBlankColumn(Transform):
    """Adds a column of nulls. Its type is text, which every format can store."""

    output: Name
    """The new column."""
    position: Position = "end"
    """Where it goes."""
    anchor: Name | None = None
    """The column that it stands `before` or `after`."""

    vendor_names = {"BDB": "Add Blank Column"}
    example = Example(
        {"output": "note", "position": "after", "anchor": "item"},
        given=[("item", "stock"), ("coat", 4)],
        result=[("item", "note", "stock"), ("coat", None, 4)],
    )

    @model_validator(mode="after")
    def _has_a_place(self) -> "AddBlankColumn":
        _check_place(self.output, self.position, self.anchor)
        return self

    def apply(self, table: Table, step: Step) -> Table:
        table = table.with_columns({_free(table, self.output): F.lit(None).cast("string")})
        return _moved(table, self.output, self.position, self.anchor)


@register
class DuplicateColumn(Transform):
    """Puts a copy of a column next to it."""

    column: Name
    """The column to copy, of any type."""
    output: Name | None = None
    """The copy. Left out, `<col>_copy`."""

    vendor_names = {"BDB": "Duplicate Columns"}
    example = Example(
        {"column": "item"},
        given=[("item", "stock"), ("coat", 4)],
        result=[("item", "item_copy", "stock"), ("coat", "coat", 4)],
    )

    def apply(self, table: Table, step: Step) -> Table:
        source = table.find(self.column)
        output = _free(table, self.output or f"{source}_copy")
        return _moved(table.with_columns({output: table.column(source)}), output, "after", source)


@register
class RelocateColumn(Transform):
    """Moves a column."""

    column: Name
    """The column to move."""
    position: Position
    """Where it goes."""
    anchor: Name | None = None
    """The column that it stands `before` or `after`."""

    vendor_names = {"BDB": "Relocate of Column"}
    example = Example(
        {"column": "stock", "position": "before", "anchor": "size"},
        given=[("item", "size", "stock"), ("coat", "M", 4)],
        result=[("item", "stock", "size"), ("coat", 4, "M")],
    )

    @model_validator(mode="after")
    def _has_a_place(self) -> "RelocateColumn":
        _check_place(self.column, self.position, self.anchor)
        return self

    def apply(self, table: Table, step: Step) -> Table:
        return _moved(table, table.find(self.column), self.position, self.anchor)


@register
class RenameColumn(Transform):
    """Gives a column a new name, and leaves it where it is."""

    column: Name
    """The column to rename."""
    output: Name
    """Its new name. A change of letter case alone is allowed."""

    vendor_names = {"BDB": "Rename Column", "Sparkflows": "Columns Rename"}
    example = Example(
        {"column": "qty", "output": "stock"},
        given=[("qty", "item"), (4, "coat")],
        result=[("stock", "item"), (4, "coat")],
    )

    def apply(self, table: Table, step: Step) -> Table:
        return renamed(table, self.column, self.output)
