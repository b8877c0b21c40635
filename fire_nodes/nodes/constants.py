"""Values from a workflow file, as values of a column's type."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

from fire_nodes.core.errors import WorkflowError, listing
from fire_nodes.core.literals import array_literal
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.sql import Value, as_text
from fire_nodes.core.table import Table


def spelt(
    table: Table, column: str, values: Sequence[Value | None], field: str
) -> list[str | None]:
    """The values as Spark spells them in this column: 1.5 may be `1.50`. A misfit is refused."""
    table.column(column, T.AtomicType, wanted="a plain value")
    texts = [None if value is None else as_text(value) for value in values]
    kind = table.type_of(column)
    if isinstance(kind, T.StringType | T.NullType):
        return texts
    one_row = table.context.spark.sql("VALUES (0)")  # Spark works on this without starting a job.
    given = one_row.select(array_literal(texts, T.StringType()).alias("given"))
    typed = f"cast(try_cast(given AS array<{kind.simpleString()}>) AS array<string>)"
    spellings: list[str | None] = given.selectExpr(typed).collect()[0][0]
    pairs = zip(texts, spellings, strict=True)
    if misfits := [old for old, new in pairs if old is not None and not _same(old, new, kind)]:
        raise WorkflowError(
            f"Column '{column}' holds {kind.simpleString()}, so it cannot hold {listing(misfits)}.",
            field=field,
        )
    return spellings


def constants(table: Table, column: str, values: Sequence[Value | None], field: str) -> Column:
    """An array of the values, whose elements have the column's type."""
    texts = array_literal(spelt(table, column, values, field), T.StringType())
    kind = table.type_of(column)
    return texts if isinstance(kind, T.NullType) else texts.cast(T.ArrayType(kind))


def constant(table: Table, column: str, value: Value, field: str) -> Column:
    return F.get(constants(table, column, [value], field), 0)


def _same(given: str, stored: str | None, kind: T.DataType) -> bool:
    if stored is not None and isinstance(kind, T.DateType):
        return bool(re.fullmatch(r"\d+-\d+-\d+", given.strip()))  # Spark drops a time of day.
    if stored is None or not isinstance(kind, T.DecimalType):
        return stored is not None
    try:
        return Decimal(given) == Decimal(stored)  # Spark rounds.
    except InvalidOperation:
        return False
