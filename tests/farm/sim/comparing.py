"""Which of ACE's recorded messages the practice server must match, and in which fields."""

from dataclasses import replace

from farm.wire.allegiance import AllegianceInfo, AllegianceUpdate
from farm.wire.chat import SystemChat
from farm.wire.movement import UpdateMotion, UpdatePosition
from farm.wire.object_parts import Model
from farm.wire.objects import CreateObject, ObjectMessage
from farm.wire.player import IntProperty, PackContents, PlayerDescription
from farm.wire.properties import (
    PrivateInt,
    PrivatePosition,
    PublicInstanceId,
)

FIRST_ITEM = 0x80000000
CREATED_IN_06 = "Tam Newcomer"


def is_modelled(message, fixtures=()):
    """Everything but age, corpses and items. The last have a replay of their own."""
    match message:
        case PackContents():
            return False
        case ObjectMessage() | PublicInstanceId():
            return message.guid < FIRST_ITEM or message.guid in fixtures
        case PrivateInt():
            return message.key != IntProperty.AGE
    return True


def without_skills(member):
    return replace(member, loyalty=0, leadership=0)


def roughly(place):
    """ACE's physics moves a standing character by some millimetres."""
    return replace(place, origin=tuple(round(metres, 1) for metres in place.origin))


def comparable_object(message):
    match message:
        case CreateObject():
            place = roughly(message.physics.position)
            place = replace(place, facing=tuple(round(part, 3) for part in place.facing))
            movement = message.physics.movement if message.guid >= FIRST_ITEM else None
            physics = replace(message.physics, position=place, movement=movement)
            return replace(message, model=Model(), physics=physics)
        case UpdatePosition():
            return roughly(message)
        case UpdateMotion() if message.walk:
            return replace(message, walk=roughly(message.walk))
    return message


def comparable(message):
    """The message without the fields that come from game data or from the passing of time."""
    match message:
        case ObjectMessage():
            message = comparable_object(message)
        case PrivatePosition():
            message = replace(message, value=roughly(message.value))
        case SystemChat():
            message = replace(message, text=message.text.partition("\nYou will earn another skill credit")[0])
        case AllegianceUpdate() | AllegianceInfo() if (profile := message.profile).monarch:
            links = [replace(link, member=without_skills(link.member)) for link in profile.links]
            return replace(
                message, profile=replace(profile, monarch=without_skills(profile.monarch), links=links)
            )
        case PlayerDescription() if message.strings[1] == CREATED_IN_06:
            # The recording's in-memory database has no default for the spellbook filters.
            module = replace(message.module, spellbook_filters=None)
            return (message.ints[IntProperty.LEVEL], message.attributes, message.skills.keys(), module)
        case PlayerDescription():
            ints = {key: value for key, value in message.ints.items() if key != IntProperty.AGE}
            places = {key: roughly(place) for key, place in (message.positions or {}).items()}
            return replace(message, ints=ints, positions=places, enchantments=None)
    return message
