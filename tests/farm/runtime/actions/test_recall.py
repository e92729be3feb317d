"""Recalls, from the request to the arrival."""

import pytest

from farm.model.commands.travel import RECALL_PLACES, Recall
from farm.runtime.signals import Outcome
from farm.runtime.world.geography import describe_place
from farm.wire.chat import ChatType, SystemChat, WeenieError
from farm.wire.properties import PrivateInt
from tests.sessions import state_set
from tests.surroundings import at_home, east, teleport

BUSY = WeenieError(error=0x001D)
NOT_ATTUNED = "Your spirit has not been attuned to a sanctuary location."


def announced(name):
    return SystemChat(text=f"{name} is recalling to the lifestone.", chat_type=ChatType.RECALL)


@pytest.mark.parametrize(
    ("place", "code"), list(zip(RECALL_PLACES, [0x63, 0x28D, 0x262, 0x2AB, 0x278], strict=True))
)
def test_a_recall_succeeds_on_arrival(place, code):
    bot = at_home()
    outcome = bot.ask(Recall(place))
    assert [action.code for action in bot.sent()] == [code]
    bot.wait(29).feed(*teleport(east(5000))).wait(5)
    assert outcome == []
    bot.feed(state_set())
    assert outcome == [
        Outcome(ok=True, detail=f"arrived at the {place}", data={"place": describe_place(east(5000))})
    ]


@pytest.mark.parametrize(
    ("place", "replies", "reason"),
    [
        ("marketplace", [WeenieError(error=0x055D)], "You must leave the Training Academy first."),
        ("lifestone", [SystemChat(text=NOT_ATTUNED)], NOT_ATTUNED),
        ("lifestone", [announced("Orla"), BUSY], "You are too busy."),
        ("lifestone", [announced("Edric"), BUSY, WeenieError(error=0x0498)], "You moved too far."),
        ("house", [WeenieError(error=0x0414), WeenieError(error=0x047F)], "You own no house."),
        ("house", [PrivateInt(key=43, value=1)], "the character died"),
    ],
)
def test_a_recall_fails_with_its_own_refusal(place, replies, reason):
    bot = at_home()
    outcome = bot.ask(Recall(place))
    bot.feed(*replies)
    assert outcome == [Outcome(ok=False, detail=reason)]


def test_one_recall_at_a_time_waits_30_seconds_for_the_teleport():
    bot = at_home()
    outcome = bot.ask(Recall("house"))
    assert bot.wait(29).refusal(Recall("mansion")) == "already recalling to the house"
    bot.wait(1).execute(Recall("mansion"))
    assert outcome == [Outcome(ok=False, detail="no teleport came within 30 s")]
