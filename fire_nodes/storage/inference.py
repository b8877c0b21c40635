"""Types for text columns, chosen so that no value changes."""

from collections.abc import Sequence

from fire_nodes.core.spark import Column, F
from fire_nodes.core.table import Table

_WHOLE = r"-?[1-9]\d{0,17}|0"
_DATE = r"[1-9]\d{3}-\d\d-\d\d"
_PATTERNS = {
    "bigint": _WHOLE,
    "decimal": rf"{_WHOLE}|-?(?:0|[1-9]\d{{0,17}})\.\d{{1,20}}",
    "boolean": "(?i:true|false)",
    "date": _DATE,
    "timestamp": rf"{_DATE}[ T]\d\d:\d\d:\d\d(?:\.\d{{1,6}})?",
}


def inferred_types(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """The type of each column in which every value fits one, from one pass over all rows."""
    if not columns:
        return {}
    summary = table.df.agg(*(_evidence(table.text(name)) for name in columns))
    types = {}
    for name, evidence in zip(columns, table.collect(summary)[0], strict=True):
        kind = next((kind for kind in _PATTERNS if evidence[kind]), None)
        if kind == "decimal":
            if (
                evidence["padded"]
                and evidence["scale"] != evidence["least_scale"]
                and (_spells_a_number_twice(table, name))
            ):
                continue
            kind = f"decimal({max(18, evidence['digits'] + evidence['scale'])},{evidence['scale']})"
        if kind:
            types[name] = kind
    return types


def _evidence(text: Column) -> Column:
    def fits(kind: str) -> Column:
        matches = text.rlike(rf"\A(?:{_PATTERNS[kind]})\z")
        if kind in ("date", "timestamp"):
            return F.when(matches, F.try_to_timestamp(text).isNotNull()).otherwise(matches)
        return matches

    scale = F.when(text.contains("."), F.length(F.substring_index(text, ".", -1)))
    return F.struct(
        *(F.bool_and(fits(kind)).alias(kind) for kind in _PATTERNS),
        F.max(F.length(F.substring_index(text, ".", 1))).alias("digits"),
        F.max(scale).alias("scale"),
        F.min(scale).alias("least_scale"),
        F.bool_or(text.contains(".") & text.endswith("0")).alias("padded"),
    )


def _spells_a_number_twice(table: Table, name: str) -> bool:
    """Versions such as 1.1 and 1.10 would become one number."""
    text = table.text(name)
    fractions = table.df.where(text.contains("."))
    counts = fractions.agg(F.count_distinct(text), F.count_distinct(text.cast("decimal(38,20)")))
    spellings, numbers = counts.collect()[0]
    return bool(spellings != numbers)
