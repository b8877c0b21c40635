"""The `onError` policies, for every node that can meet a row it cannot process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from fire_nodes.core.audit import Audit
from fire_nodes.core.errors import Fault, RunError
from fire_nodes.core.failures import raise_in_spark
from fire_nodes.core.fields import Settings
from fire_nodes.core.names import col, hidden_name
from fire_nodes.core.ordering import as_it_lies, numbered
from fire_nodes.core.report import Reason
from fire_nodes.core.spark import Column, F
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table

OnError = Literal["fail", "skipRow", "skipEmpty", "stop", "null", "empty", "reject"]
REJECTS = "rejects"
_SHOWN_CHARACTERS = 200


class ErrorPolicy(Settings):
    on_error: OnError = "fail"
    """What happens to a row that the node cannot process."""
    max_errors: Annotated[int, Field(ge=0)] | None = None
    """More such rows than this fail the run."""
    max_error_rate: Annotated[float, Field(ge=0, le=1)] | None = None
    """A larger share of such rows than this fails the run."""


@dataclass(frozen=True)
class Flaw:
    """One way in which a row can be bad."""

    column: str | None
    condition: Column
    reason: str
    value: Column
    """What an error message shows."""


class Guard:
    """Applies a node's policy to the rows that have flaws. `table` holds the rows that go on."""

    def __init__(
        self,
        table: Table,
        flaws: Sequence[Flaw],
        policy: ErrorPolicy,
        step: Step,
        results: Sequence[Column] | None,
        evidence: Mapping[str, Column],
    ):
        """`results` are all that the node will still compute, if that is known."""
        self._flaws, self._policy, self._step = flaws, policy, step
        self._results, self._evidence = results, evidence
        self._flags = {flaw.column: hidden_name("flaw") for flaw in flaws}
        self.table = table.with_hidden(
            {flag: self._first_flaw(column) for column, flag in self._flags.items()}
        )
        if flaws:
            self.table = self._enforced(self.table)
        elif policy.on_error == "reject":
            told = table.with_columns(evidence)
            none = told.derive(told.df.limit(0), told.columns)
            none = as_it_lies(none) if step.order_wanted else none
            step.ports[REJECTS] = self._rejects(none, {"_error": F.lit("")})

    def blanked(self, value: Column, source: str | None = None) -> Column:
        """A result under `null` and `empty`. One made from a checked `source` minds only that."""
        if not self._flaws or self._policy.on_error not in ("null", "empty"):
            return value
        own = source is not None and source in self._flags
        bad = F.col(self._flags[source]).isNotNull() if own else self._is_bad()
        return F.when(bad, "" if self._policy.on_error == "empty" else None).otherwise(value)

    def _enforced(self, table: Table) -> Table:
        bad = self._is_bad()
        if self._policy.on_error == "fail":
            remedy = ". Correct the data, or set onError to skip, blank or reject such rows."
            failure = raise_in_spark(self._step.id, self._description(), remedy)
            table = table.asserting(F.when(bad, failure))
            return table.audited(Audit(table))
        self._step.report.rows_affected = None
        if self._policy.on_error == "reject":
            return self._without_rejects(table)
        table = self._counted(table)
        match self._policy.on_error:
            case "null" | "empty":
                return table
            case "stop":
                return self._stopped(table)
        return table.where(~bad)

    def _counted(self, table: Table) -> Table:
        return table.audited(Audit(table, [self._is_bad(), *self._each_flaw()], self._record))

    def _stopped(self, table: Table) -> Table:
        table, number, rows = numbered(table)
        first = table.collect(table.df.agg(F.min(F.when(self._is_bad(), number))))[0][0]
        if first is None:
            return table
        self._step.report.stopped_at = first
        self._step.report.rows_affected = rows - first + 1
        return table.where(number < first)

    def _without_rejects(self, table: Table) -> Table:
        """The rows may be kept here, so each takes along only what its own way needs."""
        bad = self._is_bad()
        told = {**self._evidence, "_error": self._description()}
        held = {name: hidden_name("told") for name in told}
        table = table.with_hidden({held[name]: F.when(bad, value) for name, value in told.items()})
        columns = {name: F.col(hidden) for name, hidden in held.items()}
        if self._results is not None:
            table = table.only_working([*self._results, bad, *columns.values()])
        table = table.shared()
        self._step.ports[REJECTS] = self._rejects(self._counted_bad_rows(table), columns)
        return table.where(~bad)

    def _counted_bad_rows(self, table: Table) -> Table:
        """Spark copies each row that it counts. So they are counted here, the good ones emptied."""
        bad, flags, rest = self._is_bad(), list(self._flags.values()), hidden_name("rest")
        if not table.context.is_run:
            return table.where(bad)
        others = [col(name) for name in table.frame.names if name not in flags]
        emptied = table.df.select(*flags, F.when(bad, F.struct(*others)).alias(rest))
        counted = self._counted(table.with_df(emptied))
        return counted.with_df(counted.df.select(*flags, f"{rest}.*")).where(bad)

    def _rejects(self, bad_rows: Table, told: Mapping[str, Column]) -> Table:
        evidence = {name: value for name, value in told.items() if name != "_error"}
        node = {"_node": F.lit(self._step.id), "_error": told["_error"]}
        rejects = bad_rows.with_columns({**evidence, **node})
        return rejects.select(rejects.columns)

    def _record(self, rows: int | None, counts: list[int]) -> None:
        report, (bad, *per_flaw) = self._step.report, counts
        report.rows_in = rows
        if report.stopped_at is None:
            report.rows_affected = (report.rows_affected or 0) + bad
        report.reasons += [
            Reason(flaw.column, flaw.reason, count)
            for flaw, count in zip(self._flaws, per_flaw, strict=True)
            if count
        ]
        if rows:
            self._enforce_thresholds(bad, rows)

    def _enforce_thresholds(self, bad: int, rows: int) -> None:
        thresholds = [
            ("maxErrors", self._policy.max_errors, bad),
            ("maxErrorRate", self._policy.max_error_rate, bad / rows),
        ]
        for field, limit, found in thresholds:
            if limit is not None and found > limit:
                commonest = max(self._step.report.reasons, key=lambda reason: reason.rows)
                message = (
                    f"{bad:,} of {rows:,} rows ({bad / rows:.2%}) are bad, and the limit is "
                    f"{limit}. Most often, {_subject(commonest.column)} {commonest.reason}. "
                    f"Correct the data or raise {field}."
                )
                raise RunError(Fault(message, self._step.id, field))

    def _first_flaw(self, column: str | None) -> Column:
        return F.coalesce(
            *(
                F.when(flaw.condition, index)
                for index, flaw in enumerate(self._flaws)
                if flaw.column == column
            )
        )

    def _each_flaw(self) -> list[Column]:
        return [F.col(self._flags[flaw.column]) == index for index, flaw in enumerate(self._flaws)]

    def _is_bad(self) -> Column:
        return F.coalesce(*self._flags.values()).isNotNull()

    def _description(self) -> Column:
        described = (
            F.when(found, F.concat(F.lit(f"{_subject(f.column)} {f.reason}: "), _shown(f.value)))
            for f, found in zip(self._flaws, self._each_flaw(), strict=True)
        )
        return F.concat_ws("; ", *described)


def without_empty_results(table: Table, results: Sequence[str], step: Step) -> Table:
    """The second half of `skipEmpty`. These rows are affected, but are not errors."""
    if not results:
        return table
    texts = [table.column(name).cast("string") for name in results]
    empty = F.coalesce(*(F.when(t.isNull() | (t == ""), True) for t in texts), F.lit(False))

    def record(rows: int | None, counts: list[int]) -> None:
        step.report.rows_affected = (step.report.rows_affected or 0) + counts[0]
        if counts[0]:
            step.report.reasons.append(Reason(None, "has an empty result", counts[0]))

    return table.audited(Audit(table, [empty], record)).where(~empty)


def _subject(column: str | None) -> str:
    return "the row" if column is None else f"column '{column}'"


def _shown(value: Column) -> Column:
    text = F.substring(value.cast("string"), 1, _SHOWN_CHARACTERS)
    return F.coalesce(F.concat(F.lit("'"), text, F.lit("'")), F.lit("null"))
