"""Column names: any characters, found in any letter case."""

from collections.abc import Iterable, Sequence
from itertools import count

from fire_nodes.core.errors import RunError
from fire_nodes.core.spark import Column, F

_serial = count()


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def col(name: str) -> Column:
    """The column with exactly this name, dots and backticks included."""
    return F.col(quoted(name))


def folded(name: str) -> str:
    """The form in which two names are equal when Spark takes them for the same column."""
    return name.lower() if name.isascii() else "".join(map(_folded_letter, name))


def _folded_letter(letter: str) -> str:
    upper = letter.upper()
    return (upper if len(upper) == 1 else letter).lower()[0]


def hidden_name(purpose: str) -> str:
    """A fresh name for a working column that users never see."""
    return f"__fire_{purpose}_{next(_serial)}"


def unique_names(wanted: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The wanted names, with `_2`, `_3`... after each that would clash."""
    used = {folded(name) for name in taken}
    spoken_for = {folded(name) for name in wanted}
    names = []
    for name in wanted:
        if folded(name) in used:
            numbered = (f"{name}_{number}" for number in count(2))
            name = next(
                n for n in numbered if folded(n) not in used and folded(n) not in spoken_for
            )
        used.add(folded(name))
        names.append(name)
    return names


def refuse_too_many(columns: int, limit: int, remedy: str) -> None:
    """Holds a node to its limit on columns made from data values."""
    if columns > limit:
        raise RunError(
            f"The data would make {columns:,} columns, and the limit is {limit:,}. "
            f"{remedy}, or raise maxColumns.",
            field="maxColumns",
        )
