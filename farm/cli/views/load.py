"""A load test on the terminal."""

from collections.abc import Iterable
from math import inf

from rich.console import Group, RenderableType
from rich.table import Table

from farm.cli.output import cell, table
from farm.loadtest.compare import Difference
from farm.loadtest.report import HEADINGS, Report, clock
from farm.loadtest.runner import ScenarioRunner
from farm.loadtest.thresholds import describe


def progress_line(runner: ScenarioRunner) -> str:
    """The run's progress. It reads only plain numbers, since the dispatcher's thread is writing them."""
    scenario, ledger, now = runner.scenario, runner.ledger, runner.now
    if now == -inf:
        return "starting"
    if now < 0:
        return f"the server may still hold sessions of the previous run; starting in {clock(-now)}"
    stage = "ramp" if now < scenario.ramp else "hold" if now < scenario.end else "last answers"
    return (
        f"{stage} {clock(now)} of {clock(scenario.end)}: "
        f"{ledger.online} of {scenario.count} online; {sum(map(len, ledger.samples.values()))} requests, "
        f"{ledger.failures} failed, {ledger.waiting} waiting"
    )


def render_report(report: Report) -> RenderableType:
    """The percentiles, why requests failed, the other figures, and the verdicts."""
    return Group(
        _numbers(table(HEADINGS, report.rows())),
        cell(""),
        *(
            cell(f"{measure}: {count} failed: {why}", "red")
            for measure, timings in report.measures.items()
            for why, count in timings.reasons.items()
        ),
        *(cell(f"{name}: {text}") for name, text in report.facts().items()),
        *(cell(note, "dim") for note in report.notes),
        *(cell(f"warning: {warning}", "yellow") for warning in report.warnings),
        *(cell(describe(each), "green" if each.met else "red") for each in report.thresholds),
    )


def render_differences(differences: Iterable[Difference]) -> RenderableType:
    """A row for each figure."""
    rows = ((each.figure, *each.shown, f"{each.change:+.0%}" if each.change else "") for each in differences)
    return _numbers(table(("figure", "before", "after", "change"), rows))


def _numbers(result: Table) -> Table:
    for column in result.columns[1:]:
        column.justify = "right"
    return result
