"""ACE's recordings 50 to 54 and 59 judge the practice server's fights and corpses.

Damage is not replayed: a blow is evaded where it was evaded on ACE, and kills where it killed there.
"""

import re
from dataclasses import replace
from functools import cache, partial
from random import Random

import pytest

from farm.sim.play import monsters
from farm.sim.world import sight
from farm.sim.world.body import Motion
from farm.sim.world.catalogue import BONDED, altered
from farm.sim.world.creatures import Camp, Monster
from farm.sim.world.entities import Item
from farm.sim.world.fixtures import Door, Npc
from farm.wire.appraisal import Appraisal
from farm.wire.chat import SystemChat, TransientString, WeenieError, WeenieErrorWithString
from farm.wire.combat import AttackDone, AttackEvaded, CommenceAttack, HitDealt, HitTaken, TargetEvaded
from farm.wire.items import ContainerClosed, ItemContained, ItemFailed, ItemWielded
from farm.wire.movement import PlayerTeleport, UpdateMotion, UpdatePosition
from farm.wire.objects import CreateObject, DeleteObject, RemovePossession, SetStackSize, SetState, UseDone
from farm.wire.player import Int64Property, IntProperty, PackContents
from farm.wire.properties import PrivateInstanceId, PrivateInt
from farm.wire.recalls import PlayerKilled, YouDied, YouKilled
from tests.farm.sim.comparing import FIRST_ITEM
from tests.farm.sim.replay import kind_of, recording, replay, replies

MELEE, APPROACH, MISSILE, WAR, LOOT, DEATH = NUMBERS = "50", "51", "52", "53", "54", "59"
HOSTILE = {(APPROACH, "Mirefang Runt"): {"sight": 12}, (DEATH, "Mirefang Prowler"): {"damage": 1000}}
"""The other monsters only stood there."""
UNTOUCHABLE = {(MELEE, "Mirefang Runt"), (WAR, "Mirefang Runt")}
FIRST_OF_OURS = 0x90000000


class Dice(Random):
    """Every draw is middling, but for those that are given first."""

    def __init__(self):
        super().__init__(0)
        self.next = []

    def random(self):
        return self.next.pop(0) if self.next else 0.5

    def randint(self, least, _):
        return least


def first_sightings(recorded):
    first = {}
    for reply in sorted(recorded.all(CreateObject), key=lambda reply: reply.time):
        first.setdefault(reply.message.guid, reply)
    return first.values()


def prepared_world(recorded):
    world = recorded.world()
    for client, received in recorded.replies.items():
        character = world.characters[recorded.guid_of(client)]
        recorded.outfit(character, client, next(r.time for r in received if isinstance(r.message, SetState)))
        character.xp = character.spent_xp = character.sheet.int64s[Int64Property.TOTAL_XP]
        for item in character.items.values():
            if item.name == "Broad Sword":
                item.kind = replace(
                    item.kind, weapon=kind_of(replace(item.description, name="Long Sword")).weapon
                )
            elif item.name == "Blackmoor's Favor":
                item.kind = altered(item.kind, ints={BONDED: 1})
    for reply in recorded.all(PlayerTeleport):
        (received,) = (each for each in recorded.replies.values() if reply in each)
        place = next(
            r.message for r in received[received.index(reply) :] if isinstance(r.message, UpdatePosition)
        )
        world.characters[place.guid].lifestone = place.position
    world.next_object_guid = FIRST_OF_OURS
    return world


def appear(number, message, stage):
    shard, name, place = stage.server._shard, message.description.name, message.physics.position  # noqa: SLF001
    if name.startswith("Mirefang"):
        ways = HOSTILE.get((number, name), {"fights": False})
        defence = 10_000 if (number, name) in UNTOUCHABLE else 0
        camp = Camp(position=place, name=name, health=10**6, skill=10_000, defence=defence, xp=1000, **ways)
        monsters.admit(shard, Monster.of(message.guid, camp, place))
    else:
        stage.world.fixtures[message.guid] = (Door if name == "Door" else Npc)(name=name, position=place)
        sight.install(shard, message.guid)


def remove(guid, stage):
    if guid in stage.world.things and getattr(stage.world.things[guid], "alive", True):
        stage.operator.remove(guid)


def weaken(name, stage):
    """Leave one point to whatever is being fought, as ACE's operator nearly did."""
    aimed = next(each for each in reversed(stage.world.attack_log) if each.name == name)
    stage.world.monsters[aimed.target].health = 1


def as_on_ace(message, contents, stage):
    """Give the corpse that has just come ACE's guid and, if it is a monster's, ACE's loot."""
    shard, (corpse,) = stage.server._shard, stage.world.corpses.values()  # noqa: SLF001
    for register in stage.world.things, stage.world.corpses, *shard.landblocks.values():
        if register.pop(corpse.guid, None):
            register[message.guid] = corpse
    corpse.guid = message.guid
    if not corpse.of_player:
        corpse.items = {
            each.guid: Item(each.guid, kind_of(each.description), each.description) for each in contents
        }


