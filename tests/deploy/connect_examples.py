"""Runs the documented example of every transform on the Spark Connect server that it is given."""

import sys

from pyspark.sql import SparkSession

from fire_nodes import Combiner, Transform, node_types
from tests.support import given, grid_of, workflow

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
for name, kind in node_types().items():
    if issubclass(kind, Transform | Combiner):
        grids = {"rows": kind.example.given, **kind.example.others}
        sources = [given(grid, id, partitions=2) for id, grid in grids.items()]
        node = {"id": "node", "type": name, "inputs": list(grids), **kind.example.settings}
        result = grid_of(workflow(*sources, node).dataframe("node", spark, ordered=True))
        assert result == [tuple(row) for row in kind.example.result], (name, result)
        print(name, "holds")
