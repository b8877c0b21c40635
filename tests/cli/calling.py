"""Calling the command in this process, where it uses the tests' Spark session."""

import io
import json
import logging
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest

from fire_nodes.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


def call(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    logging.getLogger("fire_nodes").handlers.clear()
    return Done(ended.value.code, out.getvalue(), err.getvalue())


def job_file(folder, *nodes, **top_level):
    """A workflow with one node to a line, from line 2."""
    lines = ",\n".join(map(json.dumps, nodes))
    rest = "".join(f", {json.dumps(key)}: {json.dumps(value)}" for key, value in top_level.items())
    (folder / "job.json").write_text(f'{{"nodes": [\n{lines}\n]{rest}}}')
    return folder / "job.json"


def words(text):
    """Each line with single spaces, so that a table can be compared without its padding."""
    return [" ".join(line.split()) for line in text.splitlines()]
