import json
import re
import signal
import socket
import sqlite3
import sys
from contextlib import closing
from urllib.request import urlopen

import pytest

from farm.sim.link import Faults
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.processes import eventually
from tests.virtual import PASSWORD, hands, labels

needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these to a child")


def online(server):
    return server.call(lambda running: len(running.world.players))


def test_until_ready_prints_the_status_logs_off_and_leaves_its_history(folder, user, server):
    folder.configure(server.port, hands(18, 2))
    done = folder.run("run", "--until-ready", "--json", "--verbose")
    assert done.returncode == 0, done.stderr
    status = json.loads(done.stdout)
    assert status["ready"]
    assert [len(fellowship["members"]) for fellowship in status["fellowships"]] == [9, 9]
    assert online(server) == 0

    for kind in ("selector_assigned", "roster_changed", "option_flush"):
        assert {event["account"] for event in user.history(f"--kind {kind}")} == labels(1, 18)
    with closing(sqlite3.connect(folder.path / "farm.state" / "history.db")) as database:
        assert database.execute("SELECT count(*) FROM option_flushes").fetchone() == (18,)
    stored = b"".join(path.read_bytes() for path in (folder.path / "farm.state").iterdir())
    assert PASSWORD not in done.stdout + done.stderr + stored.decode("latin-1")


def test_a_farm_on_a_lossy_link_is_watched_and_stopped_from_outside(folder, user):
    with PracticeServer(Settings(logoff_seconds=0.2), faults=Faults(loss=0.1), seed=3) as server:
        folder.configure(server.port, hands(9, 1), metrics='"127.0.0.1:0"')
        farm = folder.start("run")
        assert folder.run("wait", "--timeout", "90").returncode == 0
        assert user.json("status")["fellowships"][0]["state"] == "formed"

        with urlopen(re.search(r"http://127[^']+", folder.log)[0]) as response:  # noqa: S310
            metrics = response.read().decode()
        assert len(re.findall(r"^farm_session_ticks_total\S+ [1-9]", metrics, re.MULTILINE)) == 9
        assert re.search(r"^farm_session_resend\S+ [1-9]", metrics, re.MULTILINE)

        assert folder.run("stop").returncode == 0
        assert farm.wait(10) == 0
    user("status", code=3)


@needs_signals
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_logs_everyone_off_and_commits_history(folder, user, server, number):
    folder.configure(server.port, hands(3, 1))
    farm = folder.start("run")
    user("wait --timeout 60")
    farm.send_signal(number)
    assert farm.wait(60) == 0
    assert online(server) == 0
    eventually(lambda: server.call(lambda running: running.world.live_sessions) == 0, within=30)
    states = [event["data"]["to"] for event in user.history("--account h02 --kind state_changed")]
    assert states[-2:] == ["logging_off", "offline"]


@needs_signals
def test_a_second_ctrl_c_does_not_wait_for_the_logoff(folder, user):
    with PracticeServer(Settings(logoff_seconds=3600)) as server:
        folder.configure(server.port, hands(1))
        farm = folder.start("run")
        user("wait --timeout 60")
        farm.send_signal(signal.SIGINT)
        eventually(lambda: "logging off" in folder.log)
        farm.send_signal(signal.SIGINT)
        assert farm.wait(20) == 1
        assert online(server) == 1


def test_a_wrong_password_is_reported_in_plain_words_and_tried_again_only_when_asked(folder, server):
    server.call(lambda running: running.world.add_account("h01", "another"))
    folder.configure(server.port, hands(1))
    done = folder.run("run", "--until-ready")
    assert done.returncode == 1
    assert "h01: failed: wrong password" in done.stderr
    assert PASSWORD not in done.stdout + done.stderr
    assert server.call(lambda running: running.world.login_attempts["h01"]) == 1

    server.call(lambda running: setattr(running.world.accounts["h01"], "password", PASSWORD))
    done = folder.run("run", "--until-ready")
    assert (done.returncode, "--retry-failed" in done.stderr) == (1, True)
    assert server.call(lambda running: running.world.login_attempts["h01"]) == 1

    assert folder.run("run", "--until-ready", "--retry-failed").returncode == 0
    with closing(sqlite3.connect(folder.path / "farm.state" / "history.db")) as database:
        assert database.execute("SELECT * FROM holds").fetchall() == []


def test_a_farm_that_is_not_ready_in_time_says_what_is_missing(folder):
    with PracticeServer(Settings(world_open=False)) as server:
        folder.configure(server.port, hands(1))
        done = folder.run("run", "--until-ready", "--timeout", "1")
    assert done.returncode == 1
    assert "did not become ready\nh01: " in done.stderr


def test_a_bad_config_gets_exit_2_with_the_key_and_the_cause(folder):
    folder.configure(9000, "[accounts.orla]\noptions = { AllowGiv = false }")
    done = folder.run("run")
    assert done.returncode == 2
    assert (
        done.stderr
        == 'farm.toml: accounts.orla.options: unknown option "AllowGiv"; did you mean "AllowGive"?\n'
    )
    assert not (folder.path / "farm.state").exists()


def test_a_second_farm_on_the_same_state_folder_is_refused(folder, user, server):
    folder.configure(server.port, hands(1))
    folder.start("run")
    endpoint = (folder.path / "farm.state" / "control.json").read_text()
    done = folder.run("run")
    assert (folder.path / "farm.state" / "control.json").read_text() == endpoint
    assert done.returncode == 2
    assert "already running" in done.stderr
    user("wait --timeout 60")


def test_a_metrics_port_that_is_taken_is_a_clear_error(folder, server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        folder.configure(server.port, hands(1), metrics=f'"127.0.0.1:{taken.getsockname()[1]}"')
        done = folder.run("run")
    assert done.returncode == 2
    assert "farm.metrics: cannot listen on" in done.stderr
    assert server.call(lambda running: running.world.login_attempts) == {}


def test_status_as_a_process_prints_what_the_full_command_line_does(folder, user, server):
    folder.configure(server.port, hands(1))
    folder.start("run")
    user("wait")
    (quick,), (full,) = (
        json.loads(folder.run("status", "--json").stdout)["accounts"],
        user.json("status")["accounts"],
    )
    assert (quick.keys(), quick["character"]) == (full.keys(), full["character"])
    assert folder.run("status", "-c", "farm.toml").stdout.startswith("Ready: 1 of 1")
