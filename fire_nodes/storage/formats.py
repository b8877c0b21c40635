"""Any other format that Spark has a data source for, with that source's own options."""

from __future__ import annotations

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from fire_nodes.core.fields import Filled, Name, Scalar
from fire_nodes.core.names import quoted
from fire_nodes.core.node import Example, Source, Staged
from fire_nodes.core.ordering import as_it_lies
from fire_nodes.core.registry import register
from fire_nodes.core.spark import DataFrame, SparkSession, T
from fire_nodes.core.sql import as_text
from fire_nodes.core.step import Step
from fire_nodes.core.table import COSTLY, Table
from fire_nodes.storage.file_sink import FileSink
from fire_nodes.storage.files import reaches_files
from fire_nodes.storage.inputs import Inputs, unglobbed
from fire_nodes.storage.jdbc import TABLE_NAME, DatabaseTable, StagedInDatabase, driver_for
from fire_nodes.storage.publishing import RunKey, Skipped
from fire_nodes.storage.scan import scanned
from fire_nodes.storage.table_rows import already_holds_rows, fitted, held

_FILE_FORMATS = {"avro", "binaryfile", "csv", "json", "orc", "parquet", "text", "xml"}
_SELF_DESCRIBING = {"avro", "orc", "parquet"}
_TABLE_FORMATS = {"delta": "WriteDelta", "hudi": "WriteTable", "iceberg": "WriteTable"}
_SQL_OPTIONS = {"dbtable", "preparequery", "query", "sessioninitstatement"}

_READ_DEFAULTS = {
    # Spark's own default turns a malformed record into nulls.
    **{format: {"mode": "FAILFAST"} for format in ("csv", "json", "xml")},
    "orc": {"mergeschema": "true"},
    # Some drivers would otherwise hold the whole result in memory.
    "jdbc": {"fetchsize": "10000"},
}


def _with_values_bound(options: object) -> object:
    if not isinstance(options, dict):
        return options
    return {key: _bound(str(key).lower(), value) for key, value in options.items()}


def _bound(key: str, value: object) -> object:
    if key not in _SQL_OPTIONS or not isinstance(value, Filled):
        return value
    if key == "dbtable" and TABLE_NAME.fullmatch(value):
        return str(value)
    if "\\" in value.as_sql:
        raise ValueError(
            f"With parameters, '{key}' and their values cannot hold a quote or a backslash that "
            "needs escaping, because databases differ in how. Compare in a Filter node instead."
        )
    return value.as_sql


Format = Annotated[Name, AfterValidator(lambda n: n if "." in n else n.lower())]
Options = Annotated[dict[str, Scalar], BeforeValidator(_with_values_bound)]


def _for_spark(options: Options) -> dict[str, str]:
    return {key.lower(): as_text(value) for key, value in options.items()}


@register
class ReadFormat(Source):
    """Reads any format that Spark has a data source for, such as ORC, Avro or JDBC.

    The data source decides what a bad record is, and one fails the run whatever `onError` says.
    """

    format: Format
    """Spark's name for it."""
    path: Name | None = None
    """For a format of files: a file, a folder or a glob."""
    options: Options = {}
    """The data source's options."""
    column_types: Annotated[dict[str, Name], Field(alias="schema")] = {}
    """The name and Spark type of every column, for a format that does not store them."""

    example = Example({"format": "orc", "path": "landing/orders"})

    @property
    def uses_delta(self) -> bool:  # type: ignore[override]
        return self.format == "delta"

    def read(self, step: Step) -> Table:
        reader = step.spark.read.format(self.format)
        reader = reader.options(**_READ_DEFAULTS.get(self.format, {}))
        reader = reader.options(**{key: as_text(value) for key, value in self.options.items()})
        options = _for_spark(self.options)
        lacks_driver = self.format == "jdbc" and "url" in options and "driver" not in options
        if lacks_driver and reaches_files(step.spark):
            reader = reader.option("driver", driver_for(step.spark, options["url"]))
        if types := self.column_types:
            reader = reader.schema(", ".join(f"{quoted(n)} {kind}" for n, kind in types.items()))
        if self.path and self.format in _FILE_FORMATS:
            inputs = Inputs.at(step, self.path)
            table = scanned(inputs.load(reader, inputs.files), step, inputs.files)
            return table.with_df(inputs.typed(table.df, but=list(self.column_types)))
        # Costly, so that all readers share one copy: the origin may change between two jobs.
        table = Table.of(reader.load(self.path), step.context, cost=COSTLY)
        return as_it_lies(table) if step.order_wanted else table


