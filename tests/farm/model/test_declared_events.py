import json
import threading
from typing import Annotated, get_args
from unittest.mock import Mock

import pytest

from farm import api
from farm.api.link import kind_of
from farm.behaviours.hosted import Hosted, Services
from farm.behaviours.loading import Recipe
from farm.behaviours.timers import TimerClock
from farm.history.queries import StoredEvent, summarize
from farm.model import views
from farm.model.commands.chat import CHANNELS
from farm.model.events import KINDS, Event, HeardOn, data_of, event, event_from, stored_kinds
from farm.model.phase import Phase
from farm.model.plain import Key, from_json, to_json
from farm.model.status import Waiting
from farm.wire.chat import LegacyChannel
from farm.wire.turbine_chat import RoomKind
from tests.virtual import hands


@pytest.fixture
def looted():
    """A kind that the farm has never heard of."""

    @event("looted", stored=True, hook="on_looted")
    class Looted(Event):
        corpse: Annotated[str, Key("from")]
        items: tuple[str, ...]

        def summary(self):
            return f"took {', '.join(self.items)} from {self.corpse}"

    yield Looted
    del KINDS["looted"]


def test_a_new_event_takes_only_its_declaration_and_its_publish(rig, looted):
    rig.add("h01", "Hand")
    rig.start(hands(1)).run_until_ready()
    published, got = [], []
    rig.feed.listen(published.append, for_chat=False)
    rig.actor("h01")._session.context.publish(looted("a drudge", ("key", "coin")))  # noqa: SLF001
    rig.must("look", target="h01")
    rig.run_until(lambda: rig.history("looted"))

    (entry,) = rig.history("looted", "h01")
    assert (entry.character, entry.data) == ("Hand", {"from": "a drudge", "items": ["key", "coin"]})
    assert summarize(StoredEvent(**vars(entry))) == "took key, coin from a drudge"
    assert kind_of(looted) in stored_kinds()

    class Looter(api.Behaviour):
        def on_looted(self, _bot, loot):
            got.append(loot)

    snapshot = {"account": "h01", "ok": True, "detail": "", "state": "offline", "generation": 1}
    hosted = Hosted(
        "h01",
        Recipe(Mock(), Looter, Mock()),
        threading.Condition(),
        Services(lambda _request, respond: respond.result({"results": [snapshot]}), Mock(), TimerClock()),
        Mock(),
    )
    hosted.step()
    hosted.offer(json.loads(json.dumps(published[-1])))
    hosted.step()
    assert [(type(each), each.account, each.corpse, each.items) for each in got] == [
        (looted, "h01", "a drudge", ("key", "coin"))
    ]
    assert (got[0].sequence, hosted.problems.errors) == (published[-1]["sequence"], 0)


@pytest.mark.parametrize("cls", KINDS.values())
def test_every_kind_is_exported_and_its_hook_is_a_method_of_behaviour(cls):
    assert cls.__name__ in api.__all__
    assert getattr(api, cls.__name__) is cls
    assert cls.hook is None or hasattr(api.Behaviour, cls.hook)


def test_an_event_that_is_read_shares_nothing_with_what_was_published():
    sent = api.RosterChanged((views.RosterEntry(1, "Orla", 0),), added=("Orla",))
    published = {"kind": sent.kind, "data": data_of(sent)}
    read = event_from(published)
    read.data["characters"][0]["name"] = "Pell"
    assert (read.characters, published["data"]) == (sent.characters, data_of(sent))


def test_an_unknown_kind_comes_as_a_plain_event():
    assert event_from({"kind": "weather", "data": {"sky": ["grey"]}}) == Event(
        kind="weather", data={"sky": ["grey"]}
    )


def test_a_view_is_the_same_after_its_way_through_json(rig):
    rig.start(hands(2, 1)).run_until_ready()
    data = rig.one("snapshot", target="h01")
    snapshot = from_json(views.Snapshot, data)
    assert to_json(snapshot).items() <= data.items()
    assert from_json(views.Snapshot, to_json(snapshot)) == snapshot
    assert [type(fellow) for fellow in snapshot.fellowship.fellows] == [views.Fellow] * 2


def test_the_literals_name_every_state_and_every_known_channel():
    assert set(get_args(views.StateName)) == {*Phase, *Waiting}
    known = {each.name.lower() for each in (*LegacyChannel, *RoomKind)} - {"fellowship_notice"}
    assert set(get_args(HeardOn)) == {*known, *CHANNELS, "spell_words"}
