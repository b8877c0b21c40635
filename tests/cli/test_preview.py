import json
import signal
import subprocess
import sys

import pytest

from tests.cli.calling import call, job_file, words
from tests.support import given, save, saved

pytestmark = pytest.mark.usefixtures("spark")


def test_the_values_are_those_of_a_run_and_nothing_is_written(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("n,size\n1,5\n2,7\n")
    (tmp_path / "in/b.csv").write_text("n,size\n" + "3,6\n" * 50 + "4,large\n")
    job = job_file(
        tmp_path,
        {"id": "read", "type": "ReadCsv", "path": str(tmp_path / "in")},
        {"id": "key", "type": "GeneratePrimaryKey", "mode": "nonContiguous", "output": "key"},
        save(tmp_path / "out"),
    )
    rows = json.loads(call("preview", job, "--rows=2", "--format=json").out)
    assert not (tmp_path / "out").exists()
    assert [(row["n"], row["size"]) for row in rows] == [(1, "5"), (2, "7")]
    assert call("run", job).status == 0
    assert {tuple(row.values()) for row in rows} <= set(saved(tmp_path / "out"))


def test_the_table_tells_values_apart_and_keeps_them_text(tmp_path):
    values = [None, "", "null", " oak", "[bold]x[/] :smile:", "\x1b[2J\u202e\n", "y" * 50]
    job = job_file(
        tmp_path,
        given([("[red]a",), *([value] for value in values)]),
        {"id": "copy", "type": "DuplicateColumn", "column": "[red]a", "output": "b"},
        {"id": "trim", "type": "Trim", "column": "b"},
    )
    lines = words(call("preview", job, "--node=copy", "--node=trim").out)
    assert lines[:3] == ["copy (DuplicateColumn): 7 rows, 2 columns", "[red]a +b", "string string"]
    shown = ["null", '""', '"null"', '" oak"', values[4], r'"\x1b[2J\u202e\n"', "y" * 39 + "…"]
    assert lines[4:11] == [f"{n} {text} {text}" for n, text in enumerate(shown, 1)]
    assert "[red]a ~b" in lines


def test_a_wide_table_is_continued_below_and_shows_the_new_column(tmp_path):
    names = [f"column_number_{n}" for n in range(60)]
    last = {"id": "new", "type": "AddBlankColumn", "output": "fresh"}
    out = call("preview", job_file(tmp_path, given([names, list(range(60))]), last)).out
    assert max(len(line) for line in out.splitlines()) <= 200
    assert "column_number_38" in out
    assert "+fresh" in out
    assert "21 more columns: 'column_number_39'" in out


def test_json_and_csv_keep_every_digit(tmp_path):
    query = (
        "SELECT 12345678901234567890.123456789BD AS exact, double('NaN') AS nan, true AS flag, "
        "array(named_struct('a', null)) AS nested, X'00FF' AS bytes, 'a,\"b' AS text, "
        "timestamp'2027-03-01 10:00:00' AS at, string(null) AS nothing FROM rows"
    )
    job = job_file(tmp_path, given([("n",), (1,)]), {"id": "q", "type": "Sql", "query": query})
    assert json.loads(call("preview", job, "--format=json").out, parse_float=str) == [
        {
            "exact": "12345678901234567890.123456789",
            "nan": "NaN",
            "flag": True,
            "nested": [{"a": None}],
            "bytes": "00FF",
            "text": 'a,"b',
            "at": "2027-03-01 10:00:00",
            "nothing": None,
        }
    ]
    done = call("preview", job, "--format=csv", "--column=TEXT", "--column=exact")
    assert done.out.splitlines() == ["text,exact", '"a,""b",12345678901234567890.123456789']


def test_the_profile_covers_all_rows(tmp_path):
    grid = [
        ("fee", "n", "none"),
        *zip(["7", "7", "12", "n/a", "", None], [9, 10, 9, 9, 2, 2], [None] * 6, strict=True),
    ]
    job = job_file(tmp_path, given(grid, types="fee string, n int, none string", partitions=3))
    fee, n, none = json.loads(call("preview", job, "--rows=1", "--profile", "--format=json").out)
    assert (fee["nulls"], fee["distinct"]) == (1, 4)
    assert (fee["majorityType"], fee["majorityShare"]) == ("bigint", 0.75)
    assert (n["least"], n["greatest"]) == ("2", "10")
    assert [(f["value"], f["rows"]) for f in n["commonest"]] == [("9", 3), ("2", 2), ("10", 1)]
    assert (none["nulls"], none["commonest"], none["majorityType"]) == (6, [], None)


def test_a_table_without_rows_has_a_profile(tmp_path):
    job = job_file(tmp_path, given([("a",)], types="a string"))
    lines = words(call("preview", job, "--profile").out)
    assert (lines[0], lines[-1]) == ("rows (Given): 0 rows, 1 column", "a 0 0")


def test_a_bad_row_beyond_those_shown_fails_as_in_a_run(tmp_path):
    emails = given([("email",), ("a@b.example",), ("nobody",)])
    job = job_file(tmp_path, emails, {"id": "email", "type": "SplitEmail", "column": "email"})
    done = call("preview", job, "--rows=1")
    assert (done.status, done.out) == (1, "")
    assert "job.json:3: Node 'email'" in done.err


def test_secrets_are_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("PEPPER", "hunter2" * 10)
    mix = {"id": "mix", "type": "ConcatenateWith", "column": "a", "value": "${env:PEPPER}"}
    out = call("preview", job_file(tmp_path, given([("a",), ("x",)]), mix), "--profile").out
    assert "x***" in out
    assert "hunter2" not in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--node=row"], "Did you mean 'rows'?"),
        (["--column=nmae"], "Did you mean 'name'?"),
        (["--node=rows", "--node=rows", "--format=csv"], "Give one --node"),
        (["--profile", "--format=csv"], "Use --format json"),
    ],
)
def test_a_wrong_call(tmp_path, arguments, message):
    done = call("preview", job_file(tmp_path, given([("name",), ("x",)])), *arguments)
    assert done.status == 2
    assert message in done.err


@pytest.mark.slow
def test_watching_survives_errors_and_needs_no_delta_for_a_sink(tmp_path):
    (tmp_path / "in.csv").write_text("a\n x \n")
    read = {"id": "read", "type": "ReadCsv", "path": "in.csv"}
    job = job_file(tmp_path, read, {"id": "save", "type": "WriteDelta", "path": "out"})
    command = [sys.executable, "-m", "fire_nodes", "preview", job, "--watch", "--verbose"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as watcher:

        def redrawn():
            lines = []
            for line in watcher.stdout:
                if line.startswith("Watching"):
                    break
                lines.append(line)
            return "".join(lines)

        try:
            first = redrawn()
            assert '" x "' in first
            assert "io.delta" not in first
            job_file(tmp_path, read, {"id": "trim", "type": "Trm", "column": "a"})
            assert "Did you mean 'Trim'?" in redrawn()
            job_file(tmp_path, read, {"id": "trim", "type": "Trim", "column": "a"})
            assert "1 x" in words(redrawn())
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait() == 0
    assert not (tmp_path / "out").exists()
