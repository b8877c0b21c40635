import pytest

from fire_nodes import Cast, Workflow, WorkflowError
from tests.support import workflow

READ = {"id": "read", "type": "ReadCsv", "path": "in.csv"}
EMAIL = {"id": "email", "type": "SplitEmail", "column": "email"}
SAVE = {"id": "save", "type": "WriteCsv", "path": "out"}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([], "Field 'nodes': This field must not be empty"),
        ([READ, READ], "Node 'read', field 'id': Another node has this id"),
        ([READ, {**EMAIL, "id": "a.b"}], "cannot hold a dot"),
        ([READ, {"type": "Sort", "by": "a"}], "Node '#2', field 'id': This field is required"),
        ([READ, "Sort"], "Node '#2': A node is a JSON object"),
        ([READ, {**EMAIL, "type": "SplitEmial"}], "Did you mean 'SplitEmail'"),
        (
            [READ, {**EMAIL, "on_error": "null"}],
            "'on_error': Unknown field. Did you mean 'onError'",
        ),
        ([READ, {**EMAIL, "imput": "read"}], "Did you mean 'input'"),
        ([READ, {**EMAIL, "onError": "skiprows"}], "Did you mean 'skipRow'"),
        (
            [READ, {"id": "s", "type": "Sort", "by": [{"column": "a", "ordr": 1}]}],
            r"by\[0\].ordr.*'order'",
        ),
        ([READ, {**EMAIL, "input": "raed"}], "There is no node 'raed'. Did you mean 'read'"),
        ([READ, {**EMAIL, "input": "read.rejects"}], "no port 'rejects'. Set its onError"),
        ([READ, {**EMAIL, "onError": "reject"}], "Rejected rows would be lost"),
        ([EMAIL], "No node is listed before this one"),
        ([READ, {**READ, "id": "more", "input": "read"}], "is a source and takes no input"),
        ([READ, EMAIL, {**SAVE, "inputs": ["read", "email"]}], "takes 1 input"),
        ([{**EMAIL, "input": "save"}, SAVE], "cycle: email -> save -> email"),
        ([READ, SAVE, {**SAVE, "id": "again", "path": "./out/x"}], "overlaps the output of 'save'"),
        ([READ] * 5001, "the limit is 5,000"),
    ],
)
def test_faults(nodes, message):
    with pytest.raises(WorkflowError, match=message):
        workflow(*nodes)


def test_all_faults_are_reported_together():
    with pytest.raises(WorkflowError) as failure:
        workflow({**READ, "path": "${dya}"}, {"id": "email", "type": "SplitEmail"}, nmae="x")
    assert [(fault.node, fault.field) for fault in failure.value.faults] == [
        ("read", "path"),
        (None, "nmae"),
        ("email", "column"),
    ]


def test_with_inputs_named_the_order_is_free_and_keywords_match_in_any_case():
    email = {**EMAIL, "type": "splitemail", "input": "read", "onError": "SKIPROW"}
    graph = workflow({**SAVE, "input": "email"}, email, READ).graph()
    assert list(graph.vertices) == ["read", "email", "save"]
    assert graph.vertices["email"].node.on_error == "skipRow"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\r\n  "nodes": [,]}', "not valid JSON at line 2, column 13"),
        (b'{"nodes": [{"id": "a", "type": "x", "type": "y"}]}', "'type' is repeated in 'a'"),
        (b"[]", "A workflow is a JSON object"),
        (b'{"name": "caf\xe9"}', "not UTF-8"),
        (b" " * 10_000_001, "limit of 10 MB"),
    ],
    ids=["syntax", "repeated key", "list", "encoding", "size"],
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "job.json").write_bytes(content)
    with pytest.raises(WorkflowError, match=message):
        Workflow.load(tmp_path / "job.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads(tmp_path, encoding):
    text = '{"name": "café",\r\n"nodes": [{"id": "a", "type": "ReadCsv", "path": "a"}]}\r\n'
    (tmp_path / "job.json").write_bytes(text.encode(encoding))
    assert Workflow.load(tmp_path / "job.json").name == "café"


def test_a_fault_inside_a_mapping_names_the_key():
    with pytest.raises(WorkflowError, match=r"field 'columns\.type\.dateOrder'"):
        Cast(columns={"type": {"type": "date", "dateOrder": "dmy"}})
