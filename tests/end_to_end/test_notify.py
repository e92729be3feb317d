"""A farm in this process tells a service on loopback."""

import json
import socket
import subprocess
import sys
import threading
from math import inf

import pytest

from farm.app import Farm, announce_failed_start
from farm.config.load import load_config
from farm.control.runs import record_start
from farm.notify.watcher import FILE_NAME
from tests.docs.guides import Guide
from tests.notify_services import TOKEN, Ntfy, serving
from tests.processes import ENVIRONMENT, eventually

ORLA = '[accounts.orla]\ncreate.name = "Orla"\n'


@pytest.fixture
def ntfy(monkeypatch):
    monkeypatch.setattr("farm.notify.watcher.POLL_INTERVAL", 0.02)
    monkeypatch.setattr("farm.notify.incidents.SETTLE", 0.05)
    monkeypatch.setattr("farm.notify.news.GATHERING", 0)
    with serving(Ntfy) as fake:
        yield fake


def notifying(*urls, more=""):
    return f"{ORLA}[notify]\nurls = {json.dumps(urls)}\n{more}"


def start(folder):
    return Farm(load_config(folder.path / "farm.toml", {}), {})


def owed(folder):
    stored = folder.path / "farm.state" / FILE_NAME
    return stored.exists() and json.loads(stored.read_bytes())["owed"]


def titles(ntfy):
    return [text.partition(" (farm.toml)\n")[0] for text in ntfy.texts]


def test_notify_test_says_how_each_url_went_and_repeats_none(folder, user, ntfy):
    folder.configure(9000, notifying(ntfy.url, f"{ntfy.url}2"))
    sent, refused = user("notify test", code=1).splitlines()
    assert (sent, titles(ntfy)) == ("URL 1 (ntfy): sent", ["Test"])
    assert (refused.startswith("URL 2 (ntfy): failed: "), TOKEN in refused) == (True, False)

    folder.configure(9000, notifying(ntfy.url))
    assert user.json("notify test") == {
        "results": [{"url": 1, "service": "ntfy", "ok": True, "detail": "sent"}]
    }
    folder.configure(9000, notifying(f"nonsense://{TOKEN}"))
    for command in ("check", "notify test"):
        said = user(command, code=2)
        assert ("notify.urls: URL 1: " in said, TOKEN in said) == (True, False)
    folder.configure(9000, ORLA)
    assert "no [notify] table" in user("notify test", code=2)


def test_the_guide_brings_the_message_that_it_shows(folder, user, server, ntfy):
    guide = Guide("notifications.md")
    (folder.path / "notify.txt").write_text(ntfy.url)
    (folder.path / "farm.toml").write_text(guide.config(server.port) + "[farm]\nmetrics = false")
    guide.follow(user, "notify test")
    with start(folder):
        user("wait")
        server.call(lambda running: running.operator.boot("orla", "Please see an admin"))
        eventually(lambda: ntfy.texts[1:])
    assert ntfy.texts[1:] == [guide.blocks("text")[0].strip()]


def test_a_duties_problem_is_shown_and_told_until_a_halt_ends_it(folder, user, server, ntfy):
    config = notifying(ntfy.url, more='after = "0s"').replace("[notify]", 'follow = "My Main"\n[notify]')
    folder.configure(server.port, config)
    with start(folder):
        eventually(lambda: "a duty of orla cannot be done" in str(titles(ntfy)).lower())
        problem = user.json("status")["accounts"][0]["play"]["problem"]
        assert "My Main" in problem
        assert all(problem in each for each in (ntfy.texts[-1], user("status"), user("why orla")))
        user("halt orla")
        eventually(lambda: "nothing is in the way now" in ntfy.texts[-1])
    assert "halt until `farm auto`: halted by `farm halt`" in user("why orla")


def test_a_reload_starts_and_changes_notifications_and_a_stop_is_no_news(
    folder, user, server, ntfy, logs, monkeypatch
):
    folder.configure(server.port, ORLA)
    with start(folder):
        user("wait")
        assert "notify" not in {each.name for each in threading.enumerate()}
        folder.configure(server.port, notifying(ntfy.url, more='on = ["levels", "report"]'))
        user("reload")
        server.call(lambda running: running.operator.set_level("Orla", 7))
        eventually(lambda: ntfy.texts == ["1 new level (farm.toml)\nOrla is now level 7"])
        days = [(0, 2**31)]
        monkeypatch.setattr("farm.notify.watcher.day_ending", lambda *_: days and days.pop())
        eventually(lambda: "1 character online" in ntfy.texts[-1])

        folder.configure(server.port, notifying(f"{ntfy.url}2"))
        user("reload")
        server.call(lambda running: running.operator.boot("orla"))
        eventually(lambda: user.json("status")["notify"]["problems"])
        status = user("status")
        folder.configure(server.port, notifying(ntfy.url))
        user("reload")
    assert "Messages are not arriving: URL 1 (ntfy)" in status
    assert titles(ntfy) == ["1 new level", "Daily report"]
    stored = b"".join(each.read_bytes() for each in (folder.path / "farm.state").iterdir() if each.is_file())
    assert TOKEN not in f"{status}{logs}{stored}"


