"""`run`: its exit status, summary, progress and report."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.cli.calling import call, job_file, words
from tests.support import fire_nodes, given, save

EMAILS = given([("email", "n"), ("a@b.example", "1"), ("o'private", "x"), ("c@d.example", "3")])
SPLIT = {"id": "email", "type": "SplitEmail", "column": "email"}
CAST = {"id": "cast", "type": "CastToTypes", "columns": ["n"]}


def reported(folder, *nodes, options=(), **top_level):
    report = folder / "reports/run.json"
    done = call("run", job_file(folder, *nodes, **top_level), "--report", report, *options)
    return done, json.loads(report.read_text())


def test_a_wrong_workflow_exits_with_2_and_replaces_an_earlier_report(tmp_path):
    done, report = reported(tmp_path, {"id": "read", "type": "ReedCsv"})
    assert (done.status, done.out, report["status"]) == (2, "", "failed")
    assert "Did you mean 'ReadCsv'?" in done.err
    assert "Did you mean 'ReadCsv'?" in report["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report=run.txt"], "ends in .json or .html"),
        (["--report=s3a://bucket/run.json"], "is a URI"),
        (["--report=job.json"], "would overwrite the workflow"),
        (["--report=job.json/run.html"], "cannot be saved"),
        (["--report-samples=3"], "needs --report"),
    ],
)
def test_a_wrong_report_is_refused_before_the_run(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    done = call("run", job_file(tmp_path, EMAILS, save(tmp_path / "out")), *options)
    assert done.status == 2
    assert message in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["job.json"]


def test_the_summary_and_the_report(spark, tmp_path):
    nodes = EMAILS, CAST, {**SPLIT, "onError": "stop"}, save("${out}")
    late = {"spark.executor.cores": 7}
    done, report = reported(tmp_path, *nodes, parameters={"out": f"{tmp_path}/out"}, spark=late)
    output, cast, misfits, *rest, last = done.out.splitlines()
    assert (output, cast) == (f"save: 1 row, published, {tmp_path}/out", "cast: 1 row given null")
    assert misfits.startswith("  column 'n' ")
    assert rest == [
        "email: stopped at row 2, 2 rows dropped",
        "  column 'email' is not an e-mail address (1 row)",
        "Warning: spark.executor.cores can only be set when Spark starts.",
    ]
    assert last.startswith("Succeeded in ")
    assert "Writing save" in done.err.splitlines()

    nodes = report["nodes"]
    counts = [(node["rowsIn"], node["rowsOut"]) for node in nodes.values()]
    assert counts == [(None, 3), (3, 3), (3, 1), (1, 1)]
    assert nodes["cast"]["changed"] == ["n"]
    assert nodes["email"]["added"] == ["local_part", "domain_part"]
    assert nodes["save"]["settings"]["path"] == "${out}"
    assert report["workflow"] == "job"


def test_a_skipped_append_is_told(spark, tmp_path):
    job = job_file(tmp_path, EMAILS, save(tmp_path / "out", mode="append"))
    call("run", job, "--run-key=monday")
    assert "save: skipped: already written" in call("run", job, "--run-key=monday").out


@pytest.mark.parametrize(
    "failing",
    [
        SPLIT,
        {"id": "email", "type": "Sql", "query": "SELECT raise_error(max(email)) AS a FROM rows"},
        {"id": "email", "type": "Check", "rules": [{"condition": "n <> 'x'"}]},
    ],
    ids=lambda node: node["type"],
)
def test_a_failure_quotes_data_in_the_log_and_not_in_the_report(spark, tmp_path, failing):
    done, report = reported(tmp_path, EMAILS, failing, save(tmp_path / "out"))
    assert (done.status, report["status"]) == (1, "failed")
    assert "private" in done.err
    assert "org.apache" not in done.err
    del report["nodes"]["rows"]["settings"]  # This source's settings are its rows.
    assert "private" not in json.dumps(report)
    assert "with nothing published" in done.out


def test_samples_reach_as_far_as_a_failed_run_got(spark, tmp_path):
    _, report = reported(
        tmp_path, EMAILS, SPLIT, save(tmp_path / "o"), options=["--report-samples=2"]
    )
    assert (report["failedNode"], report["nodes"]["email"]["rowsAffected"]) == ("email", None)
    assert "o'private" in report["error"]
    samples = [node["sample"] and node["sample"]["rows"] for node in report["nodes"].values()]
    assert samples == [[["a@b.example", "1"], ["o'private", "x"]], None, None]


def test_samples_leave_counts_exact_and_secrets_hidden(spark, tmp_path, monkeypatch):
    monkeypatch.setenv("PEPPER", "hunter2")
    mix = {"id": "mix", "type": "ConcatenateWith", "column": "n", "value": "${env:PEPPER}"}
    nodes = EMAILS, {**SPLIT, "onError": "skipRow"}, mix
    _, report = reported(tmp_path, *nodes, options=["--report-samples=1"])
    assert (report["nodes"]["email"]["rowsIn"], report["nodes"]["email"]["rowsAffected"]) == (3, 1)
    assert report["nodes"]["mix"]["sample"]["rows"][0][-1] == "1***"
    assert "hunter2" not in json.dumps(report)


def test_a_report_is_saved_when_spark_does_not_start(tmp_path):
    job = job_file(tmp_path, {"id": "read", "type": "ReadCsv", "path": "in.csv"}, save("out"))
    no_java = {**os.environ, "PATH": "", "JAVA_HOME": ""}
    assert fire_nodes("run", job, "--report=run.json", cwd=tmp_path, env=no_java).returncode == 1
    report = json.loads((tmp_path / "run.json").read_text())
    assert "Java" in report["error"]
    assert list(report["nodes"]) == ["read", "save"]
    assert report["outputs"]["save"]["status"] == "unpublished"


@pytest.mark.slow
def test_a_terminal_gets_bars_and_a_table(tmp_path):
    (tmp_path / "in.csv").write_text("a\n1\n2\n")
    read = {"id": "read", "type": "ReadCsv", "path": "in.csv"}
    job = job_file(tmp_path, read, save("out", id="[bold]"))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "fire_nodes", "run", job]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, cwd=tmp_path, env=environment):
        os.close(terminal)
        with suppress(OSError):  # This is how Linux ends a terminal's output.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    lines = words(shown.decode())
    assert any("[bold]" in line and "waiting" in line for line in lines)
    assert any(line.startswith("[bold] 2 ") and line.endswith("published out") for line in lines)
    assert "Writing [bold]" not in lines
