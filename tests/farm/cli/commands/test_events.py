import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from actors.control import Control
from actors.feed import Feed
from farm.cli.main import app
from farm.history.database import open_database
from farm.history.writer import write_batch
from farm.model.entry import Entry
from farm.model.facts import KnownCharacter, Remember
from tests.farm.cli.commands.test_status import DOOMED_FARM
from tests.processes import ENVIRONMENT, FARM
from tests.statuses import account, status

TIMEOUT = 30
TELL = Entry(time=1.0, kind="tell", account="orla", data={"sender": "Ash", "text": "hi\x1b[2J\n[b]"})
CHAT = Entry(time=2.0, kind="chat", account="pell", data={"channel": "trade", "sender": "Ash", "text": "wts"})
DEATH = Entry(time=3.0, kind="death", account="pell", data={"text": ""})


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("FARM_CONFIG", str(tmp_path / "farm.toml"))
    (tmp_path / "farm.toml").write_text(
        '[servers.home]\nhost = "127.0.0.1"\n[defaults]\npassword_env = "NOT_SET_ANYWHERE"\n'
        '[accounts.orla]\n[accounts.pell]\ntags = ["mules"]\n'
    )
    (tmp_path / "farm.state").mkdir()
    return tmp_path / "farm.toml"


@pytest.fixture
def farm(config):
    feed, answer = Feed(), status(account("orla"), account("pell"))
    control = Control.start(config.with_suffix(".state"), lambda _, reply: reply.result(answer), print, feed)
    yield SimpleNamespace(feed=feed, control=control)
    control.stop(timeout=TIMEOUT)


@pytest.fixture
def follow(farm, monkeypatch):
    """Runs the command on a farm that has three events once it is followed, and then ends."""

    def happen():
        for entry in (TELL, CHAT, DEATH):
            farm.feed.publish(entry, None)
        farm.control.stop(timeout=TIMEOUT)

    monkeypatch.setattr(
        "farm.cli.commands.events.print_error", lambda _: threading.Thread(target=happen).start()
    )
    return events


@pytest.fixture
def process(farm, config):
    command, pipe = [*FARM, "events", "--json", "-c", config], subprocess.PIPE
    environment = {name: value for name, value in ENVIRONMENT.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True) as process:
        watchdog = threading.Timer(TIMEOUT, process.kill)
        watchdog.start()
        try:
            assert process.stderr.readline().startswith("following")
            farm.feed.publish(TELL, 7)
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def events(*arguments):
    return CliRunner().invoke(app, ["events", *arguments], catch_exceptions=False)


def test_events_are_worded_as_in_history_and_stay_text_until_the_farm_ends_with_exit_3(follow):
    result = follow("--kind", "tell,chat")
    assert [line.split(maxsplit=4)[2:] for line in result.stdout.splitlines()] == [
        ["orla", "tell", r"Ash tells: hi\x1b[2J\n[b]"],
        ["pell", "chat", "[trade] Ash: wts"],
    ]
    assert (result.exit_code, "has ended" in result.stderr) == (3, True)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_password_in_a_tell_is_not_printed(follow, monkeypatch, flags):
    monkeypatch.setitem(TELL.data, "text", "try sesame")
    monkeypatch.setitem(TELL.data, "shown_text", "try [hidden]")
    printed = follow(*flags).stdout
    assert ("try [hidden]" in printed, "sesame" in printed) == (True, False)


def test_a_target_picks_the_accounts(follow):
    lines = follow("--account", "tag:mules", "--json").stdout.splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["chat", "death"]


@pytest.mark.usefixtures("farm")
@pytest.mark.parametrize(("flag", "value", "hint"), [("--kind", "tel", "tell"), ("--account", "orl", "orla")])
def test_an_unknown_kind_or_account_is_bad_usage(flag, value, hint):
    result = events(flag, value)
    assert (result.exit_code, result.stderr.startswith(flag), hint in result.stderr) == (2, True, True)


def test_no_farm_and_one_killed_mid_request_both_give_exit_3_within_3_seconds(config):
    command = [sys.executable, "-c", DOOMED_FARM, config.with_suffix(".state")]
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, stdout=subprocess.PIPE) as doomed:
        try:
            assert doomed.stdout.readline().strip() == b"listening"
            for words in ("has ended", "no farm"):
                result = pool.submit(events).result(timeout=3)
                assert (result.exit_code, words in result.stderr) == (3, True)
        finally:
            doomed.kill()


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process")
def test_each_line_is_flushed_and_ctrl_c_exits_0(process):
    assert json.loads(process.stdout.readline())["id"] == 7
    process.send_signal(signal.SIGINT)
    assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_closed_pipe_ends_it_quietly(farm, process):
    process.stdout.readline()
    process.stdout.close()
    farm.feed.publish(TELL, 8)
    assert (process.wait(), process.stderr.read()) == (1, "")


def test_a_name_from_a_stored_roster_picks_its_account(follow, config):
    engine = open_database(config.with_suffix(".state"))
    write_batch(engine, [], [Remember(KnownCharacter("pell", 1, "Pell Packs", deleting=False, level=1))])
    engine.dispose()
    lines = follow("--account", "all", "--account", "!pell packs", "--json").stdout.splitlines()
    assert [json.loads(line)["account"] for line in lines] == ["orla"]
