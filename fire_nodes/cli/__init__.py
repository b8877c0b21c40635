"""The `fire-nodes` command."""

import logging
import sys
import traceback
from pathlib import Path

import typer

from fire_nodes.cli import run, validate
from fire_nodes.core.errors import FireNodesError, WorkflowError

app = typer.Typer(
    help="Runs JSON workflows of data-preparation nodes as Apache Spark jobs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(validate.validate)


@app.command()
def launcher() -> None:
    """Print the script for Spark: spark-submit $(fire-nodes launcher) run WORKFLOW."""
    print(Path(__file__).parent.parent / "launcher" / "fire_nodes_job.py")


def main() -> None:
    """Exits with 0 when done, 1 if the run failed, and 2 if the workflow or the call is wrong."""
    log = logging.getLogger("fire_nodes")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="fire-nodes")
    except FireNodesError as error:
        if "--verbose" in sys.argv:
            traceback.print_exc()
        for fault in error.faults:
            print(f"Error: {fault}", file=sys.stderr)
        sys.exit(2 if isinstance(error, WorkflowError) else 1)
