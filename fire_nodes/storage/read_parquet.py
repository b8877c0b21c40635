"""Reading Parquet files."""

from fire_nodes.core.fields import Name
from fire_nodes.core.node import Example, Source
from fire_nodes.core.registry import register
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.storage.inputs import data_files, input_entries, unglobbed
from fire_nodes.storage.scan import scanned


@register
class ReadParquet(Source):
    """Reads Parquet files, with every column that any of them has."""

    path: Name
    """A file, a folder or a glob."""

    example = Example({"path": "landing/orders"})

    def read(self, step: Step) -> Table:
        entries = input_entries(step, self.path)
        files = data_files(step.spark, entries)
        reader = step.spark.read.option("mergeSchema", len(files) > 1)
        df = reader.parquet(*(unglobbed(entry.uri) for entry in entries))
        return scanned(df, step, files=len(files), row="row_index")
