"""Reading CSV files."""

from collections.abc import Mapping, Sequence

from fire_nodes.core.errors import RunError
from fire_nodes.core.names import col, folded, hidden_name
from fire_nodes.core.node import Example
from fire_nodes.core.registry import register
from fire_nodes.core.spark import F
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.storage.declared import Declared
from fire_nodes.storage.delimited.batch import Batch
from fire_nodes.storage.delimited.layout import Dialect, Layout, Start
from fire_nodes.storage.encoding import HEAD_BYTES, read_head
from fire_nodes.storage.files import Entry
from fire_nodes.storage.headings import matched
from fire_nodes.storage.inference import Evidence
from fire_nodes.storage.inputs import shown
from fire_nodes.storage.lines import Lines, TextSource, stacked

_LONGEST_HEAD_BYTES = 8 << 20
_MALFORMED = "has too many cells, too few, or a misplaced quote"


@register
class ReadCsv(Declared, Dialect, TextSource):
    """Reads CSV files. An empty cell is null, and a malformed line is a row error."""

    infer_types: bool = True
    """Gives each column outside `schema` the type that changes none of its values."""
    union_columns: bool = False
    """Accepts files whose columns differ. A column that a file lacks is null in its rows."""

    example = Example({"path": "landing/*.csv", "schema": {"postcode": "string"}})

    def read(self, step: Step) -> Table:
        lines = Lines(step, self.path)
        layouts = self._layouts(lines)
        headers = {shown(next(iter(starts))): layout.names for layout, starts in layouts.items()}
        names = matched(headers, union=self.union_columns)
        untyped = names.keys() - set(map(folded, self.types)) if self.infer_types else ()
        evidence = {key: Evidence() for key in untyped}
        batches = [Batch(lines, layout, starts, evidence) for layout, starts in layouts.items()]
        types = {key: column.type for key, column in evidence.items() if column.type != "string"}
        for key in _versions(batches, [k for k in types if evidence[k].may_be_versions]):
            del types[key]

        df = stacked([batch.rows(names, types) for batch in batches])
        folders = [name for name in lines.inputs.partitions if folded(name) not in names]
        if self.infer_types:
            df = lines.inputs.typed(df, but=[*names, *self.types])
        order = batches[0].order
        if len(batches) > 1:
            in_place = all(batch.order.block_keys is not None for batch in batches)
            order = lines.order if in_place else lines.order.scattered()
        _report(step, layouts, batches)
        flaw = _MALFORMED if any(batch.survey.malformed for batch in batches) else None
        table = lines.table(df, [*names.values(), *folders], order)
        return self._finished(table, lines, flaw, self.types)

    def _layouts(self, lines: Lines) -> dict[Layout, dict[Entry, Start]]:
        layouts: dict[Layout, dict[Entry, Start]] = {}
        for file in lines.inputs.files:
            known = [next(iter(starts.values())) for starts in layouts.values()]
            start = self._start_of(lines.step, file, known)
            starts = layouts.setdefault(start.layout, {})
            # The first rows of one file are enough for a guess at the types.
            starts[file] = start._replace(rows=[]) if len(starts) > 1 else start
        return layouts

    def _start_of(self, step: Step, file: Entry, known: Sequence[Start]) -> Start:
        for size in (HEAD_BYTES, _LONGEST_HEAD_BYTES):
            head = read_head(step.spark, file, self.encoding, size)
            start = self._start(head, shown(file), known)
            if head.is_whole or (start and len(start.rows) > 2):
                break
        if start is not None:
            return start
        if not head.is_whole:
            cause = f"has no whole row in its first {_LONGEST_HEAD_BYTES >> 20} MB"
        else:
            cause = "has nothing below the lines of skipRows" if self.skip_rows else "is empty"
        raise RunError(
            f"'{shown(file)}' {cause}. Check the file, or use a path that leaves it out.",
            field="path",
        )


def _versions(batches: Sequence[Batch], suspects: Sequence[str]) -> list[str]:
    """The columns that spell one number in two ways, as 1.1 and 1.10. It takes a further pass."""
    if not suspects:
        return []
    names = {key: hidden_name("suspect") for key in suspects}
    df = stacked([batch.rows(names, {}) for batch in batches])
    df = df.select(F.posexplode(F.array(*map(col, names.values()))).alias("position", "text"))
    df = df.where(F.col("text").contains(".") & ~F.upper("text").contains("E"))
    length = F.length("text")
    numbers = df.groupBy("position", F.call_function("rtrim", F.lit("0"), F.col("text")))
    twice = numbers.agg((F.min(length) < F.max(length)).alias("twice")).where("twice")
    return [suspects[position] for (position,) in twice.select("position").distinct().collect()]


def _report(
    step: Step, layouts: Mapping[Layout, Mapping[Entry, Start]], batches: Sequence[Batch]
) -> None:
    def one_or_all(values: set[str] | set[int]) -> object:
        return next(iter(values)) if len(values) == 1 else sorted(values)

    step.report.details |= {
        "separator": one_or_all({layout.grammar.separator for layout in layouts}),
        "skipRows": one_or_all({s.skipped for starts in layouts.values() for s in starts.values()}),
        "blankLines": sum(batch.blank_lines for batch in batches),
    }
    step.report.rows_in = sum(s.rows for batch in batches for s in batch.survey.stretches)
