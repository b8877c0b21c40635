"""Aggregate functions that give the same answer with ANSI mode on or off."""

from typing import Literal

from fire_nodes.core.failures import raise_in_spark
from fire_nodes.core.fields import Name, Settings
from fire_nodes.core.spark import Column, F, T
from fire_nodes.core.table import Table


class Aggregation(Settings):
    """One figure per group."""

    column: Name
    """The values. Nulls are left out."""
    function: Literal["avg", "count", "max", "min", "sum"]
    """All but `count` need numbers; `min` and `max` also take dates and timestamps."""

    def expression(self, table: Table, node: str) -> Column:
        if self.function == "count":
            return F.count(table.column(self.column))
        if self.function in ("min", "max"):
            kinds = (T.NumericType, T.DateType, T.TimestampType, T.TimestampNTZType)
            values = table.column(self.column, *kinds, wanted="a number or a date")
            return F.min(values) if self.function == "min" else F.max(values)
        values = table.column(self.column, T.NumericType, wanted="a number")
        result = F.try_sum(values) if self.function == "sum" else F.try_avg(values)
        overflow = raise_in_spark(
            node,
            f"The {self.function} of column '{self.column}' is too large for its type. "
            "Cast the column to a wider decimal or to double first.",
        )
        return F.when(result.isNull() & (F.count(values) > 0), overflow).otherwise(result)
