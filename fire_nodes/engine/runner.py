"""A run: plan, stage every output, finish every check, and only then publish."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timezone
from time import perf_counter

from fire_nodes.core.errors import FireNodesError
from fire_nodes.core.failures import translating
from fire_nodes.core.node import Staged
from fire_nodes.core.report import OutputReport, RunReport
from fire_nodes.core.spark import SparkSession
from fire_nodes.engine import settings
from fire_nodes.engine.context import RunContext
from fire_nodes.engine.delta import require_delta
from fire_nodes.engine.planner import Plan
from fire_nodes.workflow.graph import Graph, Ref

log = logging.getLogger("fire_nodes")


def run(graph: Graph, spark: SparkSession, run_key: str | None = None) -> RunReport:
    report = RunReport(
        graph.name, run_key, datetime.now(timezone.utc).isoformat(timespec="seconds")
    )
    report.outputs = {id: OutputReport(id, sink.target) for id, sink in graph.sinks.items()}
    with graph.secrets.guarded(), _recorded(report), translating(), ExitStack() as cleanup:
        too_late = cleanup.enter_context(settings.applied(spark, graph.spark_settings))
        report.warnings += [f"{key} can only be set when Spark starts." for key in too_late]
        if graph.uses_delta:
            require_delta(spark)
        context = RunContext(spark, run_key=run_key, workflow_name=graph.name)
        cleanup.callback(context.release)
        plan = Plan(graph, context)
        report.nodes = {id: step.report for id, step in plan.steps.items()}

        for id, sink in graph.sinks.items():
            with plan.steps[id].blamed():
                sink.check(plan.steps[id])
        plan.build()
        staged = _stage(plan, report, cleanup)
        context.finish_audits()
        _publish(plan, staged, report)
    return graph.secrets.hidden(report)


def _stage(plan: Plan, report: RunReport, cleanup: ExitStack) -> dict[str, Staged]:
    staged = {}
    for id, sink in plan.graph.sinks.items():
        log.info("Writing %s", id)
        with plan.steps[id].blamed():
            staged[id] = sink.stage(plan.tables[Ref(id)], plan.steps[id])
        cleanup.callback(staged[id].discard)
        report.outputs[id].rows = staged[id].rows
    return staged


def _publish(plan: Plan, staged: dict[str, Staged], report: RunReport) -> None:
    for id, output in staged.items():
        with plan.steps[id].blamed():
            report.outputs[id].status = "published" if output.publish() else "skipped"
        report.outputs[id].rows = output.rows


@contextmanager
def _recorded(report: RunReport) -> Iterator[None]:
    started = perf_counter()
    try:
        yield
        report.status = "succeeded"
    except FireNodesError as error:
        report.status, report.error = "failed", str(error)
        report.failed_node = next((fault.node for fault in error.faults if fault.node), None)
        error.report = report
        raise
    finally:
        report.seconds = round(perf_counter() - started, 3)
