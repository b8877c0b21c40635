"""Converting columns to the types that the user names."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from fire_nodes.core.errors import WorkflowError, did_you_mean
from fire_nodes.core.fields import Name, Names, Settings
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.table import Table
from fire_nodes.core.text import filled
from fire_nodes.nodes.moments import (
    EPOCH_UNITS,
    FINER_THAN_MICROSECONDS,
    MOMENT_TYPES,
    DateOrder,
    Moment,
    check_reading,
    iso_text,
    usual_day,
)
from fire_nodes.nodes.numbers import (
    FLOATING_TYPES,
    WHOLE_TYPES,
    DecimalSeparator,
    number_as,
    plain_number,
    usual_number,
)
from fire_nodes.nodes.to_text import as_double, text_of
from fire_nodes.nodes.workings import Workings, spare, with_workings

_TYPES = ("string", "boolean", *WHOLE_TYPES, *FLOATING_TYPES, *MOMENT_TYPES)
_SYNONYMS = {
    "byte": "tinyint",
    "short": "smallint",
    "integer": "int",
    "long": "bigint",
    "real": "float",
    "timestamp_ltz": "timestamp",
}
_TRUE, _FALSE = r"(?i)\A(?:true|t|yes|y|1(?:\.0+)?)\z", r"(?i)\A(?:false|f|no|n|0(?:\.0+)?)\z"


def _type_name(written: str) -> str:
    name = written.lower().replace(" ", "")
    if decimal := re.fullmatch(r"(?:decimal|numeric)(?:\((\d+)(?:,(\d+))?\))?", name):
        digits, scale = int(decimal[1] or 10), int(decimal[2] or 0)
        if not (1 <= digits <= 38 and scale <= digits):
            raise ValueError(f"'{written}' needs 1 to 38 digits, and no more places than digits.")
        return f"decimal({digits},{scale})"
    if (name := _SYNONYMS.get(name, name)) not in _TYPES:
        hint = did_you_mean(name, _TYPES) or f" Use decimal(p,s), {', '.join(_TYPES)}."
        raise ValueError(f"'{written}' is not a type to cast to.{hint}")
    return name


class Conversion(Settings):
    """A type, and how the values are written."""

    type: Annotated[str, AfterValidator(_type_name)]
    """`string`, `boolean`, `tinyint`, `smallint`, `int`, `bigint`, `decimal(p,s)`, `float`,
    `double`, `date`, `timestamp` or `timestamp_ntz`."""
    format: Names = []
    """A Spark datetime pattern such as `dd/MM/yy`, or several to try in turn; or one of
    `epochSeconds`, `epochMillis` and `epochMicros`. Without it, dates that start with the year
    or name their month are read."""
    date_order: DateOrder | None = None
    """Also reads dates such as 1/2/2027 without a `format`."""
    time_zone: Name | None = None
    """The zone of times that name none, and in which an instant gets its date. The session's."""
    decimal_separator: DecimalSeparator = "."
    """The other of the two, a space or an apostrophe may set off thousands."""
    round: bool = False
    """Allows a loss: spare decimal places are rounded half up, and a date drops its time."""

    @model_validator(mode="after")
    def _fields_agree(self) -> "Conversion":
        if self.type not in MOMENT_TYPES and (self.format or self.date_order or self.time_zone):
            raise ValueError(
                "format, dateOrder and timeZone are for casting to a date or a timestamp. Numbers "
                "take decimalSeparator, and ChangeToString writes dates in a format."
            )
        if len(self.format) > 1 and EPOCH_UNITS.keys() & self.format:
            raise ValueError("An epoch format cannot be combined with others.")
        return self

    @property
    def misfit(self) -> str:
        """Ends the sentence "column 'x' ..."."""
        if self.format:
            return f"does not fit {self.type} in the format {' or '.join(self.format)}"
        return f"does not fit {self.type}"

    def from_text(self, work: Workings, text: Column, table: Table) -> tuple[Column, Column]:
        """The text where it may be a misfit, and its value as this type, or null if it is one."""
        usual = self._usual(F.trim(text)) if table.repays_tuning else None
        if usual is None:
            text = work.let(filled(text, table))
            return text, self._from_any_text(work, text)
        quick = work.let(work.tried(usual, self.type))
        odd = work.let(F.when(quick.isNull(), filled(text, table)))
        return odd, F.coalesce(quick, self._from_any_text(work, odd))

    def _usual(self, text: Column) -> Column | None:
        """The text as Spark's cast reads it exactly, or null if that takes more than one match."""
        if self.type == "date":
            return usual_day(text, self.format, self.date_order)
        if self.type in WHOLE_TYPES or self.type.startswith("decimal"):
            return usual_number(text, self.decimal_separator, self.type)
        return None

    def _from_any_text(self, work: Workings, text: Column) -> Column:
        if self.type == "boolean":
            return F.when(text.rlike(_TRUE), True).when(text.rlike(_FALSE), False)
        if self.type not in MOMENT_TYPES:
            return self._number(work, text, self.type)
        value = self.from_moment(work, self._moment(work, text))
        is_cut = (F.octet_length(text) > 20) & text.rlike(FINER_THAN_MICROSECONDS)
        return value if self.round else F.when(~is_cut, value)

    def from_moment(self, work: Workings, moment: Moment) -> Column:
        return moment.as_type(work, self.type, self.time_zone, rounding=self.round)

    def _number(self, work: Workings, text: Column, kind: str) -> Column:
        plain = work.let(plain_number(text, self.decimal_separator))
        return number_as(work, plain, kind, rounding=self.round)

    def _moment(self, work: Workings, text: Column) -> Moment:
        if not self.format:
            return Moment.of_iso(work, iso_text(work, text, self.date_order))
        if (scale := EPOCH_UNITS.get(self.format[0])) is None:
            return Moment.of_formats(text, self.format)
        micros = work.let(
            (self._number(work, text, f"decimal(18,{scale})") * 10**scale).cast("long")
        )
        # A count in too small a unit would otherwise give a year such as 55000.
        in_range = micros.between(-62_135_596_800 * 10**6, 253_402_300_800 * 10**6 - 1)
        return Moment(instant=F.when(in_range, F.timestamp_micros(micros)))


