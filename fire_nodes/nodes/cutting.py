"""Cutting text by bytes, which takes constant time where counting characters takes a scan."""

from fire_nodes.core.spark import Column, F
from fire_nodes.core.text import trim


def after(text: Column, start: Column, skip: int = 0) -> Column:
    """What follows `start`, with which the text begins, and `skip` more bytes. Else empty text."""
    return F.substr(text.cast("binary"), F.octet_length(start) + (skip + 1)).cast("string")


def before_rare(text: Column, mark: str) -> Column:
    """What precedes a mark that most texts lack. Spark finds that out faster than it cuts."""
    return F.when(text.contains(mark), F.substring_index(text, mark, 1)).otherwise(text)


def is_longer(text: Column, other: Column) -> Column:
    return F.octet_length(text) > F.octet_length(other)


def filled(column: Column) -> Column:
    """A column's text, trimmed, or null if nothing is left. Most text needs no trimming."""
    first, last = (F.substring(column.cast("binary"), end, 1) for end in (1, -1))
    is_bare = first.between(F.lit(b"!"), F.lit(b"~")) & last.between(F.lit(b"!"), F.lit(b"~"))
    return F.when(is_bare, column).when(trim(column) != "", trim(column))
