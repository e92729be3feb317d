"""Commands that change what a running farm wants: `up`, `down`, `release`, `resume`, `reload` and `stop`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import (
    DEFAULT_CONFIG,
    ConfigFlag,
    JsonFlag,
    fail,
    flag,
    refusing,
    seconds_in,
    wait_seconds,
)
from farm.cli.orders import Arguments, Target, ask, order
from farm.cli.output import print_error, print_json, print_line, progress
from farm.control.client import Client, NoFarmError
from farm.control.endpoint import read_endpoint
from farm.control.finding import find_state_dir
from farm.control.lock import is_locked
from farm.control.presence import ask_to_stop, is_present, present
from farm.control.runs import read_runs

POLL_INTERVAL = 0.05
DEFAULT_WAIT = "2m"

_WaitFlag = Annotated[
    bool, typer.Option("--wait", help="Return once the account is as asked, not once the order is stored.")
]
_TimeoutFlag = Annotated[
    str | None, flag("S", f"How long --wait waits. The order stays in force. Default: {DEFAULT_WAIT}.")
]

app = typer.Typer()


@order(app, "up", "farm up orla --wait")
def up(target: Target, wait: _WaitFlag = False, timeout: _TimeoutFlag = None) -> Arguments:
    """Keep accounts online until `down` or `resume`, and retry any that has failed."""
    return {"target": target, "wait": wait_seconds(timeout, DEFAULT_WAIT, wait=wait)}


@order(app, "down", "farm down tag:hands")
def down(target: Target, wait: _WaitFlag = False, timeout: _TimeoutFlag = None) -> Arguments:
    """Keep accounts offline until `up` or `resume`."""
    return {"target": target, "wait": wait_seconds(timeout, DEFAULT_WAIT, wait=wait)}


@order(app, "release", "farm release orla --for 2h --wait")
def release(
    target: Target,
    duration: Annotated[
        str | None, flag("D", "Resume after this long, such as 2h. Default: on resume.", "--for")
    ] = None,
    wait: _WaitFlag = False,
    timeout: _TimeoutFlag = None,
) -> Arguments:
    """Hand accounts over to a person: put their options back, log off and keep their seats."""
    return {"target": target, "duration": duration, "wait": wait_seconds(timeout, DEFAULT_WAIT, wait=wait)}


@order(app, "resume", "farm resume orla")
def resume(target: Target, wait: _WaitFlag = False, timeout: _TimeoutFlag = None) -> Arguments:
    """Take released accounts back. For any other account, undo its `up` or `down`."""
    return {"target": target, "wait": wait_seconds(timeout, DEFAULT_WAIT, wait=wait)}


@app.command(epilog="Example: farm reload")
def reload(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Have the running farm read its config again. A bad file changes nothing."""
    answer = ask(config, "reload")
    if as_json:
        print_json(answer)
        return
    print_error(*answer["warnings"])
    changes = [f"{how}: {', '.join(answer[how])}" for how in ("added", "changed", "removed") if answer[how]]
    print_line("; ".join(["reloaded", *(changes or ["no account changed"])]))


@app.command(epilog="Example: farm stop -c farm-demo/farm.toml")
def stop(
    config: ConfigFlag = DEFAULT_CONFIG,
    timeout: Annotated[str, flag("S", "How long to wait. The farm goes on stopping afterwards.")] = "2m",
) -> None:
    """Log everyone off and end the running farm. Returns when it has exited, with 1 if it ended badly."""
    seconds = seconds_in(timeout)
    state_dir = find_state_dir(config, print_error)
    pid = _tell_to_stop(state_dir)
    give_up_at = time.monotonic() + seconds
    with progress("logging off"):
        while not (gone := _has_exited(state_dir, pid)) and time.monotonic() < give_up_at:
            time.sleep(POLL_INTERVAL)
    if not gone:
        fail(f"the farm (pid {pid}) is still stopping after {seconds:g} s; `farm status` shows who is left")
    run = {each.pid: each for each in read_runs(state_dir)}.get(pid)
    if run and run.problems:
        fail(f"the farm (pid {pid}) has gone, but did not end well:", *run.problems)
    print_line("stopped")


def _tell_to_stop(state_dir: Path) -> int:
    """Tell the farm to stop, even if it is still starting, and return its pid."""
    try:
        with Client(state_dir) as client:
            client.request("stop")
    except NoFarmError:
        # A farm that listens and does not answer is suspended.
        if not (pids := present(state_dir)) or _listener(state_dir) in pids:
            raise
        with refusing(OSError):
            ask_to_stop(state_dir, pids[0])
        return pids[0]
    return client.endpoint.pid


def _has_exited(state_dir: Path, pid: int) -> bool:
    if is_present(state_dir, pid):
        return False
    # A farm inside another program shows only by the lock, which a supervisor's next farm may hold by now.
    return _listener(state_dir) not in {pid, None} or not is_locked(state_dir)


def _listener(state_dir: Path) -> int | None:
    try:
        return endpoint.pid if (endpoint := read_endpoint(state_dir)) else None
    except OSError:  # on Windows, also while the farm deletes the file
        return None
