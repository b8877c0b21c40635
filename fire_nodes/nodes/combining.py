"""What Join and Union share: the order and the checks of several inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fire_nodes.core.audit import Reads
from fire_nodes.core.ordering import as_it_lies
from fire_nodes.core.step import Step
from fire_nodes.core.table import Table


def order_matters(step: Step, *tables: Table) -> bool:
    """Whether a later node needs the order, or an output is to be written in it."""
    return step.order_wanted or any(table.order and table.order.requested for table in tables)


def with_order(table: Table) -> Table:
    return table if table.order else as_it_lies(table)


def doubt_common_audits(tables: Sequence[Table]) -> None:
    """A check that lies upstream of two inputs sees its rows twice."""
    for audit, inputs in Counter(audit for table in tables for audit in table.audits).items():
        if inputs > 1:
            audit.doubt(Reads.PARTLY)
