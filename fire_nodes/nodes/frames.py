"""The base class for nodes that are plain DataFrame code."""

from abc import abstractmethod

from fire_nodes.core.node import Transform
from fire_nodes.core.ordering import arranged, as_it_lies
from fire_nodes.core.spark import DataFrame
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table


class FrameTransform(Transform):
    """Makes one DataFrame from another, by any means. As after `Sql`, the rows get a new order."""

    @abstractmethod
    def transform(self, df: DataFrame) -> DataFrame: ...

    @property
    def keeps_order(self) -> bool:
        return False

    def apply(self, table: Table, step: Step) -> Table:
        table = arranged(table) if table.order and table.order.requested else table
        df = self.transform(table.visible())
        result = table.derive(df, Table.of(df, step.context).columns)
        return as_it_lies(result) if step.order_wanted else result
