import errno
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from farm.cli import streams
from farm.cli.streams import Outlet
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.farm.cli.test_main import every_command
from tests.processes import ENVIRONMENT, FARM, Folder, eventually, full_pipe
from tests.virtual import hands

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, fork and a pty")


def notice(count):
    return b"lost %d\n" % count


def test_a_blocked_outlet_drops_what_does_not_fit_and_says_so_once_it_flows(monkeypatch):
    monkeypatch.setattr(streams, "MAX_QUEUED_BYTES", 4)
    flowing, written = threading.Event(), []
    outlet = Outlet("test", lambda data: flowing.wait() and written.append(data), notice)
    for number in range(5):
        outlet.put(b"%d\n" % number)
    assert (outlet.queued, outlet.dropped, "blocked" in outlet.problem) == (2, 3, True)
    flowing.set()
    assert outlet.empties_within(30)
    assert (written, outlet.problem) == ([b"0\n", b"1\n", b"lost 3\n"], None)


def test_an_outlet_outlasts_a_full_disk():
    written = []

    def write(data):
        if data == b"first\n":
            raise OSError(errno.ENOSPC, "No space")
        written.append(data)

    outlet = Outlet("test", write, notice)
    outlet.put(b"first\n")
    assert (outlet.empties_within(30), outlet.problem) == (True, "No space")
    outlet.put(b"second\n")
    assert (outlet.empties_within(30), outlet.problem, written) == (True, None, [b"second\n", b"lost 1\n"])


@pytest.fixture
def server():
    with PracticeServer(Server(Settings(logoff_seconds=0.1))) as running:
        yield running


@pytest.fixture
def folder(tmp_path, server):
    folder = Folder(tmp_path)
    folder.configure(server.port, hands(1))
    yield folder
    folder.close()


def online(server):
    return server.call(lambda running: len(running.world.players))


@on_linux
def test_no_command_has_a_traceback_for_output_that_is_closed_full_or_missing(folder, server):
    folder.start("run")
    eventually(lambda: online(server))
    working = ["wait", "status", "status --json", "check", "history --csv", "why h01", "say h01 hello"]
    expected = {("full", f"{' '.join(each.values[0])} --help"): 1 for each in every_command()}
    for way, code in {"full": 1, "closed": 1, "missing": 0}.items():
        expected |= {(way, words): code for words in [*working, "--version"]}
        expected |= {(way, "nonsense"): 2, (way, "top"): 2}
    expected["full", "sim --port 0"] = 1
    subprocess.run(
        [sys.executable, Path(__file__).with_name("with_broken_output.py"), "results"],
        input=json.dumps(list(expected)).encode(),
        cwd=folder.path,
        env=ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    results = map(json.loads, (folder.path / "results").read_text().splitlines())
    assert {(way, words): ending for way, words, ending in results} == expected


@on_linux
@pytest.mark.parametrize(
    ("redirection", "ending"),
    [(">/dev/full", (1, "cannot write to standard output: No space left on device\n")), (">&-", (0, ""))],
)
def test_the_interpreter_has_nothing_to_add_as_it_exits(redirection, ending):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *FARM, "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == ending


@on_linux
def test_after_ctrl_s_a_farm_plays_and_logs_to_its_file_and_sigterm_ends_it(folder, server):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\x13")
    log = folder.path / "farm.log"
    command = [*FARM, "run", "--json", "--log-file", log]
    with subprocess.Popen(
        command, cwd=folder.path, env=ENVIRONMENT, stdout=terminal, stderr=terminal
    ) as farm:
        try:
            eventually(lambda: log.exists() and "] in_world " in log.read_text())
            assert folder.json("status")["log"]["queued"] >= 2
            farm.terminate()
            assert (farm.wait(60), online(server)) == (0, 0)
        finally:
            farm.kill()
            os.close(keyboard)
            os.close(terminal)
    assert "logging off" in log.read_text()
    assert "\x1b" not in log.read_text()


@on_linux
def test_a_run_that_ends_by_itself_logs_off_and_then_waits_for_the_reader_of_its_result(folder):
    log = folder.path / "farm.log"
    command = [*FARM, "run", "--until-ready", "--json", "--log-file", log]
    with (
        full_pipe() as (reading, writing),
        subprocess.Popen(command, cwd=folder.path, env=ENVIRONMENT, stdout=writing) as farm,
    ):
        try:
            eventually(lambda: log.exists() and "] offline " in log.read_text())
            with open(reading, closefd=False) as pipe:
                assert json.loads(next(line for line in pipe if line.strip()))["ready"]
            assert farm.wait(60) == 0
        finally:
            farm.kill()


def test_a_log_file_that_cannot_be_opened_is_named_with_its_key(folder):
    config = folder.path / "farm.toml"
    config.write_text(config.read_text().replace("[farm]\n", '[farm]\nlog_file = "none/farm.log"\n'))
    done = folder.run("run")
    assert done.returncode == 2
    assert f"farm.toml: farm.log_file: cannot write to {folder.path / 'none' / 'farm.log'}: " in done.stderr
