"""Reading Parquet files."""

from dataclasses import replace

from fire_nodes.core.errors import RunError
from fire_nodes.core.node import Example
from fire_nodes.core.registry import register
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table
from fire_nodes.storage.files import Location
from fire_nodes.storage.inputs import Inputs, shown
from fire_nodes.storage.scan import FileSource, file_metadata, plain_path, scanned


@register
class ReadParquet(FileSource):
    """Reads Parquet files, with every column that any of them has."""

    example = Example({"path": "landing/orders"})

    def read(self, step: Step) -> Table:
        inputs = Inputs.at(step, self.path)
        files = inputs.files
        for file in files:
            is_named_so = file.size and file.name.endswith(".parquet")
            if not is_named_so and not Location(step.spark, file.uri).head(4).startswith(b"PAR"):
                raise RunError(
                    f"'{shown(file)}' is not a Parquet file. Remove it, or use a path that leaves "
                    "it out, such as one that ends in *.parquet.",
                    field="path",
                )
        reader = step.spark.read.format("parquet").option("mergeSchema", len(files) > 1)
        df = inputs.load(reader, files)
        table = scanned(df, step, files=len(files), row="row_index")
        table = self._with_file_column(table, plain_path(file_metadata(df)["file_path"]))
        return replace(table, df=inputs.typed(table.df))
