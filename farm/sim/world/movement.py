"""Position reports, approaching and using. See docs/internals/protocol/world.md, section 7."""

import math
from collections.abc import Callable
from functools import partial

from farm.sim.world import body, sight
from farm.sim.world.entities import Approach, Player, StampKind, Thing, Visible
from farm.sim.world.geography import distance, has_sound_facing, is_indoors, landblocks_apart, turned_towards
from farm.sim.world.notices import Notice
from farm.sim.world.state import Shard
from farm.wire.movement import AutonomousPosition, MoveToState
from farm.wire.objects import Use, UseDone
from farm.wire.position import Position

TICK_SECONDS = 1 / 60
RELAY_INTERVAL = 1.0
"""How often the position in a MoveToState is passed on to others."""
HIGHEST_LEAP = 10.0
APPROACH_SECONDS = 15.0
LOOK_INTERVAL = 0.1
BODY_RADIUS = 0.5
DEFAULT_USE_RADIUS = 0.6

_IN_CONTACT = 0x1


def report(shard: Shard, player: Player, action: AutonomousPosition | MoveToState) -> None:
    """Take a position report. Only the last in a tick counts, and none of its stamps is checked."""
    if player.in_portal_space:
        return
    if player.report is None:
        shard.timers.after(TICK_SECONDS, partial(_take_report, shard, player))
    player.report = action


def change_keys(shard: Shard, player: Player, action: MoveToState) -> None:
    """Relay the keys that are held and take their position. Even with none held, this ends an approach."""
    _end_approach(player, arrived=False)
    body.relay(player, action)
    report(shard, player, action)


def use(shard: Shard, player: Player, action: Use) -> None:
    """Approach an object to use it. No object does anything, and failure is answered like success."""
    target = sight.find(shard, player, action.guid)
    if target is None:
        player.send(UseDone())
    elif player.busy:
        player.send(UseDone(error=Notice.TOO_BUSY))
    else:
        radius = target.description.use_radius if isinstance(target, Thing) else None
        approach(shard, player, target, radius or DEFAULT_USE_RADIUS, lambda _: player.send(UseDone()))


def approach(
    shard: Shard, player: Player, target: Visible, radius: float, on_end: Callable[[bool], None]
) -> None:
    """Turn the player, or order it to walk and wait. `on_end` learns whether it has arrived."""
    _end_approach(player, arrived=False)
    pending = player.approach = Approach(target, radius, shard.timers.now + APPROACH_SECONDS, on_end)
    if _has_arrived(player, pending):
        body.order_turn(player, target)
        player.character.position = turned_towards(player.position, target.position)
        player.character.spoiled_facings += not has_sound_facing(player.position)
    else:
        body.order_walk(player, target, radius)
    shard.timers.after(TICK_SECONDS, partial(_look, shard, player, pending))


def _look(shard: Shard, player: Player, pending: Approach) -> None:
    if player.approach is not pending or not player.online:
        return
    if sight.find(shard, player, pending.target.guid) is not pending.target:
        _end_approach(player, arrived=False)
    elif (arrived := _has_arrived(player, pending)) or shard.timers.now >= pending.ends_at:
        _end_approach(player, arrived=arrived)
    else:
        shard.timers.after(LOOK_INTERVAL, partial(_look, shard, player, pending))


def _has_arrived(player: Player, pending: Approach) -> bool:
    return distance(player.position, pending.target.position) - 2 * BODY_RADIUS <= pending.radius


def _end_approach(player: Player, *, arrived: bool) -> None:
    pending, player.approach = player.approach, None
    if pending is not None:
        pending.on_end(arrived)


def _take_report(shard: Shard, player: Player) -> None:
    action, player.report = player.report, None
    if action is None or not player.online or not _is_reachable(player.position, action.position):
        return
    place = action.position
    height = place.origin[2]
    if (action.contact if isinstance(action, MoveToState) else action.on_the_ground) & _IN_CONTACT:
        player.ground_height = height
    elif not landblocks_apart(player.position, place) and height - player.ground_height > HIGHEST_LEAP:
        player.next_stamp(StampKind.FORCE_POSITION)
        player.broadcast(body.position_update(player))
        return
    sight.move(shard, player, place)
    if isinstance(action, MoveToState) and shard.timers.now - player.relayed_at < RELAY_INTERVAL:
        player.send(body.position_update(player))
    else:
        player.relayed_at = shard.timers.now
        player.broadcast(body.position_update(player))


def _is_reachable(start: Position, end: Position) -> bool:
    furthest = 0 if is_indoors(start) and is_indoors(end) else 1
    return landblocks_apart(start, end) <= furthest and all(map(math.isfinite, (*end.origin, *end.facing)))
