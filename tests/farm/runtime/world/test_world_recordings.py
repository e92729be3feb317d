"""What the owners of the world and the allegiance make of ACE's recorded messages."""

import pytest

from farm.model.events import Death
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.position import PositionState
from farm.wire.buffer import Direction
from farm.wire.login import CharacterList, ListedCharacter
from tests import captures
from tests.sessions import ACCOUNT, at_roster

ALLEGIANCE, RECALL, APPROACH, DEATH = 10, 17, 18, 21


def replay(capture):
    """After each message of each client's first stay in the world: its driver, name and fields."""
    for client in captures.index_entry(capture)["clients"]:
        who = client["characters"][0]
        listed = ListedCharacter(guid=who["guid"], name=who["name"], greyed_seconds=0)
        bot = at_roster(CharacterList(characters=(listed,), slots=11, account=ACCOUNT)).choose(who["guid"])
        own = [
            each
            for each in captures.messages(capture)
            if each.direction is Direction.TO_CLIENT and each.line["client_port"] == client["client_port"]
        ]
        own.sort(key=lambda each: each.line["frag_seq"])
        start = [each.line["name"] for each in own].index("PlayerDescription")
        for each in own[start:]:
            if each.line["name"] == "CharacterLogOff":
                break
            yield bot.feed(each.data), each.line["name"], each.line["fields"]


@pytest.mark.parametrize("capture", [ALLEGIANCE, APPROACH])
def test_the_allegiance_is_that_of_the_latest_update(capture):
    patrons = set()
    for bot, name, fields in replay(capture):
        if name == "AllegianceUpdate":
            state, me = bot[AllegianceState], bot.snapshot.guid
            parents = {record["guid"]: record.get("parent") for record in fields["records"]}
            assert (state.rank, state.room) == (fields["rank"], fields["chat_room"])
            assert (state.patron and state.patron.guid) == parents.get(me)
            assert {each.guid for each in state.vassals} == {guid for guid in parents if parents[guid] == me}
            patrons.add(state.patron)
    assert len(patrons) > 1


@pytest.mark.parametrize("capture", [RECALL, DEATH])
def test_teleports_move_the_character_and_those_in_view(capture):
    compared = set()
    for bot, name, fields in replay(capture):
        if name == "UpdatePosition":
            recorded = fields["cell"], tuple(fields["xyz"])
            if seen := bot[NearbyState].objects.get(fields["guid"]):
                assert (seen.position.cell, seen.position.origin) == recorded
                compared.add("another")
            elif fields["guid"] == bot.snapshot.guid and bot.phase == "portal":
                assert (bot[PositionState].position.cell, bot[PositionState].position.origin) == recorded
                compared.add("own")
    assert compared == {"own", "another"}


def test_the_recorded_death_and_suicide_are_one_event_each():
    assert sorted(event.text for bot, _, _ in replay(DEATH) for event in bot.events(Death)) == [
        "",
        "You died!",
    ]


@pytest.mark.parametrize("capture", [55, 56, 57, 58])
def test_the_inventory_ends_as_the_servers_own(capture):
    ours = {bot.snapshot.guid: bot for bot, _, _ in replay(capture)}
    theirs = captures.index_entry(capture)["final_state"]
    assert len(ours) == len(theirs)
    for final in theirs:
        inventory = ours[final["guid"]][InventoryState]
        items = [
            {"guid": item.guid, "name": item.name, "count": item.amount, "container": item.container}
            for _, item in sorted(inventory.items.items())
        ]
        assert (items, inventory.burden, inventory.coins) == (final["items"], final["burden"], final["coins"])


def test_the_free_slots_are_those_that_the_server_found():
    """The main pack has 6 slots, and refuses a split and an apple when they are taken."""
    free = {
        fields["text"]: list(bot[InventoryState].free_slots.values())
        for bot, name, fields in replay(55)
        if name == "CommunicationTransientString"
    }
    assert free["You are too encumbered to carry that!"] == [1, 23]
    assert free["TryAddToInventory failed!"] == free["Unable to put Apple into container"] == [0, 23]


def test_a_door_is_open_from_each_opening_motion_to_the_next_closing_one():
    seen = [
        (fields["forward"], door.is_closed_door)
        for bot, name, fields in replay(45)
        if name == "MovementEvent"
        and (door := bot[NearbyState].objects.get(fields["guid"]))
        and door.kind == "door"
    ]
    assert seen == [(0x0B, False), (0x0C, True)] * 2
