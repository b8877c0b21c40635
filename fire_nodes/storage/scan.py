"""From a Spark file scan to a table."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from fire_nodes.core import text
from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.fields import Name
from fire_nodes.core.literals import array_literal
from fire_nodes.core.node import Source
from fire_nodes.core.ordering import in_file_order
from fire_nodes.core.spark import Column, DataFrame, F, T
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.storage.files import Entry

_MOST_RANKED_FILES = 256
_ESCAPED_IN_URIS = re.compile(r'[\x00-\x20"#%<>?\[\\\]^`{|}]')


def scanned(
    df: DataFrame, step: Step, files: Sequence[Entry] = (), row: str | None = None
) -> Table:
    """`row` names the format's own row index in Spark's file metadata, if it has one."""
    table = Table.of(df, step.context)
    if not step.order_wanted:
        return table
    metadata = file_metadata(df)
    file = None if len(files) == 1 else file_key(metadata, files)
    index = metadata[row] if row else F.monotonically_increasing_id()
    return in_file_order(table, file, metadata["file_block_start"], index)


def file_key(metadata: Column, files: Sequence[Entry]) -> Column:
    """Orders as the path does. A path weighs more than most rows, so sizes stand in if they can."""
    in_order = sorted(files, key=lambda f: _ESCAPED_IN_URIS.sub(lambda m: quote(m[0]), f.uri))
    sizes = [file.size for file in in_order]
    if not 0 < len(set(sizes)) == len(sizes) <= _MOST_RANKED_FILES:
        return metadata["file_path"]
    known = array_literal(sizes, T.LongType())
    return F.call_function("array_position", known, metadata["file_size"])


def file_metadata(df: DataFrame) -> Column:
    name = "_metadata"
    while name in (column.lower() for column in df.columns):
        name = f"_{name}"  # This is how Spark avoids a data column of that name.
    return F.col(name)


class FileSource(Source):
    """Reads a file, or the files of a folder or a glob in the order of their names."""

    path: Name
    """A file, a folder or a glob."""
    file_column: Name | None = None
    """A further column, for the path of each row's file."""

    def _with_file_column(self, table: Table, path: Column) -> Table:
        if self.file_column is None:
            return table
        if table.has(self.file_column):
            raise WorkflowError(
                f"There is already a column '{self.file_column}'. Choose another name.",
                field="fileColumn",
            )
        return table.with_columns({self.file_column: path})


def plain_path(uri: Column) -> Column:
    """A path as users write it, from the URI in Spark's file metadata."""
    path = F.when(uri.contains("%"), F.url_decode(text.replace(uri, "+", "%2B"))).otherwise(uri)
    scheme_bytes = (
        F.when(uri.startswith("file://"), 7).when(uri.startswith("file:"), 5).otherwise(0)
    )
    return F.substr(path.cast("binary"), scheme_bytes + 1).cast("string")
