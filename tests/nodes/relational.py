"""What the tests of the relational nodes share."""

from random import Random

import pytest

from tests.support import grid_of, workflow

one_partition_and_many = pytest.mark.parametrize(("seed", "partitions"), [(1, 1), (2, 5)])


def node(type, id="node", **fields):
    return {"id": id, "type": type, **fields}


def result(*nodes, of=None):
    """The grid that leaves the last node, or the output `of`, in table order."""
    return grid_of(workflow(*nodes).dataframe(of or nodes[-1]["id"], ordered=True))


def random_rows(seed, count, *choices):
    """Rows numbered from 0 in their first column, with one further column for each choice."""
    random = Random(seed)
    return [(index, *map(random.choice, choices)) for index in range(count)]


def nulls_last(rows, column, descending=False):
    present = [row for row in rows if row[column] is not None]
    absent = [row for row in rows if row[column] is None]
    return sorted(present, key=lambda row: row[column], reverse=descending) + absent


def groups_of(rows, column):
    groups = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups
