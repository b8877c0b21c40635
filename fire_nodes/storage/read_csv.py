"""Reading CSV files."""

import csv
import io
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from fire_nodes.core.errors import RunError
from fire_nodes.core.fields import Name
from fire_nodes.core.names import hidden_name, quoted, unique_names
from fire_nodes.core.node import Example, Source
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import F, T
from fire_nodes.core.step import Step
from fire_nodes.core.table import COSTLY, Table
from fire_nodes.storage.files import Entry, Location
from fire_nodes.storage.inference import inferred_types
from fire_nodes.storage.inputs import data_files, input_entries, unglobbed
from fire_nodes.storage.scan import scanned

_HEAD_BYTES = 1 << 20


@register
class ReadCsv(Source):
    """Reads CSV files. An empty cell is null, and a malformed line is a row error."""

    path: Name
    """A file, a folder or a glob."""
    separator: Annotated[str, Field(min_length=1, max_length=1)] = ","
    """The character between cells."""
    header: bool = True
    """Whether the first line names the columns."""
    types: Annotated[dict[str, Name], Field(alias="schema")] = {}
    """Spark types for some or all columns, by name."""
    infer_types: bool = True
    """Gives each other column the type that changes none of its values."""

    example = Example({"path": "landing/*.csv"})

    def read(self, step: Step) -> Table:
        files = data_files(step.spark, input_entries(step, self.path))
        names = self._headings(step, files[0])
        for file in files[1:]:
            if self._headings(step, file) != names:
                raise RunError(f"'{file.uri}' has other columns than '{files[0].uri}'.")
        raw = hidden_name("raw")
        df = step.spark.read.csv(
            [unglobbed(file.uri) for file in files],
            T.StructType([T.StructField(name, T.StringType()) for name in [*names, raw]]),
            sep=self.separator,
            escape='"',
            header=self.header,
            multiLine=True,
            columnNameOfCorruptRecord=raw,
        )
        table = replace(scanned(df, step, files=len(files)), columns=tuple(names), cost=COSTLY)
        types = {table.find(name): kind for name, kind in self.types.items()}
        untyped = [name for name in names if name not in types and self.infer_types]
        inferred = inferred_types(table, untyped)

        row = Row(table, self, step)
        # Spark only notices a wrong number of cells when it is asked for all of them.
        malformed = F.concat_ws("", F.col(raw), *(F.substring(row.text(n), 1, 0) for n in names))
        row.fail_if(None, malformed != "", "has too many or too few cells", F.col(raw))
        for name, kind in {**inferred, **types}.items():
            value = F.expr(f"try_cast({quoted(name)} AS {kind})")
            if name in types:
                row.fail_if(name, row.text(name).isNotNull() & value.isNull(), f"is not {kind}")
            row.put(name, value)
        return row.finish()

    def _headings(self, step: Step, file: Entry) -> list[str]:
        head = io.BytesIO(Location(step.spark, file.uri).head(_HEAD_BYTES))
        lines = io.TextIOWrapper(head, "utf-8-sig", newline="")
        cells = next(csv.reader(lines, delimiter=self.separator), None)
        if cells is None:
            raise RunError(f"'{file.uri}' is empty.", field="path")
        cells = cells if self.header else [""] * len(cells)
        return unique_names([cell.strip() or f"column_{n}" for n, cell in enumerate(cells, 1)])
