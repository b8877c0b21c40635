"""Values of any type as text, the same with ANSI mode on or off."""

from __future__ import annotations

from datetime import date

from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.failures import root_cause
from fire_nodes.core.fields import Name
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F, SparkSession, T

_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-15, 1e21
_PLAIN_DIGITS = "0.0" + "#" * 32  # Room for the 17 digits of the smallest plain number.


def as_text(value: Column, kind: T.DataType) -> Column:
    """Nested values become JSON, dates ISO 8601, and everyday numbers have no exponent."""
    if isinstance(kind, T.ArrayType | T.MapType | T.StructType):
        return F.to_json(value, {"ignoreNullFields": "false"})
    if isinstance(kind, T.DecimalType) and kind.scale > 6:
        # Without ANSI mode, Spark writes such a zero as 0E-7.
        return _formatted(value, "0." + "0" * kind.scale)
    if isinstance(kind, T.FloatType | T.DoubleType):
        size = F.abs(value)
        has_exponent = (size < 1e-3) | (size >= 1e7)
        is_everyday = (size >= _SMALLEST_PLAIN) & (size < _LARGEST_PLAIN)
        plain = _formatted(as_double(value, kind), _PLAIN_DIGITS)
        return F.when(has_exponent & is_everyday, plain).otherwise(value.cast("string"))
    return value.cast("string")


def as_double(number: Column, kind: T.DataType) -> Column:
    # A plain cast would turn the float 0.1 into 0.10000000149011612.
    return (number.cast("string") if isinstance(kind, T.FloatType) else number).cast("double")


def text_of(row: Row, column: str) -> Column:
    """A column of any type as text. Bytes that are not UTF-8 are a row error."""
    value, kind = row.column(column), row.table.type_of(column)
    text = as_text(value, kind)
    if isinstance(kind, T.BinaryType):
        # The cast only relabels the bytes. A regular expression has to decode them.
        decoded = F.regexp_replace(text, r"\A", "")
        row.fail_if(column, decoded.cast("binary") != value, "is not UTF-8 text", F.hex(value))
    return text


def _formatted(number: Column, pattern: str) -> Column:
    # The Python function takes only a number of decimal places, and then groups thousands.
    return F.call_function("format_number", number, F.lit(pattern))


@register
class ChangeToString(RowTransform):
    """Turns a column of any type into text, in place.

    Arrays, maps and structs become JSON, and bytes are read as UTF-8. Only floating-point numbers
    below 1e-15 or from 1e21 are written with an exponent.
    """

    column: Name
    """The column to convert."""
    format: Name | None = None
    """A Spark datetime pattern, such as `yyyy-MM-dd HH:mm`. Dates and timestamps need one."""

    vendor_names = {"BDB": "Change To String"}
    example = Example(
        {"column": "due", "format": "d MMM yyyy"},
        given=[("due",), (date(2027, 3, 9),)],
        result=[("due",), ("9 Mar 2027",)],
    )

    def compute(self, row: Row) -> None:
        kind = row.table.type_of(self.column)
        holds = f"Column '{self.column}' holds {kind.simpleString()}"
        if isinstance(kind, T.DateType | T.TimestampType | T.TimestampNTZType):
            if self.format is None:
                raise WorkflowError(
                    f"{holds}, which can be written in many ways. "
                    "Give a format, such as 'yyyy-MM-dd' or 'yyyy-MM-dd HH:mm:ss'.",
                    field="format",
                )
            _check_format(row.step.spark, self.format)
            row.put(self.column, F.date_format(row.column(self.column), self.format))
        elif self.format is None or isinstance(kind, T.NullType):
            row.put(self.column, text_of(row, self.column))
        else:
            raise WorkflowError(
                f"{holds}, and format is for dates and timestamps. "
                "Remove it, or convert the column first with Cast or CastToTypes.",
                field="format",
            )


def _check_format(spark: SparkSession, pattern: str) -> None:
    try:
        spark.range(0, 1, 1, 1).select(F.date_format(F.now(), pattern)).collect()
    except Exception as error:
        raise WorkflowError(
            f"'{pattern}' is not a datetime pattern. Write the year as yyyy, the month as MM and "
            f"the day as dd, and put other letters in single quotes. {root_cause(error)}",
            field="format",
        ) from error