def events(number, dice):
    recorded = recording(number)
    seen = first_sightings(recorded)
    for time, _, _, message in seen:
        name = message.description.name
        if name.startswith(("Mirefang P", "Mirefang R", "Hob", "Door")):
            yield time, partial(appear, number, message)
            gone = [each.time for each in recorded.all(DeleteObject) if each.message.guid == message.guid]
            yield from ((each + 0.01, partial(remove, message.guid)) for each in gone[:1])
        elif name.startswith("Corpse") and number in {LOOT, DEATH}:
            inside = [each.message for each in seen if each.message.description.container == message.guid]
            yield time + 0.5, partial(as_on_ace, message, inside)
    for reply in recorded.all(YouKilled):
        yield (
            reply.time - 0.45,
            partial(weaken, "Mirefang Runt" if number == APPROACH else "Mirefang Prowler"),
        )
    for reply in recorded.all(AttackEvaded):
        yield reply.time - 0.5, lambda _: dice.next.append(1.0)
    for reply in recorded.all(UpdatePosition) if number == WAR else ():
        yield (
            reply.time,
            lambda stage, m=reply.message: setattr(stage.world.characters[m.guid], "position", m.position),
        )


@cache
def played(number):
    recorded, dice = recording(number), Dice()
    world = prepared_world(recorded)
    settings = {"password_check_seconds": 0, "needs_components": False, "death_seconds": 3}
    arrivals = replay(recorded, world, [*events(number, dice)], dice, **settings)
    return world, {client: replies(each) for client, each in arrivals.items()}


def essence(message):  # noqa: PLR0911
    """What must be the same on both servers, or None. Amounts of damage and ACE's many death texts differ."""
    match message:
        case HitDealt() | HitTaken():
            return type(message), message.name, message.damage_type
        case SystemChat():
            return re.sub(r"^You \w+ (.*) for \d+ points", r"You hit \1", message.text)
        case YouKilled() | YouDied():
            return type(message)
        case PlayerKilled():
            return message.victim, message.killer
        case PackContents():
            return message.pack, sorted(each.guid for each in message.items)
        case Appraisal():
            return message.guid, message.strings
        case PrivateInt() if message.key == IntProperty.COMBAT_MODE:
            return "mode", message.value
        case PrivateInstanceId():
            return message.key, message.value
        case SetStackSize():
            return message.guid, message.size
    return message if isinstance(message, UNCHANGED) else None


UNCHANGED = (
    *(AttackDone, CommenceAttack, TargetEvaded, AttackEvaded, UseDone, ContainerClosed),
    *(TransientString, WeenieError, WeenieErrorWithString),
    *(ItemContained, ItemFailed, ItemWielded, RemovePossession),
)


def transcript(number, received):
    """From the first step on. A monster's blows race with the player's, so they come last."""
    began = recording(number).frames[recording(number).about["steps"][0]["after_frame"] - 1].time
    ordered = sorted(received, key=lambda reply: isinstance(reply.message, HitTaken | AttackEvaded))
    return [(found, time) for time, _, _, message in ordered if time >= began and (found := essence(message))]


@pytest.mark.parametrize("number", NUMBERS)
def test_recorded_client_draws_the_messages_that_ace_sent(number):
    for client, received in played(number)[1].items():
        ours, theirs = transcript(number, received), transcript(number, recording(number).replies[client])
        assert [line[0] for line in ours] == [line[0] for line in theirs]
        assert [line[1] for line in ours] == pytest.approx([line[1] for line in theirs], abs=1.0)


@pytest.mark.parametrize("number", NUMBERS)
def test_each_character_ends_with_what_it_had_on_ace(number):
    for theirs in recording(number).about["final_state"]:
        ours = played(number)[0].characters[theirs["guid"]].items.values()
        assert {each.guid: (each.amount, each.description.container or 0) for each in ours} == {
            each["guid"]: (each["count"], each["container"]) for each in theirs["items"]
        }


def motions(received):
    """Of the monsters, and each player's swing: who, what kind, at whom, and whether it is the fall."""

    found = (each.message for each in received if isinstance(each.message, UpdateMotion))
    return {
        (each.guid, each.kind, each.stance, each.target or each.stuck_to, dead)
        for each in found
        if (dead := bool(each.state and each.state.forward == Motion.DEAD))
        or each.stuck_to
        or (each.walk and each.guid >= FIRST_ITEM)
    }


@pytest.mark.parametrize("number", [APPROACH, LOOT, DEATH])
def test_motions_name_who_fights_whom_and_who_has_fallen(number):
    for client, received in played(number)[1].items():
        theirs = motions(recording(number).replies[client])
        assert len(theirs) >= 3
        assert motions(received) == theirs


def test_monsters_corpses_and_projectiles_have_the_marks_of_aces():
    def marks(received):
        found = (each.message for each in received if isinstance(each.message, CreateObject))
        return {
            (
                each.description.name,
                each.description.item_type,
                each.description.behaviour,
                each.physics.state,
            )
            for each in found
            if each.physics.position
            and each.description.name.startswith(("Mire", "Corpse", "Flame", "Arrow"))
        }

    for number in MISSILE, WAR:
        client, received = next(iter(played(number)[1].items()))
        assert len(marks(received)) >= 3
        assert marks(received) == marks(recording(number).replies[client])
