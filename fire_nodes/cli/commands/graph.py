"""`fire-nodes graph`."""

from enum import Enum
from typing import Annotated

import typer

from fire_nodes.cli.options import Variables, WorkflowFile, loaded


class Notation(str, Enum):
    mermaid = "mermaid"
    svg = "svg"


def graph(
    file: WorkflowFile,
    var: Variables = None,
    format: Annotated[Notation, typer.Option(case_sensitive=False)] = Notation.mermaid,
) -> None:
    """Print a workflow's graph as Mermaid or SVG."""
    workflow, _ = loaded(file, var)
    print(workflow.to_svg() if format is Notation.svg else workflow.to_mermaid())
