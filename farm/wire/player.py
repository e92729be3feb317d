"""PlayerDescription and the other events that describe the own character at entry."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated

from farm.wire.codecs import F32, F64, I32, I64, U16, U32, Bool, Guid
from farm.wire.layout import BEST_EFFORT, Table, When
from farm.wire.magic import Enchantments
from farm.wire.message import GameEvent
from farm.wire.options import IF_UI_LAYOUT, PlayerModule
from farm.wire.position import Position
from farm.wire.record import Record
from farm.wire.text import Text
from farm.wire.ui_layout import UiLayout

NAME = 1
"""The key of the character's name among the string properties."""


class IntProperty(IntEnum):
    """Keys of `i32` properties."""

    BURDEN = 5
    COINS = 20
    SKILL_CREDITS = 24
    LEVEL = 25
    ALLEGIANCE_RANK = 30
    COMBAT_MODE = 40
    DEATHS = 43
    USES_LEFT = 92
    AGE = 125
    KILLER_STATUS = 134
    CARRYING_AUGMENTATIONS = 230
    HEALTH_FROM_GEAR = 379
    ENLIGHTENMENT = 390


class Int64Property(IntEnum):
    """Keys of `i64` properties."""

    TOTAL_XP = 1
    UNSPENT_XP = 2


class Attribute(Record):
    """Strength and the like."""

    ranks: U32 = 0
    start: U32 = 0
    xp: U32 = 0


class Vital(Attribute):
    """Health, stamina or mana. The maximum is not sent."""

    current: U32


class Attributes(Record):
    """The six attributes and the three vitals."""

    flags: U32 = 0
    strength: Annotated[Attribute | None, When("flags", 0x001)] = None
    endurance: Annotated[Attribute | None, When("flags", 0x002)] = None
    quickness: Annotated[Attribute | None, When("flags", 0x004)] = None
    coordination: Annotated[Attribute | None, When("flags", 0x008)] = None
    focus: Annotated[Attribute | None, When("flags", 0x010)] = None
    willpower: Annotated[Attribute | None, When("flags", 0x020)] = None
    """The game calls it Self."""
    health: Annotated[Vital | None, When("flags", 0x040)] = None
    stamina: Annotated[Vital | None, When("flags", 0x080)] = None
    mana: Annotated[Vital | None, When("flags", 0x100)] = None


class Skill(Record):
    """`state` is 0 inactive, 1 untrained, 2 trained or 3 specialised."""

    ranks: U16 = 0
    version: U16 = 1
    state: U32
    xp: U32 = 0
    bonus: U32 = 0
    resistance: U32 = 0
    last_used: F64 = 0.0


class PackedItem(Record):
    """`kind` is 0 for an item, 1 for a side pack and 2 for a focus."""

    guid: Guid
    kind: U32 = 0


class EquippedItem(Record):
    """Something worn or wielded."""

    guid: Guid
    location: U32
    priority: U32 = 0


class PlayerDescription(GameEvent, code=0x0013):
    """The first event of each entry into the world. It is `partial` if the UI layout cannot be walked."""

    flags: U32 = 0
    weenie_type: U32 = 10
    ints: Annotated[Mapping[U32, I32] | None, Table(64), When("flags", 0x01)] = None
    int64s: Annotated[Mapping[U32, I64] | None, Table(64), When("flags", 0x80)] = None
    bools: Annotated[Mapping[U32, Bool] | None, Table(32), When("flags", 0x02)] = None
    floats: Annotated[Mapping[U32, F64] | None, Table(32), When("flags", 0x04)] = None
    strings: Annotated[Mapping[U32, Text] | None, Table(32), When("flags", 0x10)] = None
    data_ids: Annotated[Mapping[U32, U32] | None, Table(32), When("flags", 0x08)] = None
    instance_ids: Annotated[Mapping[U32, Guid] | None, Table(32), When("flags", 0x40)] = None
    positions: Annotated[Mapping[U32, Position] | None, Table(16), When("flags", 0x20)] = None
    vector_flags: U32 = 0
    has_health: Bool = True
    attributes: Annotated[Attributes | None, When("vector_flags", 0x001)] = None
    skills: Annotated[Mapping[U32, Skill] | None, Table(32), When("vector_flags", 0x002)] = None
    spells: Annotated[Mapping[U32, F32] | None, Table(64), When("vector_flags", 0x100)] = None
    enchantments: Annotated[Enchantments | None, When("vector_flags", 0x200)] = None
    module: PlayerModule
    ui_layout: Annotated[bytes | None, UiLayout(), IF_UI_LAYOUT, BEST_EFFORT] = None
    inventory: tuple[PackedItem, ...] | None = None
    equipped: tuple[EquippedItem, ...] | None = None


class CharacterTitles(GameEvent, code=0x0029):
    """The titles that the character has earned."""

    version: U32 = 1
    current: U32
    titles: tuple[U32, ...]


class PackContents(GameEvent, code=0x0196):
    """What a side pack holds, or a corpse or a chest that has been opened."""

    pack: Guid
    items: tuple[PackedItem, ...]
