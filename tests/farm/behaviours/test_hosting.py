import sqlite3
import sys
import threading
from contextlib import closing
from types import SimpleNamespace
from urllib.request import urlopen

import pytest

from farm.api import BehaviourProblem, Tell, UsageError
from farm.app import Farm
from farm.behaviours.breaker import Limit
from farm.behaviours.mailbox import Mailbox
from farm.config.load import load_config
from farm.sim.udp import PracticeServer
from tests.scripted_farm import QUICK, TIMEOUT, behaviours_of, eventually, scripted_farm, write_farm

CODE = """
import probe

class Echo(Behaviour):
    def on_start(self, bot):
        probe.calls.append(("start", bot.label, self.settings.get("word")))

    def on_enter_world(self, bot):
        probe.calls.append(("enter", bot.label, self.settings.get("word")))

    def on_leave_world(self, bot):
        probe.calls.append(("leave", bot.label))

    def on_stop(self, bot):
        probe.calls.append(("stop", bot.label, self.settings.get("word"), bot.say("bye").ok))

    def on_tell(self, bot, tell):
        bot.tell("Nobody", "refused")
        bot.tell(tell.sender, tell.text)

class Faulty(Behaviour):
    def on_tell(self, bot, tell):
        match tell.text:
            case "raise":
                raise ValueError("cannot reach " + self.settings["url"])
            case "exit":
                sys.exit(3)
            case "hang":
                probe.calls.append("hanging")
                probe.gate.wait()
            case "wait":
                probe.calls.append("waiting")
                probe.calls.append(bot.wait_for(Tell).text)
            case _:
                probe.calls.append(tell.text)

class Stillborn(Behaviour):
    def __init__(self):
        raise KeyError("no")

class Parrot(Behaviour):
    def on_chat(self, bot, chat):
        probe.calls.append((bot.label, chat.text))
        if chat.sender != "User" or bot.label == "orla":
            bot.say(chat.text + "!")

class Timed(Behaviour):
    def on_start(self, bot):
        self.after(0, lambda bot: probe.calls.append("cancelled")).cancel()
        self.ticker = self.every(0.01, self.tick)

    def tick(self, bot):
        probe.calls.append("tick")
        if probe.calls.count("tick") == 3:
            self.ticker.cancel()
            self.after(0.05, lambda bot: probe.calls.append("last"))

class Witness(Behaviour):
    def on_fellowship(self, bot, change):
        probe.calls.append((change.account, len(change.members)))

    def on_level(self, bot, level):
        probe.calls.append((level.before, level.level))
"""
URL = "http://127.0.0.1/hook/token"
FAULTY = f'{{ use = "mine.py:Faulty", settings = {{ url = "{URL}" }} }}'


@pytest.fixture(autouse=True)
def probe(monkeypatch):
    probe = SimpleNamespace(calls=[], gate=threading.Event())
    monkeypatch.setitem(sys.modules, "probe", probe)
    yield probe
    probe.gate.set()


def accounts(**behaviours):
    return {"user": "", **{label: f"behaviours = [{listed}]" for label, listed in behaviours.items()}}


@pytest.fixture
def start(tmp_path):
    return lambda tail="", **behaviours: scripted_farm(tmp_path, accounts(**behaviours), CODE, tail)


def echo(word):
    return f'{{ use = "mine.py:Echo", settings = {{ word = "{word}" }} }}'


def answers(farm, name):
    user = farm.bot("user")
    user.tell(name, "there?").check()
    return user.wait_for(Tell, lambda tell: tell.sender == name, TIMEOUT) is not None


def problem_after(farm, text):
    events = farm.events(BehaviourProblem, timeout=TIMEOUT)
    farm.bot("user").tell("Orla", text).check()
    return next(events)


