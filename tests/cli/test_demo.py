"""The demo gives the same rows by every route."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fire_nodes import Workflow
from tests.support import ROOT, fire_nodes, saved_csv

DEMO = ROOT / "workflows" / "demo"


def arguments(out):
    return ["run", DEMO / "workflow.json", f"--var=orders={DEMO}/orders.csv", f"--var=out={out}"]


def assert_demo_rows(out):
    assert saved_csv(out / "totals") == [
        ("country", "cocoa", "coffee", "tea", "null"),
        ("FR", "2", "", "2", "1"),
        ("HU", "3", "3", "3", ""),
        ("PT", "", "3", "2", ""),
        ("", "", "4", "", ""),
    ]
    lines = saved_csv(out / "lines")[1:]
    assert [line[0] for line in lines] == [str(n) for n in range(1, 11)]
    assert lines[-1][1:3] == ("00423", "Greta Lind\nc/o Studio 4")
    assert [row[0] for row in saved_csv(out / "rejected")] == ["order", "00419"]


def test_python(spark, tmp_path):
    parameters = {"orders": DEMO / "orders.csv", "out": tmp_path}
    for _ in range(2):
        report = Workflow.load(DEMO / "workflow.json").run(spark, parameters=parameters)
    assert report.nodes["email"].rows_affected == 1
    assert_demo_rows(tmp_path)


def test_command_line(tmp_path):
    done = fire_nodes(*arguments(tmp_path), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "WARN" not in done.stderr
    assert_demo_rows(tmp_path)


@pytest.mark.slow
def test_spark_submit(tmp_path):
    scripts = Path(sys.executable).parent
    launcher = fire_nodes("launcher").stdout.strip()
    environment = {
        **os.environ,
        "PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    command = [scripts / "spark-submit", launcher, *arguments(tmp_path)]
    subprocess.run(command, check=True, cwd=tmp_path, env=environment)
    assert_demo_rows(tmp_path)
