"""Working columns for many columns at once, so that a wide table costs no more steps."""

from fire_nodes.core.names import hidden_name
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F
from fire_nodes.core.table import Table


class Workings:
    """One column's intermediate values. Each may use the earlier ones."""

    def __init__(self) -> None:
        self.steps: list[tuple[str, Column]] = []
        self._held: list[tuple[Column, str]] = []

    def let(self, value: Column) -> Column:
        """Like `Row.let`, but the result is only there after `with_workings`."""
        name = hidden_name("working")
        held = F.col(name)
        self.steps.append((name, value))
        self._held.append((held, name))
        return held

    def tried(self, value: Column, kind: str) -> Column:
        """The value as another type, or null. Spark 3.5 has `try_cast` only in SQL."""
        names = (name for held, name in self._held if held is value)
        if name := next(names, None):
            return F.expr(f"try_cast({name} AS {kind})")
        return self.tried(self.let(value), kind)


def with_workings(table: Table, *workings: Workings) -> Table:
    for depth in range(max((len(each.steps) for each in workings), default=0)):
        table = table.with_working(dict(w.steps[depth] for w in workings if depth < len(w.steps)))
    return table


def spare(row: Row, column: str) -> None:
    """Keeps a column's result when another column is bad. Only an unchecked one is blanked too."""
    row.fail_if(column, F.lit(False), "is bad")
