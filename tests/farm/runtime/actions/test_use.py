"""Using things, judged by what happens, and the approach that comes before it."""

from dataclasses import replace

import pytest

from farm.runtime.actions.slot import ActionEnded
from farm.runtime.actions.use import UseObject
from farm.runtime.world.geography import distance, facing
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.position import PositionState
from farm.wire.chat import ChatType, HearTell, SystemChat, TransientString, WeenieError
from farm.wire.items import ItemContained
from farm.wire.login import PingRequest
from farm.wire.movement import AutonomousPosition, MotionKind, MoveToState, Turn, UpdateMotion
from farm.wire.objects import DeleteObject, Use, UseDone
from farm.wire.position import Position
from farm.wire.properties import PrivateInt
from tests.sessions import ME, ORLA, state_set
from tests.steps import (
    ANSWER,
    begin,
    door,
    interrupt,
    lifestone,
    npc,
    outcome,
    portal,
    swings,
    wait_answering,
)
from tests.surroundings import HOME, at_home, east, go_to, player, teleport, thing

IT, OTHER = 0x70000001, 0x70000002
TURNED = UpdateMotion(
    guid=ME,
    instance=1,
    stamp=1,
    server_control_stamp=1,
    kind=MotionKind.TURN_TO_OBJECT,
    target=IT,
    target_heading=0.0,
    turn=Turn(),
)
ATTUNED = SystemChat(text="You have attuned your spirit to this Lifestone.", chat_type=ChatType.MAGIC)


def using(*messages):
    return begin(at_home(*messages), UseObject(IT))


def says(text, guid=IT):
    return HearTell(text=text, sender="Wyn", guid=guid, recipient=ME)


def indoors(x, cell):
    return Position(cell=0x01C70100 + cell, origin=(x, -10.0, 0.0))


@pytest.mark.parametrize(("state", "closed"), [(0x18, True), (0x1C, False)])
def test_a_door_is_announced_open_or_closed(state, closed):
    assert at_home(door(IT, east(2), state))[NearbyState].objects[IT].is_closed_door == closed


def test_a_door_is_closed_from_its_motion_on_or_else_from_its_state():
    for news in swings(IT, opens=False), state_set(IT, 0x18):
        assert at_home(door(IT, east(2), 0x1C), news)[NearbyState].objects[IT].is_closed_door


def test_only_the_motions_of_doors_in_view_are_decoded():
    bot = at_home(door(IT, east(2)), npc(OTHER, east(3)))
    assert bot.session.context.watched == {IT}
    assert bot.feed(DeleteObject(guid=IT, instance=1)).session.context.watched == set()


@pytest.mark.parametrize(("state", "detail"), [(0x18, "opened Door"), (0x1C, "closed Door")])
def test_a_door_is_judged_by_its_motion(state, detail):
    bot = using(door(IT, east(2), state)).feed(TURNED, swings(IT, opens=state == 0x18))
    assert (bot.sent(), outcome(bot)) == ([Use(guid=IT)], (True, detail))


@pytest.mark.parametrize(
    ("make", "detail"),
    [
        (door, "Door did not move; it may have been moving already, or be worked from elsewhere"),
        (portal, "Gateway did not take the character"),
        (lifestone, "Life Stone did not confirm the attunement"),
        (npc, "Wyn did not answer, and may be busy with somebody else"),
        (thing, "using Turnip neither moved a door nor teleported the character"),
    ],
)
def test_use_done_alone_is_no_success(make, detail):
    bot = using(make(IT, east(0.5))).feed(UseDone())
    assert outcome(wait_answering(bot, 6)) == (False, detail)


def test_an_effect_that_a_lost_packet_holds_up_still_counts():
    bot = using(door(IT, east(2))).feed(UseDone()).wait(4)
    assert outcome(bot.feed(swings(IT), ANSWER).wait(1)) == (True, "opened Door")


def test_another_doors_motion_is_not_this_ones():
    assert outcome(using(door(IT, east(2)), door(OTHER, east(-2))).feed(TURNED, swings(OTHER))) is None


def test_a_lever_is_judged_by_a_door():
    bot = using(thing(IT, east(0.5), "Lever"), door(OTHER, east(9))).feed(TURNED, swings(OTHER))
    assert outcome(bot) == (True, "used Lever, and a door opened")


@pytest.mark.parametrize(
    ("make", "refusal", "detail"),
    [
        (door, TransientString(text="The door is locked!"), "Door is locked"),
        (door, UseDone(error=0x001D), "You are too busy."),
        (lifestone, WeenieError(error=0x0498), "You moved too far."),
        (portal, WeenieError(error=0x04A7), "You teleported too recently."),
        (door, PrivateInt(key=43, value=1), "the character died"),
    ],
)
def test_a_refusal_that_may_pass_is_told_at_once(make, refusal, detail):
    (ended,) = using(make(IT, east(1))).feed(refusal).events(ActionEnded)
    assert (ended.outcome.ok, ended.outcome.detail, ended.outcome.data) == (False, detail, {})


@pytest.mark.parametrize(
    "code", [0x04AB, 0x04AC, 0x0474, 0x0446, 0x04CC, 0x0591, 0x0592, 0x04AA, 0x045C, 0x045D, 0x04F3]
)
def test_a_portals_other_refusals_are_final_and_have_words(code):
    (ended,) = using(portal(IT, east(1))).feed(WeenieError(error=code)).events(ActionEnded)
    assert (ended.outcome.ok, ended.outcome.data) == (False, {"final": True})
    assert "0x" not in ended.outcome.detail


