import errno
import json
import subprocess
import sys

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from actors.control import Control
from farm.cli.main import app
from farm.control.endpoint import read_endpoint
from farm.control.presence import announce, retract
from tests.statuses import account, status

READY = status(account(), ready=True)
WAITING = status(account(), account("pell", "backoff", reason="server full"))
BROKEN = status(account("pell", "failed", reason="wrong password"))

# A farm that dies at its first request, with no chance to clean up.
DOOMED_FARM = """
import os, pathlib, sys
from actors.control import Control
Control.start(pathlib.Path(sys.argv[1]), lambda *_: os._exit(9), print)
print("listening", flush=True)
"""


@pytest.fixture
def state_dir(tmp_path, monkeypatch):
    monkeypatch.setattr("farm.cli.commands.status.POLL_INTERVAL", 0.01)
    monkeypatch.setattr("farm.cli.commands.status.START_UP_GRACE", 0.05)
    monkeypatch.setenv("FARM_CONFIG", str(tmp_path / "farm.toml"))
    (tmp_path / "farm.toml").write_text('[accounts.orla]\npassword_env = "NOT_SET_ANYWHERE"\n')
    (tmp_path / "farm.state").mkdir()
    return tmp_path / "farm.state"


@pytest.fixture
def serve(state_dir):
    """Starts a farm that gives these statuses in turn, and the last one from then on."""
    started = []

    def serve(*statuses):
        turns = iter(statuses)
        started.append(
            Control.start(state_dir, lambda _, respond: respond.result(next(turns, statuses[-1])), print)
        )

    yield serve
    for control in started:
        control.stop(timeout=10)


def farm(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_status_prints_the_farms_object_as_json_and_needs_no_password(serve):
    serve(WAITING)
    result = farm("status", "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, WAITING)


def test_status_prints_a_summary_and_a_table(serve):
    serve(WAITING)
    output = farm("status").stdout
    assert output.startswith("Not ready: 1 of 2 in the world")
    assert "server full" in output


def test_wait_returns_once_the_farm_is_ready(serve):
    serve(WAITING, WAITING, READY)
    result = farm("wait", "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, READY)


def test_wait_gives_up_as_soon_as_a_wanted_account_has_failed(serve):
    serve(WAITING, BROKEN, READY)
    result = farm("wait")
    assert (result.exit_code, result.stderr.splitlines()[0]) == (1, "pell: failed: wrong password")
    assert "--retry-failed" in result.stderr


def test_wait_names_what_is_missing_at_the_timeout(serve):
    serve(WAITING)
    result = farm("wait", "--timeout", "50ms")
    assert (result.exit_code, result.stderr) == (1, "not ready after 0.05 s\npell: backoff: server full\n")


def test_a_stopping_farm_is_never_ready(serve):
    serve(status(ready=True, stopping=True))
    assert farm("wait", "--timeout", "0").exit_code == 1


def test_wait_looks_again_for_a_farm_that_is_just_starting(serve, monkeypatch):
    monkeypatch.setattr("farm.cli.commands.status.START_UP_GRACE", 10)
    monkeypatch.setattr("time.sleep", lambda _: serve(READY))
    assert farm("wait").exit_code == 0


def test_wait_outlasts_a_slow_start_for_as_long_as_the_farm_holds_the_lock(serve, state_dir, monkeypatch):
    monkeypatch.setattr("farm.cli.commands.status.START_UP_GRACE", 0)
    lock = FileLock(state_dir / "lock")
    lock.acquire()
    monkeypatch.setattr("time.sleep", lambda _: lock.release())
    assert farm("wait").exit_code == 3
    with lock:
        monkeypatch.setattr("time.sleep", lambda _: serve(READY))
        assert farm("wait").exit_code == 0


def test_wait_outlasts_a_farm_that_still_loads_its_behaviours_unless_it_dies(serve, state_dir, monkeypatch):
    monkeypatch.setattr("farm.cli.commands.status.START_UP_GRACE", 0)
    announce(state_dir)
    assert "still starting" in farm("wait", "--timeout", "20ms").stderr
    monkeypatch.setattr("time.sleep", lambda _: retract(state_dir))
    assert "no farm is running" in farm("wait").stderr
    announce(state_dir)
    monkeypatch.setattr("time.sleep", lambda _: serve(READY))
    assert farm("wait").exit_code == 0


def refuse_to_read(_state_dir):
    raise PermissionError(errno.EACCES, "Permission denied")


def test_wait_looks_again_at_an_endpoint_that_is_being_moved_into_place(serve, monkeypatch):
    serve(READY)
    monkeypatch.setattr("farm.control.client.read_endpoint", refuse_to_read)
    monkeypatch.setattr(
        "time.sleep", lambda _: monkeypatch.setattr("farm.control.client.read_endpoint", read_endpoint)
    )
    assert farm("wait").exit_code == 0


def test_wait_names_an_endpoint_that_stays_unreadable(serve, monkeypatch):
    serve(READY)
    monkeypatch.setattr("farm.control.client.read_endpoint", refuse_to_read)
    monkeypatch.setattr("farm.cli.commands.status.UNREADABLE_GRACE", 0.01)
    result = farm("wait")
    assert result.exit_code == 1
    assert "control.json: cannot be read: Permission denied" in result.stderr


def test_status_says_what_history_has_lost(serve):
    serve(READY | {"history": {"problem": None, "queued": 0, "dropped": 12}})
    assert "Events lost from history since the farm started: 12" in farm("status").stdout


@pytest.mark.usefixtures("state_dir")
@pytest.mark.parametrize("timeout", ["soon", "-1", "nan"])
def test_a_bad_timeout_is_bad_usage(timeout):
    result = farm("wait", "--timeout", timeout)
    assert result.exit_code == 2
    assert result.stderr.startswith("--timeout:")


@pytest.mark.usefixtures("state_dir")
@pytest.mark.parametrize("command", ["status", "wait", "stop"])
def test_without_a_farm_a_command_exits_3(command):
    result = farm(command)
    assert (result.exit_code, result.stdout) == (3, "")
    assert "no farm is running" in result.stderr


def test_a_farm_that_dies_mid_request_and_the_file_that_it_leaves_both_give_exit_3(state_dir):
    with subprocess.Popen([sys.executable, "-c", DOOMED_FARM, state_dir], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().strip() == b"listening"
            assert farm("status").exit_code == 3
            assert process.wait(timeout=10) == 9
        finally:
            process.kill()
    assert (state_dir / "control.json").exists()
    assert farm("status").exit_code == 3
