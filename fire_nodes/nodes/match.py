"""Nodes that test how a text starts or ends."""

import re
from typing import Literal

from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.fields import Name
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column
from fire_nodes.core.text import checked_regex, regex_literal

ANY_CASE = "(?iu)"
"""Makes a Java regular expression ignore letter case, in every script and locale."""

# Before a match at the end, `.*` changes nothing and takes quadratic time. `*` stands for it.
_LEADING_WILDCARD = re.compile(r"\A\.?\*(?![?+*{])")


class AnchoredMatch(RowTransform):
    """Tests one end of a text."""

    column: Name
    """The text to test."""
    value: str
    """The text, or the regular expression, to look for."""
    mode: Literal["string", "regex"] = "string"
    """`string` is literal. The whole of a `regex` is anchored, each alternative included."""
    ignore_case: bool = False
    """Matches in any letter case."""

    def _matches(self, row: Row, value: str, *, at_start: bool) -> Column:
        text = row.text(self.column)
        if self.mode == "string" and not self.ignore_case:
            return text.startswith(value) if at_start else text.endswith(value)
        anchored = (ANY_CASE if self.ignore_case else "") + (
            r"\A(?:{})" if at_start else r"(?:{})\z"
        )
        if self.mode == "string":
            return text.rlike(anchored.format(regex_literal(value)))
        # Brackets can mend a broken pattern, such as `a)(b`, and break a sound one, such as `\Qa`.
        try:
            for pattern in (value, anchored.format(value)):
                checked_regex(row.step.spark, pattern)
        except WorkflowError as error:
            raise WorkflowError(str(error), field="value") from error
        return text.rlike(anchored.format(value))


@register
class StartsWith(AnchoredMatch):
    """Adds a true or false column that says whether a text starts with a value or a pattern."""

    output: Name | None = None
    """The new column. Left out, `<col>_starts_with`."""

    vendor_names = {"BDB": "Starts with"}
    example = Example(
        {"column": "code", "value": "eu|uk", "mode": "regex", "ignoreCase": True},
        given=[("code",), ("EU-17",), ("US-uk",), (None,)],
        result=[("code", "code_starts_with"), ("EU-17", True), ("US-uk", False), (None, None)],
    )

    def compute(self, row: Row) -> None:
        output = self.output or f"{row.name(self.column)}_starts_with"
        row.add(output, self._matches(row, self.value, at_start=True))


@register
class EndsWith(AnchoredMatch):
    """Adds a true or false column that says whether a text ends with a value or a pattern.

    A pattern may begin with `*`, which is read as `.*`.
    """

    output: Name | None = None
    """The new column. Left out, `<col>_ends_with`."""

    vendor_names = {"BDB": "Ends with"}
    example = Example(
        {"column": "file", "value": ".csv"},
        given=[("file",), ("may.csv",), ("may_csv",)],
        result=[("file", "file_ends_with"), ("may.csv", True), ("may_csv", False)],
    )

    def compute(self, row: Row) -> None:
        value = _LEADING_WILDCARD.sub("", self.value) if self.mode == "regex" else self.value
        output = self.output or f"{row.name(self.column)}_ends_with"
        row.add(output, self._matches(row, value, at_start=False))
