"""Giving, with the answers that ACE gave in recording 56."""

import pytest

from farm.runtime.actions.give import GiveItem
from farm.wire.chat import WeenieErrorWithString
from farm.wire.items import Give, ItemContained, ItemFailed
from farm.wire.movement import AutonomousPosition
from farm.wire.objects import RemovePossession, SetStackSize
from tests.sessions import ME, ORLA
from tests.steps import begin, door, npc, outcome, wait_answering
from tests.surroundings import at_home, east, go_to, player, thing

TURNIPS, WYN, DOOR = 0x80000001, 0x70000001, 0x70000002
FAILED = ItemFailed(item=TURNIPS)


def giving(*command):
    nearby = player(ORLA, east(6)), npc(WYN, east(2)), door(DOOR, east(-2))
    return begin(at_home(thing(TURNIPS, None, container=ME, stack=10), *nearby), GiveItem(*command))


def test_a_whole_stack_is_given_once_the_receiver_is_named():
    bot = giving(TURNIPS, ORLA)
    assert bot.sent() == [Give(receiver=ORLA, item=TURNIPS, amount=10)]
    assert len(bot.feed(go_to(east(6), radius=0.6)).wait(4).sent(AutonomousPosition)) == 3
    assert outcome(bot.feed(RemovePossession(guid=TURNIPS))) is None
    bot.feed(ItemContained(item=TURNIPS, container=ORLA))
    assert outcome(bot) == (True, "gave 10 of Turnip to Orla")


def test_a_part_is_judged_by_what_is_left():
    bot = giving(TURNIPS, WYN, 4).feed(SetStackSize(guid=TURNIPS, size=9, value=9))
    assert outcome(bot) == (True, "gave Turnip to Wyn")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ([WeenieErrorWithString(error=0x046A, text="Wyn"), FAILED], "Wyn does not want that."),
        ([FAILED, WeenieErrorWithString(error=0x04CE, text="Wyn")], "Wyn is too busy to accept gifts."),
        ([ItemFailed(item=TURNIPS, error=0x0426)], "That item is attuned to you."),
        ([FAILED], "Wyn did not take Turnip, and may have no room or strength for it"),
    ],
)
def test_a_refusal_has_its_reason_wherever_that_comes(answer, reason):
    assert outcome(wait_answering(giving(TURNIPS, WYN).feed(*answer), 1)) == (False, reason)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ((DOOR, WYN), "the character does not have that item"),
        ((TURNIPS, WYN, 11), "cannot give 11 of Turnip: the stack has 10"),
        ((TURNIPS, WYN, 0), "cannot give 0 of Turnip: the stack has 10"),
        ((TURNIPS, DOOR), "Door is neither a player nor an NPC"),
    ],
)
def test_a_gift_that_cannot_be_made_is_not_sent(command, reason):
    bot = giving(*command)
    assert (outcome(bot), bot.sent()) == ((False, reason), [])
