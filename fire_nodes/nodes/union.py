"""Tables, one below the other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from fire_nodes.core.audit import Reads
from fire_nodes.core.errors import WorkflowError, listing
from fire_nodes.core.fields import Name
from fire_nodes.core.names import col, folded, hidden_name
from fire_nodes.core.node import Combiner, Example
from fire_nodes.core.order import Key, Order
from fire_nodes.core.ordering import order_of
from fire_nodes.core.registry import register
from fire_nodes.core.spark import Column, DataFrame, F, T
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import doubt_common_audits
from fire_nodes.nodes.widening import common_type, widened


@register
class Union(Combiner):
    """Puts the rows of its inputs one below the other, matching columns by name.

    Types widen where no value can change: whole numbers to decimals, dates to timestamps.
    """

    missing_columns: Literal["fail", "null", "drop"] = "fail"
    """What to do with a column that only some inputs have: refuse, fill in null, or leave out."""
    mixed_types: Literal["fail", "text"] = "fail"
    """What to do with a column whose types cannot be widened."""
    source_column: Name | None = None
    """A new column for the id of the input that each row came from."""

    vendor_names = {"Sparkflows": "Union All"}
    example = Example(
        {},
        given=[("item", "stock"), ("coat", 4), ("hat", 1)],
        others={"more": [("stock", "item"), (12, "scarf")]},
        result=[("item", "stock"), ("coat", 4), ("hat", 1), ("scarf", 12)],
    )

    def combine(self, inputs: Mapping[str, Table], step: Step) -> Table:
        kinds = {name: self._type(name, inputs) for name in self._names(inputs)}
        tables = list(inputs.values())
        order, keys = None, [list[Column]() for _ in tables]
        if step.order_wanted:
            order, keys = _input_by_input(tables)
        columns = [*kinds, *([self.source_column] if self.source_column else [])]
        frames = []
        for ref, table, own_keys in zip(inputs, tables, keys, strict=True):
            values = [
                widened(table, name, kind) if table.has(name) else F.lit(None).cast(kind)
                for name, kind in kinds.items()
            ]
            values += [F.lit(ref)] if self.source_column else []
            frame = table.df.select(*values, *own_keys)
            frames.append(frame.toDF(*columns, *(order.columns if order else ())))
        doubt_common_audits(tables)
        others = [(table, Reads.ONCE) for table in tables[1:]]
        return tables[0].derive(
            _united(frames), columns, order=order, reads=Reads.ONCE, others=others
        )

    def _names(self, inputs: Mapping[str, Table]) -> list[str]:
        spellings: dict[str, str] = {}
        for table in inputs.values():
            for name in table.columns:
                spellings.setdefault(folded(name), name)
        names = list(spellings.values())
        for ref, table in inputs.items():
            missing = [name for name in names if not table.has(name)]
            if missing and self.missing_columns == "fail":
                raise WorkflowError(
                    f"Input '{ref}' has no column {listing(missing)}. Rename the columns to match, "
                    "or set missingColumns to 'null' or 'drop'.",
                    field="missingColumns",
                )
            if self.missing_columns == "drop":
                names = [name for name in names if table.has(name)]
        if not names:
            raise WorkflowError("The inputs have no column in common.", field="missingColumns")
        if self.source_column and folded(self.source_column) in map(folded, names):
            raise WorkflowError(
                f"There is already a column '{self.source_column}'. Choose another name.",
                field="sourceColumn",
            )
        return names

    def _type(self, name: str, inputs: Mapping[str, Table]) -> T.DataType:
        kinds = {
            f"'{name}' of '{ref}'": t.type_of(name) for ref, t in inputs.items() if t.has(name)
        }
        remedy = ", or set mixedTypes to 'text'"
        return common_type(kinds, or_text=self.mixed_types == "text", remedy=remedy)


class _Slot(NamedTuple):
    """A hidden column of the result, which inputs with like ones share. Others leave it null."""

    is_block: bool
    position: int
    kind: str
    descending: bool


def _input_by_input(tables: Sequence[Table]) -> tuple[Order, list[list[Column]]]:
    """The order of the result, and each input's values for its columns."""
    orders = [order_of(table) for table in tables]
    in_blocks = all(order.blocks is not None for order in orders)
    kinds: dict[_Slot, T.DataType] = {}
    filled: list[dict[_Slot, Column]] = []
    for table, order in zip(tables, orders, strict=True):
        filled.append({})
        blocks = tuple(map(Key, order.blocks or ())) if in_blocks else ()
        for is_block, keys in [(False, order.keys), (True, blocks)]:
            for position, key in enumerate(keys):
                kind = table.types[key.column]
                slot = _Slot(is_block, position, kind.json(), key.descending)
                kinds[slot], filled[-1][slot] = kind, col(key.column)
    slots = {slot: hidden_name("key") for slot in sorted(kinds)}
    values = [
        [F.lit(index), *(own.get(slot, F.lit(None).cast(kinds[slot])) for slot in slots)]
        for index, own in enumerate(filled)
    ]
    rank = hidden_name("input")
    return Order(
        (Key(rank), *(Key(name, s.descending) for s, name in slots.items() if not s.is_block)),
        (rank, *(name for s, name in slots.items() if s.is_block)) if in_blocks else None,
        repeatable=all(order.repeatable for order in orders),
        requested=any(order.requested for order in orders),
    ), values


def _united(frames: Sequence[DataFrame]) -> DataFrame:
    """In halves, because Spark analyses the whole plan again for each union."""
    middle = len(frames) // 2
    return _united(frames[:middle]).union(_united(frames[middle:])) if middle else frames[0]
