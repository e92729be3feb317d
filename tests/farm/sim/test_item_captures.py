"""ACE's recordings 55 to 58 judge the practice server's items, appraisals and vendors."""

from dataclasses import replace
from functools import cache, partial

import pytest

from farm.model.spells import shipped_spells
from farm.sim.play import effects, inventory
from farm.sim.world import catalogue, possessions, sight, skills
from farm.sim.world.fixtures import Npc, Vendor
from farm.wire.appraisal import Appraisal
from farm.wire.message import Queue
from farm.wire.objects import CreateObject, DeleteObject, HoldObject, PickUpObject, PlaySound, SetState
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInt
from farm.wire.vendors import VendorGoods
from tests.farm.sim.replay import kind_of, recording, replay, replies

MOVING, GIVING, APPRAISING, TRADING = "55", "56", "57", "58"
TRAITS = {
    "Guild Token": {"ints": {catalogue.ATTUNED: 1}},
    "Short Sword": {"ints": catalogue.needing_level(150)},
}
"""What the steps of the index say about items that nobody appraised."""
FIXTURES = {
    "Hob the Tanner": Npc,
    "Wick the Ragman": partial(Npc, takes_anything=True),
    "Nessa the Chandler": partial(Vendor, sells=("Lead Scarab", "Prismatic Taper", "Wand"), buys=0xCB000),
}
CREATED_AT = 98


def first_step(recorded):
    return recorded.frames[recorded.about["steps"][0]["after_frame"]].time


def prepared_world(recorded):
    world = recorded.world()
    for client, received in recorded.replies.items():
        character = world.characters[recorded.guid_of(client)]
        arrival = next(reply.time for reply in received if isinstance(reply.message, SetState))
        recorded.outfit(character, client, arrival)
        own = next(each.message for each in recorded.all(CreateObject) if each.message.guid == character.guid)
        character.item_slots = own.description.item_capacity
        for item in character.items.values():
            item.kind = catalogue.altered(item.kind, **TRAITS.get(item.name, {}))
    return world


def appear(message, stage):
    """Bring in a person, or an item on the ground."""
    shard, name, place = stage.server._shard, message.description.name, message.physics.position  # noqa: SLF001
    if name in FIXTURES:
        stage.world.fixtures[message.guid] = FIXTURES[name](name=name, position=place)
        sight.install(shard, message.guid)
    else:
        inventory.lay(shard, [possessions.create(message.guid, kind_of(message.description))], place)


def newcomers(recorded):
    """What ACE's operator put into the world, and the guids that ACE gave to whatever else was new."""
    first = {}
    for reply in sorted(recorded.all(CreateObject | VendorGoods), key=lambda reply: reply.time):
        message = reply.message
        first.setdefault(message.offers[0].guid if isinstance(message, VendorGoods) else message.guid, reply)
    requests = [frame.time for frame in recorded.frames if frame.to_server and frame.packet.fragments]
    for guid, (time, _, _, message) in sorted(first.items(), reverse=True):
        if isinstance(message, CreateObject) and message.description.name in {*FIXTURES, "Lead Apple"} | (
            {"Apple"} if message.physics.position else set()
        ):
            yield time, partial(appear, message)
        elif time > first_step(recorded):
            asked = max(each for each in requests if each <= time)
            yield asked, lambda stage, guid=guid: setattr(stage.world, "next_object_guid", guid)


@cache
def played(number):
    recorded = recording(number)
    world = prepared_world(recorded)
    arrivals = replay(recorded, world, [*newcomers(recorded)], password_check_seconds=0)
    return world, {client: replies(each) for client, each in arrivals.items()}


def essentials(description):
    names = ("name", "class_id", "item_type", "stack", "max_stack", "value", "container", "wielder")
    return [*(getattr(description, name) for name in names), description.burden or 0]


def comparable(message):
    match message:
        case CreateObject() if message.description.name in FIXTURES:
            return message.guid, message.description.behaviour
        case CreateObject():
            return message.guid, bool(message.physics.position), essentials(message.description)
        case VendorGoods():
            offers = [(each.guid, each.stock, essentials(each.description)) for each in message.offers]
            return replace(message, offers=()), offers
        case PickUpObject() | HoldObject():
            return type(message), message.guid
    return message


def transcript(number, received):
    """From the first step on, without age and motions. ACE's broadcasts race, so they go by type."""
    lines, began = [], first_step(recording(number))
    for time, queue, _, message in received:
        is_age = isinstance(message, PrivateInt) and message.key == IntProperty.AGE
        is_shown = isinstance(message, CreateObject | DeleteObject | PickUpObject | HoldObject | PlaySound)
        if time >= began and not is_age and (queue == Queue.UI or is_shown):
            lines.append((type(message).__name__ if is_shown else "", comparable(message), time))
    return sorted(lines, key=lambda line: line[0])


@pytest.mark.parametrize("number", [MOVING, GIVING, TRADING])
def test_recorded_client_draws_the_messages_that_ace_sent(number):
    for client, received in played(number)[1].items():
        ours, theirs = transcript(number, received), transcript(number, recording(number).replies[client])
        assert theirs
        assert [line[:2] for line in ours] == [line[:2] for line in theirs]
        assert [line[2] for line in ours] == pytest.approx([line[2] for line in theirs], abs=0.7)


@pytest.mark.parametrize("number", [MOVING, GIVING, TRADING])
def test_each_character_ends_with_what_it_had_on_ace(number):
    for theirs in recording(number).about["final_state"]:
        character = played(number)[0].characters[theirs["guid"]]
        ours = {
            each.guid: (each.name, each.amount, each.description.container or 0)
            for each in character.items.values()
        }
        assert ours == {
            each["guid"]: (each["name"], each["count"], each["container"]) for each in theirs["items"]
        }
        for key, name in (IntProperty.BURDEN, "burden"), (IntProperty.COINS, "coins"):
            assert skills.int_property(character.sheet, key) == theirs[name]


def test_the_catalogues_items_are_appraised_as_on_ace_with_their_enchantments():
    recorded = recording(APPRAISING)
    world = prepared_world(recorded)
    (character,) = world.characters.values()
    named = {each.name: each for each in character.items.values()}
    named["Broad Sword"].kind = catalogue.KINDS["Long Sword"]  # they differ only in name

    def enchant(stage):
        stage.operator.enchant(character.name, "Aura of Blood Drinker Self VI")
        bane = shipped_spells()[catalogue.spell_id("Impenetrability VI")]
        named["Kite Shield"].enchantments = (effects._record(character, bane, character),)  # noqa: SLF001

    def appraisals(received):
        guids = {*(each.guid for each in character.items.values()), 0x8000FFF0, 0}
        found = [each.message for each in received if isinstance(each.message, Appraisal)]
        shown = (catalogue.ARMOUR_LEVEL, IntProperty.BURDEN, 19)
        return [
            replace(each, flags=0, floats=None, ints=[(each.ints or {}).get(key) for key in shown])
            for each in found
            if each.guid in guids
        ]

    ((client, arrivals),) = replay(recorded, world, [(first_step(recorded), enchant)]).items()
    theirs = appraisals(recorded.replies[client])
    assert len(theirs) == 5
    assert appraisals(replies(arrivals)) == theirs
