"""What `farm stop` and the next start learn of a farm's end, and code that hangs while it loads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from farm.api import UsageError, connect
from farm.app import Farm
from farm.config.load import load_config
from farm.control.runs import read_runs, record_end, record_start
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.processes import eventually

ORLA = '[accounts.orla]\ncreate.name = "Orla"\n'
SLOW = """import gate
from farm.api import Behaviour
class Slow(Behaviour): ...
gate.reached.set(); gate.opened.wait()
"""


@pytest.fixture
def gate(folder, monkeypatch):
    """Holds up the loading of `slow.py` until the test is over."""
    gate = SimpleNamespace(reached=threading.Event(), opened=threading.Event())
    monkeypatch.setitem(sys.modules, "gate", gate)
    monkeypatch.setattr("farm.config.time_limit.LOAD_TIMEOUT", 0.5)
    (folder.path / "slow.py").write_text(SLOW)
    yield gate
    gate.opened.set()


def start(folder):
    return Farm(load_config(folder.path / "farm.toml", {}), {})


def test_stop_and_the_next_start_name_a_logoff_that_was_never_confirmed(folder, user, monkeypatch):
    monkeypatch.setattr("actors.coordinator.STOP_TIMEOUT", 0.1)
    with PracticeServer(Settings(logoff_seconds=3600)) as server, ThreadPoolExecutor() as threads:
        folder.configure(server.port, ORLA)
        with start(folder) as farm:
            user("wait --timeout 60")
            stop = threads.submit(folder.run, "stop")
            eventually(lambda: farm.stopping)
        assert stop.result().returncode == 1
        assert "never confirmed the logoff of 1 character (orla)" in stop.result().stderr
        with start(folder) as farm:
            assert farm.previous_run.stranded == ["orla"]


def test_a_run_with_no_end_on_record_was_killed(tmp_path):
    assert record_start(tmp_path) is None
    assert "killed" in record_start(tmp_path).problems[0]


def test_an_ending_takes_no_new_space_since_the_disk_may_be_full(tmp_path):
    record_start(tmp_path)
    before = (tmp_path / "runs.json").stat()
    record_end(tmp_path, ["history.db: disk full"])
    record_end(tmp_path, ["ended by its deadline"])
    after = (tmp_path / "runs.json").stat()
    assert (after.st_ino, after.st_size) == (before.st_ino, before.st_size)
    assert read_runs(tmp_path)[-1].problems == ["history.db: disk full", "ended by its deadline"]


@pytest.mark.usefixtures("gate")
@pytest.mark.parametrize("command", ["check", "check --json"])
def test_check_names_the_line_at_which_loading_hangs(folder, user, command):
    folder.configure(9000, ORLA + 'behaviours = ["slow.py:Slow"]')
    assert "slow.py, line 4: still loading" in user(command, code=2)


def test_a_reload_that_hangs_fails_each_time_and_changes_nothing(folder, server, gate):
    folder.configure(server.port, ORLA)
    with start(folder), connect(folder.path / "farm.toml") as farm:
        folder.configure(server.port, ORLA + 'behaviours = ["slow.py:Slow"]')
        for _ in range(2):
            with pytest.raises(UsageError, match=r"slow\.py.*: still loading"):
                farm.reload()
        assert gate.reached.is_set()
        assert farm.status()["accounts"][0]["behaviours"] == []
