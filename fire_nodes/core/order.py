"""A table's row order, as data: the columns that define it and how the rows lie in Spark."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from fire_nodes.core.names import col
from fire_nodes.core.spark import Column


class Key(NamedTuple):
    column: str
    descending: bool = False

    def expression(self) -> Column:
        column = col(self.column)
        return column.desc_nulls_last() if self.descending else column.asc_nulls_last()


class Stretch(NamedTuple):
    """Rows that follow each other both in the table and in one partition."""

    first_id: int
    """The `monotonically_increasing_id` of the first."""
    rows: int


@dataclass(frozen=True)
class Order:
    keys: tuple[Key, ...]
    """Columns, hidden or not, that tell any two rows apart."""
    blocks: tuple[str, ...] | None = None
    """Hidden columns that order as the keys do. Rows that agree in them lie together and in order.

    With none, the partitions themselves are in order. None means that the rows are scattered.
    """
    repeatable: bool = False
    """Every job finds the same rows, with the same keys, in the same partitions."""
    stretches: tuple[Stretch, ...] | None = None
    """All of them in table order, once some job has counted them."""
    requested: bool = False
    """A user asked for it, so outputs are written in this order."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*(key.column for key in self.keys), *(self.blocks or ())]))

    def expressions(self) -> list[Column]:
        return [key.expression() for key in self.keys]

    def scattered(self) -> Order:
        """The same order after a shuffle."""
        return Order(self.keys, requested=self.requested)

    def uncounted(self) -> Order:
        """The same order after rows were added or removed in place."""
        return replace(self, stretches=None)
