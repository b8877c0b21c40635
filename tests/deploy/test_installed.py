"""The demo, from an installation that has no checkout beside it."""

import shutil
import sys

import pytest

from tests.cli.calling import job_file
from tests.cli.test_demo import assert_demo_rows
from tests.deploy.processes import FIRE_NODES, new_python, on_its_own, run
from tests.support import ROOT

pytestmark = pytest.mark.slow
UV = [sys.executable, "-m", "uv"]


def wheel(folder):
    run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_gives_the_same_rows(tmp_path, source):
    python = new_python(tmp_path)
    pinned = ["--python", python, "--constraint", ROOT / "constraints.txt"]
    run([*UV, "pip", "install", *pinned, source(tmp_path)], tmp_path)
    shutil.copytree(ROOT / "workflows/demo", tmp_path / "workflows/demo")
    command = [python.with_name("fire-nodes"), "run", "workflows/demo/workflow.json"]
    run(command, tmp_path, on_its_own(python))
    assert_demo_rows(tmp_path / "out/demo")


def test_without_access_to_maven_the_error_says_how_else_to_get_delta(tmp_path):
    settings = tmp_path / "ivy.xml"
    settings.write_text(
        '<ivysettings><settings defaultResolver="empty"/><resolvers>'
        f'<ibiblio name="empty" m2compatible="true" root="{tmp_path.as_uri()}"/>'
        "</resolvers></ivysettings>"
    )
    job = job_file(tmp_path, {"id": "read", "type": "ReadDelta", "path": "table"})
    offline = [f"--conf=spark.jars.ivySettings={settings}", f"--conf=spark.jars.ivy={tmp_path}"]
    error = run([*FIRE_NODES, "run", job, *offline], tmp_path, status=1).splitlines()[-1]
    assert error.startswith("Error: Spark could not download the jars")
    assert "io.delta#delta-spark" in error
    assert "--conf spark.jars=FILES" in error
