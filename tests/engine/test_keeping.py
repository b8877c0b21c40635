"""Large tables are kept in another way than small ones. Here every table counts as large."""

from contextlib import ExitStack
from datetime import date
from decimal import Decimal

import pytest

from fire_nodes import RunError
from fire_nodes.engine import keeping
from fire_nodes.engine.context import RunContext
from tests.nodes.relational import node
from tests.support import frame, given, grid_of, physical_plan, save, saved, workflow


@pytest.fixture(autouse=True)
def nothing_is_small(monkeypatch):
    monkeypatch.setattr(keeping, "SMALL_BYTES", -1)


@pytest.mark.parametrize("on_a_cluster", [False, True])
def test_rows_come_back_whole_and_are_released(spark, on_a_cluster):
    grid = [
        ("a.b", "row", "`c` d", "day", "nested"),
        ("é", Decimal("1.50"), [1, None], date(2027, 1, 4), {"x": "y"}),
        (None,) * 5,
    ]
    df, held = frame(grid, partitions=2), spark.sparkContext._jsc.getPersistentRDDs
    before = set(held())
    with ExitStack() as cleanup:
        context = RunContext(spark)
        context.stages_may_rerun = on_a_cluster
        cleanup.callback(context.release)
        kept = context.keep(df, recomputable=True)
        assert (kept.dtypes, grid_of(kept)) == (df.dtypes, grid_of(df))
        assert "from_json" not in physical_plan(kept)
        assert set(held()) - before
    assert set(held()) <= before


def checking(out, **limits):
    emails = [(n % 7, f"u{n}@x" if n % 10 else "bad") for n in range(100)]
    return workflow(
        given([("n", "email"), *emails], partitions=3),
        node("Sort", "sort", by="n"),
        node("SplitEmail", "email", column="email", onError="reject", **limits),
        node("GeneratePrimaryKey", "key"),
        save(out / "good", "good"),
        save(out / "bad", "bad", input="email.rejects"),
    ), sorted(emails, key=lambda row: row[0])


def test_order_keys_and_counts_hold(spark, tmp_path):
    job, rows = checking(tmp_path)
    counts = job.run(spark).nodes["email"]
    assert (counts.rows_in, counts.rows_affected) == (100, 10)
    good = [(key, *row) for key, row in enumerate((r for r in rows if r[1] != "bad"), 1)]
    assert [row[:3] for row in saved(tmp_path / "good")[1:]] == good
    assert [row[:2] for row in saved(tmp_path / "bad")[1:]] == [r for r in rows if r[1] == "bad"]


def test_a_threshold_stops_every_output(spark, tmp_path):
    with pytest.raises(RunError, match="10 of 100 rows"):
        checking(tmp_path, maxErrors=9)[0].run(spark)
    assert list(tmp_path.iterdir()) == []
