"""`fire-nodes run`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from fire_nodes.api import own_session
from fire_nodes.cli.options import (
    Master,
    Remote,
    SparkSettings,
    Variables,
    Verbose,
    WorkflowFile,
    loaded,
    pairs,
)
from fire_nodes.core.errors import FireNodesError
from fire_nodes.core.report import RunReport
from fire_nodes.engine import runner
from fire_nodes.engine.session import SessionOptions

RunKey = Annotated[
    str | None, typer.Option(help="Names this run, so that a retry appends nothing twice.")
]
ReportFile = Annotated[Path | None, typer.Option("--report", help="Save the run's report here.")]


def run(
    file: WorkflowFile,
    var: Variables = None,
    conf: SparkSettings = None,
    master: Master = None,
    remote: Remote = None,
    run_key: RunKey = None,
    report_file: ReportFile = None,
    verbose: Verbose = False,
) -> None:
    """Run a workflow."""
    workflow, parameters = loaded(file, var)
    graph = workflow.graph(parameters)
    graph = replace(graph, spark_settings={**graph.spark_settings, **pairs(conf, "--conf")})
    try:
        with own_session(graph, SessionOptions(master, verbose=verbose, remote=remote)) as spark:
            report = runner.run(graph, spark, run_key)
    except FireNodesError as error:
        if error.report:
            _tell(error.report, report_file)
        raise
    _tell(report, report_file)


def _tell(report: RunReport, file: Path | None) -> None:
    for output in report.outputs.values():
        rows = f"{output.rows:,} rows, " if output.status == "published" else ""
        print(f"{output.node}: {rows}{output.status}, {output.target}")
    for node in report.nodes.values():
        if node.rows_affected:
            stop = f", stopped at row {node.stopped_at:,}" if node.stopped_at else ""
            print(f"{node.id}: {node.rows_affected:,} rows affected by {node.on_error}{stop}")
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(report.to_dict(), indent=2), encoding="utf-8")
