"""Finding the type that most of a text column's values have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from fire_nodes.core.audit import Reads
from fire_nodes.core.errors import RunError
from fire_nodes.core.fields import Names
from fire_nodes.core.names import hidden_name
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.on_error import OnError
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.table import Table
from fire_nodes.core.text import filled
from fire_nodes.nodes.cast import Conversion, convert
from fire_nodes.nodes.moments import FINER_THAN_MICROSECONDS, DateOrder, iso_text
from fire_nodes.nodes.numbers import DecimalSeparator, places, plain_number, whole_digits
from fire_nodes.nodes.workings import Workings, with_workings

_WHOLE = r"\A(?:0|-?[1-9]\d*+)\z"
_CODE = r"\A(?:[-+]?0\d|\+\d[\d ]{3,}\z)"  # Leading zeros, or a telephone number.
_MOST_DIGITS = 38


@dataclass(frozen=True)
class _Notations:
    """Two ways to read the same text, and the field that chooses between them."""

    field: str
    names: tuple[str, str]
    difference: str
    """The group key that marks values which the two read differently."""
    doubt: str


_NUMBERS = _Notations(
    "decimalSeparator",
    (".", ","),
    "two_numbers",
    "a point or comma may mark a fraction or thousands",
)
_DATES = _Notations(
    "dateOrder",
    ("dayFirst", "monthFirst"),
    "two_dates",
    "its dates may start with the day or the month",
)


@register
class CastToTypes(RowTransform):
    """Gives each text column the type that fits more than half of its non-empty values.

    The types are `bigint`, decimal, `boolean`, `date` and `timestamp`, and `double` for exponents
    that no decimal can hold. Misfits become null, and the run's report counts them per column.
    Codes such as `007` and `+4915` keep their column as text, and so do two-digit years.

    Each column's own values decide between decimal point and comma, and between day first and
    month first. Where they cannot (`1,234` or `01/02/2027` throughout) the node fails and names
    the field that settles it. It reads the data once to decide; `Cast` needs no such pass.
    """

    columns: Literal["*"] | Names
    """The columns, or `"*"` for all. Those that are not text stay as they are."""
    decimal_separator: DecimalSeparator | None = None
    """Used for every column in which it fits most values."""
    date_order: DateOrder | None = None
    """Used for every column in which it fits most values."""
    on_error: OnError = "null"
    """What happens to a row with a misfit. `null` blanks only the misfit."""

    vendor_names = {"BDB": "Cast to Types"}
    example = Example(
        {"columns": "*"},
        given=[
            ("code", "price", "due"),
            ("007", "1.049,90", "31/01/2027"),
            ("120", "12,5", "9 March 2027"),
            ("121", "n/a", "01/02/2027"),
        ],
        result=[
            ("code", "price", "due"),
            ("007", Decimal("1049.90"), date(2027, 1, 31)),
            ("120", Decimal("12.50"), date(2027, 3, 9)),
            ("121", None, date(2027, 2, 1)),
        ],
    )

    def compute(self, row: Row) -> None:
        listed = row.table.columns if self.columns in ("*", ["*"]) else map(row.name, self.columns)
        names = [n for n in dict.fromkeys(listed) if isinstance(row.table.type_of(n), T.StringType)]
        if not names:
            return
        row.table = row.table.shared()
        types, conversions, sure = {}, {}, {}
        for profile in map(_Profile, names, _surveyed(row.table, names)):
            name, to = profile.column, profile.conversion(self.date_order, self.decimal_separator)
            if to is None:
                continue
            types[name] = to.type
            if profile.is_ready_for(to):
                text = row.text(name)
                sure[name] = F.when(text != "", text.cast(to.type))
            else:
                conversions[name] = to
        row.step.report.details["types"] = types
        convert(row, conversions, sure)


def majority_types(table: Table, names: Sequence[str]) -> dict[str, tuple[str, float]]:
    """The text columns that are mostly of another type: that type, and the share that fits it."""
    profiles = map(_Profile, names, _surveyed(table, names)) if names else ()
    return {profile.column: found for profile in profiles if (found := profile.majority())}


@dataclass(frozen=True)
class _Profile:
    column: str
    groups: Sequence[Any]
    """The column's values, grouped by the ways in which they can be read."""

    def conversion(self, date_order: str | None, separator: str | None) -> Conversion | None:
        if self._is_most(self._count("boolean")):
            return Conversion(type="boolean")
        if order := self._notation(_DATES, date_order):
            kind = "timestamp" if any(g[order] and g.timed for g in self.groups) else "date"
            return Conversion.model_validate({"type": kind, "dateOrder": order})
        if not self._count("code") and (mark := self._notation(_NUMBERS, separator)):
            kind_of_number = self._number_type(mark)
            if kind_of_number:
                return Conversion.model_validate({"type": kind_of_number, "decimalSeparator": mark})
        return None

    def majority(self) -> tuple[str, float] | None:
        """Takes the commoner notation, so that an ambiguous column is no error."""
        order, mark = (max(each.names, key=self._count) for each in (_DATES, _NUMBERS))
        to = self.conversion(order, mark)
        if to is None:
            return None
        return to.type, self._count(_reading(to)) / self._rows

    def is_ready_for(self, to: Conversion) -> bool:
        """Whether every value fits and is spelt as Spark spells it, so a plain cast will do."""
        return to.decimal_separator == "." and all(
            g.verbatim and not g.exponent and (g.empty or g[_reading(to)]) for g in self.groups
        )

    @property
    def _rows(self) -> int:
        return sum(group.rows for group in self.groups if not group.empty)

    def _notation(self, notations: _Notations, preferred: str | None) -> str | None:
        fits = {name: self._count(name) for name in notations.names}
        if preferred and self._is_most(fits[preferred]):
            return preferred
        best = max(fits, key=fits.__getitem__)
        if not self._is_most(fits[best]):
            return None
        first, second = notations.names
        disputed = any(g[notations.difference] or g[first] != g[second] for g in self.groups)
        if fits[first] == fits[second] and disputed:
            raise RunError(
                f"Column '{self.column}' is ambiguous: {notations.doubt}, and its values do not "
                f"say which. Set {notations.field} to '{first}' or '{second}', or leave the "
                "column out.",
                field=notations.field,
            )
        return best

    def _number_type(self, mark: str) -> str | None:
        numbers = [group for group in self.groups if group[mark]]
        digits = max(1, *(group[f"digits{mark}"] for group in numbers))
        scale = max(0, *(group[f"places{mark}"] for group in numbers))
        if digits + scale > _MOST_DIGITS:
            return "double" if any(group.exponent for group in numbers) else None
        if scale == 0 and digits <= 18:
            return "bigint"
        return f"decimal({max(18, digits + scale)},{scale})"

    def _count(self, reading: str) -> int:
        return sum(group.rows for group in self.groups if group[reading])

    def _is_most(self, rows: int) -> bool:
        return 2 * rows > self._rows


