import random

import pytest

from fire_nodes import GeneratePrimaryKey, Sort
from tests.support import (
    applied,
    frame,
    given,
    grid_of,
    physical_plan,
    save,
    saved,
    spark_setting,
    values_of,
    workflow,
)

pytestmark = pytest.mark.usefixtures("spark")

KEY = {"id": "key", "type": "GeneratePrimaryKey", "output": "key"}


@pytest.mark.parametrize("split_bytes", ["300", "128m"])
def test_keys_follow_file_names_and_not_sizes(workdir, split_bytes):
    rows = []
    for name, size in {"a": 3, "b": 400, "c": 0, "d": 40, "e": 90}.items():
        rows += [f"{name}{n}" for n in range(size)]
        (workdir / f"{name}.csv").write_text("\n".join(["text", *rows[len(rows) - size :]]))
    job = workflow(
        {"id": "read", "type": "ReadCsv", "path": str(workdir)}, KEY, save(workdir / ".." / "out")
    )
    with spark_setting("spark.sql.files.maxPartitionBytes", split_bytes):
        job.run()
        assert grid_of(job.dataframe("key"))[1:] == list(enumerate(rows, 1))
    assert sorted(saved(workdir.parent / "out")[1:]) == list(enumerate(rows, 1))


@pytest.mark.parametrize("partitions", [1, 40])
def test_sorts_explodes_and_keys_agree_with_python(tmp_path, partitions):
    draw = random.Random(partitions)
    rows = [
        (draw.choice([None, 1, 2, 3]), draw.choice("xyz"), [f"{n}.{i}" for i in range(n % 3 + 1)])
        for n in range(30)
    ]
    workflow(
        given([("a", "b", "items"), *rows], partitions=partitions),
        {"id": "by_b", "type": "Sort", "by": "b"},
        {"id": "flat", "type": "Flatten", "columns": "items"},
        {"id": "by_a", "type": "Sort", "by": [{"column": "a", "order": "descending"}]},
        KEY,
        save(tmp_path),
    ).run()
    flat = [(a, b, item) for a, b, items in sorted(rows, key=lambda r: r[1]) for item in items]
    flat.sort(key=lambda row: -(row[0] or -1))
    assert saved(tmp_path)[1:] == [(key, *row) for key, row in enumerate(flat, 1)]


def test_order_outlives_a_change_to_the_sorted_column(tmp_path):
    upper = {"inputCols": ["a"], "functions": ["upper"], "replaceExistingCols": [True]}
    workflow(
        given([("a",), ("a",), ("B",), ("c",)]),
        {"id": "sort", "type": "Sort", "by": "a"},
        {"id": "upper", "type": "StringFunctionsMultiple", **upper},
        save(tmp_path),
    ).run()
    assert saved(tmp_path) == [("a",), ("B",), ("A",), ("C",)]


def test_order_by_numbers_the_rows_and_leaves_their_order():
    grid = [("a",), ("c",), (None,), ("a",), ("c",)]
    keyed = applied(GeneratePrimaryKey(order_by="a"), grid, partitions=3)
    assert keyed[1:] == [(2, "c"), (4, None), (1, "a"), (3, "c")]


def test_scrambled_keys_are_unique_and_the_same_on_any_partitions(spark):
    node = GeneratePrimaryKey(mode="NonContiguous", output="key")
    one, many = (values_of(node(spark.range(0, 5000, 1, n)), "key") for n in (1, 9))
    assert one == many != sorted(one)
    assert len(set(one)) == 5000
    assert 0 < min(one) < max(one) < 10**15


def test_a_key_made_after_a_shuffle_is_the_same_in_every_output(tmp_path):
    sums = {
        "groupBy": "a",
        "pivotColumn": "b",
        "aggregations": [{"column": "a", "function": "sum"}],
    }
    workflow(
        given([("a", "b"), *((n * 7 % 500, "x") for n in range(500))], partitions=6),
        {"id": "pivot", "type": "Pivot", **sums},
        KEY,
        save(tmp_path / "one", "one"),
        save(tmp_path / "two", "two", input="key"),
    ).run()
    expected = [(n + 1, n, n) for n in range(500)]
    assert sorted(saved(tmp_path / "one")[1:]) == sorted(saved(tmp_path / "two")[1:]) == expected


def test_no_stage_has_a_single_task(spark):
    with spark_setting("spark.sql.adaptive.coalescePartitions.enabled", "false"):
        keyed = GeneratePrimaryKey()(Sort(by="id")(spark.range(0, 900, 1, 4)))
        assert keyed.rdd.getNumPartitions() > 1
    assert "SinglePartition" not in physical_plan(keyed)


def test_order_costs_nothing_when_it_is_not_used(tmp_path):
    frame([("a",), ("x,y",)]).write.parquet(str(tmp_path / "in"))
    split = {
        "id": "split",
        "type": "SplitColumns",
        "column": "a",
        "delimiters": ",",
        "mode": "rows",
    }
    job = workflow({"id": "read", "type": "ReadParquet", "path": str(tmp_path / "in")}, split)
    plan = physical_plan(job.dataframe("split"))
    assert not [word for word in ("_metadata", "monotonically", "Exchange") if word in plan]
