import os

import pytest

from tests.cli.calling import call, job_file
from tests.support import ROOT, fire_nodes, given

FAULTY = """{
  "nmae": "a \\" and a { in text",
  "parameters": {"day": null},
  "nodes": [
    {"id": "read", "type": "ReadCsv"},
    {"id": "sort", "type": "Sort",
     "by": [{"column": "a"},
            {"column": "b",
             "order": "down"}]},
    {"type": "Trim", "column": "a"},
    {"id": "sort", "type": "Trim", "column": "${dya}"}
  ]
}"""


def test_it_needs_neither_java_nor_any_slow_import():
    environment = {**os.environ, "PATH": "", "PYTHONPROFILEIMPORTTIME": "1"}
    done = fire_nodes("validate", ROOT / "workflows/demo/workflow.json", env=environment)
    assert done.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"pyspark", "py4j", "rich", "jinja2", "pandas", "pyarrow"}


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_each_fault_has_its_line(tmp_path, encoding, line_end):
    job = tmp_path / "job.json"
    job.write_text(FAULTY, encoding=encoding, newline=line_end)
    done = call("validate", job)
    assert done.status == 2
    assert {
        line.removeprefix(f"Error: {job}:").rpartition("':")[0] for line in done.err.splitlines()
    } == {
        "2: Field 'nmae",
        "5: Node 'read', field 'path",
        "9: Node 'sort', field 'by[1].order",
        "10: Node '#3', field 'id",
        "11: Node 'sort', field 'id",
        "11: Node 'sort', field 'column",
    }


def test_a_name_cannot_steer_the_terminal(tmp_path):
    done = call("validate", job_file(tmp_path, {"id": "\x1b[2J", "type": "ReadCsv"}))
    assert r"Node '\x1b[2J'" in done.err


def test_columns_are_followed_past_bad_rows(spark, tmp_path):
    count = [{"column": "key", "function": "count"}]
    job = job_file(
        tmp_path,
        given([("email", "drink"), ("a@b.example", "tea"), ("nobody", "tea")]),
        {"id": "email", "type": "SplitEmail", "column": "email"},
        {"id": "key", "type": "GeneratePrimaryKey", "output": "key"},
        {"id": "keep", "type": "KeepColumns", "columns": ["drink", "key"]},
        {
            "id": "wide",
            "type": "Pivot",
            "groupBy": [],
            "pivotColumn": "drink",
            "aggregations": count,
        },
        {"id": "save", "type": "WriteCsv", "path": str(tmp_path / "out")},
    )
    assert call("validate", job, "--columns").out.splitlines()[:-1] == [
        "rows: 2 columns: +email string, +drink string",
        "email: 4 columns: +local_part string, +domain_part string",
        "key: 5 columns: +key bigint",
        "keep: 2 columns: -email, -local_part, -domain_part",
        "wide: 1 column, depending on the data: +tea bigint, -key, -drink",
        "save: 1 column",
    ]
    assert not (tmp_path / "out").exists()


def test_the_column_faults_of_all_branches_come_together(spark, tmp_path):
    job = job_file(
        tmp_path,
        given([("name", "size"), ("oak", 3)]),
        {"id": "a", "type": "Trim", "column": "nmae"},
        {"id": "after", "type": "Trim", "column": "unknowable"},
        {"id": "b", "type": "Trim", "input": "rows", "column": "size"},
    )
    done = call("validate", job, "--columns")
    misspelt, mistyped = done.err.splitlines()
    assert done.status == 2
    assert (
        ":3: Node 'a', field 'column': There is no column 'nmae'. Did you mean 'name'?" in misspelt
    )
    assert ":5: Node 'b', field 'column': Column 'size' holds" in mistyped
