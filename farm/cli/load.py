"""`farm load`."""

import logging
import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from farm.app import Farm
from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.foreground import Foreground, start_logging
from farm.cli.load_files import FileError, check_writable, page_beside, read_report, write_report
from farm.cli.load_guards import identity_or_exit, owned_server, room_for
from farm.cli.load_view import progress_line, render_differences, render_report
from farm.cli.progress import progress
from farm.cli.remote import timeout_or_exit
from farm.cli.terminal import print_error, print_json, show
from farm.config.load import load_without_passwords
from farm.config.model import Config
from farm.config.problems import ConfigError
from farm.loadtest import figures
from farm.loadtest.accounts import generate
from farm.loadtest.compare import caveats, differences
from farm.loadtest.director import Director
from farm.loadtest.measures import PERCENTILES, Measure
from farm.loadtest.mix import parse_mix
from farm.loadtest.report import Report
from farm.loadtest.scenario import Scenario
from farm.loadtest.summary import plan_of, summarise
from farm.loadtest.thresholds import Threshold, parse_thresholds

MAX_COUNT = 9999
DEFAULT_MIX = "idle=60,chat=20,fellowship=15,relog=5"
PLAIN_PROGRESS_INTERVAL = 10.0

_FAIL_IF = (
    f"Exit 1 if this holds; may be repeated. MEASURE.STAT>TIME, with {', '.join(Measure)} and "
    f"{', '.join(PERCENTILES)}; or MEASURE.failures, failures, disconnects or resends >N. "
    "Failures also take N%."
)

app = typer.Typer(name="load", subcommand_metavar="[compare BEFORE AFTER]")


@app.callback(
    invoke_without_command=True,
    epilog="Example: farm load --server home --count 100 --ramp 2m --hold 10m --seed 7 "
    "--fail-if 'enter_world.p95>5s' --report after.json",
)
def load(
    ctx: typer.Context,
    config: ConfigFlag = DEFAULT_CONFIG,
    server: Annotated[
        str | None, typer.Option(metavar="NAME", help="A server with owned = true. Default: the only one.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=MAX_COUNT, metavar="N", help="How many accounts.")] = 20,
    ramp: Annotated[str, typer.Option(metavar="S", help="They log in evenly over this long.")] = "30s",
    hold: Annotated[str, typer.Option(metavar="S", help="And then stay for this long.")] = "1m",
    mix: Annotated[str, typer.Option(metavar="SHARES", help="What they do, by weight.")] = DEFAULT_MIX,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides who does what, and when.")] = 0,
    timeout: Annotated[str, typer.Option(metavar="S", help="A request fails after this long.")] = "60s",
    fail_if: Annotated[list[str] | None, typer.Option(metavar="CONDITION", help=_FAIL_IF)] = None,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The JSON report; the HTML goes beside it. Default: load-TIME.json."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Put a server of your own under load, and report how quickly it answers.

    It makes its own accounts and characters, and uses them again on the next run. Ctrl-C logs them off and
    still writes the report.
    """
    if ctx.invoked_subcommand:
        return
    own = _own_config(config)
    target = owned_server(own, server)
    with _judging("--mix"):
        scenario = Scenario(
            count=count,
            asked_ramp=timeout_or_exit(ramp, "--ramp"),
            hold=timeout_or_exit(hold, "--hold"),
            mix=parse_mix(mix),
            seed=seed,
            timeout=timeout_or_exit(timeout),
            login_interval=target.login_interval,
        )
        scenario.check()
    if not scenario.timeout:
        fail(Exit.BAD_INPUT, "--timeout: must be more than 0")
    with _judging("--fail-if"):
        thresholds = parse_thresholds(fail_if or (), scenario.measures)
    path = report or Path(time.strftime("load-%Y%m%d-%H%M%S.json"))
    with _judging("--report"):
        check_writable(path)
    with room_for(count, own, target):
        generated = generate(own, target, scenario, identity_or_exit(own, target))
        _run(generated, scenario, thresholds, path, as_json=as_json)


@app.command(epilog="Example: farm load compare before.json after.json")
def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="A JSON report.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="Another.")],
    _config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Show two reports side by side, and warn of what makes them hard to compare."""
    try:
        reports = read_report(before), read_report(after)
    except FileError as error:
        fail(Exit.BAD_INPUT, str(error))
    warnings = list(caveats(*reports))
    if as_json:
        print_json({"figures": [each.to_json() for each in differences(*reports)], "warnings": warnings})
        return
    show(render_differences(differences(*reports)))
    for warning in warnings:
        print_error(f"warning: {warning}")


@contextmanager
def _judging(flag: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, FileError) as error:
        fail(Exit.BAD_INPUT, f"{flag}: {error}")


def _own_config(path: Path) -> Config:
    try:
        return load_without_passwords(path, needs_accounts=False)
    except ConfigError as error:
        fail(Exit.BAD_INPUT, *error.lines)


def _run(
    config: Config, scenario: Scenario, thresholds: Sequence[Threshold], path: Path, *, as_json: bool
) -> None:
    (server,) = config.servers.values()

    start_logging(logging.WARNING)
    director, foreground = Director(scenario, time.process_time), Foreground()
    with foreground.running(config, load=director) as farm:
        print_error(f"{server.name}: {figures.plan(plan_of(scenario))}")
        if scenario.ramp > scenario.asked_ramp:
            print_error(
                f"the ramp is longer than asked, to keep to login_interval ({server.login_interval:g} s)"
            )
        _watch(foreground, farm, director)
        farm.end_load()
        director.cut_short = director.cut_short and (farm.failure or director.cut_short)
        started = datetime.now().astimezone() - timedelta(seconds=max(0.0, director.now))
        report = summarise(director, server, thresholds, started)
        # Before the logoff, which a second Ctrl-C does not wait for.
        written = _deliver(report, path, as_json=as_json)
    if not (written and report.passed):
        missed = [f"missed: {each.condition} ({each.found})" for each in report.thresholds if not each.met]
        cut = [f"cut short: {report.cut_short}"] if report.cut_short else []
        fail(Exit.FAILED, *cut, *(missed if as_json else ()))


def _watch(foreground: Foreground, farm: Farm, director: Director) -> None:
    print_at = math.inf if sys.stderr.isatty() else time.monotonic() + PLAIN_PROGRESS_INTERVAL
    with progress("starting") as update:
        for _ in foreground.beats(farm, math.inf):
            if director.closed:
                return
            update(line := progress_line(director))
            if time.monotonic() >= print_at:
                print_at = time.monotonic() + PLAIN_PROGRESS_INTERVAL
                print_error(line)


def _deliver(report: Report, path: Path, *, as_json: bool) -> bool:
    """The files come first, in case nobody reads the output. Returns whether they were written."""
    try:
        write_report(path, report)
    except FileError as error:
        written, news = False, str(error)
    else:
        written, news = True, f"wrote {path} and {page_beside(path)}"
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        show(render_report(report))
    sys.stdout.flush()
    print_error(news)
    return written
