"""Messages that put a `tests.sessions.Driver` somewhere, and others round it."""

from dataclasses import replace

from farm.runtime.world.geography import global_metres, outdoors_at
from farm.wire.allegiance import (
    HAS_LEVEL,
    ONLINE,
    AllegianceLink,
    AllegianceMember,
    AllegianceProfile,
    AllegianceUpdate,
)
from farm.wire.movement import MotionKind, PlayerTeleport, UpdateMotion, UpdatePosition, Walk
from farm.wire.object_parts import HIDDEN, IS_PLAYER, Description, Physics, Stamps
from farm.wire.objects import CreateObject
from farm.wire.position import Position
from tests.sessions import ME, NAMES, ORLA, in_world, state_set

HOME = Position(cell=0xA9B4001C, origin=(84.0, 84.0, 0.0))


def east(metres):
    x, y, z = global_metres(HOME)
    return outdoors_at((x + metres, y, z))


def thing(guid, position, name="Turnip", stamps=None, **described):
    physics = Physics(state=0, position=position, stamps=Stamps(**{"instance": 1, **(stamps or {})}))
    what = Description(**{"name": name, "class_id": 1, "item_type": 0x20, **described})
    return CreateObject(guid=guid, physics=physics, description=what)


def player(guid, position, /, **stamps):
    return thing(guid, position, NAMES[guid], stamps, item_type=0x10, behaviour=IS_PLAYER)


def moved(guid, position, **stamps):
    stamps = {"instance": 1, "stamp": 1, "teleport_stamp": 0, "force_stamp": 0, **stamps}
    return UpdatePosition(guid=guid, cell=position.cell, origin=position.origin, w=1.0, **stamps)


def teleport(position, stamp=1):
    """Up to portal space. `state_set()` is the arrival."""
    return PlayerTeleport(stamp=stamp), moved(ME, position, teleport_stamp=stamp), state_set(state=HIDDEN)


def go_to(position, radius=2.0, kind=MotionKind.GO_TO_OBJECT, **fields):
    walk = Walk(cell=position.cell, origin=position.origin, stopping_distance=radius)
    target = ORLA if kind is MotionKind.GO_TO_OBJECT else None
    order = UpdateMotion(
        guid=ME, instance=1, stamp=1, server_control_stamp=1, kind=kind, target=target, walk=walk
    )
    return replace(order, **fields)


def at_home(*messages):
    return in_world().feed(player(ME, HOME), *messages).forget()


def member(guid, flags=ONLINE, level=20):
    return AllegianceMember(
        guid=guid, name=NAMES.get(guid, "Somebody"), rank=1, level=level, flags=flags | HAS_LEVEL
    )


def profile(monarch, *links):
    """Each link is a parent and its vassal, who like the monarch is a guid or a `member`."""

    def record(who):
        return member(who) if isinstance(who, int) else who

    return AllegianceProfile(
        total_members=1 + len(links),
        record_count=1 + len(links),
        room=77,
        name="Growers",
        monarch=record(monarch),
        links=tuple(AllegianceLink(parent=parent, member=record(who)) for parent, who in links),
    )


def allegiance(*tree, rank=1):
    return AllegianceUpdate(rank=rank, profile=profile(*tree))


NO_ALLEGIANCE = AllegianceUpdate(rank=0, profile=AllegianceProfile())
