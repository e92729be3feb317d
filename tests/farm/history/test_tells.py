from collections import Counter

import pytest

from farm.history.tells import MOST_FROM_A_SENDER, MOST_IN_ALL, MOST_TO_AN_ACCOUNT, WINDOW, TellLimit
from farm.model.entry import Entry
from farm.wire.chat import HearTell
from tests.virtual import hands


@pytest.fixture
def tell(rig):
    rig.start(hands(1))
    rig.run_until_ready()
    (player,) = rig.world.players.values()

    def send(sender, count):
        for _ in range(count):
            player.send(HearTell(text="buy", sender=sender, guid=0x5FFFFFFF, recipient=player.guid))
        rig.run_for(1)

    return send


def left_out(rig):
    return [(entry.data["sender"], entry.data["count"]) for entry in rig.history("tells_left_out")]


def test_a_flood_is_counted_while_others_are_stored_and_listeners_hear_everything(rig, tell, logs):
    heard = []
    rig.feed.listen(heard.append)
    tell("Pest", 1000)
    tell("Ada", 60)
    rig.run_for(10)
    assert Counter(entry.data["sender"] for entry in rig.history("tell")) == {"Pest": 100, "Ada": 60}
    assert left_out(rig) == [("Pest", 900)]
    assert sum(event["kind"] == "tell" for event in heard) == 1060
    assert [line["count"] for line in logs if line["event"] == "too many tells to store"] == [900]


def test_a_farm_that_stops_first_says_what_it_has_left_out(rig, tell):
    tell("Pest", MOST_FROM_A_SENDER + 1)
    rig.run_for(10)
    tell("Pest", 7)
    rig.stop()
    assert left_out(rig) == [("Pest", 1), ("Pest", 7)]


def entry(sender, account="a"):
    return Entry(time=0, kind="tell", account=account, data={"sender": sender})


@pytest.mark.parametrize(("accounts", "most"), [(1, MOST_TO_AN_ACCOUNT), (50, MOST_IN_ALL)])
def test_many_senders_are_bounded_together(accounts, most):
    limit = TellLimit()
    assert sum(limit.admits(entry(f"s{n}", f"a{n % accounts}"), 0) for n in range(4000)) == most
    assert [each.data for each in limit.summaries(WINDOW, 0)] == [{"sender": None, "count": 4000 - most}]


def test_a_flood_that_goes_on_gets_a_tenth_and_few_summaries_until_it_has_ended():
    limit, stored, counts = TellLimit(), 0, []
    for second in range(3600):
        stored += limit.admits(entry("Pest"), second)
        counts += [each.data["count"] for each in limit.summaries(second, 0)]
    counts += [each.data["count"] for each in limit.summaries(3600 + WINDOW, 0)]
    assert (stored, stored + sum(counts)) == (100 + 11 * 10, 3600)
    assert len(counts) <= 15
    assert all(limit.admits(entry("Pest"), 3600 + WINDOW) for _ in range(MOST_FROM_A_SENDER))


def test_a_conversation_of_hours_is_kept_whole():
    limit = TellLimit()
    assert all(limit.admits(entry("Ada"), second) for second in range(0, 10_000, 4))
