"""Jumps, the flight that follows, and the damage of a fall. A drop that is merely reported costs nothing.

See docs/internals/protocol/movement.md, section 6.
"""

import math
from functools import partial

from farm.sim.play import death, stats
from farm.sim.world import approach, body, keys
from farm.sim.world.entities import Flight, Player, StampKind
from farm.sim.world.geography import heading, is_indoors, shifted
from farm.sim.world.notices import line
from farm.sim.world.sheets import burden, natural_resistance
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType
from farm.wire.movement import Jump, MotionState, UpdateVelocity
from farm.wire.position import Position

GRAVITY = 9.8
FASTEST_FLIGHT = 50.0
STEP_SECONDS = 1 / 30
HARMLESS_LANDING = 15.754
"""In metres a second: a fall of 12.6 m."""
DAMAGE_PER_SPEED = 7.756

_SEVERITIES = ((0.5, "massive"), (0.25, "crushing"), (0.1, "heavy"))
"""By the share of the maximum health that is lost."""
_WOUND_SOUND = 14
_TOUCHING = 0.05


def jump(shard: Shard, player: Player, action: Jump) -> None:
    """Take off from the last reported place. Neither the velocity nor the stamina is checked."""
    character, angle = player.character, heading(player.position)
    if not all(map(math.isfinite, (action.power, angle, *action.velocity))):
        return
    approach.cancel(player)
    cost = math.ceil((burden(character.sheet) + 0.5) * min(max(action.power, 0), 1) * 8 + 2)
    scale = FASTEST_FLIGHT / max(math.hypot(*action.velocity), FASTEST_FLIGHT)
    right, forward, up = (scale * each for each in action.velocity)
    sine, cosine = math.sin(angle), math.cos(angle)
    velocity = (right * cosine + forward * sine, forward * cosine - right * sine, up)
    stamina = max(character.vitals.stamina - cost, 0)
    stats.set_vitals(shard, character, character.vitals._replace(stamina=stamina))
    keys.show(player, MotionState())
    stamp = player.next_stamp(StampKind.VECTOR)
    player.broadcast(
        UpdateVelocity(
            guid=player.guid, velocity=velocity, spin=(0.0, 0.0, 0.0), instance=player.instance, stamp=stamp
        )
    )
    flight = player.flight = Flight(player.position, velocity, shard.timers.now)
    shard.timers.after(STEP_SECONDS, partial(_fly, shard, player, flight))


def carry(shard: Shard, player: Player, place: Position) -> None:
    """Move a body in flight to a reported place. It keeps its velocity, and lands if that is the ground."""
    if flight := player.flight:
        flight.place = place
        if flight.velocity[2] <= 0 and place.origin[2] <= _ground(shard, player, place) + _TOUCHING:
            _land(shard, player, flight)


def _fly(shard: Shard, player: Player, flight: Flight) -> None:
    if player.flight is not flight or not player.online:
        return
    east, north, up = flight.velocity
    rise = (up - GRAVITY * STEP_SECONDS / 2) * STEP_SECONDS
    place = shifted(flight.place, east * STEP_SECONDS, north * STEP_SECONDS, rise)
    terrain = shard.world.terrain
    if is_indoors(place) and terrain.floors(place) and not terrain.floor_under(place):
        place = shifted(flight.place, 0.0, 0.0, rise)  # a wall
    flight.place, flight.velocity = place, (east, north, max(up - GRAVITY * STEP_SECONDS, -FASTEST_FLIGHT))
    if rise < 0 and place.origin[2] <= _ground(shard, player, place):
        _land(shard, player, flight)
    else:
        shard.timers.after(STEP_SECONDS, partial(_fly, shard, player, flight))


def _ground(shard: Shard, player: Player, place: Position) -> float:
    """Where the terrain is not known, the ground is as high as the client last said."""
    height = shard.world.terrain.height(place)
    return (player.last_contact or player.position).origin[2] if height is None else height


def _land(shard: Shard, player: Player, flight: Flight) -> None:
    player.flight, character = None, player.character
    health = character.vitals.health
    impact = (-flight.velocity[2] - HARMLESS_LANDING) * DAMAGE_PER_SPEED
    damage = min(round(impact * natural_resistance(character.sheet)), health)
    if damage <= 0 or player.dying:
        return
    most = character.max_vitals.health
    severity = next((word for share, word in _SEVERITIES if damage > share * most), "minor")
    stats.set_vitals(shard, character, character.vitals._replace(health=health - damage))
    player.send(line(f"You suffer {damage:,} points of {severity} impact damage.", ChatType.COMBAT))
    if damage == health:
        death.kill(shard, player)
    else:
        body.play_sound(player, _WOUND_SOUND)
