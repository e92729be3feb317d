"""What differs on Windows. Where its ways can be imitated, the test runs everywhere."""

import ctypes
import selectors
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from actors import descriptors
from actors.system import SystemNetwork
from farm.app import Farm
from farm.cli import log
from farm.cli.closing import TIME_GIVEN, WINDOW_CLASS, WM_ENDSESSION
from farm.config.load import load_config
from farm.control.lock import StartError
from farm.control.runs import read_runs
from farm.history.database import connect
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.processes import ENVIRONMENT, eventually
from tests.virtual import config_from, hands

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows does this")

TYPER_ON_WINDOWS = """
import os, types, typer.core
typer.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
from farm.cli.entry import main
main()
"""
# Windows starts a thread at kernel32's CtrlRoutine to deliver a console's event, and so does this.
CONSOLE = """import ctypes, pathlib, threading, time
from farm.api import Behaviour
def deliver(word=pathlib.Path("event")):
    while not (word.exists() and word.read_text()):
        time.sleep(0.05)
    ctypes.WinDLL("kernel32").CtrlRoutine(int(word.read_text()))
class Console(Behaviour): ...
threading.Thread(target=deliver, daemon=True).start()
"""
CTRL_C, CTRL_BREAK, CLOSE = "012"


def start(folder):
    return Farm(load_config(folder.path / "farm.toml", {}), {})


def test_text_and_targets_arrive_as_typed(folder, user, server):
    text = "~/ $WORD %WORD%"
    folder.configure(server.port, hands(1))
    (folder.path / "history.txt").touch()
    with start(folder):
        user("wait --timeout 60")
        command = [sys.executable, "-c", TYPER_ON_WINDOWS, "say", "h*", text]
        subprocess.run(command, cwd=folder.path, env=ENVIRONMENT | {"WORD": "secret"}, check=True)
        said = eventually(lambda: server.call(lambda running: list(running.world.chat_log)))
    assert [line.text for line in said] == [text]


@pytest.fixture
def with_select(monkeypatch):
    monkeypatch.setattr(selectors, "DefaultSelector", selectors.SelectSelector)


@pytest.mark.usefixtures("with_select")
def test_the_size_of_select_is_found_out():
    # python.org's builds for Windows, Linux and macOS, and conda's for Windows.
    assert descriptors._select_size() in {512, 1024, 2048}  # noqa: SLF001


@pytest.mark.usefixtures("with_select")
def test_more_sessions_than_select_can_watch_are_refused(monkeypatch):
    monkeypatch.setattr(descriptors, "_select_size", lambda: 3)
    assert descriptors.shortage(config_from(hands(2)), idle=False) is None
    assert "watch 2 sessions at once, and this farm needs 3" in descriptors.shortage(
        config_from(hands(3)), idle=False
    )
    with closing(SystemNetwork()) as network, ExitStack() as sockets:
        for _ in range(2):
            sockets.callback(network.open("127.0.0.1", print).close)
        with pytest.raises(OSError, match=r"only 2 sessions.*several farms"):
            network.open("127.0.0.1", print)


@pytest.mark.usefixtures("with_select")
def test_a_load_test_of_more_than_select_can_watch_does_not_begin(folder, server, monkeypatch):
    monkeypatch.setattr(descriptors, "_select_size", lambda: 3)
    folder.configure(server.port, hands(3) + 'online = "manual"')
    with pytest.raises(StartError, match="this farm needs 3"):
        Farm(load_config(folder.path / "farm.toml", {}), {}, load=object())


def test_a_database_opens_at_a_path_that_begins_like_a_network_share(tmp_path):
    path = Path(("\\\\?\\" if sys.platform == "win32" else "/") + str(tmp_path), "50% #1.db")
    with closing(connect(path, "rwc")) as database:
        database.execute("CREATE TABLE kept (value)")
    assert [each.name for each in tmp_path.iterdir()] == ["50% #1.db"]


def test_a_stop_that_is_cut_short_disconnects_and_records_its_end(folder, user):
    with PracticeServer(Settings(logoff_seconds=3600)) as server:
        folder.configure(server.port, hands(1))
        with start(folder) as farm:
            user("wait --timeout 60")
            farm.stop()
            user.logged("state_changed", "logging_off")
            farm.disconnect()
            eventually(lambda: "offline" in user("history --kind state_changed").splitlines()[-1], within=20)
    assert read_runs(folder.path / "farm.state")[-1].stranded == ["h01"]


@on_windows
@pytest.mark.parametrize("event", [CTRL_C, CTRL_BREAK, CLOSE, "shutdown"])
def test_however_windows_ends_a_farm_it_logs_off_and_writes_its_history(folder, user, event):
    (folder.path / "console.py").write_text(CONSOLE)
    with PracticeServer(Settings(logoff_seconds=TIME_GIVEN + 1)) as server:
        folder.configure(server.port, hands(1) + 'behaviours = ["console.py:Console"]')
        farm = folder.start("run")
        user("wait --timeout 60")
        if event == "shutdown":
            ctypes.windll.user32.SendNotifyMessageW(window_of(folder), WM_ENDSESSION, 1, 0)
        else:
            (folder.path / "event").write_text(event)
        assert farm.wait(60) == 0, folder.log
        eventually(lambda: not server.call(lambda running: running.world.players), within=20)
    states = [each["data"]["to"] for each in user.history("--kind state_changed")]
    assert states[-2:] == ["logging_off", "offline"]
    run = read_runs(folder.path / "farm.state")[-1]
    assert (run.failures, run.stranded) == ([], [] if event in {CTRL_C, CTRL_BREAK} else ["h01"])


def window_of(folder):
    """The hidden window of the farm in this folder, and not of any other on the machine."""
    user32, window, pid = ctypes.windll.user32, None, ctypes.c_ulong()
    while window := user32.FindWindowExW(None, window, WINDOW_CLASS, None):
        user32.GetWindowThreadProcessId(window, ctypes.byref(pid))
        if pid.value == read_runs(folder.path / "farm.state")[-1].pid:
            return window
    return pytest.fail("the farm has no window")


@on_windows
def test_a_control_file_held_open_lets_a_farm_stop_and_is_named_at_the_next_start(folder, user, server):
    folder.configure(server.port, hands(1))
    farm = folder.start("run")
    with (folder.path / "farm.state" / "control.json").open():
        user("stop")
        assert farm.wait(60) == 0
        user("status", code=3)
        done = folder.run("run")
    assert done.returncode == 2
    assert "control.json: cannot be written" in done.stderr
    assert "Traceback" not in folder.log + done.stderr


@on_windows
def test_a_log_file_that_is_held_open_grows_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "FILE_BYTES", 1)
    for data in (b"a", b"b"):
        log.append_to(tmp_path / "log", data)
    with (tmp_path / "log").open():
        for data in (b"c", b"d"):
            log.append_to(tmp_path / "log", data)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"log": "bcd", "log.1": "a"}
