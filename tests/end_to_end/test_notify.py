"""A farm in this process tells a service on loopback."""

import json
import subprocess
import sys
import threading

import pytest

from farm.app import Farm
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


def test_the_farm_itself_loads_nothing_that_notifies():
    script = "import sys, farm.app; print({'apprise', 'farm.notify.delivery'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], env=ENVIRONMENT, text=True) == "set()\n"
