import json

import pytest

from fire_nodes import WorkflowError
from fire_nodes.testing import ExpectationError, load_tests
from fire_nodes.testing.comparison import difference
from fire_nodes.testing.document import Expected
from tests.guides import fenced_blocks
from tests.support import fire_nodes, frame

GUIDE = fenced_blocks("docs/testing.md")
READ = {"id": "raw", "type": "ReadCsv", "path": "absent.csv"}
EMAIL = {"id": "email", "type": "SplitEmail", "column": "email"}
GOOD, BAD = {"raw": [["email"], ["a@x"]]}, {"raw": [["email"], ["nobody"]]}


def case_of(folder, nodes, **test):
    (folder / "job.json").write_text(json.dumps({"nodes": nodes}))
    (folder / "job.test.json").write_text(json.dumps({"tests": [{"name": "it", **test}]}))
    (case,) = load_tests(folder)
    return case


def write_guide(folder, local_part):
    workflow, tests = GUIDE["json"]
    (folder / "customers.json").write_text(workflow)
    (folder / "customers.test.json").write_text(tests.replace('"ada",', f'"{local_part}",'))


def test_the_guides_tests_pass_and_write_nothing(spark, workdir):
    write_guide(workdir, "ada")
    cases = load_tests(workdir)
    assert len(cases) == 2
    for case in cases:
        assert not case.graph.uses_delta
        assert {sink.target for sink in case.graph.sinks.values()} == {"nowhere"}
        case.check()


@pytest.mark.slow
def test_the_command_prints_the_guides_difference_and_exits_with_1(workdir):
    write_guide(workdir, "Ada")
    done = fire_nodes("test", cwd=workdir)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "FAILED  customers.test.json: a bad address is set aside",
        *(f"    {line}" for line in GUIDE["text"][0].splitlines()),
        "passed  customers.test.json: two bad addresses fail the run",
        "1 passed, 1 failed.",
    ]
    assert len(list(workdir.iterdir())) == 2


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"given": GOOD, "expect": {"email": []}}, r"At 'email', the rows differ \(- 0 expected"),
        ({"given": BAD, "expect": {"raw": BAD["raw"]}}, "The run failed. Node 'email'.*'nobody'"),
        ({"given": GOOD, "fails": {"node": "email"}}, "The run succeeded"),
        ({"given": BAD, "fails": {"node": "raw"}}, "failed otherwise"),
        ({"given": BAD, "fails": {"node": "email", "message": "limit"}}, "failed otherwise"),
        (
            {
                "given": {"raw": {"rows": BAD["raw"], "types": {"email": "date"}}},
                "expect": {"raw": []},
            },
            "Node 'raw': A given value does not fit",
        ),
    ],
)
def test_an_outcome_other_than_the_expected_one_fails(spark, tmp_path, test, message):
    with pytest.raises(ExpectationError, match=message):
        case_of(tmp_path, [READ, EMAIL], **test).check(spark)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"expect": {"email": []}}, "it: A test reads no real source. Give rows for 'raw'"),
        ({"given": {**GOOD, "email": [["a"]]}, "expect": {"raw": []}}, "no source 'email'"),
        ({"given": GOOD, "expect": {"emial": []}}, "Did you mean 'email'"),
        ({"given": GOOD, "expect": {"email.rejects": []}}, "rejects"),
        ({"given": GOOD}, "Give either expect"),
        ({"given": GOOD, "expects": {}}, "Did you mean 'expect'"),
        ({"given": {"raw": [["a", "b"], [1]]}, "expect": {"raw": []}}, "Row 1 has 1 values"),
        ({"given": {"raw": [[1, 2]]}, "expect": {"raw": []}}, "must hold the column names"),
        ({"given": {"raw": []}, "expect": {"raw": []}}, "must not be empty"),
        (
            {"given": {"raw": {"rows": [["a"]], "types": {"b": "int"}}}, "expect": {"raw": []}},
            "no column 'b'",
        ),
    ],
)
def test_a_faulty_test_is_refused_when_it_is_loaded(tmp_path, test, message):
    with pytest.raises(WorkflowError, match=message) as failure:
        case_of(tmp_path, [READ, EMAIL], **test)
    assert "job.test.json" in str(failure.value)


def test_finding_no_tests_is_an_error(tmp_path):
    with pytest.raises(WorkflowError, match="There is no"):
        load_tests(tmp_path)


