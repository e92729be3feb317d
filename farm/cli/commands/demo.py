"""`farm demo`: a practice server and a farm that hunts on it, with one dropped leader to show the repair."""

import logging
import shutil
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from enum import Enum, auto
from functools import partial
from math import inf
from pathlib import Path
from typing import Annotated

import typer
from rich.live import Live

from farm.app import Farm
from farm.cli.conventions import (
    DEFAULT_CONFIG,
    ConfigFlag,
    JsonFlag,
    LossFlag,
    fail,
    flag,
    refuse,
    refusing,
    seconds_in,
)
from farm.cli.demo_farm import STATE_NAME, build_world, foreign_file, write_config
from farm.cli.foreground import Foreground, config_to_run
from farm.cli.log import start_logging
from farm.cli.output import console, for_the_shell, print_error, print_json, show
from farm.cli.views.status import Status, render_overview, render_status, summary, unmet
from farm.control.lock import StartError, lock_state
from farm.sim.link import Faults
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer

DEFAULT_FOLDER = Path("farm-demo")

DROP_AFTER = 4.0
"""The seconds for which the user first sees the farm ready."""

MAX_ACCOUNTS = 2000
METRICS_PORT = 9464

app = typer.Typer()


class _Stage(Enum):
    CALM = auto()
    DROPPED = auto()
    REPAIRING = auto()
    OVER = auto()


class LeaderDrop:
    """Follows the farm's status, and calls `log_off` once, with a leader's name."""

    def __init__(self, log_off: Callable[[str], None]) -> None:
        self.note = ""
        """What is going on, in one line."""
        self._log_off = log_off
        self._stage = _Stage.CALM
        self._drop_at = inf

    def follow(self, status: Status, now: float) -> None:
        match self._stage, status["ready"]:
            case _Stage.CALM, True:
                self._drop_at = min(self._drop_at, now + DROP_AFTER)
                if now >= self._drop_at:
                    self._drop(status, now)
            case _Stage.DROPPED, False:
                self._stage = _Stage.REPAIRING
            case _Stage.REPAIRING, True:
                self._stage = _Stage.OVER
                self.note = f"Repaired, {now - self._drop_at:.0f} s after the server dropped a leader."

    def _drop(self, status: Status, now: float) -> None:
        if led := next((each for each in status["fellowships"] if each["leader"]), None):
            self._log_off(led["leader"])
            self._stage, self._drop_at = _Stage.DROPPED, now
            self.note = f"The server drops {led['leader']}, who leads {led['name']}. Watch the repair."


@app.command(epilog="Example: farm demo --accounts 18 --duration 1m")
def demo(
    _config: ConfigFlag = DEFAULT_CONFIG,
    accounts: Annotated[int, typer.Option(min=1, max=MAX_ACCOUNTS, help="How many accounts to run.")] = 36,
    duration: Annotated[
        str | None, flag("S", "Stop after this long, such as 20 or 5m. Default: at Ctrl-C.")
    ] = None,
    folder: Annotated[
        Path, flag("DIR", "Where to keep the config and the history.", "--dir")
    ] = DEFAULT_FOLDER,
    loss: LossFlag = 0.0,
    as_json: JsonFlag = False,
) -> None:
    """Run a farm against a practice server, both in this process. Needs no config.

    Unless --json is given, the server drops a leader once, to show the repair.
    """
    seconds = seconds_in(duration, "--duration")
    start_logging(logging.WARNING)
    foreground = Foreground()
    settings = Settings(max_sessions=max(Settings.max_sessions, 2 * accounts))
    practice = Server(settings, world=build_world(accounts), epoch=time.time())
    with PracticeServer(practice, faults=Faults(loss=loss)) as server:
        path = _prepare(folder, accounts, server.port)
        with foreground.running(config_to_run(path)) as farm:
            print_error(*_advice(path, farm))
            drop = None if as_json else LeaderDrop(partial(_log_off, server))
            frames = _frames(foreground, farm, seconds, drop)
            live = sys.stdout.isatty() and not as_json
            last = (_show_live(frames) if live else _show_plain(frames)) or farm.status()
            if as_json:
                print_json(last)
            elif not live:
                show(render_status(last))
    if as_json and not last["ready"]:
        fail("the farm was not ready", *unmet(last))


def _prepare(folder: Path, accounts: int, port: int) -> Path:
    try:
        if foreign := foreign_file(folder):
            refuse(f"{foreign}: the demo did not write this; move it away, or choose another --dir")
        with refusing(StartError), ExitStack() as held:
            held.callback(lock_state(folder / STATE_NAME).release)
            return write_config(folder, accounts=accounts, port=port, metrics=f"127.0.0.1:{_metrics_port()}")
    except OSError as error:
        refuse(f"{error.filename or folder}: {error.strerror}")


def _metrics_port() -> int:
    """The usual metrics port, or 0 for any other if it is taken."""
    try:
        socket.create_server(("127.0.0.1", METRICS_PORT)).close()
    except OSError:
        return 0
    return METRICS_PORT


def _advice(config: Path, farm: Farm) -> list[str]:
    """Suggest commands that work when pasted, even if this one ran from a virtual environment."""
    script = Path(sys.argv[0])
    program = (
        [_shortest(script)] if script.stem == "farm" else [_shortest(Path(sys.executable)), "-m", "farm"]
    )
    if shutil.which("farm") == str(script):
        program = ["farm"]
    commands = (
        ["status"],
        ["history", "--kind", "option_flush"],
        ["history", "--account", "fellowship:red"],
        ["top"],
        ["stop"],
    )
    lines = [f"  {for_the_shell(*program, *command, '-c', str(config))}" for command in commands]
    scrape = [f"  curl {farm.metrics_url}"] if farm.metrics_url else []
    return ["Try these in a second terminal, in this folder:", *scrape, *lines]


def _shortest(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _log_off(server: PracticeServer, name: str) -> None:
    # A command from a second terminal may have just taken it offline.
    with suppress(LookupError):
        server.call(lambda running: running.operator.log_off(name))


def _frames(
    foreground: Foreground, farm: Farm, seconds: float, drop: LeaderDrop | None
) -> Iterator[tuple[Status, str]]:
    """Each status, with the note to show beside it."""
    for _ in foreground.beats(farm, seconds):
        status = farm.status()
        if status["accounts"] and not status["stopping"]:
            if drop:
                drop.follow(status, time.monotonic())
            yield status, drop.note if drop else ""


def _show_live(frames: Iterator[tuple[Status, str]]) -> Status | None:
    screen, last, shown = console(), None, None
    with Live(console=screen, auto_refresh=False) as live:
        for last, note in frames:
            if (last, note, screen.size) != shown:
                shown = last, note, screen.size
                live.update(render_overview(last, note), refresh=True)
    return last


def _show_plain(frames: Iterator[tuple[Status, str]]) -> Status | None:
    """Print a line on standard error for each note and change of readiness, where there is no terminal."""
    last, last_note = None, ""
    for status, note in frames:
        if last is None or status["ready"] != last["ready"]:
            print_error(summary(status).plain)
        if note != last_note:
            print_error(note)
        last, last_note = status, note
    return last
