"""The table that flows between nodes: a DataFrame and what we know about it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fire_nodes.core.audit import Audit, Reads
from fire_nodes.core.context import Context
from fire_nodes.core.errors import WorkflowError, did_you_mean, listing
from fire_nodes.core.frame import MOST_GENERATED_COLUMNS, Frame, Mentions
from fire_nodes.core.names import col, folded, hidden_name, quoted
from fire_nodes.core.order import Key, Order
from fire_nodes.core.spark import Column, DataFrame, F, T

COSTLY = 8
"""The cost, in computing steps, from which keeping rows is cheaper than making them again."""

_STEPS_BETWEEN_FENCES = 6
_MOST_TUNED_COLUMNS = 200


@dataclass(frozen=True, eq=False)
class Table:
    frame: Frame
    """The visible columns in any order, and hidden ones. Users get `visible()`."""
    columns: tuple[str, ...]
    context: Context
    order: Order | None = None
    """None when no later node needs one."""
    audits: frozenset[Audit] = frozenset()
    """Checks upstream that are covered by reading all of this table."""
    cost: int = 0
    unfenced: tuple[tuple[str, ...], ...] = ()
    """The columns computed by each step since the last fence: see `where`."""
    depth: int = 0
    """How many row-by-row steps have built on each other since the last step of another kind."""
    unique: tuple[Frame, frozenset[str]] | None = None
    """Columns in which no two rows agree. It holds for that frame, and none made from it."""
    held: Frame | None = None
    """The frame, if reading it takes only kept rows and so cannot fail."""

    @classmethod
    def of(cls, df: DataFrame, context: Context, *, cost: int = 0) -> Table:
        table = cls(Frame(df), tuple(df.columns), context, cost=cost)
        if repeated := [name for name in set(table.columns) if table._is_ambiguous(name)]:
            raise WorkflowError(
                f"More than one column is named {listing(sorted(repeated))}. Rename them apart."
            )
        return table

    @property
    def df(self) -> DataFrame:
        return self.frame.df

    def with_df(self, df: DataFrame) -> Table:
        """For a step that reads each row once and leaves it in place. For any other, `derive`."""
        return replace(self, frame=Frame(df))

    @property
    def repays_tuning(self) -> bool:
        """Whether an expression's quick path saves more than it costs to plan and to compile."""
        return not self.context.reads_little and len(self.columns) <= _MOST_TUNED_COLUMNS

    # Columns

    def has(self, name: str) -> bool:
        return folded(name) in self._spellings

    def find(self, name: str) -> str:
        """The table's own spelling of a name."""
        if not self.has(name):
            hint = did_you_mean(name, self.columns) or f" The columns are {listing(self.columns)}."
            raise WorkflowError(f"There is no column '{name}'.{hint}", subject=name)
        return self._spellings[folded(name)][0]

    def type_of(self, name: str) -> T.DataType:
        return self.frame.type_of(self.find(name))

    def column(self, name: str, *kinds: type[T.DataType], wanted: str = "") -> Column:
        """A column, which must be of one of the `kinds` if any is given; `wanted` says which."""
        found = self.type_of(name)
        if kinds and not isinstance(found, (*kinds, T.NullType)):
            remedy = (
                "Read it as text with the source's schema field, or put a ChangeToString first."
                if T.StringType in kinds
                else "Convert it first with Cast or CastToTypes."
            )
            raise WorkflowError(
                f"Column '{name}' holds {found.simpleString()}, and {wanted} is needed. {remedy}",
                subject=name,
            )
        return self.context.once(col, self.find(name))

    def text(self, name: str) -> Column:
        column = self.column(name, T.StringType, wanted="text")
        return column.cast("string") if isinstance(self.type_of(name), T.NullType) else column

    def known_unique(self, names: Iterable[str]) -> Table:
        return replace(self, unique=(self.frame, frozenset(names)))

    def known_held(self) -> Table:
        return replace(self, held=self.frame)

    @property
    def is_held(self) -> bool:
        return self.held is self.frame

    def is_known_unique(self, names: Iterable[str]) -> bool:
        return bool(self.unique and self.unique[0] is self.frame and self.unique[1] <= set(names))

    @cached_property
    def types(self) -> dict[str, T.DataType]:
        """The type of every column, hidden ones too."""
        return {name: self.frame.type_of(name) for name in self.frame.names}

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.columns:
            spellings.setdefault(folded(name), []).append(name)
        return spellings

    def _is_ambiguous(self, name: str) -> bool:
        return len(self._spellings[folded(name)]) > 1

    # Row by row: these keep the order

    def with_columns(self, values: Mapping[str, Column]) -> Table:
        """Replaces the columns with exactly these names, and puts the others last."""
        table = self.detached(values).with_hidden(values)
        columns = tuple(dict.fromkeys([*self.columns, *values]))
        return replace(table, columns=columns, cost=self.cost + bool(values))

    def with_hidden(self, values: Mapping[str, Column]) -> Table:
        """Adds working columns, named by `hidden_name`. They last until `select`."""
        if not values:
            return self
        # Steps that do not build on each other count as one.
        *earlier, last = self.unfenced or ((),)
        mentions = Mentions(values.values())
        if not mentions.among(last):
            table, unfenced = self, (*earlier, (*last, *values))
        else:
            table = self._fenced() if len(self.unfenced) >= _STEPS_BETWEEN_FENCES else self
            table, unfenced = replace(table, depth=self.depth + 1), (*table.unfenced, tuple(values))
        frame = table.frame.with_values(values, mentions)
        return replace(table, frame=frame, unfenced=unfenced)

    def with_working(self, values: Mapping[str, Column]) -> Table:
        """Like `with_hidden`, for the many steps of a long computation.

        Spark puts them all into one generated method, which soon grows too long for Java to
        compile well. It does give a method of its own to an expression that it sees twice.
        """
        if self.context.is_run and 0 < len(values) <= MOST_GENERATED_COLUMNS:
            self.context.forbid_inlining()
            if self.repays_tuning:
                values = {name: F.coalesce(value, value) for name, value in values.items()}
        return replace(self.with_hidden(values), cost=self.cost + bool(values))

    def only_working(self, used_by: Iterable[Column]) -> Table:
        """Drops the working columns that these expressions do not mention."""
        needed = {*self.columns, *(self.order.columns if self.order else ())}
        working = {name for name in self.frame.names if name not in needed}
        spare = working.difference(Mentions(used_by).among(working))
        return replace(self, frame=self.frame.without(spare))

    def select(self, names: Sequence[str]) -> Table:
        """Leaves these columns, in this order, and drops working columns."""
        kept = {*names, *(self.order.columns if self.order else ())}
        table = self.detached(set(self.columns) - set(names))
        spare = [name for name in self.frame.names if name not in kept]
        spare += [name for name in kept - set(names) if name in self.columns]
        if not spare and tuple(names) == self.columns:
            return self
        return replace(table, frame=table.frame.without(spare), columns=tuple(names))

    def renamed(self, names: Mapping[str, str]) -> Table:
        """Gives columns, named exactly, new names all at once."""
        table = self.detached(names)
        df = table.df.toDF(*(names.get(name, name) for name in table.frame.names))
        unfenced = tuple(tuple(names.get(name, name) for name in step) for step in table.unfenced)
        columns = tuple(names.get(name, name) for name in self.columns)
        return replace(table.with_df(df), columns=columns, unfenced=unfenced)

    def where(self, condition: Column) -> Table:
        """Keeps the rows that meet a condition.

        Spark moves a filter towards the source. That is welcome for stored columns, but it would
        skip rows that a check must see, and it copies the expression of a computed column for
        each use, which grows exponentially along a chain. In those cases the filter is fenced.
        """
        computed = Mentions([condition]).among(name for step in self.unfenced for name in step)
        if computed or any(not audit.done for audit in self.audits):
            table = self._fenced(condition)
        else:
            table = replace(self, frame=self.frame.where(condition))
        return replace(table, order=self.order and self.order.uncounted())

    def asserting(self, failure: Column) -> Table:
        """Evaluates, for every row, an expression that either raises or is null."""
        return self._fenced(failure.isNull())

    def _fenced(self, condition: Column | None = None) -> Table:
        # The optimiser moves nothing across a step that it believes to be non-deterministic.
        fence = hidden_name("fence")
        partition = F.spark_partition_id()
        always = partition == F.col(fence)
        frame = self.frame.with_values({fence: partition}, Mentions([]))
        frame = frame.where(always if condition is None else condition | ~always)
        return replace(self, frame=frame.without([fence]), unfenced=())

    def exploded(self, array: Column) -> tuple[Table, Column]:
        """One row per element, or one with null where there is none; and that element."""
        position, element = hidden_name("position"), hidden_name("element")
        df = self.df.select("*", F.posexplode_outer(array).alias(position, element))
        order = self.order and replace(
            self.order.uncounted(), keys=(*self.order.keys, Key(position))
        )
        return replace(self.with_df(df), order=order, cost=self.cost + 1), F.col(element)

    def detached(self, names: Iterable[str] | None = None) -> Table:
        """Moves the order off these visible columns (or all), so that they are free to change."""
        if self.order is None:
            return self
        changing = set(self.columns if names is None else names) & set(self.columns)
        copies = {name: hidden_name("key") for name in self.order.columns if name in changing}
        keys = tuple(k._replace(column=copies.get(k.column, k.column)) for k in self.order.keys)
        table = self.with_hidden({copy: col(name) for name, copy in copies.items()})
        return replace(table, order=replace(self.order, keys=keys)) if copies else self

    # Anything else

    def derive(
        self,
        df: DataFrame,
        columns: Sequence[str],
        *,
        order: Order | None = None,
        reads: Reads = Reads.PARTLY,
        others: Sequence[tuple[Table, Reads]] = (),
    ) -> Table:
        """The result of any operation on this table and, for a join or union, on `others`.

        The default for `reads` is always right; a truer one saves a pass over the data.
        """
        audits: set[Audit] = set()
        for table, how in [(self, reads), *others]:
            for audit in table.audits:
                audit.doubt(how)
            if how < Reads.PARTLY:
                audits |= table.audits
        if order and self.order and self.order.requested:
            order = replace(order, requested=True)
        return Table(Frame(df), tuple(columns), self.context, order, frozenset(audits), COSTLY)

    def audited(self, audit: Audit) -> Table:
        if not self.context.is_run:
            return self
        self.context.audits.append(audit)
        return replace(self, frame=audit.observed(self.frame), audits=self.audits | {audit})

    # Jobs

    def collect(self, summary: DataFrame) -> list[T.Row]:
        """Runs a small aggregate that reads every row of this table."""
        for audit in self.audits:
            audit.doubt(Reads.SHUFFLED)
        rows = summary.collect()
        self.context.settle(self.audits)
        return rows

    def kept(self) -> Table:
        """Computes the table now, so that later jobs all read the very same copy."""
        order = self.order
        may_differ = order is not None and order.blocks is not None and not order.repeatable
        may_be_lost = self.context.stages_may_rerun
        df = self.context.keep(self.df, recomputable=not (may_differ and may_be_lost))
        self.context.settle(self.audits)
        order = order and replace(order, repeatable=True)
        kept = Table(Frame(df), self.columns, self.context, order).known_held()
        if self.unique and self.unique[0] is self.frame:
            return kept.known_unique(self.unique[1])
        return kept

    def shared(self) -> Table:
        """The table for several readers: kept if that is cheaper than computing it for each."""
        return self.kept() if self.context.is_run and self.cost >= COSTLY else self

    def visible(self) -> DataFrame:
        shown, names = set(self.columns), self.frame.names
        if [name for name in names if name in shown] != list(self.columns):
            return self.df.select(*map(quoted, self.columns))
        hidden = [name for name in names if name not in shown]
        return self.frame.without(hidden).df if hidden else self.df
