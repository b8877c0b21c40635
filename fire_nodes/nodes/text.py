"""Nodes that change or measure text."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field, model_validator

from fire_nodes.core import text
from fire_nodes.core.fields import Name, Names
from fire_nodes.core.names import folded
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F
from fire_nodes.core.table import Table

StringFunction = Literal[
    "trim", "upper", "lower", "lefttrim", "righttrim", "removewhitespace", "removewhitespaces"
]

_STRING_FUNCTIONS: dict[StringFunction, Callable[[Column, Table], Column]] = {
    "trim": text.trim,
    "upper": text.upper,
    "lower": text.lower,
    "lefttrim": lambda value, _: text.left_trim(value),
    "righttrim": lambda value, _: text.right_trim(value),
    "removewhitespace": lambda value, _: text.remove_whitespace(value),
    "removewhitespaces": lambda value, _: text.remove_whitespace(value),
}


@register
class StringFunctionsMultiple(RowTransform):
    """Applies one string function to each of several columns.

    The three lists are read side by side, and each entry reads the incoming value.
    """

    input_cols: Annotated[Names, Field(min_length=1)]
    """The text columns. One may be listed several times."""
    functions: list[StringFunction]
    """The function for each entry."""
    replace_existing_cols: list[bool]
    """True replaces the column, which only its last entry may do. False adds `<col>_<function>`."""

    vendor_names = {"Sparkflows": "String Functions Multiple"}
    example = Example(
        {
            "inputCols": ["name", "team"],
            "functions": ["lower", "trim"],
            "replaceExistingCols": [False, True],
        },
        given=[("name", "team"), ("ADA", " Field Sales ")],
        result=[("name", "team", "name_lower"), ("ADA", "Field Sales", "ada")],
    )

    @model_validator(mode="after")
    def _entries_line_up(self) -> "StringFunctionsMultiple":
        lengths = [len(self.input_cols), len(self.functions), len(self.replace_existing_cols)]
        if len(set(lengths)) > 1:
            raise ValueError(
                "inputCols, functions and replaceExistingCols must have one length, "
                "and have {}, {} and {} entries.".format(*lengths)
            )
        replaced: set[str] = set()
        for column, replaces in zip(self.input_cols, self.replace_existing_cols, strict=True):
            if folded(column) in replaced:
                raise ValueError(
                    f"Only the last entry for '{column}' may be true in replaceExistingCols. "
                    "To apply one function after another, use two nodes."
                )
            if replaces:
                replaced.add(folded(column))
        return self

    def compute(self, row: Row) -> None:
        entries = zip(self.input_cols, self.functions, self.replace_existing_cols, strict=True)
        for column, function, replaces in entries:
            value = _STRING_FUNCTIONS[function](row.text(column), row.table)
            row.put(column, value, output=None if replaces else f"{row.name(column)}_{function}")


class TextCleaner(RowTransform):
    """Changes the text of one column."""

    column: Name
    """The text to clean."""
    output: Name | None = None
    """A new column for the result. Left out, the result replaces `column`."""

    @abstractmethod
    def cleaned(self, value: Column, table: Table) -> Column: ...

    def compute(self, row: Row) -> None:
        row.put(self.column, self.cleaned(row.text(self.column), row.table), self.output)


@register
class Trim(TextCleaner):
    """Removes whitespace, tabs and no-break spaces included, from both ends of a text."""

    vendor_names = {"BDB": "Remove Trail And Lead Whitespace"}
    example = Example(
        {"column": "tree"},
        given=[("tree",), ("  red oak\t",)],
        result=[("tree",), ("red oak",)],
    )

    def cleaned(self, value: Column, table: Table) -> Column:
        return text.trim(value, table)


@register
class RemoveWhitespace(TextCleaner):
    """Removes all whitespace from a text, inside it too."""

    vendor_names = {"BDB": "Remove Whitespace"}
    example = Example(
        {"column": "plate", "output": "key"},
        given=[("plate",), (" AB 12 CD",)],
        result=[("plate", "key"), (" AB 12 CD", "AB12CD")],
    )

    def cleaned(self, value: Column, table: Table) -> Column:
        return text.remove_whitespace(value)


@register
class RemoveQuotes(TextCleaner):
    """Removes one matching pair of single or double quotes from around a text."""

    vendor_names = {"BDB": "Remove Trail And Lead Quotes"}
    example = Example(
        {"column": "title"},
        given=[("title",), ('"Emma"',), ("'Kim'",), ("the twins'",)],
        result=[("title",), ("Emma",), ("Kim",), ("the twins'",)],
    )

    def cleaned(self, value: Column, table: Table) -> Column:
        inside = value.substr(F.lit(2), F.length(value) - 2)
        return F.when(value.like('"%"') | value.like("'%'"), inside).otherwise(value)


@register
class GetCharacterLength(RowTransform):
    """Adds, next to a text column, the number of its characters.

    It counts Unicode code points, spaces included. An empty text gives null.
    """

    column: Name
    """The text to measure."""
    output: Name | None = None
    """The new column. Left out, `<col>_length`."""

    vendor_names = {"BDB": "Get Character Length"}
    example = Example(
        {"column": "city"},
        given=[("city", "zone"), ("São Paulo", 3), ("", 1)],
        result=[("city", "city_length", "zone"), ("São Paulo", 9, 3), ("", None, 1)],
    )

    def compute(self, row: Row) -> None:
        value = row.text(self.column)
        output = self.output or f"{row.name(self.column)}_length"
        row.add(output, F.when(value != "", F.length(value)), "after", self.column)
