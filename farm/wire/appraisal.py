"""Asking what an object is. See docs/internals/protocol/magic.md, section 5."""

from collections.abc import Mapping
from typing import Annotated

from farm.wire.codecs import F32, F64, I32, I64, U16, U32, Bool, Guid
from farm.wire.layout import Table, When
from farm.wire.message import GameAction, GameEvent
from farm.wire.record import Record
from farm.wire.text import Text

ENCHANTED = 0x80000000
"""Marks a spell of an `Appraisal` that has been cast on the item, and is not one of its own."""


class Appraise(GameAction, code=0x00C8):
    """Answered by `Appraisal`, even while the character is busy. Guid 0 gets no answer."""

    guid: Guid


class ArmourProfile(Record):
    """The factors by which the armour level counts against each kind of damage."""

    slash: F32
    pierce: F32
    bludgeon: F32
    cold: F32
    fire: F32
    acid: F32
    nether: F32
    lightning: F32


class CreatureStats(Record):
    """What a creature shows unless it resists the appraisal."""

    strength: U32
    endurance: U32
    quickness: U32
    coordination: U32
    focus: U32
    willpower: U32
    stamina: U32
    mana: U32
    max_stamina: U32
    max_mana: U32


class CreatureProfile(Record):
    """A creature's attributes and vitals."""

    flags: U32 = 0
    health: U32
    max_health: U32
    stats: Annotated[CreatureStats | None, When("flags", 0x8)] = None
    highlight: Annotated[tuple[U16, U16] | None, When("flags", 0x1)] = None


class WeaponProfile(Record):
    """A weapon's numbers, which include its wielder's auras. A caster has none."""

    damage_type: U32
    speed: U32
    skill: U32
    damage: U32
    variance: F64
    damage_modifier: F64
    length: F64
    launch_speed: F64
    attack_bonus: F64
    estimated: U32 = 0


class Appraisal(GameEvent, code=0x00C9):
    """An object's properties. A highlight gives the values that are enchanted, and those that are raised."""

    guid: Guid
    flags: U32 = 0
    success: Bool
    ints: Annotated[Mapping[U32, I32] | None, Table(16), When("flags", 0x0001)] = None
    int64s: Annotated[Mapping[U32, I64] | None, Table(8), When("flags", 0x2000)] = None
    bools: Annotated[Mapping[U32, Bool] | None, Table(8), When("flags", 0x0002)] = None
    floats: Annotated[Mapping[U32, F64] | None, Table(8), When("flags", 0x0004)] = None
    strings: Annotated[Mapping[U32, Text] | None, Table(8), When("flags", 0x0008)] = None
    data_ids: Annotated[Mapping[U32, U32] | None, Table(8), When("flags", 0x1000)] = None
    spells: Annotated[tuple[U32, ...] | None, When("flags", 0x0010)] = None
    armour: Annotated[ArmourProfile | None, When("flags", 0x0080)] = None
    creature: Annotated[CreatureProfile | None, When("flags", 0x0100)] = None
    weapon: Annotated[WeaponProfile | None, When("flags", 0x0020)] = None
    hook: Annotated[tuple[U32, U32, U32] | None, When("flags", 0x0040)] = None
    armour_highlight: Annotated[tuple[U16, U16] | None, When("flags", 0x0200)] = None
    weapon_highlight: Annotated[tuple[U16, U16] | None, When("flags", 0x0800)] = None
    resistance_highlight: Annotated[tuple[U16, U16] | None, When("flags", 0x0400)] = None
    armour_levels: Annotated[
        tuple[U32, U32, U32, U32, U32, U32, U32, U32, U32] | None, When("flags", 0x4000)
    ] = None