def test_one_that_raises_is_reported_without_its_settings_and_goes_on(start, probe, logs, tmp_path):
    with start(orla=FAULTY) as (farm, _):
        problem = problem_after(farm, "raise")
        assert problem.detail.startswith("on_tell raised ValueError: cannot reach *** (mine.py, line ")
        farm.bot("user").tell("Orla", "still there")
        eventually(lambda: "still there" in probe.calls)
        orla = farm.status()["accounts"][1]
        assert (orla["state"], orla["behaviours"][0]["errors"]) == ("in_world", 1)
        assert orla["reason"] == f"behaviour mine.py:Faulty: {problem.detail}"
    [line] = [line for line in logs if line["event"] == "behaviour problem"]
    assert "Traceback" in line["exception"]
    with closing(sqlite3.connect(tmp_path / "farm.state" / "history.db")) as history:
        [stored] = history.execute("SELECT account, data FROM events WHERE kind = 'behaviour_problem'")
    assert stored[0] == "orla"
    assert URL not in repr([logs, stored])


def test_one_that_exits_or_cannot_start_ends_alone(start):
    with start(orla=f'{FAULTY}, "mine.py:Stillborn", "mine.py:Echo"') as (farm, _):
        assert problem_after(farm, "exit").problem == "exited"
        assert [each["state"] for each in behaviours_of(farm, "orla")] == ["exited", "failed", "running"]
        assert answers(farm, "Orla")


def test_one_that_hangs_is_reported_and_holds_up_neither_the_others_nor_the_stop(start, probe, monkeypatch):
    monkeypatch.setattr("farm.behaviours.hosted.HANG_AFTER", 0.2)
    monkeypatch.setattr("farm.behaviours.hosted.STOP_GRACE", 0.2)
    monkeypatch.setattr("actors.behaviour.WATCH_INTERVAL", 0.02)
    with start(orla=f'{FAULTY}, "mine.py:Echo"', pell='"mine.py:Echo"') as (farm, _):
        farm.bot("user").tell("Orla", "hang")
        eventually(lambda: "hanging" in probe.calls and behaviours_of(farm, "orla")[0]["state"] == "hung")
        assert answers(farm, "Pell")
        assert answers(farm, "Orla")
    assert not probe.gate.is_set()


def test_one_that_blocks_at_the_stop_does_not_cost_another_its_on_stop(start, probe, monkeypatch):
    monkeypatch.setattr("farm.behaviours.hosted.STOP_GRACE", 1.0)
    with start(orla=f"{FAULTY}, {echo('last')}") as (farm, _):
        farm.bot("user").tell("Orla", "hang")
        eventually(lambda: "hanging" in probe.calls)
    assert ("stop", "orla", "last", True) in probe.calls


def test_a_full_queue_drops_the_oldest_events_and_says_so(start, probe, monkeypatch):
    monkeypatch.setattr("farm.behaviours.mailbox.MAX_QUEUED_EVENTS", 2)
    with start(orla=FAULTY) as (farm, _):
        farm.bot("user").tell("Orla", "hang")
        eventually(lambda: "hanging" in probe.calls)
        dropped = behaviours_of(farm, "orla")[0]["dropped"]
        for text in "abcd":
            farm.bot("user").tell("Orla", text)
        eventually(lambda: behaviours_of(farm, "orla")[0]["dropped"] >= dropped + 2)
        probe.gate.set()
        eventually(lambda: "d" in probe.calls)
        assert probe.calls == ["hanging", "c", "d"]
        assert "too slow" in behaviours_of(farm, "orla")[0]["problem"]


def test_a_flood_pushes_only_its_own_sender_out_of_a_full_queue():
    problems = SimpleNamespace(dropped=0, report=lambda *_: None)
    mailbox = Mailbox(threading.Condition(), None, problems)
    for sender in ["Ada", *["Pest"] * 3000, "Bo"]:
        tell = {"sender": sender, "guid": 1, "text": "xp", "from_player": True}
        mailbox.put({"kind": "tell", "data": tell})
    senders = [tell.sender for tell in iter(mailbox.next_event, None)]
    assert senders == ["Ada", *["Pest"] * 998, "Bo"]


