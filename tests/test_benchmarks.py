"""A benchmark ends with an error unless both sides give the same rows."""

import pytest

from benchmarks.data import Data
from benchmarks.jobs import JOBS
from benchmarks.race import require_same_rows
from tests.support import frame


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_a_job_gives_the_rows_of_its_baseline(spark, tmp_path, name):
    data = Data(spark, tmp_path, rows=30_000, seed=2)
    for side in JOBS[name].sides(data):
        side()
    JOBS[name].require_same_outputs(data)


@pytest.mark.usefixtures("spark")
def test_a_value_in_the_wrong_column_is_noticed():
    theirs, ours = (
        frame([("a", "b"), row], "a string, b string") for row in [("x", None), (None, "x")]
    )
    with pytest.raises(SystemExit, match="the rows differ"):
        require_same_rows("moved", theirs, ours)
