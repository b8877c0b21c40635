import pytest

from fire_nodes import SplitEmail, StringFunctionsMultiple, WorkflowError
from tests.support import applied, frame, grid_of

pytestmark = pytest.mark.usefixtures("spark")


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (
            [("e-mail",), ("a",)],
            "field 'column': There is no column 'email'. Did you mean 'e-mail'",
        ),
        ([("email",), (1,)], "holds bigint, and text is needed. Read it as text"),
        ([("email", "Local_Part"), ("a", "b")], "There is already a column 'local_part'"),
        ([("email", "EMAIL"), ("a", "b")], "More than one column is named 'EMAIL', 'email'"),
    ],
)
def test_faults_show_before_any_row_is_read(grid, message):
    with pytest.raises(WorkflowError, match=message):
        SplitEmail(column="email")(frame(grid))


def trim(columns):
    count = len(columns)
    return StringFunctionsMultiple(
        input_cols=columns, functions=["trim"] * count, replace_existing_cols=[True] * count
    )


def test_spark_variables_in_a_name_are_text():
    name = "${spark.app.name}"
    assert applied(trim([name]), [(name,), (" a ",)]) == [(name,), ("a",)]


def test_two_thousand_columns():
    names = tuple(f"c{n}" for n in range(2000))
    assert applied(trim(list(names)), [names, [" a "] * 2000]) == [names, ("a",) * 2000]


def test_a_filter_after_two_hundred_nodes_on_one_column():
    df = frame([("a",), (" x ",), (" y ",)])
    for _ in range(200):
        df = df.transform(trim(["a"]))
    assert grid_of(df.where("a = 'x'")) == [("a",), ("x",)]