def test_wait_for_takes_its_event_from_the_hooks_and_a_stop_interrupts_it(start, probe, logs):
    with start(orla=FAULTY) as (farm, _):
        for text in ("wait", "answer", "wait"):
            farm.bot("user").tell("Orla", text)
        eventually(lambda: probe.calls == ["waiting", "answer", "waiting"])
    assert [line for line in logs if line["event"] == "behaviour problem"] == []


def test_a_reload_starts_and_stops_only_those_that_changed(start, probe, tmp_path):
    with start(orla=f"{echo('kept')}, {echo('old')}", pell=echo("gone")) as (farm, server):
        eventually(lambda: len(probe.calls) == 6)
        probe.calls.clear()
        write_farm(tmp_path, server.port, accounts(orla=f"{echo('kept')}, {echo('new')}", pell=""), CODE)
        farm.reload()
        eventually(lambda: len(probe.calls) == 4)
        assert [call for call in probe.calls if call[1] == "orla"] == [
            ("stop", "orla", "old", True),
            ("start", "orla", "new"),
            ("enter", "orla", "new"),
        ]
        assert ("stop", "pell", "gone", True) in probe.calls

        (tmp_path / "mine.py").write_text("def (")
        with pytest.raises(UsageError, match="SyntaxError"):
            farm.reload()
        assert [each["state"] for each in behaviours_of(farm, "orla")] == ["running", "running"]
    assert ("stop", "orla", "kept", True) in probe.calls


def test_two_that_answer_each_other_are_stopped_and_never_hear_themselves(start, probe, monkeypatch):
    monkeypatch.setattr("farm.behaviours.breaker.LIMITS", [Limit(2, 60)])
    with start(orla='"mine.py:Parrot"', pell='"mine.py:Parrot"') as (farm, _):
        events = farm.events(BehaviourProblem, timeout=TIMEOUT)
        farm.bot("user").say("hi")
        assert next(events).problem == "loop"
        assert [text for label, text in probe.calls if label == "orla"] == ["hi", "hi!!", "hi!!!!"]
        assert [text for label, text in probe.calls if label == "pell"] == ["hi", "hi!", "hi!!!"]


def test_timers_repeat_until_they_are_cancelled(start, probe):
    with start(orla='"mine.py:Timed"'):
        eventually(lambda: "last" in probe.calls)
    assert probe.calls == ["tick", "tick", "tick", "last"]


def test_hooks_follow_the_fellowship_the_level_and_the_stay(start, probe):
    red = '[fellowships.red]\nmembers = ["orla", "pell"]\n'
    with start(red, orla='"mine.py:Witness"', pell='"mine.py:Witness", "mine.py:Echo"') as (farm, server):
        eventually(lambda: {("orla", 2), ("pell", 2)} <= set(probe.calls))
        server.call(lambda server: server.operator.set_level("Orla", 2))
        farm.bot("pell").down()
        eventually(lambda: {(1, 2), ("leave", "pell")} <= set(probe.calls))


def test_the_farm_serves_each_behaviours_figures(tmp_path):
    code = """
    class Busy(Behaviour):
        def on_enter_world(self, bot):
            self.metrics.count("stays")
            self.metrics.gauge("mood", -2)
            raise KeyError
    """
    environ = {"FARM_METRICS": "127.0.0.1:0"}
    with PracticeServer(QUICK) as server:
        accounts = {"orla": 'behaviours = ["mine.py:Busy", "mine.py:Busy"]'}
        with Farm(load_config(write_farm(tmp_path, server.port, accounts, code), environ), environ) as farm:
            labels = 'account="orla",behaviour="mine.py:Busy'
            wanted = [
                f'farm_behaviour_events_dropped_total{{{labels}"}} 0.0',
                f'farm_behaviour_errors_total{{{labels}"}} 1.0',
                f'farm_behaviour_state{{{labels}",state="running"}} 1.0',
                f'farm_behaviour_counted_total{{{labels}",name="stays"}} 1.0',
                f'farm_behaviour_value{{{labels}#2",name="mood"}} -2.0',
            ]

            def served():
                with urlopen(farm.metrics_url) as page:  # noqa: S310
                    return page.read().decode().splitlines()

            eventually(lambda: set(wanted) <= set(served()))
