"""Starting and stopping a Spark session of our own."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import psutil

from fire_nodes.core.errors import RunError
from fire_nodes.core.failures import root_cause
from fire_nodes.core.spark import SparkSession, sql
from fire_nodes.engine.delta import DELTA_SETTINGS, delta_package
from fire_nodes.engine.profiles import CONF, profile

_JAVA_OPTIONS = "spark.driver.extraJavaOptions"
_PACKAGES = "spark.jars.packages"


@dataclass(frozen=True)
class SessionOptions:
    master: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    verbose: bool = False
    """Shows Spark's own log."""
    remote: str | None = None


def start_session(
    options: SessionOptions, *, name: str | None = None, delta: bool = False
) -> SparkSession:
    """Under spark-submit, a session with the cluster's settings; otherwise a quiet one of ours."""
    settings = {**(DELTA_SETTINGS if delta else {}), **options.settings}
    if options.master:
        settings["spark.master"] = options.master
    if is_submitted():
        return _built(settings)
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise RunError("Spark needs Java 17 or later, and none was found. Install OpenJDK 17.")
    if settings.get("spark.master", "local").startswith("local"):
        settings = {**_local_settings(), **settings}
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings.setdefault("spark.app.name", name or "fire-nodes")
    settings[_JAVA_OPTIONS] = f"{_java_options(options)} {settings.get(_JAVA_OPTIONS, '')}"
    if delta and not any("delta-spark" in settings.get(k, "") for k in (_PACKAGES, "spark.jars")):
        settings[_PACKAGES] = ",".join(filter(None, [delta_package(), settings.get(_PACKAGES)]))
    with TemporaryFile() as output:
        try:
            with ExitStack() if options.verbose else _redirected(output):
                return _built(settings)
        except Exception as error:
            _end_java()
            output.seek(0)
            raise _failure_to_start(output.read().decode(errors="replace"), error) from error


def stop_session(spark: SparkSession) -> None:
    spark.stop()
    if not is_submitted():
        _end_java()


def is_submitted() -> bool:
    """Whether spark-submit started this process, and Java with it."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _built(settings: Mapping[str, str]) -> SparkSession:
    return sql.SparkSession.builder.config(map=dict(settings)).getOrCreate()


def _end_java() -> None:
    """Lets the next session start a new JVM, as memory and jars cannot change in a running one."""
    from pyspark import SparkContext

    gateway: Any = SparkContext._gateway
    if gateway is not None:
        gateway.shutdown()
        gateway.proc.stdin.close()
    SparkContext._gateway = SparkContext._jvm = None


def _local_settings() -> dict[str, str]:
    memory = psutil.virtual_memory().total
    container_limit = Path("/sys/fs/cgroup/memory.max")
    if container_limit.exists() and (limit := container_limit.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    return {
        **profile("local"),
        "spark.driver.memory": f"{max(memory // 2 >> 20, 512)}m",
        # Adaptive execution merges those that turn out small.
        "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
    }


def _java_options(options: SessionOptions) -> str:
    properties = {
        "user.timezone": "UTC",
        "user.language": "en",
        "user.country": "US",
        "log4j2.configurationFile": (CONF / "log4j2.properties").as_uri(),
        "fire_nodes.log_level": "warn" if options.verbose else "off",
    }
    # A long chain of nodes makes a deep plan, which Spark walks by recursion.
    return " ".join(["-Xss16m", *(f"-D{key}={value}" for key, value in properties.items())])


@contextmanager
def _redirected(output: IO[bytes]) -> Iterator[None]:
    """Java inherits this process's output, and its launcher writes there before any log exists."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        for descriptor in saved:
            os.dup2(output.fileno(), descriptor)
        yield
    finally:
        for descriptor, original in saved.items():
            os.dup2(original, descriptor)
            os.close(original)


def _failure_to_start(output: str, error: Exception) -> RunError:
    if "unresolved dependency" in output or "download failed" in output:
        lines = [line for line in output.splitlines() if line.startswith("Exception in thread")]
        missing = lines[-1].partition("Exception: ")[2] if lines else ""
        return RunError(
            f"Spark could not download the jars that this workflow needs: {missing} "
            "They come from Maven Central, once. Without access to it, name a mirror with "
            "--conf spark.jars.repositories=URL, or jars on disk with --conf spark.jars=FILES."
        )
    if "UnsupportedClassVersionError" in output:
        return RunError("This Java is too old for Spark. Install OpenJDK 17 and set JAVA_HOME.")
    told = [line for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    cause = " ".join(told[-2:]) if "JAVA_GATEWAY_EXITED" in str(error) else root_cause(error)
    return RunError(f"Spark did not start: {cause}")
