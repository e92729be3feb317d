"""`farm load`, its files, and what it makes sure of before it sends anything."""

import json
import logging
import math
import re
import secrets
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from farm.app import Farm
from farm.cli.conventions import (
    DEFAULT_CONFIG,
    ConfigFlag,
    JsonFlag,
    fail,
    flag,
    refuse,
    refusing,
    seconds_in,
)
from farm.cli.foreground import Foreground
from farm.cli.log import start_logging
from farm.cli.output import print_error, print_json, progress, show
from farm.cli.views.load import progress_line, render_differences, render_report
from farm.config.files import UnreadableError, filled, items_in, make_state_dir, read_text, replacing
from farm.config.limits import REPORT_ITEMS, LimitError
from farm.config.load import load_without_passwords
from farm.config.model import Config, ServerConfig
from farm.config.problems import dotted, listed, quoted, suggestion
from farm.control.lock import StartError, StateInUseError, lock_state
from farm.loadtest.compare import caveats, differences
from farm.loadtest.ground import check_ground
from farm.loadtest.page import FRAME, render_comparison, render_page
from farm.loadtest.report import VERSION, Report
from farm.loadtest.runner import ScenarioRunner
from farm.loadtest.scenario import Identity, Role, Scenario, generate, parse_mix, state_dir_for
from farm.loadtest.summary import plan_of, summarise
from farm.loadtest.thresholds import Threshold, describe, parse_thresholds
from farm.loadtest.timing import PERCENTILES, Measure

IDENTITY_NAME = "accounts.secret"

_IDENTITY = re.compile(rb"([0-9a-f]{8}) ([!-~]{1,255})\s*")

MAX_COUNT = 9999
DEFAULT_MIX = "idle=60,chat=20,fellowship=15,relog=5"
PLAIN_PROGRESS_INTERVAL = 10.0

_FAIL_IF = (
    f"Exit 1 if this holds; may be repeated. MEASURE.STAT>TIME, with {', '.join(Measure)} and "
    f"{', '.join(PERCENTILES)}; or MEASURE.failures, failures, disconnects or resends >N. "
    "Failures also take N%. MIX.not_playing>N% is about the time of the bots of move, cast or hunt."
)
_FAIL_IF_WORSE = (
    "Exit 1 if this holds; may be repeated. As for `farm load`, judged on AFTER; with + before the limit, "
    "it is about the rise since BEFORE, as in enter_world.p95>+20% or action.p99>+50ms."
)

app = typer.Typer(name="load", subcommand_metavar="[compare BEFORE AFTER]")


class FileError(Exception):
    """A file that cannot be used. The message names it."""


