"""A load test on the terminal."""

from collections.abc import Iterable, Iterator
from math import inf

from rich.console import Group, RenderableType
from rich.table import Table

from farm.cli.output import cell, table
from farm.loadtest.compare import COLUMNS, Difference
from farm.loadtest.report import HEADINGS, Report, Verdict, clock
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
    playing = f", {runner.players.playing} playing" if runner.players.tallies else ""
    return (
        f"{stage} {clock(now)} of {clock(scenario.end)}: "
        f"{ledger.online} of {scenario.count} online{playing}; "
        f"{sum(map(len, ledger.samples.values()))} requests, "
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
        *map(cell, _play(report)),
        *(cell(f"{name}: {text}") for name, text in report.facts().items()),
        *(cell(note, "dim") for note in report.notes),
        *(cell(f"warning: {warning}", "yellow") for warning in report.warnings),
        *map(_verdict, report.thresholds),
    )


def render_differences(differences: Iterable[Difference], verdicts: Iterable[Verdict]) -> RenderableType:
    """A row for each figure, and the verdicts."""
    return Group(_numbers(table(COLUMNS, (each.row for each in differences))), *map(_verdict, verdicts))


def _play(report: Report) -> Iterator[str]:
    for role, each in report.play.items():
        yield f"{role}: {each}"
        yield from (f"  {obstacle}" for obstacle in each.main_obstacles)


def _verdict(verdict: Verdict) -> RenderableType:
    return cell(describe(verdict), "green" if verdict.met else "red")


def _numbers(result: Table) -> Table:
    for column in result.columns[1:]:
        column.justify = "right"
    return result
