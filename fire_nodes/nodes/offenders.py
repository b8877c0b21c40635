"""The few rows that a failed check shows."""

from __future__ import annotations

from collections.abc import Sequence

from fire_nodes.core.audit import Audit, Reads
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.spark import Column, DataFrame, F
from fire_nodes.core.table import Table
from fire_nodes.nodes.grouping import key_names

_SHOWN_ROWS = 5
_SHOWN_CHARACTERS = 300


def let_fail_first(earlier: Sequence[Audit]) -> None:
    """A Check that has dropped bad rows, and not yet counted them, can make a later one fail."""
    for audit in earlier:
        if not audit.done:
            audit.recount()


def repeated_keys(table: Table, keys: Sequence[str], *, nulls_count: bool = True) -> str | None:
    """The end of a sentence about the keys that several rows have, if there are any."""
    keys = key_names(table, keys)
    rows = hidden_name("rows")
    groups = table.df.groupBy(*map(col, keys)).agg(F.count(F.lit(1)).alias(rows))
    complete = [] if nulls_count else [col(key).isNotNull() for key in keys]
    counted = table.derive(groups, [*keys, rows], reads=Reads.SHUFFLED)
    for condition in [F.col(rows) > 1, *complete]:
        counted = counted.where(condition)
    repeats = counted.collect(counted.df.agg(F.count(F.lit(1))))[0][0]
    if not repeats:
        return None
    line = F.concat(as_json(keys), F.lit(" in "), F.col(rows).cast("string"), F.lit(" rows"))
    worst = counted.df.orderBy(F.col(rows).desc(), *map(col, keys))
    return f"{repeats:,} key(s) occur more than once, such as: {a_few(worst, line)}"


def as_json(names: Sequence[str]) -> Column:
    text = F.to_json(F.struct(*map(col, names)), {"ignoreNullFields": "false"})
    return F.substring(text, 1, _SHOWN_CHARACTERS)


def a_few(df: DataFrame, line: Column) -> str:
    """To follow a colon. The quotes let a report leave the values out."""
    return ",\n  ".join(f"'{row[0]}'" for row in df.limit(_SHOWN_ROWS).select(line).collect())
