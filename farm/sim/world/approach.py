"""The walk or turn that comes before a use, a gift or an oath.

See docs/internals/protocol/world.md, section 7.
"""

from collections.abc import Callable
from functools import partial

from farm.sim.world import body, sight
from farm.sim.world.entities import Approach, Player, Thing, Visible
from farm.sim.world.geography import angle_to, distance, has_sound_facing, turned_towards
from farm.sim.world.state import Shard

TICK_SECONDS = 1 / 60
APPROACH_SECONDS = 15.0
LOOK_INTERVAL = 0.1
BODY_RADIUS = 0.5
DEFAULT_USE_RADIUS = 0.6
TURN_SPEED = 2.25
"""In radians a second."""


def begin(
    shard: Shard, player: Player, target: Visible, radius: float, on_end: Callable[[bool], None]
) -> None:
    """Turn the player, or order it to walk and wait. `on_end` learns whether it has arrived."""
    cancel(player)
    pending = player.approach = Approach(target, radius, shard.timers.now + APPROACH_SECONDS, on_end)
    if is_within(player, target, radius):
        turn(player, target)
    else:
        body.order_walk(player, target, radius)
    shard.timers.after(TICK_SECONDS, partial(_look, shard, player, pending))


def reach(
    shard: Shard, player: Player, target: Visible, on_end: Callable[[bool], None], *, turning: bool = True
) -> None:
    """Approach to within the target's use radius. A turn on the spot takes time, and nothing cancels it."""

    def turned() -> None:
        if player.online:
            on_end(sight.find(shard, player, target.guid) is target)

    radius = use_radius(target)
    if not is_within(player, target, radius):
        begin(shard, player, target, radius, on_end)
        return
    cancel(player)
    if turning:
        shard.timers.after(turn(player, target), turned)
    else:
        turned()


def cancel(player: Player) -> None:
    """End the approach that is under way, if any, as a failure."""
    _end(player, arrived=False)


def use_radius(target: Visible) -> float:
    """The most metres between the target and a body that uses it."""
    return (target.description.use_radius if isinstance(target, Thing) else None) or DEFAULT_USE_RADIUS


def is_within(player: Player, target: Visible, radius: float) -> bool:
    """Whether the gap between the two bodies is at most `radius`."""
    return distance(player.position, target.position) - 2 * BODY_RADIUS <= radius


def turn(player: Player, target: Visible) -> float:
    """Have the player face the target, and return the seconds that this takes."""
    angle = angle_to(player.position, target.position) if has_sound_facing(player.position) else 0.0
    body.order_turn(player, target)
    player.character.position = turned_towards(player.position, target.position)
    player.character.spoiled_facings += not has_sound_facing(player.position)
    return max(angle / TURN_SPEED, TICK_SECONDS)


def _look(shard: Shard, player: Player, pending: Approach) -> None:
    if player.approach is not pending or not player.online:
        return
    target, radius, ends_at, _ = pending
    if sight.find(shard, player, target.guid) is not target:
        cancel(player)
    elif (arrived := is_within(player, target, radius)) or shard.timers.now >= ends_at:
        _end(player, arrived=arrived)
    else:
        shard.timers.after(LOOK_INTERVAL, partial(_look, shard, player, pending))


def _end(player: Player, *, arrived: bool) -> None:
    pending, player.approach = player.approach, None
    if pending is not None:
        pending.on_end(arrived)
