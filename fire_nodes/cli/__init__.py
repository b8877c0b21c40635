"""The `fire-nodes` command."""

import logging
import sys
import traceback
from importlib import import_module
from pkgutil import iter_modules

import typer

from fire_nodes.cli import commands
from fire_nodes.core.errors import FireNodesError, WorkflowError


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 if the run failed, and 2 if the workflow or the call is wrong."""
    arguments = sys.argv[1:] if arguments is None else arguments
    log = logging.getLogger("fire_nodes")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    try:
        _application(arguments)(arguments, prog_name="fire-nodes")
    except FireNodesError as error:
        if "--verbose" in arguments:
            traceback.print_exc()
        for fault in error.faults:
            print(f"Error: {fault}", file=sys.stderr)
        sys.exit(2 if isinstance(error, WorkflowError) else 1)


def _application(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

    @app.callback()
    def fire_nodes() -> None:
        """Run JSON workflows of data-preparation nodes as Apache Spark jobs."""

    names = [module.name for module in iter_modules(commands.__path__)]
    # Importing only the command that was asked for keeps the quick ones quick.
    for name in set(arguments[:1]) & set(names) or names:
        app.command()(getattr(import_module(f"{commands.__name__}.{name}"), name))
    return app
