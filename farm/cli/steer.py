"""Commands that steer a running farm: `farm stop`."""

import time
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock, Timeout

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.remote import exit_on_refusal, timeout_or_exit
from farm.cli.terminal import print_error, print_line
from farm.control.client import Client
from farm.control.endpoint import LOCK_NAME, Endpoint, read_endpoint

POLL_INTERVAL = 0.05

app = typer.Typer()


@app.command(epilog="Example: farm stop -c farm-demo/farm.toml")
def stop(
    config: ConfigFlag = DEFAULT_CONFIG,
    timeout: Annotated[
        str, typer.Option(metavar="S", help="How long to wait for it. The farm goes on stopping afterwards.")
    ] = "2m",
) -> None:
    """Log everyone off and end the running farm. Returns when it has exited."""
    seconds = timeout_or_exit(timeout)
    state_dir = state_dir_or_exit(config)
    with exit_on_refusal(), Client(state_dir) as client:
        client.request("stop")
    print_error("logging off...")
    give_up_at = time.monotonic() + seconds
    while not _has_exited(state_dir, client.endpoint):
        if time.monotonic() >= give_up_at:
            fail(
                Exit.FAILED,
                f"the farm (pid {client.endpoint.pid}) is still stopping after {seconds:g} s; "
                "`farm status` shows who is left",
            )
        time.sleep(POLL_INTERVAL)
    print_line("stopped")


def _has_exited(state_dir: Path, farm: Endpoint) -> bool:
    # A supervisor may have started the next farm, and that one holds the lock now.
    if read_endpoint(state_dir) not in {farm, None}:
        return True
    try:
        with FileLock(state_dir / LOCK_NAME, blocking=False):
            return True
    except Timeout:
        return False