@pytest.mark.usefixtures("logs")
def test_a_failure_is_told_before_the_exit_and_a_kill_at_the_next_start(folder, ntfy):
    folder.configure(9000, 'online = "manual"\n' + notifying(ntfy.url))
    state = folder.path / "farm.state"
    with start(folder) as farm:
        farm._fail("the coordinator failed with KeyError")  # noqa: SLF001
    assert "The coordinator failed with KeyError" in ntfy.texts[0]
    with start(folder):
        eventually(lambda: ntfy.texts[1:])
    record_start(state)
    (state / FILE_NAME).write_text("damaged")
    with start(folder):
        eventually(lambda: ntfy.texts[3:])
    assert titles(ntfy) == [
        f"{start}: the farm {what}"
        for what in ("stopped unasked", "was killed or it crashed")
        for start in ("Problem", "Over")
    ]


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize("change", ["restart", "reload"])
def test_a_problem_that_could_not_be_delivered_arrives_once_after_a_change(
    folder, user, server, ntfy, monkeypatch, change
):
    monkeypatch.setattr("farm.notify.watcher.LAST_MESSAGES_TIMEOUT", 0.2)
    with serving(Ntfy) as dead:
        dead.failing.extend([503] * 100)
        folder.configure(server.port, notifying(dead.url))
        with start(folder):
            user("wait")
            server.call(lambda running: running.operator.boot("orla"))
            # It is on disk while it waits, so a kill would not lose it either.
            eventually(lambda: dead.refused and owed(folder))
            folder.configure(server.port, notifying(ntfy.url))
            if change == "reload":
                user("reload")
                eventually(lambda: not owed(folder))
    with start(folder):
        eventually(lambda: not owed(folder))
    assert titles(ntfy) == ["Problem: orla banned or booted"]
    assert ntfy.texts[0].endswith("This message is late: it could not be delivered at first.")


@pytest.mark.usefixtures("logs")
def test_a_dispatcher_that_is_really_stuck_is_told_of(folder, ntfy, monkeypatch):
    class Stuck(threading.Event):
        deadline = inf

        def take_turn(self):
            with monkeypatch.context() as patched:
                patched.setattr("actors.dispatcher.STUCK_AFTER", 0.01)
                self.wait(60)

    folder.configure(9000, 'online = "manual"\n' + notifying(ntfy.url, more='after = "0s"'))
    with start(folder) as farm:
        eventually(lambda: farm._running).schedule(stuck := Stuck())  # noqa: SLF001
        eventually(lambda: ntfy.texts)
        stuck.set()
        eventually(lambda: ntfy.texts[1:])
    assert titles(ntfy) == ["Problem: the farm stalled", "Over: the farm stalled"]


@pytest.mark.usefixtures("logs")
def test_a_farm_that_cannot_start_says_so_once_unless_another_is_running(folder, ntfy):
    good = 'online = "manual"\n' + notifying(ntfy.url)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        folder.configure(9000, good, metrics=f'"127.0.0.1:{taken.getsockname()[1]}"')
        assert folder.run("run").returncode == 2
    assert "farm.metrics: cannot listen" in ntfy.texts[0]
    announce_failed_start(folder.path / "farm.toml", {}, "the same again")

    folder.configure(9000, good)
    with start(folder):
        eventually(lambda: ntfy.texts[1:])
        announce_failed_start(folder.path / "farm.toml", {}, "a farm is already running")

    folder.configure(9000, f'{good}[accounts.pell]\npasword = "s3cret"')
    assert folder.run("run").returncode == 2
    assert ('did you mean "password"' in ntfy.texts[2], "s3cret" in ntfy.texts[2]) == (True, False)
    assert titles(ntfy) == [f"{start}: the farm unable to start" for start in ("Problem", "Over", "Problem")]


def test_the_farm_itself_loads_nothing_that_notifies():
    script = "import sys, farm.app; print({'apprise', 'farm.notify.delivery'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], env=ENVIRONMENT, text=True) == "set()\n"
