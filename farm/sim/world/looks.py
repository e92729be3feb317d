"""How fixtures and the gifts of NPCs are announced: as ACE announces its stock ones."""

from dataclasses import replace

from farm.sim.world.body import (
    ATTACKABLE,
    EDGE_SLIDE,
    ETHEREAL,
    FIXED,
    GRAVITY,
    IGNORES_COLLISIONS,
    REPORTS_COLLISIONS,
    Motion,
    stored_pose,
)
from farm.sim.world.catalogue import Kind
from farm.sim.world.entities import CREATURE
from farm.sim.world.fixtures import Door, Fixture, Lifestone, Npc, Pet, Portal, Vendor
from farm.wire.object_parts import Description, Physics, StoredMovement
from farm.wire.vendors import IS_VENDOR

ITEM_BURDEN = 5

_INSCRIBABLE, _IS_DOOR, _IS_LIFESTONE, _IS_PORTAL = 0x2, 0x1000, 0x4000, 0x40000
_MISCELLANEOUS, _GEM, _PORTAL, _LIFESTONE = 0x80, 0x800, 0x10000, 0x10000000
_UNUSABLE, _USABLE_FROM_NEARBY = 0x1, 0x20
_BLUE, _YELLOW, _ALWAYS_ON_RADAR = 1, 8, 4
_LIGHTING = 0x800
_IDLE = StoredMovement(data=(0, 0, 0, 0, 2, 0, 0, 0, Motion.READY, 0, 0, 0))

_DESCRIPTIONS: dict[type[Fixture], Description] = {
    Door: Description(
        name="",
        class_id=278,
        icon=0x06001317,
        item_type=_MISCELLANEOUS,
        behaviour=FIXED | ATTACKABLE | _IS_DOOR,
        use_radius=2.0,
    ),
    Portal: Description(
        name="",
        class_id=29334,
        icon=0x0600106B,
        item_type=_PORTAL,
        behaviour=FIXED | ATTACKABLE | _IS_PORTAL,
        use_radius=-0.1,
        radar_behaviour=_ALWAYS_ON_RADAR,
    ),
    Lifestone: Description(
        name="",
        class_id=509,
        icon=0x06001355,
        item_type=_LIFESTONE,
        behaviour=FIXED | ATTACKABLE | _IS_LIFESTONE,
        use_radius=2.0,
        radar_colour=_BLUE,
        radar_behaviour=_ALWAYS_ON_RADAR,
    ),
    Npc: Description(
        name="",
        class_id=1,
        icon=0x06001036,
        item_type=CREATURE,
        behaviour=FIXED,
        use_radius=3.0,
        radar_colour=_YELLOW,
        radar_behaviour=_ALWAYS_ON_RADAR,
    ),
}
_PHYSICS: dict[type[Fixture], Physics] = {
    Door: Physics(
        state=IGNORES_COLLISIONS | REPORTS_COLLISIONS,
        movement=stored_pose(Motion.CLOSED),
        motion_table=0x09000016,
        sound_table=0x20000022,
        effect_table=0x3400002B,
        setup=0x0200024F,
    ),
    Portal: Physics(
        state=_LIGHTING | GRAVITY | ETHEREAL, movement=_IDLE, motion_table=0x09000003, setup=0x020001B3
    ),
    Lifestone: Physics(
        state=GRAVITY | IGNORES_COLLISIONS,
        movement=_IDLE,
        motion_table=0x09000026,
        sound_table=0x20000014,
        setup=0x020002EE,
        acceleration=(0.0, 0.0, -9.8),
    ),
    Npc: Physics(
        state=EDGE_SLIDE | GRAVITY | IGNORES_COLLISIONS | REPORTS_COLLISIONS,
        movement=stored_pose(Motion.READY),
        motion_table=0x09000001,
        sound_table=0x20000001,
        setup=0x02000001,
    ),
}
_DESCRIPTIONS[Vendor] = replace(_DESCRIPTIONS[Npc], behaviour=FIXED | IS_VENDOR)
_DESCRIPTIONS[Pet] = replace(_DESCRIPTIONS[Npc], behaviour=FIXED | ATTACKABLE, radar_colour=None)
_PHYSICS[Vendor] = _PHYSICS[Pet] = _PHYSICS[Npc]


def description(fixture: Fixture) -> Description:
    """What the fixture is."""
    plain = replace(_DESCRIPTIONS[type(fixture)], name=fixture.name, usability=_USABLE_FROM_NEARBY)
    if isinstance(fixture, Pet):
        return replace(plain, usability=_UNUSABLE, pet_owner=fixture.owner)
    return replace(plain, class_id=fixture.class_id) if isinstance(fixture, Npc) else plain


def physics(fixture: Fixture) -> Physics:
    """The fixture's physics when the server starts, without its position."""
    plain = _PHYSICS[type(fixture)]
    by_touch = isinstance(fixture, Portal) and fixture.by_touch
    return replace(plain, state=plain.state | REPORTS_COLLISIONS) if by_touch else plain


def gift(name: str, class_id: int) -> Kind:
    """A small item that does nothing."""
    return Kind(
        Description(
            name=name,
            class_id=class_id,
            icon=0x06001F65,
            item_type=_GEM,
            behaviour=_INSCRIBABLE | ATTACKABLE,
            usability=_UNUSABLE,
            stack=1,
            max_stack=1,
            burden=ITEM_BURDEN,
        )
    )
