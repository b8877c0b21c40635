"""Each node that can meet a bad row, under each `onError`."""

import pytest

from fire_nodes import RunError, node_types
from tests.support import applied, frame, given, save, saved, values_of, workflow

pytestmark = pytest.mark.usefixtures("spark")

# The settings, a good text, the result that it gives, and a bad text.
NODES = {
    "ArrayToColumns": ({"column": "t"}, '["a"]', "a", "[a"),
    "CastToTypes": ({"columns": "t"}, "1,5", 1.5, "n/a"),
    "Flatten": ({"columns": "t"}, '["a"]', "a", "a"),
    "GetJsonObjects": ({"column": "t", "paths": "k"}, '{"k": "a"}', "a", '{"k"'),
    "SplitUrl": ({"column": "t", "parts": "domain"}, "http://a/", "a", "a"),
}
RESULTS = {
    "skipRow": lambda good: [(1, good), (2, None), (4, good)],
    "skipEmpty": lambda good: [(1, good), (4, good)],
    "stop": lambda good: [(1, good), (2, None)],
    "null": lambda good: [(1, good), (2, None), (3, None), (4, good)],
    "empty": lambda good: [(1, good), (2, None), (3, ""), (4, good)],
}


def node_and_grid(name, **policy):
    settings, good, _, bad = NODES[name]
    grid = [("id", "t"), (1, good), (2, None), (3, bad), (4, good)]
    return node_types()[name](**settings, **policy), grid


@pytest.mark.parametrize(
    ("name", "policy"),
    [(n, p) for n in NODES for p in RESULTS if (n, p) != ("CastToTypes", "empty")],
)
def test_the_rows_that_go_on(name, policy):
    rows = applied(*node_and_grid(name, on_error=policy), partitions=3)[1:]
    assert [(row[0], row[-1]) for row in rows] == RESULTS[policy](NODES[name][2])


@pytest.mark.parametrize("name", NODES)
def test_a_rejected_row_is_as_it_came_in(name):
    node, grid = node_and_grid(name)
    accepted, rejected = node.split(frame(grid))
    assert values_of(accepted, "id") == [1, 2, 4]
    assert [row[:2] for row in rejected.collect()] == [grid[3]]


@pytest.mark.parametrize("name", NODES)
def test_a_failure_names_node_column_and_value(name):
    node, grid = node_and_grid(name, on_error="fail")
    with pytest.raises(RunError, match=r"Node 'it'.*column 't'") as failure:
        workflow(given(grid), {"id": "it", "type": name, **node.model_dump(by_alias=True)}).run()
    assert f"'{grid[3][1]}'" in str(failure.value)


def test_stop_follows_the_order_that_a_sort_an_explode_and_a_filter_leave(tmp_path):
    rows = [(n * 7 % 12, [f"http://{n}.{i}" for i in range(3)]) for n in range(12)]
    rows[0][1][0] = rows[4][1][1] = rows[5][1][0] = "bad"  # Ranks 0, 4 and 11.
    report = workflow(
        given([("rank", "t"), *rows], partitions=15),
        {"id": "sort", "type": "Sort", "by": {"column": "rank", "order": "descending"}},
        {"id": "flat", "type": "Flatten", "columns": "t"},
        {"id": "some", "type": "Filter", "condition": "rank < 11"},
        {"id": "url", "type": "SplitUrl", "column": "t", "onError": "stop"},
        save(tmp_path),
    ).run()
    texts = [text for rank, texts in sorted(rows, reverse=True) if rank < 11 for text in texts]
    assert [row[1] for row in saved(tmp_path)[1:]] == texts[: texts.index("bad")]
    assert report.nodes["url"].stopped_at == texts.index("bad") + 1
