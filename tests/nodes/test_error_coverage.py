"""`onError` covers every row, however few of them later nodes read."""

import pytest

from fire_nodes import RunError
from tests.nodes.relational import node
from tests.support import given, save, workflow

pytestmark = pytest.mark.usefixtures("spark")

EMAILS = [("id", "email"), *((n, "bad" if n in (17, 29) else "a@x") for n in range(30))]
NO_ROWS = given([("id",)], "none", types="id long")


def join(how, *inputs):
    return [NO_ROWS, node("Join", inputs=list(inputs), on="id", how=how)]


AFTERWARDS = {
    "filter": [node("Filter", condition="id < 3")],
    "filter false": [node("Filter", condition="false")],
    "limit": [node("Limit", rows=2)],
    "limit of all": [node("Limit", rows=99)],
    "limit 0": [node("Limit", rows=0)],
    "sql": [node("Sql", query="SELECT id FROM split WHERE id < 9 LIMIT 1")],
    "count": [node("Aggregate", aggregations=[{"function": "count"}])],
    "group, filter": [
        node("Deduplicate", "once", keys="id"),
        node("Filter", condition="id = 1"),
    ],
    "inner join": join("inner", "split", "none"),
    "left join": join("left", "split", "none"),
    "looked up": join("left", "none", "split"),
    "anti join": join("anti", "split", "none"),
    "full join": join("full", "none", "split"),
    "read twice": [
        node("Filter", "few", condition="id < 3"),
        node("Union", inputs=["split", "few"]),
    ],
    "running count": [node("Window", functions=[{"function": "count"}])],
}


def run(tmp_path, on_error, later):
    split = node("SplitEmail", "split", column="email", onError=on_error)
    return workflow(given(EMAILS, partitions=3), split, *later, save(tmp_path / "out")).run()


@pytest.mark.parametrize("later", AFTERWARDS.values(), ids=AFTERWARDS)
def test_a_bad_row_fails_the_run(tmp_path, later):
    with pytest.raises(RunError, match=r"Node 'split'.*'bad'"):
        run(tmp_path, "fail", later)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("later", AFTERWARDS.values(), ids=AFTERWARDS)
def test_counts_are_exact(tmp_path, later):
    report = run(tmp_path, "skipRow", later).nodes["split"]
    assert (report.rows_in, report.rows_affected) == (30, 2)
