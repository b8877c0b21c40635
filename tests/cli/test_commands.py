import json
import os

from tests.support import ROOT, fire_nodes


def job_file(folder, *nodes):
    (folder / "job.json").write_text(json.dumps({"nodes": nodes}))
    return folder / "job.json"


def test_validate_needs_neither_java_nor_pyspark():
    environment = {**os.environ, "PATH": "", "PYTHONPROFILEIMPORTTIME": "1"}
    done = fire_nodes("validate", ROOT / "workflows/demo/workflow.json", env=environment)
    assert done.returncode == 0
    assert "pydantic" in done.stderr
    assert "pyspark" not in done.stderr


def test_a_wrong_workflow_exits_with_2(tmp_path):
    done = fire_nodes("run", job_file(tmp_path, {"id": "read", "type": "ReedCsv"}))
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean 'ReadCsv'?" in done.stderr


def test_a_failed_run_exits_with_1_and_no_java_stack(tmp_path):
    (tmp_path / "in.csv").write_text("email\nnobody\n")
    job = job_file(
        tmp_path,
        {"id": "read", "type": "ReadCsv", "path": "in.csv"},
        {"id": "email", "type": "SplitEmail", "column": "email"},
    )
    done = fire_nodes("run", job, "--report", "run.json", cwd=tmp_path)
    assert done.returncode == 1
    assert "Node 'email': column 'email' is not an e-mail address: 'nobody'" in done.stderr
    assert "org.apache" not in done.stderr
    assert json.loads((tmp_path / "run.json").read_text())["failedNode"] == "email"
