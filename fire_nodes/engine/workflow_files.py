"""Workflow files, by path or by any URI that Spark could read data from."""

import re
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.failures import root_cause
from fire_nodes.engine import java
from fire_nodes.engine.session import SessionOptions, own_settings
from fire_nodes.workflow.document import MAX_FILE_BYTES, read_bytes
from fire_nodes.workflow.lines import SourceFile
from fire_nodes.workflow.secrets import Secrets

_SECONDS_TO_ANSWER = 30
_CREDENTIALS = re.compile(r":[^/@]*(?=@)|\?.*")  # A password, or a signed URL's query.


def is_uri(file: str | Path) -> bool:
    return re.match(r"[a-z][a-z0-9+.-]+:/", str(file)) is not None


def read_workflow(file: str | Path, settings: Mapping[str, str] | None = None) -> SourceFile:
    """`settings` give a JVM that has to be started the jars and keys of the file system."""
    if not is_uri(file):
        return SourceFile(str(file), read_bytes(file))
    uri = str(file)
    shown = _CREDENTIALS.sub("", uri)
    is_url = uri.startswith(("file:", "http:", "https:"))
    try:
        content = _downloaded(uri) if is_url else _through_hadoop(uri, settings or {})
    except Exception as error:
        cause = root_cause(error).rstrip(".")
        hint = ""
        if re.search("No FileSystem for scheme|Class .* not found", cause):
            hint = " Add the file system's jars with --conf spark.jars.packages=COORDINATES."
        secrets = Secrets()
        for part in _CREDENTIALS.findall(uri):
            secrets.add(part[1:])
        raise WorkflowError(f"Cannot read '{shown}': {secrets.hidden(cause)}.{hint}") from None
    return SourceFile(shown, content)


def _downloaded(url: str) -> bytes:
    from urllib.request import urlopen

    with urlopen(url, timeout=_SECONDS_TO_ANSWER) as response:
        return bytes(response.read(MAX_FILE_BYTES + 1))


def _through_hadoop(uri: str, settings: Mapping[str, str]) -> bytes:
    """Needs no session, which could only be started once the workflow's settings are known."""
    from pyspark import SparkContext

    with ExitStack() as cleanup:
        if not java.is_running():
            with java.starting(verbose=False):
                java.gateway(own_settings(SessionOptions("local", settings)))
            cleanup.callback(java.end)
        jvm = java.gateway().jvm
        context: Any = SparkContext._active_spark_context
        if context:
            hadoop = context._jsc.hadoopConfiguration()
        else:
            spark = jvm.SparkConf()
            for key, value in settings.items():
                spark.set(key, value)
            hadoop = jvm.org.apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(spark)
        path = jvm.org.apache.hadoop.fs.Path(uri)
        stream = cleanup.enter_context(closing(path.getFileSystem(hadoop).open(path)))
        return bytes(stream.readNBytes(MAX_FILE_BYTES + 1))
