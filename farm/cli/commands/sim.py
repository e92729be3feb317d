"""`farm sim`: the practice server."""

import signal
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, LossFlag, chance, fail, flag, refuse
from farm.cli.output import print_line
from farm.config.files import UnreadableError, read_text
from farm.sim.link import Faults
from farm.sim.server import Server
from farm.sim.settings import DEFAULT_SETTINGS, Settings
from farm.sim.udp import HOST, MAX_PORT, PortError, PracticeServer
from farm.sim.world.state import World
from farm.sim.world_file import WorldFileError, parse_world

_MOST_SESSIONS = 65534
"""A session's id has 16 bits, and a refusal uses the one above the limit."""
_LONGEST_DELAY = 60.0

app = typer.Typer()


def _seconds(value: float) -> float:
    if not 0 <= value <= _LONGEST_DELAY:
        raise typer.BadParameter(f"{value} is not a number of seconds from 0 to {_LONGEST_DELAY:g}")
    return value


@app.command(epilog="Example: farm sim --port 9000 --world world.toml --loss 0.2")
def sim(
    port: Annotated[
        int, flag("N", "The first of two UDP ports; 0 finds a free pair.", min=0, max=MAX_PORT)
    ] = 9000,
    world: Annotated[Path | None, flag("FILE", "Accounts, characters, ground and things to use.")] = None,
    loss: LossFlag = 0.0,
    duplicate: Annotated[float, flag("P", "The chance that a datagram comes twice.", callback=chance)] = 0.0,
    reorder: Annotated[float, flag("P", "The chance of a 20 to 300 ms delay.", callback=chance)] = 0.0,
    delay: Annotated[float, flag("S", "The seconds that every datagram takes.", callback=_seconds)] = 0.0,
    seed: Annotated[int, flag("N", "Decides the faults and the server's own choices.")] = 0,
    max_sessions: Annotated[
        int, flag("N", "Logins beyond this are refused.", min=1, max=_MOST_SESSIONS)
    ] = DEFAULT_SETTINGS.max_sessions,
    one_spot: Annotated[
        bool, typer.Option("--one-spot", help="Start new characters on exactly one spot, as ACE does.")
    ] = False,
    academy: Annotated[
        bool, typer.Option("--academy", help="Start created characters in the Training Academy, as ACE does.")
    ] = False,
    _config: ConfigFlag = DEFAULT_CONFIG,
) -> None:
    """Run a practice server on 127.0.0.1, with ACE's protocol and rules, until Ctrl-C."""
    settings = Settings(max_sessions=max_sessions, one_spot=one_spot, academy=academy)
    prepared = None if world is None else _read_world(world, settings)
    server = Server(settings, world=prepared, seed=seed, epoch=time.time())
    try:
        practice = PracticeServer(
            server, port=port, faults=Faults(loss, duplicate, reorder, delay), seed=seed
        )
    except PortError as error:
        fail(f"{error}. Choose another with --port; the server needs that port and the next.")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: practice.stop())
    print_line(f"listening on {HOST}:{practice.port} and {practice.port + 1}")
    sys.stdout.flush()
    practice.serve_forever()


def _read_world(path: Path, settings: Settings) -> World:
    try:
        return parse_world(read_text(path), settings)
    except UnreadableError as error:
        refuse(f"{path}: {error}")
    except WorldFileError as error:
        refuse(*(f"{path}: {problem}" for problem in error.problems))
