"""`farm status` and `farm wait`."""

import time
from pathlib import Path
from typing import Annotated, cast

import typer
from filelock import FileLock, Timeout

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.output import print_json, show
from farm.cli.progress import progress
from farm.cli.remote import exit_on_refusal, timeout_or_exit
from farm.cli.views.status import Status, failures, render_status, summary, unmet
from farm.control.client import Client, NoFarmError
from farm.control.endpoint import LOCK_NAME

POLL_INTERVAL = 0.2
START_UP_GRACE = 2.2
"""How long `wait` looks for a farm, so that it can directly follow `farm run &`."""

app = typer.Typer()


@app.command(epilog="Example: farm status -c farm-demo/farm.toml")
def status(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Show the running farm's accounts and fellowships, and why any is not as wanted."""
    with exit_on_refusal(), Client(state_dir_or_exit(config)) as client:
        current = _status_of(client)
    if as_json:
        print_json(current)
    else:
        show(render_status(current))


@app.command(epilog="Example: farm wait --timeout 2m && echo everyone is in")
def wait(
    config: ConfigFlag = DEFAULT_CONFIG,
    timeout: Annotated[
        str | None,
        typer.Option(metavar="S", help="Give up after this long, such as 90 or 2m. Default: never."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Wait until the running farm is ready. Exits 1 as soon as a wanted account has failed."""
    seconds = timeout_or_exit(timeout)
    give_up_at = time.monotonic() + seconds
    with (
        exit_on_refusal(),
        _await_farm(state_dir_or_exit(config), give_up_at) as client,
        progress("waiting") as update,
    ):
        current = _status_of(client)
        while not (_is_ready(current) or failures(current)) and (left := give_up_at - time.monotonic()) > 0:
            update(summary(current).plain)
            time.sleep(min(POLL_INTERVAL, left))
            current = _status_of(client)
    if as_json:
        print_json(current)
    else:
        show(summary(current))
    if not _is_ready(current):
        fail(Exit.FAILED, *(failures(current) or [f"not ready after {seconds:g} s", *unmet(current)]))


def _await_farm(state_dir: Path, give_up_at: float) -> Client:
    appear_by = time.monotonic() + START_UP_GRACE
    while True:
        try:
            return Client(state_dir)
        except NoFarmError:
            next_look = time.monotonic() + POLL_INTERVAL
            if next_look > give_up_at or (next_look > appear_by and not _is_taken(state_dir)):
                raise
        time.sleep(POLL_INTERVAL)


def _is_taken(state_dir: Path) -> bool:
    """Whether a farm holds the lock. It takes that first, and listens only once its database is ready."""
    lock = state_dir / LOCK_NAME
    try:
        if lock.exists():
            with FileLock(lock, blocking=False):
                pass
    except OSError as error:
        return isinstance(error, Timeout)
    return False


def _status_of(client: Client) -> Status:
    return cast("Status", client.request("status"))


def _is_ready(current: Status) -> bool:
    return bool(current["ready"] and not current["stopping"])
