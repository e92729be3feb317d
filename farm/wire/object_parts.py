"""The three parts of an object: how it looks, how it moves and what it is. Fields are not in flag order."""

from collections.abc import Mapping
from typing import Annotated

from farm.wire.codecs import F32, F64, I32, U8, U16, U32, Bool, Guid, Packed, Vector
from farm.wire.layout import Aligned, CountedBy, If, Table, When
from farm.wire.position import Position
from farm.wire.record import Record
from farm.wire.text import Text

HIDDEN = 0x4000
"""The physics state bit of a character in portal space."""
IS_PLAYER = 0x8
"""A bit of `Description.behaviour`."""
PLAYER_GUIDS = range(0x50000001, 0x60000000)

_HAS_MOVEMENT = 0x10000

PartId = Annotated[int, Packed(0x01000000)]
PaletteId = Annotated[int, Packed(0x04000000)]
TextureId = Annotated[int, Packed(0x05000000)]
IconId = Annotated[int, Packed(0x06000000)]


class Model(Record, aligned=True):
    """Changes to an object's palettes, textures and parts."""

    version: U8 = 0x11
    palette_count: U8 = 0
    texture_count: U8 = 0
    part_count: U8 = 0
    base_palette: Annotated[PaletteId | None, If("palette_count", bool)] = None
    palettes: Annotated[tuple[tuple[PaletteId, U8, U8], ...], CountedBy("palette_count")] = ()
    textures: Annotated[tuple[tuple[U8, TextureId, TextureId], ...], CountedBy("texture_count")] = ()
    parts: Annotated[tuple[tuple[U8, PartId], ...], CountedBy("part_count")] = ()


class StoredMovement(Record):
    """The movement under way when the object is announced, left as bytes."""

    data: tuple[U8, ...]
    autonomous: Annotated[Bool, If("data", len)] = False


class Stamps(Record):
    """One 16-bit counter for each kind of update. An update with an older stamp is dropped."""

    position: U16 = 0
    movement: U16 = 0
    state: U16 = 0
    vector: U16 = 0
    teleport: U16 = 0
    server_control: U16 = 0
    force_position: U16 = 0
    appearance: U16 = 0
    instance: U16 = 0


class Physics(Record, aligned=True):
    """Where an object is and how it moves. A possession has no position."""

    flags: U32 = 0
    state: U32
    movement: Annotated[StoredMovement | None, When("flags", _HAS_MOVEMENT)] = None
    placement: Annotated[
        U32 | None, When("flags", 0x20000), If("flags", lambda flags: not flags & _HAS_MOVEMENT)
    ] = None
    position: Annotated[Position | None, When("flags", 0x08000)] = None
    motion_table: Annotated[U32 | None, When("flags", 0x00002)] = None
    sound_table: Annotated[U32 | None, When("flags", 0x00800)] = None
    effect_table: Annotated[U32 | None, When("flags", 0x01000)] = None
    setup: Annotated[U32 | None, When("flags", 0x00001)] = None
    holder: Annotated[tuple[Guid, U32] | None, When("flags", 0x00020)] = None
    held: Annotated[tuple[tuple[Guid, U32], ...] | None, When("flags", 0x00040)] = None
    scale: Annotated[F32 | None, When("flags", 0x00080)] = None
    friction: Annotated[F32 | None, When("flags", 0x00100)] = None
    elasticity: Annotated[F32 | None, When("flags", 0x00200)] = None
    translucency: Annotated[F32 | None, When("flags", 0x40000)] = None
    velocity: Annotated[Vector | None, When("flags", 0x00004)] = None
    acceleration: Annotated[Vector | None, When("flags", 0x00008)] = None
    spin: Annotated[Vector | None, When("flags", 0x00010)] = None
    script: Annotated[U32 | None, When("flags", 0x02000)] = None
    script_intensity: Annotated[F32 | None, When("flags", 0x04000)] = None
    stamps: Stamps = Stamps()


class HouseAccess(Record):
    """Who may enter a house."""

    version: U32 = 0x10000002
    open: Bool
    monarch: Guid
    guests: Annotated[Mapping[Guid, U32], Table(768)]


class Description(Record, aligned=True):
    """What an object is."""

    flags: U32 = 0
    name: Text
    class_id: Annotated[int, Packed()]
    icon: IconId = 0
    item_type: U32
    behaviour: Aligned[U32] = 0
    more_flags: Annotated[U32 | None, When("behaviour", 0x04000000)] = None
    plural_name: Annotated[Text | None, When("flags", 0x00000001)] = None
    item_capacity: Annotated[U8 | None, When("flags", 0x00000002)] = None
    pack_capacity: Annotated[U8 | None, When("flags", 0x00000004)] = None
    ammunition: Annotated[U16 | None, When("flags", 0x00000100)] = None
    value: Annotated[I32 | None, When("flags", 0x00000008)] = None
    usability: Annotated[U32 | None, When("flags", 0x00000010)] = None
    use_radius: Annotated[F32 | None, When("flags", 0x00000020)] = None
    target_type: Annotated[U32 | None, When("flags", 0x00080000)] = None
    icon_effects: Annotated[U32 | None, When("flags", 0x00000080)] = None
    combat_use: Annotated[U8 | None, When("flags", 0x00000200)] = None
    uses: Annotated[U16 | None, When("flags", 0x00000400)] = None
    max_uses: Annotated[U16 | None, When("flags", 0x00000800)] = None
    stack: Annotated[U16 | None, When("flags", 0x00001000)] = None
    max_stack: Annotated[U16 | None, When("flags", 0x00002000)] = None
    container: Annotated[Guid | None, When("flags", 0x00004000)] = None
    wielder: Annotated[Guid | None, When("flags", 0x00008000)] = None
    locations: Annotated[U32 | None, When("flags", 0x00010000)] = None
    location: Annotated[U32 | None, When("flags", 0x00020000)] = None
    priority: Annotated[U32 | None, When("flags", 0x00040000)] = None
    radar_colour: Annotated[U8 | None, When("flags", 0x00100000)] = None
    radar_behaviour: Annotated[U8 | None, When("flags", 0x00800000)] = None
    script: Annotated[U16 | None, When("flags", 0x08000000)] = None
    workmanship: Annotated[F32 | None, When("flags", 0x01000000)] = None
    burden: Annotated[U16 | None, When("flags", 0x00200000)] = None
    spell: Annotated[U16 | None, When("flags", 0x00400000)] = None
    house_owner: Annotated[Guid | None, When("flags", 0x02000000)] = None
    house_access: Annotated[HouseAccess | None, When("flags", 0x04000000)] = None
    hook_item_types: Annotated[U32 | None, When("flags", 0x20000000)] = None
    monarch: Annotated[Guid | None, When("flags", 0x00000040)] = None
    hook_type: Annotated[U16 | None, When("flags", 0x10000000)] = None
    icon_overlay: Annotated[IconId | None, When("flags", 0x40000000)] = None
    icon_underlay: Annotated[IconId | None, When("more_flags", 0x1)] = None
    material: Annotated[U32 | None, When("flags", 0x80000000)] = None
    cooldown_id: Annotated[U32 | None, When("more_flags", 0x2)] = None
    cooldown: Annotated[F64 | None, When("more_flags", 0x4)] = None
    pet_owner: Annotated[Guid | None, When("more_flags", 0x8)] = None