def test_an_unknown_refusal_is_the_reason_only_if_nothing_happens():
    messages = TransientString(text="You must be a baker."), UseDone()
    bot = using(portal(IT, east(1))).feed(*messages)
    assert outcome(wait_answering(bot, 3)) == (False, "You must be a baker.")
    bot = using(portal(IT, east(1))).feed(*messages, *teleport(east(90))).feed(state_set())
    assert outcome(bot) == (True, "went through Gateway")


def test_a_portal_counts_at_the_arrival_however_long_after_use_done():
    bot = using(portal(IT, east(1))).feed(WeenieError(error=0x3C), UseDone()).wait(1)
    assert outcome(wait_answering(bot.feed(*teleport(east(90))), 30)) is None
    (ended,) = bot.feed(state_set()).events(ActionEnded)
    assert (ended.outcome.ok, ended.outcome.data["place"].x) == (True, 174)


def test_a_teleport_is_not_the_work_of_a_door():
    bot = using(door(IT, east(1))).feed(*teleport(east(90)))
    assert outcome(bot) == (False, "the character was teleported")


def test_a_lifestone_is_judged_by_its_text_and_not_by_a_spells():
    spell = SystemChat(text="Orla cast Strength Other I on you", chat_type=ChatType.MAGIC)
    bot = using(lifestone(IT, east(1))).feed(UseDone(), spell).wait(2)
    assert outcome(bot) is None
    assert outcome(bot.feed(ATTUNED)) == (True, "attuned to Life Stone")


def test_an_npc_is_heard_out():
    bot = using(npc(IT, east(2))).feed(UseDone()).wait(1).feed(says("Take this."), says("Hi", ORLA)).wait(2)
    bot.feed(ItemContained(item=OTHER, container=ME), thing(OTHER, None, container=ME)).wait(2)
    assert outcome(bot.feed(says("Go."))) is None
    assert outcome(wait_answering(bot, 4)) == (True, 'Wyn said "Take this.", gave Turnip, said "Go."')


def test_an_npc_that_never_stops_talking_does_not_keep_the_character():
    assert outcome(using(npc(IT, east(2))).feed(*[says("And")] * 9))[0]


def test_the_order_to_approach_is_walked_with_no_move_to_state_which_would_cancel_it():
    bot = using(lifestone(IT, east(9))).feed(go_to(east(9))).wait(8)
    assert [type(each) for each in bot.sent()] == [Use, *[AutonomousPosition] * 4]
    assert distance(bot[PositionState].position, east(9)) <= 2
    assert outcome(bot.feed(UseDone(), ATTUNED))[0]


@pytest.mark.parametrize(
    "end", [interrupt, lambda bot: bot.feed(swings(IT))], ids=["halt", "opened by another"]
)
def test_an_approach_that_is_given_up_is_called_off(end):
    bot = using(door(IT, east(9))).feed(go_to(east(9))).wait(1.5).forget()
    assert [type(each) for each in end(bot).wait(9).sent()] == [MoveToState, PingRequest]


def test_a_use_that_the_server_has_begun_is_not_interrupted():
    assert outcome(interrupt(using(lifestone(IT, east(1))).feed(TURNED))) is None


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([], "0x70000001 is not in view"),
        ([replace(player(ORLA, east(1)), guid=IT)], "Orla is a player, which cannot be used"),
        ([npc(IT, east(21))], "Wyn is 21.0 m away; bring the character within 20 m of it"),
        ([npc(IT, east(9)), door(OTHER, east(4))], "Wyn is 9.0 m away, and Door is in the way"),
        ([npc(IT, east(9)), portal(OTHER, east(4))], "Wyn is 9.0 m away, and Gateway is in the way"),
        ([npc(IT, replace(HOME, origin=(87, 84, 4)))], "Wyn is 5.0 m away, too steeply above or below"),
        (
            [player(ME, indoors(0, 1)), npc(IT, indoors(5, 2))],
            "Wyn is 5.0 m away, and a wall may be in between",
        ),
    ],
)
def test_nothing_is_sent_where_the_way_is_not_known(messages, reason):
    bot = using(*messages)
    ok, detail = outcome(bot)
    assert (ok, detail[: len(reason)], bot.sent()) == (False, reason, [])


@pytest.mark.parametrize(
    "messages",
    [
        [npc(IT, east(9)), door(OTHER, east(4), 0x1C)],
        [npc(IT, east(9)), portal(OTHER, east(-1))],
        [player(ME, indoors(0, 1)), npc(IT, indoors(9, 1))],
        [player(ME, indoors(0, 1)), npc(IT, indoors(4, 2))],
    ],
    ids=["an open door", "a portal behind", "the same cell", "a step from the next cell"],
)
def test_a_way_that_is_clear(messages):
    assert using(*messages).sent() == [Use(guid=IT)]


def test_an_order_to_go_further_than_is_known_is_called_off():
    bot = using(npc(IT, east(5)), door(OTHER, east(7))).forget().feed(go_to(east(15))).wait(9)
    assert [type(each) for each in bot.sent()] == [MoveToState, PingRequest]
    assert outcome(bot) == (False, "Wyn is 15.0 m away, and Door is in the way")


def test_on_the_very_spot_of_a_portal_the_character_first_steps_back():
    bot = using(player(ME, replace(east(5), facing=facing(1, 0))), portal(IT, east(5)))
    (step,) = bot.sent()
    assert step.position.origin == pytest.approx(east(4.7).origin)
    assert wait_answering(bot, 2).sent(Use) == [Use(guid=IT)]
