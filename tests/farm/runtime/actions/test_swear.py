"""Oaths, from the walk to the answer."""

from math import dist

import pytest

from farm.model.commands.allegiance import Swear
from farm.runtime.signals import Outcome
from farm.wire import allegiance as wire
from farm.wire.chat import SystemChat, WeenieError
from farm.wire.login import PingRequest, PingResponse
from farm.wire.movement import AutonomousPosition
from farm.wire.objects import DeleteObject
from tests.sessions import ALT, ME, ORLA, at_roster
from tests.surroundings import (
    HOME,
    NO_ALLEGIANCE,
    allegiance,
    at_home,
    east,
    go_to,
    player,
    teleport,
)

UNDER_ORLA = allegiance(ORLA, (ORLA, ME))


def swearing(metres):
    bot = at_home(NO_ALLEGIANCE, player(ORLA, east(metres)))
    return bot, bot.ask(Swear("orla"))


def oath_sent():
    bot, outcome = swearing(1)
    return bot.forget().feed(PingResponse()).wait(0), outcome


def test_an_oath_follows_the_walk_and_ends_when_the_profile_shows_the_patron():
    bot, outcome = swearing(7)
    *steps, oath = bot.wait(10).feed(NO_ALLEGIANCE, PingResponse()).wait(1).sent()
    assert ([type(step) for step in steps], oath) == (
        [*[AutonomousPosition] * 3, PingRequest],
        wire.AllegianceSwear(guid=ORLA),
    )
    assert outcome == []
    bot.feed(UNDER_ORLA)
    assert outcome == [Outcome(ok=True, detail="sworn to Orla")]


def test_a_patron_who_moved_on_is_followed_without_a_second_oath():
    bot, _ = oath_sent()
    sent = bot.feed(go_to(east(5))).wait(10).sent()
    assert [type(each) for each in sent] == [wire.AllegianceSwear, AutonomousPosition, AutonomousPosition]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Orla", "Orla is out of reach, 35.0 m away; bring the two within 20 m"),
        ("Pell", "Pell is not in view; bring the two within 20 m"),
        ("Edric", "a character cannot swear to itself"),
    ],
)
def test_an_oath_that_cannot_be_sworn_is_refused(name, reason):
    assert at_home(player(ORLA, east(35))).refusal(Swear(name)) == reason


def test_a_second_oath_is_refused():
    bot, _ = oath_sent()
    assert bot.refusal(Swear("Orla")) == "already swearing to Orla"
    assert bot.feed(UNDER_ORLA).refusal(Swear("Orla")) == "already sworn to Orla; break that oath first"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (SystemChat(text="Orla is busy."), "Orla is busy."),
        (WeenieError(error=0x058C), "An Olthoi cannot swear allegiance."),
    ],
)
def test_an_oath_fails_with_its_own_refusal(reply, reason):
    bot, outcome = oath_sent()
    bot.feed(SystemChat(text="Pell is busy."), WeenieError(error=0x001D), reply)
    assert outcome == [Outcome(ok=False, detail=reason)]


def test_an_oath_outwaits_the_approach_and_the_question_and_then_gives_up():
    bot, outcome = oath_sent()
    bot.wait(15 + 30)
    assert outcome == []
    bot.wait(5)
    assert outcome[0].detail.startswith("no answer came")


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (teleport(east(5000)), "the walk to Orla was interrupted"),
        ([DeleteObject(guid=ORLA, instance=1)], "Orla is no longer in view"),
    ],
)
def test_no_oath_is_sent_after_a_walk_in_vain(mishap, reason):
    bot, outcome = swearing(8)
    assert bot.feed(*mishap).wait(10).feed(PingResponse()).wait(1).sent(wire.AllegianceSwear) == []
    assert outcome == [Outcome(ok=False, detail=reason)]


def test_an_oath_that_was_sent_outlasts_a_teleport():
    bot, outcome = oath_sent()
    bot.feed(*teleport(east(5000)), UNDER_ORLA)
    assert outcome == [Outcome(ok=True, detail="sworn to Orla")]


@pytest.mark.parametrize("metres", [0, 0.2])
def test_a_vassal_on_its_patrons_spot_steps_aside_and_swears_once_the_server_has_moved_it(metres):
    bot, _ = swearing(metres)
    (step,) = bot.feed(PingResponse()).wait(5).sent(AutonomousPosition | wire.AllegianceSwear)
    assert 0.3 < dist(step.position.origin, east(metres).origin) < 1
    assert bot.feed(PingResponse()).wait(0.9).sent() == []
    assert bot.wait(0.2).sent() == [wire.AllegianceSwear(guid=ORLA)]


def test_a_patron_whose_landing_on_the_vassals_spot_is_heard_of_late_is_not_sworn_to_there():
    bot, _ = swearing(1)
    bot.wait(5).feed(player(ORLA, HOME, position=1), PingResponse()).wait(5)
    assert [type(each) for each in bot.sent(AutonomousPosition | wire.AllegianceSwear)] == [
        AutonomousPosition
    ]


def test_an_oath_waits_until_the_server_has_taken_the_last_step_since_the_patron_may_be_where_it_began():
    bot, _ = swearing(2.5)
    bot.feed(player(ORLA, HOME, position=1)).wait(3).forget()
    assert bot.feed(PingResponse()).wait(0.9).sent(wire.AllegianceSwear) == []
    assert bot.wait(0.2).sent(wire.AllegianceSwear) == [wire.AllegianceSwear(guid=ORLA)]


def test_two_characters_step_aside_to_different_spots():
    spots = []
    for guid in (ME, ALT):
        bot = at_roster().enter(guid).feed(player(guid, HOME), player(ORLA, HOME)).execute(Swear("Orla"))
        spots += [step.position.origin for step in bot.feed(PingResponse()).wait(0).sent(AutonomousPosition)]
    assert dist(*spots) > 0.3
