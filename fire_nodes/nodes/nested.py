"""Nodes for arrays."""

from typing import Annotated, NamedTuple

from pydantic import Field

from fire_nodes.core.fields import MAX_COLUMNS, MaxColumns, Name, Names
from fire_nodes.core.json_text import LENIENT, exact, parse, parsed, restored
from fire_nodes.core.names import refuse_too_many
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F, T
from fire_nodes.nodes.workings import spare


class _Array(NamedTuple):
    items: Column
    is_json: bool

    def value_of(self, item: Column) -> Column:
        return restored(item) if self.is_json else item


def _array_in(row: Row, column: str) -> _Array:
    """An array column, or the array of texts in a column of JSON. Other text is a row error."""
    value = row.column(column, T.ArrayType, T.StringType, wanted="an array or JSON text")
    if isinstance(row.table.type_of(column), T.ArrayType):
        return _Array(value, is_json=False)
    text = row.let(row.filled(column))
    # Not strict: a list that Python wrote has single quotes.
    array = parsed(row.let(parse(exact(text), T.ArrayType(T.StringType()), LENIENT)))
    row.fail_if(column, text.isNotNull() & ~array.fits, "is not a JSON array")
    return _Array(row.let(F.when(array.fits, array.value)), is_json=True)


@register
class Flatten(RowTransform):
    """Repeats a row for each element of an array, which takes the array's place.

    An empty or null array gives one row with null.
    """

    columns: Annotated[Names, Field(min_length=1)]
    """Arrays, or text that holds a JSON array. Several advance together, padded with null."""

    vendor_names = {"Wrangler": "Explode > Array (by flattening)"}
    example = Example(
        {"columns": ["sizes"]},
        given=[("item", "sizes"), ("coat", ["S", "M"]), ("scarf", [])],
        result=[("item", "sizes"), ("coat", "S"), ("coat", "M"), ("scarf", None)],
    )

    def compute(self, row: Row) -> None:
        arrays = {column: _array_in(row, column) for column in self.columns}
        if any(array.is_json for array in arrays.values()):
            for column in (name for name, array in arrays.items() if not array.is_json):
                spare(row, column)
        items = [array.items for array in arrays.values()]
        if len(items) == 1:
            elements = [row.explode(items[0])]
        else:
            padded = (F.coalesce(a, F.array()).alias(f"_{i}") for i, a in enumerate(items))
            zipped = row.explode(F.arrays_zip(*padded))
            elements = [zipped[f"_{index}"] for index in range(len(items))]
        for (column, array), element in zip(arrays.items(), elements, strict=True):
            row.put(column, array.value_of(element))


@register
class ArrayToColumns(RowTransform):
    """Makes a column of each place in an array: `<prefix>_1`, `<prefix>_2`...

    Shorter arrays are padded with null.
    """

    column: Name
    """An array, or text that holds a JSON array."""
    count: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """The number of columns; a longer array is then a row error. If left out, the data is read
    once to find the longest array."""
    prefix: Name | None = None
    """The start of the new names. The column's name if left out."""
    max_columns: MaxColumns = MAX_COLUMNS
    """The most columns to make when `count` is left out."""

    vendor_names = {"BDB": "Array to Column"}
    example = Example(
        {"column": "sizes"},
        given=[("sizes",), (["S", "M"],), (["L"],)],
        result=[("sizes", "sizes_1", "sizes_2"), (["S", "M"], "S", "M"), (["L"], "L", None)],
    )

    def compute(self, row: Row) -> None:
        if self.count is None:
            row.table = row.table.shared()
        array = _array_in(row, self.column)
        length = F.array_size(array.items)
        if count := self.count:
            row.fail_if(self.column, length > count, f"has more elements than count ({count})")
        else:
            count = row.table.collect(row.table.df.agg(F.max(length)))[0][0] or 1
            refuse_too_many(count, self.max_columns, "Use Flatten to make rows instead")
        prefix = self.prefix or row.name(self.column)
        for index in range(count):
            row.add(f"{prefix}_{index + 1}", array.value_of(F.get(array.items, index)))
