"""Tables, side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import reduce
from operator import and_
from typing import Annotated, Literal

from pydantic import BeforeValidator, model_validator

from fire_nodes.core.audit import Reads
from fire_nodes.core.errors import RunError, WorkflowError, listing
from fire_nodes.core.fields import Name, Names, Settings, SqlText, as_list
from fire_nodes.core.names import col, folded, hidden_name, quoted
from fire_nodes.core.node import Combiner, Example
from fire_nodes.core.order import Key, Order
from fire_nodes.core.ordering import order_of
from fire_nodes.core.registry import register
from fire_nodes.core.spark import Column, DataFrame, F
from fire_nodes.core.sql import expression
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import doubt_common_audits, key_names
from fire_nodes.nodes.offenders import repeated_keys
from fire_nodes.nodes.user_sql import refuse_columns_in_double_quotes
from fire_nodes.nodes.widening import common_type, widened


class KeyPair(Settings):
    """Two columns that must be equal."""

    left: Name
    """The column of the first input."""
    right: Name
    """The column of the second input."""


KeyPairs = Annotated[
    list[
        Annotated[
            KeyPair,
            BeforeValidator(
                lambda key: {"left": key, "right": key} if isinstance(key, str) else key,
                json_schema_input_type=str | KeyPair,
            ),
        ]
    ],
    BeforeValidator(as_list, json_schema_input_type=str | KeyPair | list[str | KeyPair]),
]


@register
class Join(Combiner):
    """Puts beside each row of the first input, the left, the rows of the second that match it.

    Rows follow the left input, then the right, and right rows without a match come last. A key
    with one name on both sides appears once. Any other name on both sides needs a suffix.
    """

    on: KeyPairs = []
    """The keys: a name that both inputs have, or `{left, right}`."""
    how: Literal["inner", "left", "right", "full", "semi", "anti", "cross"] = "inner"
    """`left`, `right` and `full` also keep the unmatched rows of that side or of both. `semi` and
    `anti` keep just the left rows with and without a match. `cross` makes every pair."""
    condition: SqlText | None = None
    """Spark SQL that a match must meet too, such as `left.day >= right.since`."""
    right_columns: Names | None = None
    """The columns to take from the right input. Left out, all."""
    left_suffix: str = ""
    """Added to a left column whose name the right input has too."""
    right_suffix: str = ""
    """Added to a right column whose name the left input has too."""
    match_nulls: bool = False
    """Whether a null key matches a null key."""
    expect: Literal["manyToMany", "manyToOne", "oneToMany", "oneToOne"] = "manyToMany"
    """Fails the run if a key repeats on a side called one. `manyToOne` multiplies no left row."""
    broadcast: bool = False
    """Sends the right input to every executor, which is quicker if it is small."""

    most_inputs = 2
    vendor_names = {"Sparkflows": "Join On Columns"}
    example = Example(
        {"on": ["item"], "how": "left", "expect": "manyToOne"},
        given=[("item", "sold"), ("scarf", 2), ("hat", 1), ("scarf", 5)],
        others={"prices": [("item", "price"), ("coat", 90), ("scarf", 15)]},
        result=[("item", "sold", "price"), ("scarf", 2, 15), ("hat", 1, None), ("scarf", 5, 15)],
    )

    @model_validator(mode="after")
    def _says_what_matches(self) -> Join:
        if (self.how == "cross") == bool(self.on or self.condition):
            raise ValueError(
                "Give on or condition, or else set how to 'cross', which takes neither."
            )
        if self.expect != "manyToMany" and not self.on:
            raise ValueError("expect checks the keys, so it needs on.")
        return self

    def combine(self, inputs: Mapping[str, Table], step: Step) -> Table:
        (left_id, left), (right_id, right) = inputs.items()
        matches = self._matches(inputs)
        columns = self._columns(left, right)
        if self.expect.startswith("one"):
            left = self._unique(left, left_id, [key.left for key in self.on])
        if self.expect.endswith("One"):
            right = self._unique(right, right_id, [key.right for key in self.on])

        ordered = step.order_wanted
        one_each = self.how in ("semi", "anti") or (
            self.expect.endswith("One") and self.how in ("inner", "left")
        )
        left_df, left_keys = _side(left, ordered, marked=self.how in ("right", "full"))
        right_df, right_keys = _side(right, ordered and not one_each)
        right_df = F.broadcast(right_df) if self.broadcast else right_df
        df = left_df.alias("left").join(right_df.alias("right"), matches, self.how)
        keys = (*left_keys, *right_keys)
        df = df.select(*(v.alias(name) for name, v in columns.items()), *(k.column for k in keys))

        doubt_common_audits([left, right])
        # Spark may skip rows of a side unless all that side's unmatched rows are kept.
        reads_left = Reads.SHUFFLED if self.how in ("left", "full", "anti") else Reads.PARTLY
        reads_right = Reads.SHUFFLED if self.how in ("right", "full") else Reads.PARTLY
        order = Order(keys) if ordered else None
        return left.derive(
            df, list(columns), order=order, reads=reads_left, others=[(right, reads_right)]
        )

    def _matches(self, inputs: Mapping[str, Table]) -> Column:
        refuse_columns_in_double_quotes(self.condition or "", inputs.values())
        tests = [expression(self.condition)] if self.condition else []
        for key in self.on:
            ours, theirs = _comparable(key, inputs)
            tests.append(ours.eqNullSafe(theirs) if self.match_nulls else ours == theirs)
        return reduce(and_, tests, F.lit(True))

    def _columns(self, left: Table, right: Table) -> dict[str, Column]:
        ours = {name: _of("left", name) for name in left.columns}
        if self.how in ("semi", "anti"):
            return ours
        merged = [key for key in self.on if folded(key.left) == folded(key.right)]
        for key in merged if self.how in ("right", "full") else ():
            ours[left.find(key.left)] = F.coalesce(
                *_comparable(key, {"left": left, "right": right})
            )
        wanted = right.columns if self.right_columns is None else self.right_columns
        once = {right.find(key.right) for key in merged}
        theirs = [name for name in dict.fromkeys(map(right.find, wanted)) if name not in once]
        clashing = {folded(name) for name in theirs if left.has(name)}
        names = [
            name + suffix * (folded(name) in clashing)
            for side, suffix in [(list(ours), self.left_suffix), (theirs, self.right_suffix)]
            for name in side
        ]
        uses = Counter(map(folded, names))
        if repeated := {folded(name): name for name in names if uses[folded(name)] > 1}:
            raise WorkflowError(
                f"The result would have two columns named {listing(repeated.values())}. Set a "
                "rightSuffix or leftSuffix that tells them apart, or list rightColumns.",
                field="rightSuffix",
            )
        values = [*ours.values(), *(_of("right", name) for name in theirs)]
        return dict(zip(names, values, strict=True))

    def _unique(self, table: Table, id: str, keys: list[str]) -> Table:
        table = table.shared()
        if repeats := repeated_keys(table, keys, nulls_count=self.match_nulls):
            raise RunError(
                f"The join is not {self.expect}: in '{id}', {repeats}\n"
                "Put a Deduplicate before it, or add a key to on.",
                field="expect",
            )
        return table


def _of(side: str, name: str) -> Column:
    return F.col(f"{side}.{quoted(name)}")


def _comparable(key: KeyPair, inputs: Mapping[str, Table]) -> list[Column]:
    """The left and the right column of a key, as one type."""
    sides = list(zip(("left", "right"), (key.left, key.right), inputs.items(), strict=True))
    kinds = {}
    for _, name, (id, table) in sides:
        try:
            key_names(table, [name])
        except WorkflowError as error:
            raise WorkflowError(f"Input '{id}': {error}", field="on") from None
        kinds[f"'{name}' of '{id}'"] = table.type_of(name)
    kind = common_type(kinds)
    return [widened(t, name, kind, _of(side, t.find(name))) for side, name, (_, t) in sides]


def _side(table: Table, ordered: bool, *, marked: bool = False) -> tuple[DataFrame, list[Key]]:
    """An input with its order under new names, as both inputs may come from one table.

    A mark leads the order, and is null in just the rows to which this side gave nothing.
    """
    if not ordered:
        return table.visible(), []
    keys = {Key(hidden_name("mark")): F.lit(0)} if marked else {}
    keys |= {Key(hidden_name("key"), k.descending): col(k.column) for k in order_of(table).keys}
    values = (value.alias(key.column) for key, value in keys.items())
    return table.df.select(*map(col, table.columns), *values), list(keys)
