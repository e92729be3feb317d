"""ACE's recordings 30 to 39 judge the practice server's magic.

The server's dice always fall in the middle, so no component burns, and a boost restores what it did on ACE.
"""

import re
from dataclasses import astuple, replace
from functools import cache, partial
from itertools import takewhile
from random import Random

import pytest

from farm.sim.world import catalogue, enchantments, skills
from farm.sim.world.fixtures import Lifestone, Portal
from farm.sim.world.sheets import Vitals
from farm.wire.appraisal import Appraisal
from farm.wire.chat import HearSpeech, SystemChat, WeenieError
from farm.wire.fellowship import FellowshipFullUpdate, FellowUpdate
from farm.wire.login import ServerName
from farm.wire.magic import ExpireEnchantment, UpdateEnchantment
from farm.wire.message import Queue
from farm.wire.movement import PlayerTeleport
from farm.wire.objects import CreateObject, DeleteObject, HoldObject, SetStackSize, UseDone
from farm.wire.player import Int64Property, IntProperty, PlayerDescription
from farm.wire.position import Position
from farm.wire.properties import (
    PrivateAttribute,
    PrivateCurrentVital,
    PrivateInstanceId,
    PrivateInt,
    PrivateSkill,
    PrivateVital,
)
from farm.wire.recalls import YouDied
from tests.farm.sim.replay import INDEX, VITAL_KEYS, recording, replay, replies

RECORDINGS = [name[:2] for name in INDEX if "30" <= name < "40"]
WITHOUT_MANA_CONVERSION = ["31", "32", "34", "35"]
MOST_REGAINED = 3
"""In one beat."""
RESTORED = re.compile(r"(?:You cast .* and|With .* you) restore (\d+)")

UNCERTAIN = {"36": r"\d+(?= Health points)", "38": r"(?<=is now )\d+(?=!)", "39": r"\d+(?= points)"}
"""What a kit heals, the price of ranks, and a transfer that follows Mana Conversion."""
TELEPORTED, VITAE = 0x3C, 666

MILLBROOK = Position(cell=0x5C510025, origin=(100.0, 100.0, 94.005))
FIXTURES = {
    "Millbrook Portal": partial(Portal, destination=MILLBROOK),
    "Sealed Arch": partial(Portal, destination=MILLBROOK, recallable=False, summonable=False),
    "Quiet Glade Portal": partial(Portal, destination=MILLBROOK, summonable=False),
    "High Pass Portal": partial(Portal, destination=MILLBROOK, min_level=100),
    "Life Stone": Lifestone,
}


class Dice(Random):
    def __init__(self, boosts):
        super().__init__(0)
        self.boosts = iter(boosts)

    def random(self):
        return 0.5

    def getrandbits(self, bits):  # keeps the keys and cookies apart
        return super().getrandbits(bits)

    def randint(self, least, most):
        return min(max(next(self.boosts, least), least), most)


def age_to_45_seconds(stage):
    character = stage.world.character("Garrick Ashgrove")
    (layer,) = character.enchantments
    character.clock += layer.duration + layer.start - 45


def wear_out_the_coat_and_the_shield(stage):
    for character in stage.world.characters.values():
        for item in character.items.values():
            if item.name in {"Leather Coat", "Kite Shield"}:
                item.enchantments = tuple(replace(each, duration=0) for each in item.enchantments)


STEPS = {
    "33": {
        "on the server: the enchantments are aged until about 45 s remain of that one": age_to_45_seconds,
        "on the server: 0 dies": lambda stage: stage.operator.kill("Garrick Ashgrove"),
    },
    "34": {
        "on the server: the enchantments of 0's coat and 1's shield run out": wear_out_the_coat_and_the_shield
    },
}


