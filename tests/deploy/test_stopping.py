"""Signals cancel Spark's jobs, clear the staging folders and fail the run."""

import signal

import psutil
import pytest

from tests.deploy.jobs import EndlessJob
from tests.deploy.processes import FIRE_NODES, PATIENCE, Process

pytestmark = pytest.mark.slow


# test_airflow.py sends SIGTERM to spark-submit.
@pytest.mark.parametrize(
    ("command", "cause"), [("run", "SIGTERM"), ("run", "Ctrl-C"), ("submit", "Ctrl-C")]
)
def test_a_signal_leaves_everything_as_it_was(tmp_path, command, cause):
    job = EndlessJob(tmp_path)
    with Process([*FIRE_NODES, command, job.file], tmp_path) as process:
        process.until(job.is_under_way)
        children = process.popen.children(recursive=True)
        if cause == "Ctrl-C":
            process.signal_group(signal.SIGINT)  # As a terminal does, to Python and Java alike.
        else:
            process.popen.terminate()
        output = process.ends(1)
        assert not psutil.wait_procs(children, PATIENCE)[1]
    assert output.splitlines()[-1] == f"Error: The run was stopped by {cause}."
    assert "Traceback" not in output
    job.assert_nothing_changed()