@register
class WriteFormat(FileSink):
    """Writes any format that Spark has a data source for, such as ORC, Avro or JDBC.

    Files are staged and swapped in like any others, and `jdbc` commits in one transaction. Any
    other connector gets the rows once every check has passed, and commits them in its own way.
    """

    format: Format
    """Spark's name for it."""
    path: str = ""
    """For a format of files: the folder to write."""
    options: Options = {}
    """The data source's options. `jdbc` needs `url` and `dbtable`."""
    trust_overwrite: bool = False
    """Allows `overwrite` through a connector, which may lose the old rows if it fails."""

    example = Example({"format": "orc", "path": "out/orders", "options": {"compression": "zstd"}})

    @model_validator(mode="after")
    def _check_safety(self) -> WriteFormat:
        options = _for_spark(self.options)
        if self.format == "delta" or (self.path and self.format in _TABLE_FORMATS):
            raise ValueError(f"Write {self.format} with {_TABLE_FORMATS[self.format]}.")
        if self.format in _FILE_FORMATS and (not self.path or "path" in options):
            raise ValueError("Name the folder in the field path, and not among the options.")
        if self.path and self.format != "jdbc":
            return self
        for_files = set(FileSink.model_fields) - {"mode"}
        if self.mode == "replacePartitions" or self.model_dump(
            include=for_files, exclude_defaults=True
        ):
            raise ValueError(
                "path, partitions, singleFile and evolveSchema are only for formats of files."
            )
        if self.format == "jdbc":
            name = options.get("dbtable", "")
            if "url" not in options or not ("${" in name or TABLE_NAME.fullmatch(name)):
                raise ValueError("jdbc needs the options url and dbtable, which is a table's name.")
        elif self.mode == "overwrite" and not self.trust_overwrite:
            raise ValueError(
                f"If an overwrite through '{self.format}' fails, the old rows may be gone. "
                "Set trustOverwrite if this connector prevents that, or they do not matter."
            )
        return self

    @property
    def target(self) -> str:
        options = _for_spark(self.options)
        if self.format == "jdbc":
            without_login = re.sub(r"[^:]*(:[^:/]*)?@", "@", re.split("[?;]", options["url"])[0])
            return f"{without_login}/{options['dbtable']}"
        # Options may hold credentials, and only the connector knows which name its target.
        digest = sha256(str(sorted(options.items())).encode()).hexdigest()[:4]
        return self.path or f"{self.format} #{digest}"

    @property
    def extension(self) -> str:
        return {"text": "txt"}.get(self.format, self.format)

    def writer(self, df: DataFrame) -> Any:
        options = {key: as_text(value) for key, value in self.options.items()}
        return df.write.format(self.format).options(**options)

    def stored_schema(self, spark: SparkSession, uri: str) -> T.StructType | None:
        if self.format not in _SELF_DESCRIBING:
            return None
        return spark.read.format(self.format).load(unglobbed(uri)).schema

    def check(self, step: Step) -> None:
        if self.path:
            super().check(step)
        elif self.format == "jdbc":
            stored = DatabaseTable(step.spark, _for_spark(self.options))
            if stored.exists() and self.mode == "error" and stored.count():
                raise already_holds_rows(stored.name)

    def stage(self, table: Table, step: Step) -> Staged:
        if self.path:
            return super().stage(table, step)
        key = RunKey.of(step) if self.mode == "append" else None
        if self.format == "jdbc":
            stored = DatabaseTable(step.spark, _for_spark(self.options))
            if stored.exists():
                if self.mode == "ignore" and stored.count():
                    return Skipped()
                table = fitted(table, stored.rows().schema, step, has_defaults=True)
            df = held(table)
            return StagedInDatabase(stored, df, self.mode == "overwrite", key).fill()
        if key:
            step.report.details["runKey"] = (
                f"not applied: '{self.format}' offers no transaction in which to record it, "
                "so a retry may add the rows again"
            )
        df = held(table)
        return _StagedForConnector(self.writer(df).mode(self.mode), df.count())


@dataclass
class _StagedForConnector(Staged):
    writer: Any
    rows: int | None

    def publish(self) -> bool:
        self.writer.save()
        return True

    def discard(self) -> None:
        """The rows are held by Spark, and the run releases them."""
