import json
import traceback

import pytest

from fire_nodes import FireNodesError, WorkflowError
from tests.support import given, save, workflow

READ = {"id": "read", "type": "ReadCsv", "path": "${root}/$${x}/${day}", "header": "${header}"}
SPLIT = {"id": "split", "type": "SplitColumns", "column": "a", "delimiters": ",", "count": "${n}"}
DECLARED = {"day": None, "root": "in", "header": True, "n": {"type": "number"}}


def test_parameters_fill_text_numbers_and_booleans():
    job = workflow(READ, SPLIT, parameters=DECLARED)
    vertices = job.graph({"day": 'a"${root}', "n": "3", "header": "false"}).vertices
    assert vertices["read"].node.path == 'in/${x}/a"${root}'
    assert vertices["read"].node.header is False
    assert vertices["split"].node.count == 3


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"n": 2}, "Parameter 'day' has no value"),
        ({"n": 2, "day": "d", "dey": "d"}, "no parameter 'dey'. Did you mean 'day'"),
        ({"n": "many", "day": "d"}, "'n' must be of type number"),
        ({"n": 1, "day": "d"}, "Node 'split', field 'count'"),
    ],
)
def test_faults(values, message):
    with pytest.raises(WorkflowError, match=message):
        workflow(READ, SPLIT, parameters=DECLARED).graph(values)


def test_an_unset_variable_only_matters_to_a_run(monkeypatch):
    monkeypatch.delenv("LANDING", raising=False)
    job = workflow({"id": "read", "type": "ReadCsv", "path": "${env:LANDING}"})
    with pytest.raises(WorkflowError, match="field 'path': The environment variable LANDING"):
        job.graph()


@pytest.mark.parametrize(
    "node",
    [
        {"type": "ReadCsv", "path": "/missing/${env:TOKEN}"},
        {"type": "SplitEmail", "column": "${env:TOKEN}"},
        {"type": "SplitEmail", "column": "a", "onError": "${env:TOKEN}"},
    ],
)
def test_a_secret_shows_in_no_error_or_report(spark, tmp_path, monkeypatch, node):
    monkeypatch.setenv("TOKEN", "hunter2")
    with pytest.raises(FireNodesError, match=r"\*\*\*") as failure:
        workflow(given([("a",)]), {"id": "n", **node}, save(tmp_path / "${env:TOKEN}")).run()
    report = failure.value.report
    shown = "".join(traceback.format_exception(failure.value))
    assert "hunter2" not in shown + json.dumps(report and report.to_dict())
