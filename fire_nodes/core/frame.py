"""A DataFrame whose column changes wait, so that those of many nodes become one step of the plan.

Spark analyses a plan again after each step, which makes a chain of steps quadratic.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from fire_nodes.core.names import folded, quoted
from fire_nodes.core.spark import Column, DataFrame, T

MOST_GENERATED_COLUMNS = 50
"""A step with more values runs outside Spark's generated code."""
_COLUMNS_PER_VALUE = 30  # From here on, it is quicker to ask for the new columns' types alone.

# A window or a generator moves the rows of its whole step. The rest read columns without names.
_BEYOND_ITS_ROW = re.compile(
    r"\bover\b|window|explode|inline|\bstack\b|json_tuple|identifier|[(,.]\s*\*|star\(|regex\("
)


class Mentions:
    """What some expressions may read, judged by their text. It errs towards more."""

    def __init__(self, expressions: Iterable[Column]) -> None:
        self._expressions = list(expressions)

    @cached_property
    def _text(self) -> str | None:
        if len(self._expressions) > MOST_GENERATED_COLUMNS:
            return None  # A wide step is not worth the look.
        try:
            return folded(" ".join(map(str, self._expressions))).replace("``", "`")
        except Exception:  # Spark 3.5 cannot print some functions, such as btrim, before analysis.
            return None

    @cached_property
    def are_plain(self) -> bool:
        """Whether they read no more than the named columns of their own row."""
        return self._text is not None and not _BEYOND_ITS_ROW.search(self._text)

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self._has(folded(name))]

    def _has(self, name: str) -> bool:
        text = self._text
        return text is None or (
            name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
        )


@dataclass(eq=False)
class _Value:
    column: Column
    kind: T.DataType | None = None
    """Known once Spark has analysed any frame that holds this value."""


@dataclass(frozen=True, eq=False)
class Frame:
    _source: DataFrame
    _known_types: Mapping[str, T.DataType] | None = None
    """Those of the source. Fetching a wide schema from Java stalls for 40 ms."""
    _values: Mapping[str, _Value] = field(default_factory=dict)
    """New and replaced columns, each made from the source alone."""
    _dropped: frozenset[str] = frozenset()

    @cached_property
    def df(self) -> DataFrame:
        df = self._source
        if self._values:
            df = df.withColumns({name: value.column for name, value in self._values.items()})
            are_few = len(self._values) * _COLUMNS_PER_VALUE < len(self._source_types)
            for column in (df.select(*map(quoted, self._values)) if are_few else df).schema:
                if column.name in self._values:
                    self._values[column.name].kind = column.dataType
        return df.drop(*self._dropped) if self._dropped else df

    @cached_property
    def names(self) -> list[str]:
        """In the order of `df`."""
        names = dict.fromkeys([*self._source_types, *self._values])
        return [name for name in names if name not in self._dropped]

    def type_of(self, name: str) -> T.DataType:
        if name not in self._values:
            return self._source_types[name]
        value = self._values[name]
        return self._planned.type_of(name) if value.kind is None else value.kind

    def with_values(self, values: Mapping[str, Column], mentions: Mentions) -> Frame:
        """Replaces the columns with exactly these names, and puts the others last."""
        frame = self._ready_for(mentions)
        if not frame._changed.isdisjoint(map(folded, values)):
            frame = self._planned
        added = {name: _Value(column) for name, column in values.items()}
        frame = frame._with({**frame._values, **added}, frame._dropped)
        new = set(map(folded, values.keys() - frame._source_types.keys()))
        if new and not new.isdisjoint(map(folded, frame._source_types)):
            return Frame(frame.df)  # Spark takes a name in another letter case for the same.
        return frame if mentions.are_plain else frame._planned

    def without(self, names: Iterable[str]) -> Frame:
        frame = self._planned if self._is_planned else self
        return frame._with(frame._values, frame._dropped | set(names))

    def where(self, condition: Column) -> Frame:
        return Frame(self.df.where(condition), self._planned._source_types)

    def types_of(self, value: Column) -> list[T.DataType]:
        """Has Spark check an expression. A generator may give several columns."""
        frame = self._ready_for(Mentions([value]))
        beside = quoted(next(iter(frame._source_types)))  # With which an aggregate is refused.
        return [column.dataType for column in frame._source.select(beside, value).schema][1:]

    def _with(self, values: Mapping[str, _Value], dropped: frozenset[str]) -> Frame:
        return Frame(self._source, self._source_types, values, dropped)

    def _ready_for(self, mentions: Mentions) -> Frame:
        """The frame in a form whose source has all that some expressions read."""
        can_wait = not self._changed or (mentions.are_plain and not mentions.among(self._changed))
        return self if can_wait and not self._is_planned else self._planned

    @property
    def _is_planned(self) -> bool:
        return "df" in self.__dict__

    @cached_property
    def _planned(self) -> Frame:
        """The same, with no change left waiting."""
        return Frame(self.df, {name: self.type_of(name) for name in self.names})

    @cached_property
    def _changed(self) -> set[str]:
        return set(map(folded, [*self._values, *self._dropped]))

    @cached_property
    def _source_types(self) -> Mapping[str, T.DataType]:
        return self._known_types or {field.name: field.dataType for field in self._source.schema}