def prepared_world(recorded):
    world = recorded.world()
    for client in recorded.replies:
        character = world.characters[recorded.guid_of(client)]
        xp = character.sheet.int64s
        character.xp, character.spent_xp = (
            xp[Int64Property.TOTAL_XP],
            xp[Int64Property.TOTAL_XP] - xp[Int64Property.UNSPENT_XP],
        )
        recorded.outfit(character, client)
    for seen in (reply.message for reply in recorded.all(CreateObject)):
        name = seen.description.name
        if name in FIXTURES:
            world.fixtures[seen.guid] = FIXTURES[name](name=name, position=seen.physics.position)
        elif name == "Gateway":
            world.next_object_guid = seen.guid
    return world


def vitals_events(recorded, client, pairs):
    """Regeneration and the operator's doings are copied from ACE. At each UseDone the two are compared."""
    guid = recorded.guid_of(client)
    meddling = [
        recorded.frames[each["after_frame"]].time
        for each in recorded.about["steps"]
        if each["step"].startswith("on the server")
    ]

    def add(vital, points, stage):
        character = stage.world.characters[guid]
        character.vitals = character.vitals._replace(**{vital: getattr(character.vitals, vital) + points})

    def compare(theirs, stage):
        pairs.append((stage.world.characters[guid].vitals, theirs))
        stage.world.characters[guid].vitals = theirs

    for time, _, _, message in recorded.replies[client]:
        if isinstance(message, PlayerDescription):
            vitals = Vitals(*(getattr(message.attributes, name).current for name in Vitals._fields))
        elif isinstance(message, PrivateCurrentVital):
            vital = VITAL_KEYS[message.key]
            points, vitals = message.value - getattr(vitals, vital), vitals._replace(**{vital: message.value})
            if 0 < points <= MOST_REGAINED or any(0 <= time - each < 0.05 for each in meddling):
                yield time, partial(add, vital, points)
        elif isinstance(message, UseDone) and not message.error:
            yield time, partial(compare, vitals)


def values_events(recorded, pairs):
    """ACE's own skills, maximums and timers, next to ours at the same moment."""

    def compare(theirs, stage):
        character = stage.world.characters[recorded.guid_of(theirs["client_port"])]
        ours = {
            "skills": {key: skills.current_skill(character.sheet, int(key)) for key in theirs["skills"]},
            "max_vitals": character.max_vitals._asdict(),
            "seconds_left": {
                (each.spell, each.layer): enchantments.seconds_left(each, 0)
                for each in character.enchantments
            },
        }
        pairs.append((ours, theirs))

    return [
        (recorded.frames[each["after_frame"] - 1].time, partial(compare, each))
        for each in recorded.about["server_values"]
    ]


@cache
def played(number):
    recorded, vitals, values = recording(number), [], []
    events = [(recorded.time_of(step), act) for step, act in STEPS.get(number, {}).items()]
    for client in recorded.replies:
        events += vitals_events(recorded, client, vitals)
    events += values_events(recorded, values)
    boosts = [
        int(found[1]) for each in recorded.all(SystemChat) if (found := RESTORED.match(each.message.text))
    ]
    arrivals = replay(
        recorded, prepared_world(recorded), events, Dice(boosts), death_seconds=3, password_check_seconds=0
    )
    return {client: replies(each) for client, each in arrivals.items()}, vitals, values


def is_modelled(message):
    """Vitals have a test of their own. Components burn by chance, and at a death nothing is dropped."""
    match message:
        case PrivateCurrentVital() | FellowUpdate() | SetStackSize() | PrivateInstanceId() | ServerName():
            return False
        case PrivateInt():
            return message.key not in {IntProperty.AGE, IntProperty.BURDEN}
        case SystemChat():
            return not message.text.startswith("The spell consumed")
        case WeenieError():
            return message.error != TELEPORTED  # it races the UseDone of a portal
    return True