def test_the_real_environment_is_neither_needed_nor_seen(tmp_path, monkeypatch):
    monkeypatch.setenv("REAL", "hunter2")
    email = {**EMAIL, "prefix": "${env:REAL} ${env:UNSET} ${env:GIVEN}"}
    case = case_of(tmp_path, [READ, email], given=GOOD, expect={"raw": []}, env={"GIVEN": "x"})
    assert case.graph.vertices["email"].node.prefix == "REAL UNSET x"


def test_a_source_converts_and_rejects_as_the_real_one_would(spark, tmp_path):
    read = {**READ, "schema": {"net": "decimal(5,2)"}, "fileColumn": "file", "onError": "reject"}
    bad = {"id": "bad", "type": "KeepColumns", "input": "raw.rejects", "columns": ["net", "_raw"]}
    case_of(
        tmp_path,
        [read, bad],
        given={"raw": [["net"], ["8"], [1.005], [2.5]]},
        expect={
            "raw": [["net", "file"], [8, None], [2.5, None]],
            "bad": [{"net": "1.005", "_raw": None}],
        },
    ).check(spark)


def test_rows_expected_after_a_closed_gate_are_missed(spark, tmp_path):
    nodes = [READ, {"id": "gate", "type": "Gate", "condition": "count(*) > 1"}]
    case_of(tmp_path, nodes, given=GOOD, expect={"gate": []}).check(spark)
    with pytest.raises(ExpectationError, match="At 'gate', a Gate withheld"):
        case_of(tmp_path, nodes, given=GOOD, expect={"gate": GOOD["raw"]}).check(spark)


def test_a_sink_still_needs_the_columns_that_it_names(spark, tmp_path):
    save = {"id": "save", "type": "WriteParquet", "path": "out", "partitionBy": "day"}
    fails = {"node": "save", "message": "no column 'day'"}
    case_of(tmp_path, [READ, save], given=GOOD, fails=fails).check(spark)


def test_given_values_take_their_types_and_compare_by_them(spark, tmp_path):
    names = ["day", "at", "net.eur", "big", "ratio", "tags", "who"]
    given = ["2027-01-31", "2027-01-31T09:30:00", 0.1, "1234567890123456.78", 0.1 + 0.2, ["a"]]
    wanted = ["2027-01-31", "2027-01-31 09:30:00", "0.10", "1234567890123456.780", 0.3, ["a"]]
    case_of(
        tmp_path,
        [{**READ, "schema": {"DAY": "date", "ratio": "string", "absent": "int"}}],
        given={
            "raw": {
                "rows": [names, [*given, {"id": 1, "name": None}], [None] * 7],
                "types": {"at": "timestamp", "big": "decimal(20,2)", "ratio": "double"},
            }
        },
        expect={"raw": [names, [*wanted, {"id": 1.0}], [None] * 7]},
    ).check(spark)


@pytest.mark.parametrize(
    ("expected", "told"),
    [
        ({"rows": [["n", "t"], [1, "a"], [2, None]]}, None),
        ({"rows": [{"n": 2}, {"n": 1, "t": "a"}], "anyOrder": True}, None),
        ({"rows": [["T"], ["a"], [None]], "otherColumns": True}, None),
        ({"rows": [["n", "t"], [2, None], [1, "a"]]}, "another order"),
        ({"rows": [["n", "t"], ["1", "a"], [2, None]]}, '- "1"'),
        ({"rows": [["n", "t"], [True, "a"], [2, None]]}, "- true"),
        ({"rows": [["n", "t"], [1, "a"], [2, ""]]}, '- 2  ""\n+ 2  null'),
        ({"rows": [["n", "t"], [1, "a\xa0"], [2, None]]}, r'"a\u00a0"'),
        ({"rows": [["n", "t"], [1, "a"], [1, "a"], [2, None]], "anyOrder": True}, "3 expected"),
        ({"rows": [["n", "t"], *[[3, "c"]] * 100]}, "and 63 more lines"),
        ({"rows": [["n"], [1], [2]]}, "also has 't'"),
        ({"rows": [["t", "n"]]}, "in this order"),
        ({"rows": [["n", "tt"]]}, "no column 'tt'. Did you mean 't'?"),
    ],
)
def test_differences(spark, expected, told):
    found = difference(Expected(**expected), frame([("n", "t"), (1, "a"), (2, None)]))
    assert found is None if told is None else told in found
