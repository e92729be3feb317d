import pytest

from farm.wire.creation import CreateRequest, CreateResult, ResultCode
from farm.wire.login import (
    CharacterList,
    DeleteAccepted,
    DeleteRequest,
    ErrorCode,
    ListedCharacter,
    LogOffRequest,
    PingResponse,
    RestoreRequest,
)
from farm.wire.player import NAME, PlayerDescription
from tests.farm.sim.script import error, kinds, only

ANN, BEA, CAL = range(0x50000001, 0x50000004)


@pytest.fixture
def client(stage):
    stage.account("orla", "Ann", "Bea", "Cal")
    return stage.at_roster()


def listed(messages):
    return [(each.name, each.greyed_seconds) for each in only(CharacterList, messages).characters]


def names(messages):
    return [name for name, _ in listed(messages)]


def delete(slot, account="orla"):
    return DeleteRequest(account=account, slot=slot)


def play(client, name):
    """Enter and log off; returns the messages that follow."""
    client.enter(client.stage.world.character(name))
    client.send(LogOffRequest())
    client.stage.wait(6)
    return client.ask()


def reconnect(client, after=2):
    client.disconnect()
    client.stage.wait(after)
    again = client.stage.client()
    again.connect()
    return again.take()


def test_the_roster_is_sorted_by_latest_login_only_at_connection(client):
    play(client, "Bea")
    assert names(play(client, "Cal")) == ["Ann", "Bea", "Cal"]
    assert names(reconnect(client)) == ["Cal", "Bea", "Ann"]


def test_a_staff_accounts_names_begin_with_a_plus(stage):
    stage.account("orla", "Ann", staff=True)
    client = stage.client()
    client.connect()
    assert names(client.take()) == ["+Ann"]
    assert only(PlayerDescription, client.enter(stage.world.character("Ann"))).strings[NAME] == "+Ann"


def test_a_session_at_the_roster_is_pinged_every_100_seconds_as_guid_0(stage, client):
    stage.wait(99)
    assert client.take() == []
    stage.wait(102)
    assert client.take() == [PingResponse()] * 2
    assert client.headers[-1].recipient == 0


def test_delete_names_a_slot_and_greys_the_character_out(client):
    replies = client.ask(delete(1))
    assert kinds(replies) == [DeleteAccepted, CharacterList]
    assert listed(replies) == [("Ann", 0), ("Bea", 1), ("Cal", 0)]


def test_deleting_an_empty_slot_gets_no_reply(client):
    assert client.ask(delete(3)) == []


def test_delete_is_refused_twice_over_and_for_another_spelling_of_the_account(client):
    client.ask(delete(0))
    assert client.ask(delete(0), delete(1, "Orla")) == [error(ErrorCode.DELETE_REFUSED)] * 2


def test_a_character_that_lingers_in_the_world_cannot_be_deleted(stage, client):
    client.enter(stage.world.character("Ann"))
    client.disconnect()
    stage.wait(2)
    assert stage.at_roster().ask(delete(0)) == [error(ErrorCode.DELETE_REFUSED)]


def test_a_deletion_that_is_due_takes_effect_at_logoff_and_shifts_the_slots(stage, client):
    client.ask(delete(0))
    stage.wait(3500)
    assert listed(play(client, "Bea"))[0] == ("Ann", 1)
    stage.wait(100)
    client.take()
    assert client.ask(RestoreRequest(guid=ANN)) == [error(ErrorCode.CHARACTER_NOT_OWNED)]
    assert names(play(client, "Bea")) == ["Bea", "Cal"]
    assert list(stage.world.characters) == [BEA, CAL]


def test_a_deletion_that_is_due_takes_effect_at_connection(client):
    client.ask(delete(1))
    assert names(reconnect(client, after=3600)) == ["Ann", "Cal"]


def test_restore_names_a_guid_and_brings_no_new_roster(stage, client):
    client.ask(delete(1))
    restored = CreateResult(result=ResultCode.OK, character=ListedCharacter(guid=BEA, name="Bea"))
    assert client.ask(RestoreRequest(guid=BEA)) == [restored]
    assert stage.world.characters[BEA].delete_at is None


def test_restoring_another_accounts_character_gets_no_reply(stage, client):
    client.ask(delete(1))
    assert stage.at_roster("pell").ask(RestoreRequest(guid=BEA)) == []


def test_restoring_a_live_character_is_refused(client):
    assert client.ask(RestoreRequest(guid=ANN)) == [error(ErrorCode.CHARACTER_NOT_OWNED)]


def test_a_deleted_characters_name_is_free_at_once_and_then_bars_the_restore(stage, client):
    client.ask(delete(1))
    assert stage.at_roster("pell").ask(CreateRequest(account="pell", name="Bea"))[0].result == ResultCode.OK
    assert client.ask(RestoreRequest(guid=BEA)) == [CreateResult(result=ResultCode.NAME_IN_USE)]


def test_a_closed_world_refuses_delete_and_restore(stage, client):
    stage.operator.close_world()
    assert client.ask(delete(0), RestoreRequest(guid=ANN)) == [error(ErrorCode.SERVER_FULL)] * 2


def test_a_shutdown_refuses_delete_and_restore_each_with_its_own_error(stage, client):
    stage.player("Pell")
    stage.operator.shut_down()
    assert client.ask(delete(0), RestoreRequest(guid=ANN)) == [
        error(ErrorCode.DELETE_REFUSED),
        error(ErrorCode.CANNOT_PLACE_CHARACTER),
    ]