def comparable(number, message):
    """The message without what chance and game data decide."""
    match message:
        case SystemChat():
            message = replace(message, text=re.sub(UNCERTAIN.get(number, "$^"), "N", message.text))
        case HearSpeech():
            message = replace(message, text="")
        case PrivateSkill() if number != "38":
            message = replace(message, value=replace(message.value, last_used=0))
        case PrivateSkill() | PrivateAttribute() | PrivateVital():
            message = replace(message, value=replace(message.value, ranks=bool(message.value.ranks)))
        case UpdateEnchantment(enchantment=record):
            message = replace(record, duration=round(record.duration))
        case Appraisal():
            message = (
                message.guid,
                message.spells,
                [message.ints.get(key) for key in (5, 28, 89, 90, 91, 92)],
            )
        case FellowshipFullUpdate():
            message = list(message.members)
        case PlayerDescription():
            layers = sorted(enchantments.of(message), key=lambda each: each.spell)
            timers = [(each.spell, each.layer, round(each.start, -2)) for each in layers]
            message = (timers, message.spells, message.equipped, sorted(map(astuple, message.inventory)))
    return message


def transcript(number, received):
    """From the first step to any death, since recording 21 has what follows one. The order is by queue."""
    recorded, lines = recording(number), []
    began = recorded.frames[recorded.about["steps"][0]["after_frame"]].time - 0.5
    for time, queue, _, message in takewhile(lambda reply: not isinstance(reply.message, YouDied), received):
        if time >= began and (queue == Queue.UI or is_shown(message)) and is_modelled(message):
            expiry = isinstance(message, ExpireEnchantment) or "has expired" in getattr(message, "text", "")
            shown = comparable(number, message) if queue == Queue.UI else type(message)
            lines.append((queue, shown, pytest.approx(time, abs=5 if expiry else 0.7)))
    return sorted(lines, key=lambda line: line[0])


def is_shown(message):
    is_gateway = isinstance(message, CreateObject) and message.description.name == "Gateway"
    return is_gateway or isinstance(message, HoldObject | PlayerTeleport)


@pytest.mark.parametrize("number", RECORDINGS)
def test_recorded_client_draws_the_messages_that_ace_sent_at_the_same_times(number):
    for client, received in played(number)[0].items():
        theirs = transcript(number, recording(number).replies[client])
        assert theirs
        assert [
            (queue, shown, time.expected) for queue, shown, time in transcript(number, received)
        ] == theirs


@pytest.mark.parametrize("number", WITHOUT_MANA_CONVERSION)
def test_each_cast_leaves_the_vitals_that_it_left_on_ace(number):
    ours, theirs = zip(*played(number)[1], strict=True)
    assert ours == theirs


@pytest.mark.parametrize("number", [each for each in RECORDINGS if each != "38"])  # ranks have other prices
def test_skills_maximums_and_timers_are_those_that_ace_held(number):
    pairs = played(number)[2]
    assert pairs
    for ours, theirs in pairs:
        timers = {(spell, layer): left for spell, layer, left in theirs["seconds_left"] if spell != VITAE}
        assert (ours["skills"], ours["max_vitals"]) == (theirs["skills"], theirs["max_vitals"])
        assert ours["seconds_left"] == pytest.approx(timers, abs=6)


def test_the_gateway_stands_where_it_did_on_ace_and_lasts_as_long():
    def gateway(received):
        (created,) = (
            each for each in received if is_shown(each.message) and isinstance(each.message, CreateObject)
        )
        (deleted,) = (
            each for each in received if each.message == DeleteObject(guid=created.message.guid, instance=0)
        )
        return created.message.physics.position.origin[:2], deleted.time - created.time

    caster = recording("37").about["clients"][0]["client_port"]
    place, seconds = gateway(recording("37").replies[caster])
    assert gateway(played("37")[0][caster]) == (pytest.approx(place, abs=0.1), pytest.approx(seconds, abs=5))


def test_the_catalogue_describes_items_as_ace_did():
    def essentials(description, stack=1):
        names = ("class_id", "item_type", "behaviour", "max_stack", "max_uses", "priority")
        return [
            *(getattr(description, name) for name in names),
            description.locations or 0,
            (description.burden or 0) / stack,
        ]

    seen = [each.message.description for number in RECORDINGS for each in recording(number).all(CreateObject)]
    theirs = {each.name: essentials(each, each.stack or 1) for each in seen if each.name in catalogue.KINDS}
    assert len(theirs) > 20
    assert {name: essentials(catalogue.KINDS[name].description) for name in theirs} == theirs
