"""Writing to a database. Spark commits each partition on its own and empties a table before it
overwrites it, so it only fills a staging table, and one transaction moves the rows on.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast
from uuid import uuid4

from fire_nodes.core.errors import RunError, WorkflowError, listing
from fire_nodes.core.names import col
from fire_nodes.core.node import Staged
from fire_nodes.core.spark import DataFrame, F, SparkSession, T
from fire_nodes.storage.files import reaches_files
from fire_nodes.storage.publishing import RunKey

_PART = r'[\w$#]+|"[^"]+"|`[^`]+`|\[[^\]]+\]'
TABLE_NAME = re.compile(rf"(?P<schema>(?:(?:{_PART})\.)*)(?:{_PART})")

_SERIALIZABLE = 8  # java.sql.Connection.TRANSACTION_SERIALIZABLE


def driver_for(spark: SparkSession, url: str) -> str:
    """The class that takes this URL. Spark's own search overlooks the jars given to Spark."""
    jvm = cast(Any, spark._jvm)
    loader = jvm.org.apache.spark.util.Utils.getContextOrSparkClassLoader()
    drivers = jvm.java.util.ServiceLoader.load(loader.loadClass("java.sql.Driver"), loader)
    for driver in drivers.iterator():
        if driver.acceptsURL(url):
            return str(driver.getClass().getName())
    raise RunError(
        "No JDBC driver takes this url. Check it, and name the database's driver in the Spark "
        "setting spark.jars.packages, as in org.postgresql:postgresql:42.7.4.",
        field="options",
    )


class DatabaseTable:
    """The table that a JDBC writer's options name. Their keys are in lower case."""

    def __init__(self, spark: SparkSession, options: Mapping[str, str]) -> None:
        if not reaches_files(spark):
            raise WorkflowError(
                "A database cannot be written in one transaction over Spark Connect. "
                "Run this workflow locally or with spark-submit."
            )
        self.name = options["dbtable"]
        options = {**options, "driver": options.get("driver") or driver_for(spark, options["url"])}
        self._spark, self._options = spark, options
        jvm = cast(Any, spark._jvm)
        self._jdbc = jvm.org.apache.spark.sql.execution.datasources.jdbc
        self._java_options = self._jdbc.JdbcOptionsInWrite(jvm.PythonUtils.toScalaMap(options))
        self._dialect = jvm.org.apache.spark.sql.jdbc.JdbcDialects.get(options["url"])

    def sibling(self, name: str) -> DatabaseTable:
        schema = cast(re.Match[str], TABLE_NAME.fullmatch(self.name))["schema"]
        return DatabaseTable(self._spark, {**self._options, "dbtable": schema + name})

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        connection = self._dialect.createConnectionFactory(self._java_options).apply(-1)
        try:
            yield connection
        finally:
            connection.close()

    def exists(self) -> bool:
        with self._connection() as connection:
            return bool(self._jdbc.JdbcUtils.tableExists(connection, self._java_options))

    def rows(self) -> DataFrame:
        return self._spark.read.format("jdbc").options(**self._options).load()

    def count(self, condition: str = "1 = 1") -> int:
        with self._connection() as connection:
            query = f"SELECT COUNT(*) FROM {self.name} WHERE {condition}"
            result = connection.createStatement().executeQuery(query)
            result.next()
            return int(result.getLong(1))

    def add(self, rows: DataFrame) -> None:
        """Creates the table if it is not there. Not atomic."""
        rows.write.format("jdbc").options(**self._options).mode("append").save()

    def create_like(self, other: DatabaseTable, columns: Sequence[str]) -> None:
        select, source = f"SELECT {self.listed(columns)}", f"FROM {other.name} WHERE 1 = 0"
        self.execute(f"CREATE TABLE {self.name} AS {select} {source}")

    def listed(self, columns: Sequence[str]) -> str:
        return ", ".join(map(self._quoted, columns))

    def _quoted(self, column: str) -> str:
        mark = self._dialect.quoteIdentifier("x")[0]
        return f"{mark}{column.replace(mark, mark * 2)}{mark}"

    def execute(self, *statements: str, alone: bool = False) -> None:
        """In one transaction. `alone` makes it fail rather than mix with a concurrent one."""
        with self._connection() as connection:
            if alone:
                connection.setTransactionIsolation(_SERIALIZABLE)
            connection.setAutoCommit(False)
            try:
                for statement in statements:
                    connection.createStatement().executeUpdate(statement)
                connection.commit()
            except BaseException:
                with suppress(Exception):  # A lost connection has rolled back already.
                    connection.rollback()
                raise


