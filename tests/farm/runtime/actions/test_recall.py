"""Recalls, from the request to the arrival."""

from dataclasses import replace
from typing import get_args

import pytest

from farm.model.commands.travel import Recall, RecallPlace
from farm.model.events import ServerText
from farm.model.plain import to_json
from farm.runtime.signals import Finished, Outcome
from farm.runtime.world.geography import place_of
from farm.wire.allegiance import AllegianceUpdateRequest
from farm.wire.chat import ChatType, SystemChat, WeenieError
from farm.wire.login import PingRequest, PingResponse
from farm.wire.properties import PrivateInt
from farm.wire.recalls import RecallToHometown
from tests.sessions import ME, ORLA, state_set
from tests.surroundings import NO_ALLEGIANCE, allegiance, at_home, east, teleport

BUSY = WeenieError(error=0x001D)
NOT_ATTUNED = "Your spirit has not been attuned to a sanctuary location."


def announced(name):
    return SystemChat(text=f"{name} is recalling to the lifestone.", chat_type=ChatType.RECALL)


@pytest.mark.parametrize(
    ("place", "code"), list(zip(get_args(RecallPlace), [0x63, 0x28D, 0x262, 0x2AB, 0x278], strict=True))
)
def test_a_recall_succeeds_on_arrival(place, code):
    bot = at_home()
    outcome = bot.ask(Recall(place))
    assert [action.code for action in bot.sent()] == [code]
    bot.feed(announced("Edric")).wait(29).feed(*teleport(east(5000))).wait(5)
    assert outcome == []
    bot.feed(state_set())
    assert outcome == [
        Outcome(ok=True, detail=f"arrived at the {place}", data={"place": to_json(place_of(east(5000)))})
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


ELSEWHERE = Outcome(ok=False, detail="the character was teleported somewhere else, which spoilt the recall")
SWORN = allegiance(ORLA, (ORLA, ME))
WITH_A_HOMETOWN = replace(SWORN, profile=replace(SWORN.profile, hometown=east(900)))


def teleported_after_3_seconds(profile=NO_ALLEGIANCE):
    bot = at_home(profile)
    outcome = bot.ask(Recall("lifestone"))
    bot.feed(announced("Edric")).wait(3).feed(*teleport(east(5000))).forget().feed(state_set())
    return bot, outcome


@pytest.mark.parametrize(("profile", "code"), [(NO_ALLEGIANCE, 0x0414), (SWORN, 0x054C)])
def test_an_arrival_counts_as_soon_as_the_character_is_not_busy_and_the_user_hears_no_refusal(profile, code):
    bot, outcome = teleported_after_3_seconds(profile)
    assert (bot.sent(), outcome) == ([RecallToHometown(), PingRequest()], [])
    assert bot.feed(WeenieError(error=code), PingResponse()).events(ServerText) == []
    assert outcome[0].ok
    assert len(bot.feed(WeenieError(error=code)).events(ServerText)) == 1


@pytest.mark.parametrize("verdict", [[WeenieError(error=0x0498)], []], ids=["refused", "silence"])
def test_a_teleport_while_the_character_is_still_busy_is_no_arrival(verdict):
    bot, outcome = teleported_after_3_seconds()
    assert not bot.feed(BUSY, PingResponse()).wait(22).events(Finished)
    bot.feed(*verdict).wait(8)
    assert outcome == [ELSEWHERE]


def test_a_teleport_of_a_few_metres_does_not_spoil_the_recall():
    bot, outcome = teleported_after_3_seconds()
    bot.feed(BUSY, PingResponse()).wait(2).feed(*teleport(east(7000), stamp=2), state_set())
    bot.feed(WeenieError(error=0x0414), PingResponse())
    assert outcome[0].data == {"place": to_json(place_of(east(7000)))}


def test_a_teleport_before_the_server_has_taken_up_the_recall_is_no_arrival():
    bot = at_home(NO_ALLEGIANCE)
    outcome = bot.ask(Recall("lifestone"))
    bot.feed(*teleport(east(5000)), state_set()).wait(30)
    assert outcome == [ELSEWHERE]


@pytest.mark.parametrize(("verdict", "ok"), [([WeenieError(error=0x0498)], False), ([], True)])
def test_a_character_with_a_hometown_waits_out_the_longest_animation_and_is_not_sent_there(verdict, ok):
    bot, outcome = teleported_after_3_seconds(WITH_A_HOMETOWN)
    assert (bot.wait(16).sent(), outcome) == ([], [])
    # However late the refusal is, it comes before the answer to a ping.
    bot.wait(9).feed(*verdict, PingResponse())
    assert outcome[0].ok is ok


def test_the_longest_animation_is_counted_from_the_servers_announcement():
    bot = at_home(WITH_A_HOMETOWN)
    outcome = bot.ask(Recall("lifestone"))
    bot.wait(18).feed(announced("Edric")).wait(3).feed(*teleport(east(5000)), state_set())
    assert (bot.wait(16).sent(PingRequest), outcome) == ([], [])


def test_a_second_teleport_in_portal_space_is_no_arrival():
    bot = at_home(NO_ALLEGIANCE)
    outcome = bot.ask(Recall("lifestone"))
    bot.feed(announced("Edric")).wait(5).feed(*teleport(east(5000)), *teleport(east(7000), stamp=2))
    bot.feed(state_set()).feed(WeenieError(error=0x0414), PingResponse())
    assert outcome[0].detail.endswith("teleported more than once, so it may not be at the lifestone")


def test_no_series_of_teleports_puts_off_the_result():
    bot = at_home(NO_ALLEGIANCE)
    outcome = bot.ask(Recall("lifestone"))
    for stamp in range(1, 4):
        bot.feed(*teleport(east(5000), stamp=stamp)).wait(25)
    assert not outcome[0].ok


def test_a_recall_does_not_claim_the_teleport_to_a_hometown_that_was_gained_meanwhile():
    bot, outcome = teleported_after_3_seconds()
    bot.feed(SystemChat(text="Edric is going to the Allegiance hometown.", chat_type=ChatType.RECALL))
    assert outcome[0].detail.startswith("the character gained a hometown")


def test_a_member_asks_anew_whether_there_is_a_hometown():
    assert at_home(SWORN).execute(Recall("house")).sent()[0] == AllegianceUpdateRequest()


def test_a_recall_that_sticks_in_portal_space_says_so():
    bot = at_home()
    outcome = bot.ask(Recall("lifestone"))
    bot.feed(announced("Edric")).wait(29).feed(*teleport(east(5000))).wait(45)
    assert outcome == [Outcome(ok=False, detail="stuck in portal space for 45 s")]