def _reading(to: Conversion) -> str:
    """The group key that marks the values which fit."""
    return "boolean" if to.type == "boolean" else to.date_order or to.decimal_separator


def _surveyed(table: Table, names: Sequence[str]) -> list[list[Any]]:
    """Each column's groups, from one pass. The columns are stacked to share one expression."""
    index, cell = hidden_name("index"), hidden_name("cell")
    stacked = table.df.select(F.posexplode(F.array(*map(table.text, names))).alias(index, cell))
    cells, work = table.derive(stacked, [index, cell], reads=Reads.ONCE), Workings()
    keys, figures = _readings(work, F.col(cell), cells)
    cells = with_workings(cells, work)
    keyed = (F.coalesce(key, F.lit(False)).alias(name) for name, key in keys.items())
    summary = cells.df.groupBy(index, *keyed).agg(
        *(figure.alias(name) for name, figure in figures.items())
    )
    columns: list[list[Any]] = [[] for _ in names]
    for group in cells.collect(summary):
        columns[group[index]].append(group)
    return columns


def _readings(
    work: Workings, cell: Column, table: Table
) -> tuple[dict[str, Column], dict[str, Column]]:
    """The ways in which a value can be read, and what to find out of each group of values."""
    text = work.let(filled(cell, table))
    is_whole = work.let(text.rlike(_WHOLE))
    odd = work.let(F.when(~is_whole & text.rlike(r"\d"), text))
    point, comma = (
        work.let(F.when(is_whole, text).otherwise(plain_number(odd, mark))) for mark in (".", ",")
    )
    is_number = point.isNotNull() | comma.isNotNull()
    dated = work.let(F.when(~is_number & ~odd.rlike(FINER_THAN_MICROSECONDS), odd))
    isos = [iso_text(work, dated, order) for order in ("dayFirst", "monthFirst")]
    day_first, month_first = (work.let(work.tried(iso, "timestamp_ntz")) for iso in isos)
    is_boolean = work.let(~is_whole & text.rlike(r"(?i)\A(?:true|false)\z"))
    respelt = F.coalesce(point, isos[0], F.when(is_boolean, text), F.lit(""))
    keys = {
        "empty": text.isNull(),
        "verbatim": cell.isNull() | (cell == respelt),
        ".": point.isNotNull(),
        ",": comma.isNotNull(),
        "two_numbers": point != comma,
        "code": is_number & odd.rlike(_CODE),
        "exponent": F.coalesce(point, comma).contains("E"),
        "boolean": is_boolean,
        "dayFirst": day_first.isNotNull(),
        "monthFirst": month_first.isNotNull(),
        "two_dates": day_first != month_first,
        "timed": F.coalesce(*isos).contains(":"),
    }
    figures = {"rows": F.count(F.lit(1))}
    for mark, number in ((".", point), (",", comma)):
        figures[f"digits{mark}"] = F.max(whole_digits(number))
        figures[f"places{mark}"] = F.max(places(number))
    return keys, figures
