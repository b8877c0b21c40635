"""Nodes that make one column from several."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, model_validator

from fire_nodes.core.fields import Name, Names
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F, T
from fire_nodes.nodes.to_text import as_double, text_of

_INTEGER_DIGITS = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 19}
_MOST_DIGITS = 38


@register
class ConcatenateWith(RowTransform):
    """Adds a column made of a prefix, a column, another column or a value, and a suffix.

    Null counts as empty, and columns of other types are written as text.
    """

    column: Name
    """The first part after the prefix."""
    other_column: Name | None = None
    """The column that follows it."""
    value: str | None = None
    """Text that follows it, instead of `otherColumn`."""
    prefix: str = ""
    """Text at the start."""
    suffix: str = ""
    """Text at the end."""
    separator: str = ""
    """Stands between `column` and the other part. With no other part, it sets off the prefix and
    the suffix."""
    add_separator: Literal["bothNotEmpty", "always"] = "bothNotEmpty"
    """`bothNotEmpty` leaves the separator out beside an empty part."""
    output: Name | None = None
    """The new column. Left out, `<col>_concat`."""

    vendor_names = {"BDB": "Concatenate with"}
    example = Example(
        {"column": "street", "otherColumn": "number", "separator": " ", "output": "address"},
        given=[("street", "number"), ("Via Roma", 12), ("Mill Lane", None)],
        result=[
            ("street", "number", "address"),
            ("Via Roma", 12, "Via Roma 12"),
            ("Mill Lane", None, "Mill Lane"),
        ],
    )

    @model_validator(mode="after")
    def _has_one_other_part(self) -> ConcatenateWith:
        if self.other_column is not None and self.value is not None:
            raise ValueError("Give otherColumn or value, not both.")
        return self

    def compute(self, row: Row) -> None:
        prefix, suffix = F.lit(self.prefix), F.lit(self.suffix)
        text = text_of(row, self.column)
        if self.other_column is None and self.value is None:
            before = [prefix, self._between(prefix, text)] if self.prefix else []
            after = [self._between(text, suffix), suffix] if self.suffix else []
            parts = [*before, text, *after]
        else:
            other = text_of(row, self.other_column) if self.other_column else F.lit(self.value)
            parts = [prefix, text, self._between(text, other), other, suffix]
        row.add(self.output or f"{row.name(self.column)}_concat", F.concat_ws("", *parts))

    def _between(self, left: Column, right: Column) -> Column:
        if self.add_separator == "always" or not self.separator:
            return F.lit(self.separator)
        return F.when((left != "") & (right != ""), self.separator)


@register
class MergeColumns(RowTransform):
    """Adds a column that joins the values of several, of any type, as text.

    A null is skipped with its separator. If all values are null, so is the result.
    """

    columns: Annotated[Names, Field(min_length=1)]
    """The columns, in the order in which to join them."""
    separator: str = ""
    """Stands between two values."""
    output: Name = "MergedColumn"
    """The new column."""

    vendor_names = {"BDB": "Merge Columns", "Sparkflows": "Concat Columns"}
    example = Example(
        {"columns": ["hall", "shelf", "bin"], "separator": "-"},
        given=[("hall", "shelf", "bin"), ("A", 4, "top"), ("B", None, "low")],
        result=[
            ("hall", "shelf", "bin", "MergedColumn"),
            ("A", 4, "top", "A-4-top"),
            ("B", None, "low", "B-low"),
        ],
    )

    def compute(self, row: Row) -> None:
        texts = [text_of(row, name) for name in self.columns]
        any_value = F.coalesce(*texts).isNotNull()
        row.add(self.output, F.when(any_value, F.concat_ws(self.separator, *texts)))


@register
class FirstNonNull(RowTransform):
    """Adds a column with the first value that is not null among several columns.

    Mixed numbers widen: to a double if one is floating-point, and otherwise without losing a
    digit. Other mixtures become text. An empty text is a value.
    """

    columns: Annotated[Names, Field(min_length=1)]
    """The columns, in the order in which to try them."""
    output: Name
    """The new column."""

    vendor_names = {"BDB": "Return Non-Null Column Values"}
    example = Example(
        {"columns": ["mobile", "office"], "output": "phone"},
        given=[("mobile", "office"), ("555-0101", "555-0199"), (None, "555-0142")],
        result=[
            ("mobile", "office", "phone"),
            ("555-0101", "555-0199", "555-0101"),
            (None, "555-0142", "555-0142"),
        ],
    )

    def compute(self, row: Row) -> None:
        kinds = {name: row.table.type_of(name) for name in self.columns}
        kinds = {name: kind for name, kind in kinds.items() if not isinstance(kind, T.NullType)}
        names = {kind.simpleString() for kind in kinds.values()}
        if len(names) == 1 or (names and names <= _INTEGER_DIGITS.keys()):
            values = [row.column(name) for name in kinds]
        elif not kinds or not all(isinstance(kind, T.NumericType) for kind in kinds.values()):
            values = [text_of(row, name) for name in self.columns]
        elif names & {"float", "double"}:
            values = [as_double(row.column(name), kind) for name, kind in kinds.items()]
        else:
            values = _as_one_decimal(row, list(kinds))
        row.add(self.output, F.coalesce(*values))


def _as_one_decimal(row: Row, columns: Sequence[str]) -> list[Column]:
    """Exact numbers in one type. Where that would take over 38 digits, Spark would round."""
    digits = {name: _digits(row.table.type_of(name)) for name in columns}
    scale = max(after for _, after in digits.values())
    room = min(max(before for before, _ in digits.values()), _MOST_DIGITS - scale)
    wide = T.DecimalType(room + scale, scale)
    values: list[Column] = []
    for name in columns:
        value = row.column(name)
        if digits[name][0] > room:
            limit = F.lit(str(10**room)).cast(T.DecimalType(room + 1))
            fits = (value < limit) & (value > -limit)
            is_first = F.coalesce(*values).isNull() if values else F.lit(True)
            row.fail_if(name, is_first & ~fits, f"does not fit {wide.simpleString()}")
            value = F.when(fits, value)
        values.append(value.cast(wide))
    return values


def _digits(kind: T.DataType) -> tuple[int, int]:
    """How many digits an exact type holds before and after the point."""
    if isinstance(kind, T.DecimalType):
        return kind.precision - kind.scale, kind.scale
    return _INTEGER_DIGITS[kind.simpleString()], 0