@dataclass
class StagedInDatabase(Staged):
    target: DatabaseTable
    df: DataFrame
    """Rows that Spark keeps, with the names and types of the target's columns."""
    overwrite: bool
    key: RunKey | None

    def __post_init__(self) -> None:
        self._staging = self.target.sibling(f"fire_nodes_stage_{uuid4().hex[:12]}")
        self._runs = self.target.sibling("fire_nodes_runs")

    def fill(self) -> StagedInDatabase:
        self.rows = self.df.count()
        try:
            if self.target.exists():
                self._staging.create_like(self.target, self.df.columns)
            self._staging.add(self.df)
            self._check_count()
            self._check_times()
        except BaseException:
            self.discard()
            raise
        return self

    def _check_count(self) -> None:
        # A task that Spark repeats after its commit inserts its rows twice.
        if (found := self._staging.count()) != self.rows:
            raise RunError(
                f"The database received {found:,} rows instead of {self.rows:,}, as happens when "
                "Spark repeats a task. Nothing was published. Run the workflow again."
            )

    def _check_times(self) -> None:
        """A database rounds fractions of a second in silence, and its schema need not tell."""
        kinds = (T.TimestampType, T.TimestampNTZType)
        names = [field.name for field in self.df.schema if isinstance(field.dataType, kinds)]
        sent = _fraction_checksums(self.df, names)
        stored = _fraction_checksums(self._staging.rows(), list(sent))
        if rounded := [name for name in sent if stored.get(name) != sent[name]]:
            raise RunError(
                f"'{self.target.name}' would round fractions of a second in {listing(rounded)}. "
                "Give the column more precision, or round the times first with date_trunc."
            )

    def publish(self) -> bool:
        target, statements = self.target, []
        if self.key:
            if not self._runs.exists():
                target.execute(f"CREATE TABLE {self._runs.name} (id CHAR(64) NOT NULL PRIMARY KEY)")
            statements.append(f"INSERT INTO {self._runs.name} (id) VALUES ('{self.key.digest}')")
        if not target.exists():
            target.add(self.df.limit(0))
        if self.key and self._runs.count(f"id = '{self.key.digest}'"):
            return False
        if self.overwrite:
            statements.append(f"DELETE FROM {target.name}")  # Not all can roll TRUNCATE back.
        columns = target.listed(self.df.columns)
        move = f"INSERT INTO {target.name} ({columns}) SELECT {columns} FROM {self._staging.name}"
        target.execute(*statements, move, alone=self.overwrite)
        return True

    def discard(self) -> None:
        with suppress(Exception):  # It may never have been made, and its loss harms nothing.
            self._staging.execute(f"DROP TABLE {self._staging.name}")


def _fraction_checksums(df: DataFrame, times: Sequence[str]) -> dict[str, int]:
    """For those of these columns that have fractions of a second."""
    if not times:
        return {}
    micros = (F.unix_micros(col(name).cast("timestamp")) % 1_000_000 for name in times)
    (sums,) = df.agg(*(F.sum(F.when(value != 0, F.hash(value))) for value in micros)).collect()
    return {name: total for name, total in zip(times, sums, strict=True) if total is not None}
