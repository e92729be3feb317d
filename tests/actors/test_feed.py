import json
import sys
from unittest.mock import Mock

import pytest

from actors.feed import Feed
from farm.history.queries import StoredEvent
from farm.model.commands.chat import Say, SendTell
from farm.model.entry import Entry
from tests.virtual import hands

DEATH = Entry(time=0.5, kind="death", account="orla", data={"text": ""})


@pytest.fixture
def heard(rig):
    """The events of two accounts, from when they are in the world."""
    events = []
    rig.start(hands(2)).run_until_ready()
    rig.run_for(5)
    rig.feed.listen(events.append)
    return events


def test_a_listener_gets_what_history_would_print_until_it_stops_listening():
    feed, events = Feed(), []
    stop_listening = feed.listen(events.append)
    feed.publish(DEATH, 7)
    stop_listening()
    feed.publish(DEATH, 8)
    stored = StoredEvent(7, 0.5, "death", "orla", None, None, None, {"text": ""})
    assert json.dumps(events) == json.dumps([stored.as_json() | {"sequence": 1}])


@pytest.mark.parametrize("fault", [lambda _: 1 / 0, sys.exit])
def test_a_listener_that_raises_is_logged_and_harms_no_other(logs, fault):
    feed, events = Feed(), []
    feed.listen(fault)
    feed.listen(events.append)
    feed.publish(DEATH, 7)
    assert (len(events), [line["event"] for line in logs]) == (1, ["a listener raised"])


def test_chat_is_published_but_neither_stored_nor_planned_for(rig, heard):
    (ash,) = rig.add("ash", "Ash Vale")
    person = rig.person("[accounts.ash]\n")
    rig.run_for(5)
    heard.clear()
    stored = len(rig.journal.entries)
    rig.planner.plan = Mock(wraps=rig.planner.plan)
    person.must("say", target="ash", text="hail")
    rig.run_for(0.5)
    said = {"channel": "local", "sender": "Ash Vale", "guid": ash.guid, "text": "hail", "own": False}
    assert [(event["id"], event["kind"], event["data"]) for event in heard] == [(None, "chat", said)] * 2
    assert (len(rig.journal.entries), rig.planner.plan.call_count) == (stored, 0)


def test_a_tell_is_stored_and_published_with_no_pass(rig, heard):
    rig.add("ash", "Ash Vale")
    person = rig.person("[accounts.ash]\n")
    rig.run_for(5)
    heard.clear()
    rig.planner.plan, rig.planner.follow_up = passes = Mock(), Mock()
    person.must("tell", target="ash", name=rig.account("h02")["character"]["name"], text="psst")
    rig.run_for(0.5)
    assert [(event["kind"], event["account"]) for event in heard] == [("tell", "h02")]
    assert (rig.journal.entries[-1].data["text"], [each.call_count for each in passes]) == ("psst", [0, 0])


def test_chat_keeps_its_place_behind_a_tell(rig, heard):
    rig.command("h01", SendTell(rig.account("h02")["character"]["name"], "psst"))
    rig.command("h01", Say("hail"))
    rig.run_for(1)
    tell, chat = (event for event in heard if event["account"] == "h02")
    assert (tell["kind"], tell["data"]["from_player"], chat["kind"]) == ("tell", True, "chat")
    (confirmation,) = (event["data"] for event in heard if event["kind"] == "server_text")
    assert (confirmation["text"].startswith("You tell"), confirmation["failure"]) == (True, False)