@app.callback(
    invoke_without_command=True,
    epilog="Example: farm load --server home --count 100 --ramp 2m --hold 10m --seed 7 "
    '--fail-if "enter_world.p95>5s" --report after.json',
)
def load(
    ctx: typer.Context,
    config: ConfigFlag = DEFAULT_CONFIG,
    server: Annotated[str | None, flag("NAME", "A server with owned = true. Default: the only one.")] = None,
    count: Annotated[int, flag("N", "How many accounts.", min=1, max=MAX_COUNT)] = 20,
    ramp: Annotated[str, flag("S", "How long the logins are spread over.")] = "30s",
    hold: Annotated[str, flag("S", "How long the accounts then stay.")] = "1m",
    mix: Annotated[str, flag("SHARES", f"What the accounts do, by weight: {', '.join(Role)}.")] = DEFAULT_MIX,
    route: Annotated[str | None, flag("NAME", "The saved route of which the mix move runs laps.")] = None,
    hunt_route: Annotated[
        str | None, flag("NAME", "A saved route for the mix hunt. Default: each bot hunts where it stands.")
    ] = None,
    academy_route: Annotated[
        str | None,
        flag("NAME", "A saved route to Jonathan, in the Training Academy. Default: the built-in way."),
    ] = None,
    seed: Annotated[int, flag("N", "Decides who does what, and when.")] = 0,
    timeout: Annotated[str, flag("S", "A request fails after this long.")] = "60s",
    fail_if: Annotated[list[str] | None, flag("CONDITION", _FAIL_IF)] = None,
    report: Annotated[
        Path | None, flag("FILE", "The JSON report; the HTML goes beside it. Default: load-TIME.json.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Put a server of your own under load, and report how quickly it answers.

    It makes its own accounts and characters, and uses them again on the next run. Ctrl-C logs them off and
    still writes the report.
    """
    if ctx.invoked_subcommand:
        return
    own = load_without_passwords(config, needs_accounts=False)
    target = owned_server(own, server)
    with refusing(ValueError, place="--mix"):
        scenario = Scenario(
            count=count,
            asked_ramp=seconds_in(ramp, "--ramp"),
            hold=seconds_in(hold, "--hold"),
            mix=parse_mix(mix),
            seed=seed,
            timeout=seconds_in(timeout),
            login_interval=target.login_interval,
            route=route,
            hunt_route=hunt_route,
            academy_route=academy_route,
        )
    if not scenario.timeout:
        refuse("--timeout: must be more than 0")
    with refusing(ValueError):
        check_ground(scenario, own, target)
    with refusing(ValueError, place="--fail-if"):
        thresholds = parse_thresholds(fail_if or (), scenario.measures)
    path = report or Path(time.strftime("load-%Y%m%d-%H%M%S.json"))
    with refusing(FileError, place="--report"):
        check_writable(path)
    with room_for(count, own, target):
        if scenario.unplayed:
            print_error(f"--count {count} leaves no account for {listed(scenario.unplayed)}")
        generated = generate(own, target, scenario, identity_or_exit(own, target))
        _run(generated, scenario, thresholds, path, as_json=as_json)


@app.command(epilog="Example: farm load compare before.json after.json")
def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier JSON report.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later JSON report.")],
    fail_if: Annotated[list[str] | None, flag("CONDITION", _FAIL_IF_WORSE)] = None,
    html: Annotated[Path | None, flag("FILE", "Also write a page that plots the two together.")] = None,
    _config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Show two reports side by side, and warn of what makes them hard to compare."""
    with refusing(FileError):
        reports = read_report(before), read_report(after)
    with refusing(ValueError, place="--fail-if"):
        thresholds = parse_thresholds(fail_if or (), set(Measure), comparing=True)
    verdicts = [each.judge(reports[1], before=reports[0]) for each in thresholds]
    if html:
        with refusing(FileError, place="--html"):
            write_page(html, render_comparison(*reports, verdicts))
    warnings, passed = list(caveats(*reports)), all(each.met for each in verdicts)
    if as_json:
        figures, judged = (
            [each.to_json() for each in differences(*reports)],
            [dict(each) for each in verdicts],
        )
        print_json({"figures": figures, "warnings": warnings, "thresholds": judged, "passed": passed})
    else:
        show(render_differences(differences(*reports), verdicts))
        print_error(*(f"warning: {warning}" for warning in warnings))
    if not passed:
        fail(*(describe(each) for each in verdicts if as_json and not each.met))


def _run(
    config: Config, scenario: Scenario, thresholds: Sequence[Threshold], path: Path, *, as_json: bool
) -> None:
    (server,) = config.servers.values()
    start_logging(logging.WARNING)
    runner, foreground = ScenarioRunner(scenario, time.process_time), Foreground()
    with foreground.running(config, load=runner) as farm:
        print_error(f"{server.name}: {plan_of(scenario)}")
        if scenario.ramp > scenario.asked_ramp:
            print_error(
                f"the ramp is longer than asked, to keep to login_interval ({server.login_interval:g} s)"
            )
        _watch(foreground, farm, runner)
        farm.end_load()
        runner.cut_short = runner.cut_short and (farm.failure or runner.cut_short)
        started = datetime.now().astimezone() - timedelta(seconds=max(0.0, runner.now))
        report = summarise(runner, server, thresholds, started)
        # Before the logoff, which a second Ctrl-C does not wait for.
        written = _deliver(report, path, as_json=as_json)
    if not (written and report.passed):
        missed = [describe(each) for each in report.thresholds if not each.met]
        cut = [f"cut short: {report.cut_short}"] if report.cut_short else []
        empty = [f"no bot played in the mix {role}" for role in report.unplayed]
        fail(*cut, *empty, *(missed if as_json else ()))


def _watch(foreground: Foreground, farm: Farm, runner: ScenarioRunner) -> None:
    print_at = math.inf if sys.stderr.isatty() else time.monotonic() + PLAIN_PROGRESS_INTERVAL
    with progress("starting") as update:
        for _ in foreground.beats(farm, math.inf):
            if runner.closed:
                return
            update(line := progress_line(runner))
            if time.monotonic() >= print_at:
                print_at = time.monotonic() + PLAIN_PROGRESS_INTERVAL
                print_error(line)


def _deliver(report: Report, path: Path, *, as_json: bool) -> bool:
    """Write the files, first in case nobody reads the output, and print. True if they were written."""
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
    print_error(news)
    return written


def identity_in(state_dir: Path) -> Identity:
    """The identity of earlier runs, or else a new one. The caller holds the folder's lock."""
    path = state_dir / IDENTITY_NAME
    try:
        if not path.exists():
            with replacing(path, private=True) as draft:
                draft.write_text(f"{secrets.token_hex(4)} {secrets.token_hex(12)}\n", encoding="utf-8")
        found = _IDENTITY.fullmatch(path.read_bytes())
    except OSError as error:
        refuse(f"{path}: cannot keep the accounts' password there: {error.strerror}")
    if not found:
        refuse(f"{path}: damaged; restore it, or delete it to have new accounts made")
    return Identity(found[1].decode(), found[2].decode())


def page_beside(report: Path) -> Path:
    """Where the HTML goes."""
    return report.with_suffix(".html")


def check_writable(report: Path) -> None:
    """Check before the run that the report can be written. Only an earlier report may be replaced."""
    if report.suffix.lower() != ".json":
        raise FileError(f"{report}: a report's name must end in .json; its page is written beside it")
    try:
        tempfile.TemporaryFile(dir=report.parent).close()
        for path, is_ours in ((report, _is_report), (page_beside(report), FRAME.may_replace)):
            if path.exists() and not (path.is_file() and is_ours(path)):
                raise FileError(f"{path}: exists and is no load report; choose another name")
    except OSError as error:
        raise FileError(f"{report}: cannot write the report there: {error.strerror}") from None


def write_report(path: Path, report: Report) -> None:
    """Write the JSON, and the page beside it."""
    try:
        with replacing(path, private=False) as draft:
            draft.write_text(report.model_dump_json(indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise FileError(f"{path}: cannot write the report: {error.strerror}") from None
    write_page(page_beside(path), render_page(report))


def write_page(path: Path, page: str) -> None:
    """Write a page, replacing nothing but another of `farm load`'s."""
    try:
        if path.exists() and not (path.is_file() and FRAME.may_replace(path)):
            raise FileError(f"{path}: exists and is no load report's page; choose another name")
        with replacing(path, private=False) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise FileError(f"{path}: cannot write the page: {error.strerror}") from None


def read_report(path: Path) -> Report:
    """Read a report that `write_report` wrote."""
    try:
        text = filled(read_text(path))
        REPORT_ITEMS.check(items_in(text))
        written = json.loads(text)
    except (UnreadableError, LimitError) as error:
        raise FileError(f"{path}: {error}") from None
    except (ValueError, RecursionError):
        raise FileError(f"{path}: not JSON; give the .json file that `farm load` wrote") from None
    if not isinstance(written, dict) or not {"version", "measures"} <= written.keys():
        raise FileError(f"{path}: not a report of `farm load`; give the .json file that it wrote")
    if written["version"] != VERSION:
        raise FileError(
            f"{path}: another version of acfarm wrote it; this one reads reports of version {VERSION}"
        )
    try:
        return Report.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        raise FileError(f"{path}: damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _is_report(path: Path) -> bool:
    try:
        read_report(path)
    except FileError:
        return not path.stat().st_size
    return True


def owned_server(own: Config, name: str | None) -> ServerConfig:
    """The server that is named, or the only one. It must be the user's own."""
    choices = f"; the servers are {listed(list(own.servers))}"
    if name is None and len(own.servers) > 1:
        refuse(f"--server: say which to test{choices}")
    if name is not None and name not in own.servers:
        refuse(f"--server: unknown server {quoted(name)}{suggestion(name, own.servers) or choices}")
    server = own.servers[name or next(iter(own.servers))]
    if not server.owned:
        refuse(
            f"{own.path}: {dotted('servers', server.name, 'owned')}: a load test makes accounts and strains "
            "the server, so it runs only against your own; if you run this one, set owned = true",
        )
    return server


@contextmanager
def room_for(count: int, own: Config, server: ServerConfig) -> Iterator[None]:
    """Check that the test's accounts fit. If the config's own would not fit too, keep their farm off."""
    cap = dotted("servers", server.name, "max_sessions")
    if server.room is not None and count > server.room:
        reserve = f", less a reserve of {server.reserve}," if server.reserve else ""
        refuse(f"--count: {cap}{reserve} allows {server.room} sessions, and not {count}")
    others = len(_logins_on(own, server))
    with ExitStack() as held:
        if server.room is not None and count + others > server.room:
            try:
                held.callback(lock_state(own.state_dir).release)
            except StateInUseError:
                refuse(
                    f"--count: this config's farm is running, and its {others} accounts leave "
                    f"{max(0, server.room - others)} of the sessions that {cap} allows; "
                    "ask for fewer, or end it with `farm stop`",
                )
            except StartError as error:
                refuse(str(error))
        yield


def identity_or_exit(own: Config, server: ServerConfig) -> Identity:
    """The identity of this config's load tests, of which one runs at a time."""
    state_dir = state_dir_for(own)
    try:
        make_state_dir(own.state_dir)
        with ExitStack() as held:
            held.callback(lock_state(state_dir).release)
            identity = identity_in(state_dir)
    except OSError as error:
        refuse(f"{own.state_dir}: cannot use it as the state folder: {error.strerror}")
    except StateInUseError:
        refuse(f"{own.path}: a load test of this config is running already")
    except StartError as error:
        refuse(str(error))
    if taken := [login for login in _logins_on(own, server) if login.endswith(identity.login(""))]:
        refuse(f"{own.path}: the login {taken[0]} belongs to the load test; remove that account")
    return identity


def _logins_on(own: Config, server: ServerConfig) -> list[str]:
    return [
        account.login.lower()
        for account in own.accounts.values()
        if own.servers[account.server].address == server.address
    ]
