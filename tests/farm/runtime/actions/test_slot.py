"""One action at a time."""

import pytest

from farm.model.commands.allegiance import Swear
from farm.model.commands.chat import Say
from farm.model.commands.travel import Recall
from farm.requests.runner import COMMAND_TIMEOUT
from farm.runtime.actions import recall, slot, swear
from farm.runtime.actions.slot import SlotState
from farm.runtime.context import TOO_LATE
from farm.wire.allegiance import AllegianceSwear
from farm.wire.chat import Talk, WeenieError
from farm.wire.login import PingRequest, PingResponse
from farm.wire.movement import AutonomousPosition
from farm.wire.properties import PrivateCurrentVital, PrivateInt
from farm.wire.recalls import RecallToHouse
from tests.sessions import ME, ORLA, state_set
from tests.surroundings import NO_ALLEGIANCE, allegiance, at_home, east, go_to, player, teleport

RECALL, OATH = Recall("house"), Swear("Orla")
DEAD, ALIVE = (PrivateCurrentVital(key=2, value=health) for health in (0, 50))
NO_HOUSE = WeenieError(error=0x047F)


def near_orla(metres=15):
    return at_home(NO_ALLEGIANCE, player(ORLA, east(metres)))


def oath_sent():
    return near_orla(1).execute(OATH).feed(PingResponse()).wait(0)


def test_an_oath_waits_for_a_recall():
    bot = near_orla().execute(RECALL, OATH)
    assert (bot.wait(25).sent(), bot[SlotState].commands) == ([RecallToHouse()], (RECALL, OATH))
    assert bot.feed(NO_HOUSE).wait(10).feed(PingResponse()).wait(1).sent()[-1] == AllegianceSwear(guid=ORLA)


def test_a_command_that_has_waited_is_checked_when_its_turn_comes():
    bot = near_orla().execute(RECALL)
    outcome = bot.ask(OATH)
    bot.feed(player(ORLA, east(30), position=1), NO_HOUSE)
    assert outcome[0].detail.startswith("Orla is out of reach")


@pytest.mark.parametrize("begin", [lambda bot: bot.execute(OATH), lambda bot: bot.feed(go_to(east(15)))])
def test_a_users_command_interrupts_a_walk_that_no_user_asked_for(begin):
    bot = begin(near_orla()).wait(2).forget()
    bot.ask(RECALL)
    # The recall would be spoilt by steps that reach the server in the same tick.
    assert bot.wait(20).sent() == [PingRequest()]
    assert bot.feed(PingResponse()).wait(0.9).sent() == []
    assert bot.wait(20).sent() == [RecallToHouse()]


def test_an_oath_waits_for_the_server_to_end_a_recall_that_a_death_has_failed():
    bot = near_orla().execute(RECALL, OATH).feed(PrivateInt(key=43, value=1)).feed(PingResponse())
    assert bot[SlotState].failure.reason == "the character died"
    assert bot.wait(6).feed(*teleport(east(1)), ALIVE, state_set()).wait(13).sent(AutonomousPosition) == []
    assert bot.wait(3).sent(AutonomousPosition)


def test_a_users_command_waits_for_another_users_walk_and_for_any_oath_that_was_sent():
    walking, sworn = near_orla(), oath_sent()
    walking.ask(OATH)
    for bot in (walking, sworn):
        bot.ask(RECALL)
        assert bot.wait(20).feed(PingResponse()).wait(0).sent(RecallToHouse) == []
        bot.feed(allegiance(ORLA, (ORLA, ME))).feed(PingResponse())
        assert bot.wait(1).sent(RecallToHouse) == [RecallToHouse()]


def test_a_users_command_goes_ahead_of_the_planners():
    bot = near_orla().feed(*teleport(east(1))).execute(OATH)
    bot.ask(RECALL)
    assert bot.forget().feed(state_set()).wait(10).sent() == [RecallToHouse()]


def test_a_walk_that_the_server_orders_does_not_spoil_a_recall():
    assert near_orla().execute(RECALL).feed(go_to(east(15))).wait(10).sent(AutonomousPosition) == []


def test_chat_bypasses_the_slot():
    assert near_orla().execute(RECALL, Say("brb")).sent(Talk) == [Talk(text="brb")]


def test_nothing_starts_between_a_death_and_the_revival_at_the_lifestone():
    bot = near_orla().feed(DEAD, PrivateInt(key=43, value=1)).execute(RECALL)
    assert bot.wait(5).feed(*teleport(east(5000))).wait(1).sent(RecallToHouse) == []
    assert bot.feed(state_set()).wait(3).sent(RecallToHouse) == []
    assert bot.feed(ALIVE).sent() == [RecallToHouse()]


def test_a_command_that_gets_no_turn_names_what_is_in_its_way():
    bot = oath_sent()
    outcome = bot.ask(RECALL)
    bot.wait(40)
    assert outcome[0].detail == "not begun: after 40 s the character is still swearing to Orla"


def test_a_command_is_not_begun_after_its_requests_deadline():
    bot = near_orla().execute(RECALL).forget()
    bot.session.execute(OATH, bot.generation, bot.now, expires_at=5)
    assert bot.wait(6).feed(NO_HOUSE).wait(20).sent() == []
    assert bot[SlotState].failure == (OATH, 6, TOO_LATE)


def test_the_socket_is_read_promptly_while_an_action_awaits_its_result():
    bot = near_orla().execute(RECALL)
    assert bot.session.awaits_answer
    assert not bot.feed(NO_HOUSE).session.awaits_answer


def test_every_action_has_its_result_before_the_request_gives_up():
    longest = max(recall.RECALL_TIMEOUT, swear.APPROACH_TIMEOUT + swear.OATH_TIMEOUT)
    assert slot.TURN_TIMEOUT + longest < COMMAND_TIMEOUT
