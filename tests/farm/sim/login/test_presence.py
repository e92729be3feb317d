import pytest

from farm.wire.chat import PopupString, WeenieErrorWithString
from farm.wire.login import (
    AccountBoot,
    CharacterList,
    DeleteRequest,
    EnterWorld,
    EnterWorldReady,
    EnterWorldRequest,
    ErrorCode,
    LoggedOff,
    LoginComplete,
    LogOffRequest,
    PingRequest,
    PingResponse,
    ServerName,
)
from farm.wire.object_parts import HIDDEN
from farm.wire.objects import CreateObject, QueryHealth, SetState
from farm.wire.player import PlayerDescription
from tests.farm.sim.script import Stage, error, kinds, only

BACK_AT_THE_ROSTER = [LoggedOff, CharacterList, ServerName]


@pytest.fixture
def orla(stage):
    return stage.account("orla", "Orla").characters[0]


def test_a_character_is_hidden_in_portal_space_until_login_complete(stage, orla):
    client = stage.at_roster()
    assert only(CreateObject, client.enter(orla)).physics.state & HIDDEN
    assert (orla.online, orla.in_portal_space) == (True, True)
    assert not only(SetState, client.ask(LoginComplete())).state & HIDDEN
    assert (orla.online, orla.in_portal_space) == (True, False)


def test_a_surplus_login_complete_repeats_the_state(stage):
    assert only(SetState, stage.player().ask(LoginComplete())).stamp == 2


def test_a_character_left_in_portal_space_is_logged_off_after_five_minutes(stage):
    stuck, arrived = stage.player(arrive=False), stage.player("Pell")
    stage.wait(299)
    assert stuck.take() == []
    stage.wait(7)
    assert kinds(stuck.take())[-3:] == BACK_AT_THE_ROSTER
    stage.wait(10)
    assert (arrived.take(), arrived.character.online) == ([], True)


def test_entering_needs_the_exact_account_string_and_an_own_live_character(stage, orla):
    (stranger,) = stage.account("pell", "Pell").characters
    client, refusal = stage.at_roster(), [error(ErrorCode.CHARACTER_NOT_OWNED)]
    assert client.ask(EnterWorld(guid=orla.guid, account="Orla")) == refusal
    assert client.enter(stranger) == refusal
    client.ask(DeleteRequest(account="orla", slot=0))
    assert client.enter(orla) == refusal
    assert client.ask(EnterWorldRequest()) == [EnterWorldReady()]


def test_an_olthoi_cannot_enter_while_olthoi_are_disabled():
    stage = Stage(olthoi_allowed=False)
    (olthoi,) = stage.account("orla", "Orla").characters
    olthoi.olthoi = True
    assert stage.at_roster().enter(olthoi) == [error(ErrorCode.CANNOT_PLACE_CHARACTER)]


def test_only_the_first_step_looks_at_a_closed_world(stage, orla):
    client = stage.at_roster()
    stage.operator.close_world()
    assert client.ask(EnterWorldRequest()) == [error(ErrorCode.SERVER_FULL)]
    stage.operator.open_world()
    assert client.ask(EnterWorldRequest()) == [EnterWorldReady()]
    stage.operator.close_world()
    assert PlayerDescription in kinds(client.enter(orla))


def test_closing_the_world_boots_players_only_if_asked(stage):
    client = stage.player()
    stage.operator.close_world()
    assert client.ask() == []
    stage.operator.close_world(boot=True)
    assert "world is now closed" in only(AccountBoot, client.ask()).reason


def test_a_ping_is_answered_after_actions_that_are_not_modelled(stage):
    assert stage.player().ask(QueryHealth(guid=0), PingRequest()) == [PingResponse()]


def test_a_logoff_is_confirmed_after_6_seconds_and_the_character_leaves_after_5(stage):
    client = stage.player()
    asked = stage.now
    client.ask(LogOffRequest())
    stage.wait_until(asked + 4.9)
    assert client.ask(LogOffRequest()) == []
    stage.wait_until(asked + 5.9)
    assert (client.character.online, client.take()) == (False, [])
    stage.wait(0.2)
    assert kinds(client.take()) == BACK_AT_THE_ROSTER


def test_the_same_session_can_enter_again_with_events_from_1_and_no_popup(stage, orla):
    client = stage.at_roster()
    assert PopupString in kinds(client.enter(orla))
    client.send(LogOffRequest())
    stage.wait(7)
    client.take()
    before = len(client.headers)
    replies = client.enter(orla)
    assert PopupString not in kinds(replies)
    assert only(CreateObject, replies).physics.stamps.instance == 2
    assert (client.headers[before].sequence, client.headers[before].recipient) == (1, orla.guid)


def test_after_a_dropped_session_the_character_lingers_and_entering_gets_error_13(stage):
    first = stage.player()
    first.disconnect()
    stage.wait(2)
    second = stage.at_roster()
    stage.wait(4.5)
    assert second.enter(first.character) == [error(ErrorCode.CHARACTER_IN_WORLD)]
    stage.wait(0.5)
    assert PlayerDescription in kinds(second.enter(first.character))
    stage.wait(10)
    assert first.character.online


def test_a_character_whose_client_has_died_stays_for_67_seconds(stage):
    client = stage.player()
    client.acking = False
    stage.wait(66.5)
    assert client.character.online
    stage.wait(0.5)
    assert not client.character.online


def test_a_session_that_ends_while_its_character_loads_leaves_nobody_online():
    stage = Stage(database_seconds=3)
    (orla,) = stage.account("orla", "Orla").characters
    client = stage.at_roster()
    client.enter(orla)
    client.disconnect()
    stage.wait(4)
    assert not orla.online


def test_a_shutdown_logs_off_without_confirming_and_ends_with_error_4(stage):
    client, waiting = stage.player(), stage.at_roster("pell")
    stage.operator.shut_down()
    assert WeenieErrorWithString in kinds(client.ask())
    entry = [EnterWorldRequest(), EnterWorld(guid=1, account="pell")]
    assert waiting.ask(*entry) == [error(ErrorCode.SERVER_FULL)] * 2
    stage.wait(8)
    assert client.take() == waiting.take() == [error(ErrorCode.SERVER_DOWN)]
    assert (stage.world.players, stage.world.live_sessions) == ({}, 0)
