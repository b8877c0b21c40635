"""Nodes for arrays."""

from typing import Annotated

from pydantic import Field

from fire_nodes.core.fields import Names
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.text import trim

_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
_FLAT_ARRAY = rf'\A\[(?:[^"\[\]{{}}]++|{_JSON_STRING})*+\]\z'
_NEXT_NUMBER = (
    rf'\G((?:[^"\d-]++|{_JSON_STRING})*+)(-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][+-]?\d++)?)'
)


def array_in(row: Row, column: str) -> Column:
    """An array column, or the array of texts in a column of JSON. Other text is a row error."""
    value = row.column(column, T.ArrayType, T.StringType, wanted="an array or JSON text")
    if isinstance(row.table.type_of(column), T.ArrayType):
        return value
    json = row.let(trim(value.cast("string")))
    is_flat = json.rlike(_FLAT_ARRAY)
    # Spark reads numbers through a double, which would change 1.10 and long fractions.
    flat = F.regexp_replace(json, _NEXT_NUMBER, '$1"$2"')
    # Spark stops at the first closing bracket, so a nested array is parsed inside an object.
    wrapped = F.concat(F.lit('{"array":'), json, F.lit(',"whole":true}'))
    parsed = F.from_json(wrapped, "array array<string>, whole boolean")
    nested = row.let(F.when(~is_flat, parsed))
    array = row.let(
        F.when(is_flat, F.from_json(flat, "array<string>")).when(nested["whole"], nested["array"])
    )
    row.fail_if(column, array.isNull() & ~json.isin("", "null"), "is not a JSON array")
    return array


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
        arrays = {column: array_in(row, column) for column in self.columns}
        if len(arrays) == 1:
            row.put(self.columns[0], row.explode(*arrays.values()))
            return
        filled = (F.coalesce(a, F.array()).alias(f"_{i}") for i, a in enumerate(arrays.values()))
        elements = row.explode(F.arrays_zip(*filled))
        for index, column in enumerate(arrays):
            row.put(column, elements[f"_{index}"])