def convert(row: Row, conversions: Mapping[str, Conversion], sure: Mapping[str, Column]) -> None:
    """Converts columns in place. A misfit is a row error of its own column, and of no other.

    `sure` holds the new values of further columns, which are known to have no misfit.
    """
    workings, results, texts = [], {}, {}
    for name, conversion in conversions.items():
        if conversion.type == "string":
            texts[name] = text_of(row, name)
        elif row.table.type_of(name).simpleString() != conversion.type:
            workings.append(work := Workings())
            given, value = _converted(row, name, conversion, work)
            results[name] = given, work.let(value)
    row.table = with_workings(row.table, *workings)
    for name, (given, value) in results.items():
        row.fail_if(name, value.isNull() & given.isNotNull(), conversions[name].misfit)
        row.put(name, value)
    for name, value in {**sure, **texts}.items():
        if results:
            spare(row, name)
        row.put(name, value)


def _converted(row: Row, name: str, to: Conversion, work: Workings) -> tuple[Column, Column]:
    """What there is to convert, null where nothing is; and its new value."""
    column, kind = row.column(name), row.table.type_of(name)
    to_moment = to.type in MOMENT_TYPES
    if isinstance(kind, T.StringType | T.NullType):
        return to.from_text(work, row.text(name), row.table)
    if isinstance(kind, T.TimestampType) and to_moment:
        return column, to.from_moment(work, Moment(instant=column))
    if isinstance(kind, T.DateType | T.TimestampNTZType) and to_moment:
        return column, to.from_moment(work, Moment(column.cast("timestamp_ntz")))
    if isinstance(kind, T.BooleanType) and not to_moment:
        return column, work.tried(column.cast("int"), to.type)
    if isinstance(kind, T.NumericType) and (to.format or not to_moment):
        return column, _from_number(row, name, to, work)
    remedy = (
        "Give a format, such as epochSeconds or yyyyMMdd."
        if isinstance(kind, T.NumericType)
        else "Make it text first with ChangeToString."
    )
    raise WorkflowError(
        f"Column '{name}' holds {kind.simpleString()}, which cannot become {to.type}. {remedy}",
        field="columns",
    )


def _from_number(row: Row, name: str, to: Conversion, work: Workings) -> Column:
    column, kind = row.column(name), row.table.type_of(name)
    is_exact = to.type in WHOLE_TYPES or to.type.startswith("decimal")
    if isinstance(kind, T.IntegralType) and is_exact:
        return work.tried(column, to.type)
    if isinstance(kind, T.FloatType) and to.type == "double":
        return as_double(column, kind)
    as_spark_writes = to.model_copy(update={"decimal_separator": "."})
    _, value = as_spark_writes.from_text(work, work.let(column.cast("string")), row.table)
    if isinstance(kind, T.DoubleType) and to.type == "float":
        # Spark sorts NaN above infinity.
        return F.when(F.abs(column) >= float("inf"), column.cast("float")).otherwise(value)
    return value


@register
class Cast(RowTransform):
    """Converts columns to the types given, in place.

    Nothing is cut, rounded or wrapped unless `round` says so: 2.5 does not fit `int`, nor 300
    `tinyint`, nor a time of day `date`, and each is a row error. Only `float` and `double` take
    the nearest value to a fraction. Text is trimmed, and empty text gives null. Booleans are
    `true`, `t`, `yes`, `y`, `1` and their opposites, in any letter case.
    """

    columns: Annotated[
        dict[
            Name,
            Annotated[
                Conversion,
                BeforeValidator(
                    lambda given: {"type": given} if isinstance(given, str) else given,
                    json_schema_input_type=str | Conversion,
                ),
            ],
        ],
        Field(min_length=1),
    ]
    """For each column a type, or an object with the type and how the values are written."""

    vendor_names = {"Sparkflows": "Cast Column Type"}
    example = Example(
        {
            "columns": {
                "units": "int",
                "price": {"type": "decimal(8,2)", "decimalSeparator": ","},
                "due": {"type": "date", "format": "dd.MM.yy"},
            }
        },
        given=[("units", "price", "due"), ("1,200", "1.049,90", "09.03.27"), (" 7", "0,5", "")],
        result=[
            ("units", "price", "due"),
            (1200, Decimal("1049.90"), date(2027, 3, 9)),
            (7, Decimal("0.50"), None),
        ],
    )

    def compute(self, row: Row) -> None:
        if len({row.name(name) for name in self.columns}) < len(self.columns):
            raise WorkflowError("A column is named twice. Give it one type.", field="columns")
        readings = {(tuple(each.format), each.time_zone) for each in self.columns.values()}
        for formats, zone in readings:
            check_reading(row.step.spark, [f for f in formats if f not in EPOCH_UNITS], zone)
        convert(row, self.columns, {})
