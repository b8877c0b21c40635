"""Users' SQL expressions, applied to a table without showing or breaking its hidden order."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from fire_nodes.core.audit import Reads
from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.failures import translating
from fire_nodes.core.frame import Frame
from fire_nodes.core.names import hidden_name, quoted
from fire_nodes.core.order import Key
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.sql import code_of, expression
from fire_nodes.core.table import COSTLY, Table

_STAR = re.compile(r"(?P<count>\bcount\s*\(\s*\*)|(?<=[(,])\s*\*(?P<except>\s*except\s*\()?", re.I)
_WINDOW = re.compile(r"\bover\s*\(", re.I)
_GENERATOR = re.compile(
    r"\b(?:(?:(?:pos|variant_)?explode|inline)(?:_outer)?|stack|json_tuple)\s*\(", re.I
)
_VOLATILE = re.compile(
    r"\b(?:rand|randn|random|randstr|uniform|uuid|shuffle|now|curdate|unix_timestamp|reflect"
    r"|java_method|monotonically_increasing_id|spark_partition_id)\s*\("
    r"|\b(?:current_(?:date|time|timestamp)|localtimestamp)\b",
    re.I,
)
_OPERATOR = re.compile(r"\s*(?:[-+*/<>=!]|(?:not\s+)?(?:is|in|[ri]?like|between)\b)", re.I)


def outermost(code: str) -> str:
    """What stands outside all brackets, each character in its place."""
    depths = accumulate((letter == "(") - (letter == ")") for letter in code)
    return "".join(" " if depth else letter for letter, depth in zip(code, depths, strict=True))


def refuse_columns_in_double_quotes(text: str, tables: Collection[Table]) -> None:
    """Spark reads "Ship City" = 'Leeds' as two texts, and so finds no row and no fault."""
    code = code_of(text)
    for found in re.finditer(r"\?+", code):
        written = text[found.start() : found.end()]
        name = written[1:-1]
        looks_meant = not name.isidentifier() or _OPERATOR.match(code, found.end())
        if written[0] == '"' and looks_meant and any(table.has(name) for table in tables):
            raise WorkflowError(
                f"In Spark SQL, {written} is text and not the column of that name. Write "
                f"{quoted(name)} for the column, or use single quotes for the text.",
                subject=text,
            )


def parsed(table: Table, text: str) -> Column:
    """An expression in which `*`, as in `struct(*)`, stands for the visible columns alone."""
    for star in reversed(list(_STAR.finditer(code_of(text)))):
        hidden = [name for name in table.frame.names if name not in table.columns]
        if star["count"] or not hidden:
            continue
        if star["except"]:
            spelt_out = f"* EXCEPT ({', '.join(hidden)}, "
        else:
            spelt_out = ", ".join(map(quoted, table.columns))
        text = text[: star.start()] + spelt_out + text[star.end() :]
    return expression(text)


def result_type(table: Table, text: str) -> T.DataType:
    refuse_columns_in_double_quotes(text, [table])
    try:
        with translating():
            results = _result_types(table, text)
    except WorkflowError as error:
        raise WorkflowError(f"In `{text}`: {error}", subject=text) from error
    if len(results) != 1:
        raise WorkflowError(f"`{text}` gives several columns. Use a Sql node.", subject=text)
    return results[0]


def _result_types(table: Table, text: str) -> list[T.DataType]:
    with suppress(WorkflowError), translating():
        return table.frame.types_of(parsed(table, text))
    # Again with the visible columns alone, so that no hint names a hidden one.
    return Frame(table.visible()).types_of(expression(text))


def multiplies_rows(text: str) -> bool:
    return bool(_GENERATOR.search(code_of(text)))


def is_plain(text: str) -> bool:
    """Whether it gives one value from one row, and the same one each time."""
    code = code_of(text)
    return not any(kind.search(code) for kind in (_WINDOW, _GENERATOR, _VOLATILE))


def with_sql(table: Table, texts: Mapping[str, str]) -> Table:
    """Adds working columns, and leaves an order that is still true afterwards."""
    table = table.with_hidden({name: parsed(table, text) for name, text in texts.items()})
    code = " ".join(map(code_of, texts.values()))
    if _GENERATOR.search(code) and (order := table.order):
        piece = hidden_name("piece")
        table = table.with_hidden({piece: F.monotonically_increasing_id()})
        table = replace(table, order=replace(order.uncounted(), keys=(*order.keys, Key(piece))))
    if _WINDOW.search(code):
        scattered = table.order and table.order.scattered()
        table = table.derive(table.df, table.columns, order=scattered, reads=Reads.SHUFFLED)
    if _VOLATILE.search(code):
        # Costly and not repeatable, so that all readers share one copy of the values.
        once = table.order and replace(table.order.uncounted(), repeatable=False)
        table = replace(table, order=once, cost=COSTLY)
    return table


def with_condition(table: Table, text: str) -> tuple[Table, Column]:
    """A condition and the table to which it applies. A plain one can reach the source."""
    if multiplies_rows(text):
        raise WorkflowError("A condition cannot make rows. Put a Flatten first.", subject=text)
    require_boolean(result_type(table, text), text)
    if is_plain(text):
        return table, parsed(table, text).cast("boolean")
    name = hidden_name("condition")
    return with_sql(table, {name: text}), F.col(name).cast("boolean")


def require_boolean(kind: T.DataType, text: str) -> None:
    if not isinstance(kind, T.BooleanType | T.NullType):
        raise WorkflowError(
            f"A condition must be true or false, and `{text}` gives {kind.simpleString()}. "
            "Compare it with something.",
            subject=text,
        )
