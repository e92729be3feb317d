"""The commands that watch a running farm: `farm status`, `farm wait` and `farm top`."""

import sys
import time
from math import inf
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail, flag, refuse, seconds_in
from farm.cli.output import print_error, print_json, progress, show
from farm.cli.views.status import Status, failures, render_status, summary, unmet
from farm.control.client import Client, NoFarmError
from farm.control.finding import find_state_dir
from farm.control.lock import is_locked
from farm.control.presence import present
from farm.control.protocol import RequestError

POLL_INTERVAL = 0.2
START_UP_GRACE = 2.2
"""How long `wait` looks for a farm's process, so that it can directly follow `farm run &`.

`farm run` shows itself after about as much work as `wait` has done by then, so a busy machine slows both.
"""
UNREADABLE_GRACE = 1.0
"""How long `control.json` may be unreadable. On Windows it is, while a farm moves it into place."""

app = typer.Typer()


@app.command(epilog="Example: farm status -c farm-demo/farm.toml")
def status(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Show the running farm's accounts and fellowships, and why any is not as wanted."""
    with Client(find_state_dir(config, print_error)) as client:
        current = client.request("status")
    if as_json:
        print_json(current)
    else:
        show(render_status(current))


@app.command(epilog="Example: farm wait --timeout 2m")
def wait(
    config: ConfigFlag = DEFAULT_CONFIG,
    timeout: Annotated[
        str | None, flag("S", "Give up after this long, such as 90 or 2m. Default: never.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Wait until the running farm is ready. Exits 1 as soon as a wanted account has failed."""
    seconds = seconds_in(timeout)
    give_up_at = time.monotonic() + seconds
    state_dir = find_state_dir(config, print_error)
    with (
        progress("waiting") as update,
        _await_farm(state_dir, give_up_at) as client,
    ):
        current = client.request("status")
        while not (_is_ready(current) or failures(current)) and (left := give_up_at - time.monotonic()) > 0:
            update(summary(current).plain)
            time.sleep(min(POLL_INTERVAL, left))
            current = client.request("status")
    if as_json:
        print_json(current)
    else:
        show(summary(current))
    if not _is_ready(current):
        fail(*(failures(current) or [f"not ready after {seconds:g} s", *unmet(current)]))


def _await_farm(state_dir: Path, give_up_at: float) -> Client:
    appear_by = time.monotonic() + START_UP_GRACE
    readable_by = inf
    while True:
        try:
            return Client(state_dir)
        except NoFarmError:
            now = time.monotonic()
            if now >= give_up_at or (now >= appear_by and not (present(state_dir) or is_locked(state_dir))):
                raise
        except RequestError:
            now = time.monotonic()
            readable_by = min(readable_by, now + UNREADABLE_GRACE)
            if now >= min(give_up_at, readable_by):
                raise
        time.sleep(min(POLL_INTERVAL, give_up_at - now))


def _is_ready(current: Status) -> bool:
    return bool(current["ready"] and not current["stopping"])


@app.command(epilog="Example: farm top -c farm-demo/farm.toml")
def top(config: ConfigFlag = DEFAULT_CONFIG) -> None:
    """Watch and steer the running farm on a live screen."""
    state_dir = find_state_dir(config, print_error)
    if not _on_terminal():
        refuse("farm top needs a terminal; in a script, use `farm status` or `farm events`")
    # `farm --help` imports this module, and should not wait for Textual.
    from farm.cli.top.app import Top  # noqa: PLC0415
    from farm.cli.top.link import Link  # noqa: PLC0415

    with Link(state_dir) as link:
        screen = Top(link)
        screen.run()
    raise typer.Exit(screen.return_code or Exit.DONE)


def _on_terminal() -> bool:
    """Whether all three streams are a terminal. Textual draws on standard error."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
