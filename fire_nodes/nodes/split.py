"""Nodes that cut text into pieces."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from fire_nodes.core.fields import Name, Names
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.core.text import checked_regex, trim
from fire_nodes.nodes.columns import renamed
from fire_nodes.nodes.splitter import Splitter, delimiter_pattern, keyword_or_literal


@register
class SplitColumns(RowTransform):
    """Splits a text column into new columns, or into rows.

    Missing pieces are null and empty pieces stay empty. Null gives nulls, or one row with null.
    """

    column: Name
    """The text to split."""
    delimiters: Annotated[Names, Field(min_length=1)]
    r"""A literal delimiter, or a list of them, tried longest first. `\s`, `\t` and `\n` are a
    space, a tab and a line feed; `comma`, `tab`, `pipe` and `whitespace` work too."""
    mode: Literal["columns", "rows"] = "columns"
    """`columns` adds a column per piece; `rows` repeats the row with one piece in `column`."""
    count: Annotated[int, Field(ge=2, le=10_000)] | None = None
    """The number of pieces. Needed for columns, unless `names` is given. Rows are padded to it."""
    prefix: str = "SplitColumn"
    """The new columns are `<prefix>_1`, `<prefix>_2`..."""
    names: Annotated[list[Name], Field(min_length=2)] | None = None
    """The names of the new columns, instead of `prefix`."""
    extra: Literal["keep", "drop"] = "keep"
    """`keep` leaves the rest of the text, delimiters intact, in the last piece."""
    trim: bool = True
    """Removes whitespace around each piece."""
    quote: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """Delimiters between two of this character do not split."""
    strip_quotes: bool = False
    """Removes the quotes that enclose a piece."""

    vendor_names = {"Varicent": "Split Columns", "Sparkflows": "Field Splitter"}
    example = Example(
        {"column": "place", "delimiters": ",", "count": 3},
        given=[("place",), ("Lyon, Rhône, FR",), ("Oslo, NO",)],
        result=[
            ("place", "SplitColumn_1", "SplitColumn_2", "SplitColumn_3"),
            ("Lyon, Rhône, FR", "Lyon", "Rhône", "FR"),
            ("Oslo, NO", "Oslo", "NO", None),
        ],
    )

    @model_validator(mode="after")
    def _fields_agree(self) -> "SplitColumns":
        if self.mode == "columns" and not (self.count or self.names):
            raise ValueError("Give count or names, to say how many columns to make.")
        if self.names and self.mode == "rows":
            raise ValueError("Rows mode works in place and makes no columns. Remove names.")
        if self.names and self.count not in (None, len(self.names)):
            raise ValueError(f"count is {self.count}, but names has {len(self.names)} entries.")
        if self.strip_quotes and not self.quote:
            raise ValueError("stripQuotes needs quote.")
        return self

    def compute(self, row: Row) -> None:
        splitter = Splitter(delimiter_pattern(self.delimiters), self.quote)
        count = len(self.names) if self.names else self.count
        most = count and count + (self.extra == "drop")
        pieces = row.let(splitter.pieces(row.text(self.column), most))

        def cleaned(piece: Column) -> Column:
            piece = trim(piece, row.table) if self.trim else piece
            return splitter.unquoted(piece) if self.strip_quotes else piece

        if self.mode == "columns":
            names = self.names or [f"{self.prefix}_{n + 1}" for n in range(count or 0)]
            for index, name in enumerate(names):
                row.add(name, cleaned(F.get(pieces, index)))
            return
        if count:
            padding = F.array_repeat(F.lit(None).cast("string"), count)
            pieces = F.slice(F.concat(pieces, padding), 1, count)
        row.put(self.column, cleaned(row.explode(pieces)))


@register
class ExplodeDelimited(RowTransform):
    """Repeats a row for each piece of a text, in a column that takes the text's place.

    Nothing is trimmed and empty pieces stay. Null gives one row with null.
    """

    column: Name
    """The text to split."""
    delimiter: Name | None = None
    """`comma`, `tab`, `pipe`, `whitespace` (a run of it), or literal text. Left out, a comma."""
    regex: Name | None = None
    """A regular expression to split at, instead of `delimiter`."""
    output: Name | None = None
    """The column for the pieces. Left out, `<col>_1`."""

    vendor_names = {"Wrangler": "Explode > Delimited text (split-to-rows)"}
    example = Example(
        {"column": "stops", "delimiter": "pipe"},
        given=[("stops", "line"), ("Bern|Thun", 1), ("Chur", 2)],
        result=[("stops_1", "line"), ("Bern", 1), ("Thun", 1), ("Chur", 2)],
    )

    @model_validator(mode="after")
    def _splits_one_way(self) -> "ExplodeDelimited":
        if self.delimiter and self.regex:
            raise ValueError("Give delimiter or regex, not both.")
        return self

    def compute(self, row: Row) -> None:
        if self.regex:
            pattern = checked_regex(row.step.spark, self.regex)
        else:
            pattern = keyword_or_literal(self.delimiter or "comma")
        row.put(self.column, row.explode(Splitter(pattern).pieces(row.text(self.column))))

    def apply(self, table: Table, step: Step) -> Table:
        output = self.output or f"{table.find(self.column)}_1"
        return renamed(super().apply(table, step), self.column, output)
