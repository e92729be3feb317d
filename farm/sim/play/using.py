"""Using an object, and what doors and lifestones then do. UseDone never says whether it worked.

See docs/internals/protocol/movement.md, sections 7 and 8.
"""

import math
from dataclasses import replace
from functools import partial

from farm.sim.play import corpses, npcs, portals, stats, supplies, vendors
from farm.sim.world import approach, body, sight
from farm.sim.world.body import Motion
from farm.sim.world.creatures import Corpse
from farm.sim.world.entities import Player, Thing, Visible
from farm.sim.world.fixtures import Door, Lifestone, Npc, Portal, Vendor
from farm.sim.world.geography import angle_to
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType, TransientString
from farm.wire.objects import Use, UseDone
from farm.wire.properties import PublicBool

DOOR_SECONDS = 1.0
ATTUNING_SECONDS = 2.0
"""Like `DOOR_SECONDS`, the length of an animation."""

_LOCKED = 3
_ATTUNING_SOUND, _LOCKED_SOUND = 81, 148
_ATTUNED = line(
    "You have attuned your spirit to this Lifestone. You will resurrect here after you die.", ChatType.MAGIC
)


def use(shard: Shard, player: Player, action: Use) -> None:
    """Approach an object to use it. Failure is answered like success."""
    approach.cancel(player)
    target = sight.find(shard, player, action.guid)
    if item := player.character.items.get(action.guid):
        supplies.use(shard, player, item)
    elif target is None:
        player.send(UseDone())
    elif player.busy:
        player.send(UseDone(error=Notice.TOO_BUSY))
    else:
        approach.reach(shard, player, target, partial(_activate, shard, player, target))


def _activate(shard: Shard, player: Player, target: Visible, arrived: bool, /) -> None:  # noqa: FBT001
    if arrived and isinstance(target, Corpse):
        corpses.use(shard, player, target)
    elif arrived and isinstance(target, Thing) and shard.timers.now >= target.busy_until:
        match target.fixture:
            case Door() as door:
                _work_door(shard, player, target, door)
            case Portal() as portal:
                portals.enter(shard, player, portal)
            case Npc() as npc:
                npcs.greet(shard, player, target, npc)
            case Vendor() as vendor:
                vendors.greet(shard, player, target, vendor)
            case Lifestone():
                body.play_sound(player, _ATTUNING_SOUND)
                body.show_pose(player, Motion.ATTUNE, approach.TURN_SPEED)
                shard.timers.after(ATTUNING_SECONDS, partial(_attune, shard, player, target))
                return
    shard.timers.after(0, partial(player.send, UseDone()))  # after a portal's teleport


def _attune(shard: Shard, player: Player, stone: Thing) -> None:
    if not player.online:
        return
    character = player.character
    player.send(UseDone())
    if approach.is_within(player, stone, approach.use_radius(stone)):
        character.lifestone = player.position
        player.send(_ATTUNED)
        stamina = round(character.vitals.stamina / 2)
        stats.set_vitals(shard, character, character.vitals._replace(stamina=stamina))
    else:
        player.send(Notice.MOVED_TOO_FAR.plain())


def _work_door(shard: Shard, player: Player, thing: Thing, door: Door) -> None:
    if door.locked and angle_to(thing.position, player.position) <= math.pi / 2:
        player.send(TransientString(text="The door is locked!"))
        body.play_sound(thing, _LOCKED_SOUND)
        return
    _swing(shard, thing)
    if thing.closing:
        thing.closing.cancel()
    thing.closing = shard.timers.after(door.closes_after, partial(_reset, shard, thing, door))


def _reset(shard: Shard, thing: Thing, door: Door) -> None:
    if thing.open:
        _swing(shard, thing)
    if door.locked:
        stamp = thing.property_stamp(PublicBool, _LOCKED)
        thing.broadcast(PublicBool(stamp=stamp, guid=thing.guid, key=_LOCKED, value=True))


def _swing(shard: Shard, thing: Thing) -> None:
    """Open a closed door or close an open one. It is solid again only once it has swung shut."""
    thing.open, thing.busy_until = not thing.open, shard.timers.now + DOOR_SECONDS
    motion = Motion.OPEN if thing.open else Motion.CLOSED
    thing.physics = replace(thing.physics, movement=body.stored_pose(motion))
    body.show_pose(thing, motion)
    if thing.open:
        _show_passable(thing)
    else:
        shard.timers.after(DOOR_SECONDS, partial(_show_passable, thing))


def _show_passable(thing: Thing) -> None:
    state = thing.physics.state & ~body.ETHEREAL | (body.ETHEREAL if thing.open else 0)
    thing.physics = replace(thing.physics, state=state)
    body.show_state(thing)
