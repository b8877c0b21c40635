"""Files and folders wherever Spark can reach them, through Hadoop's file systems."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from fire_nodes.core.errors import RunError
from fire_nodes.core.spark import SparkSession


class Location:
    """An absolute path or URI, taken literally."""

    def __init__(self, spark: SparkSession, path: str) -> None:
        self._spark = spark
        self._jvm = cast(Any, spark._jvm)
        given = self._jvm.org.apache.hadoop.fs.Path(path)
        self._system = given.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
        self._path = self._system.makeQualified(given)
        self.uri: str = self._path.toString()

    def __str__(self) -> str:
        return self.uri.removeprefix("file:")

    def __truediv__(self, name: str) -> Location:
        return Location(self._spark, f"{self.uri.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.uri.rsplit("/", 1)[-1]

    @property
    def parent(self) -> Location:
        return self / ".."

    def exists(self) -> bool:
        return bool(self._system.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._system.isDirectory(self._path))

    def children(self) -> list[Entry]:
        return _entries(self._system.listStatus(self._path))

    def matches(self) -> list[Entry]:
        """This path if it exists as written, or else what it matches as a glob."""
        if self.exists():
            return _entries([self._system.getFileStatus(self._path)])
        return _entries(self._system.globStatus(self._path) or [])

    def head(self, size: int) -> bytes:
        """The first bytes, after decompression if the name calls for it."""
        hadoop = self._jvm.org.apache.hadoop
        codecs = hadoop.io.compress.CompressionCodecFactory(self._system.getConf())
        stream = self._system.open(self._path)
        try:
            if codec := codecs.getCodec(self._path):
                stream = codec.createInputStream(stream)
            limited = self._jvm.org.apache.commons.io.input.BoundedInputStream(stream, size)
            return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(limited))
        finally:
            stream.close()

    def move_to(self, target: Location) -> None:
        """Renames. The target must not exist: Hadoop would move a folder into it."""
        self._system.mkdirs(target._path.getParent())
        if target.exists() or not self._system.rename(self._path, target._path):
            raise RunError(
                f"Could not move '{self}' to '{target}'. Check the folder's permissions."
            )

    def delete(self) -> None:
        self._system.delete(self._path, True)


@dataclass(frozen=True, order=True)
class Entry:
    uri: str
    is_folder: bool
    size: int

    @property
    def name(self) -> str:
        return self.uri.rsplit("/", 1)[-1]


def _entries(statuses: Any) -> list[Entry]:
    return sorted(Entry(s.getPath().toString(), s.isDirectory(), s.getLen()) for s in statuses)


def is_bookkeeping(name: str) -> bool:
    """Whether a file is one that Spark and its kin leave beside data."""
    markers = ("_SUCCESS", "_temporary", "_metadata", "_common_metadata", "_started", "_committed")
    return name.startswith((".", *markers))


def walk(spark: SparkSession, entries: list[Entry]) -> Iterator[Entry]:
    """The files among and below these entries, less bookkeeping."""
    for entry in entries:
        if entry.is_folder:
            children = Location(spark, entry.uri).children()
            yield from walk(spark, [c for c in children if not is_bookkeeping(c.name)])
        else:
            yield entry
