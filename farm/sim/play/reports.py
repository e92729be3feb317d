"""Position reports, and the few checks that ACE makes of them. It has none of speed, walls or doors.

See docs/internals/protocol/movement.md, sections 2 to 4.
"""

import math
from functools import partial

from farm.sim.play import jumps, monsters, portals
from farm.sim.world import approach, keys, sight
from farm.sim.world.entities import Player, StampKind
from farm.sim.world.geography import distance, is_indoors, landblocks_apart
from farm.sim.world.state import Shard
from farm.wire.movement import AutonomousPosition, MoveToState
from farm.wire.position import Position

HIGHEST_LEAP = 10.0
LEAP_SECONDS = 1.0
"""For so long after a jump, any height will do."""
WELL_ABOVE_THE_GROUND = 2.0
SAME_SPOT = 0.0002
LONGEST_FAR_STEP = 50.0
"""The metres of a step that may end further off than in a neighbouring landblock."""


def report(shard: Shard, player: Player, action: AutonomousPosition | MoveToState) -> None:
    """Take a position report. Only the last in a tick counts, and none of its stamps is checked."""
    if player.in_portal_space:
        return
    if player.report is None:
        shard.timers.after(approach.TICK_SECONDS, partial(_take_report, shard, player))
    player.report = action
    player.relays_every_position = isinstance(action, AutonomousPosition)


def change_keys(shard: Shard, player: Player, action: MoveToState) -> None:
    """Relay the keys that are held and take their position. Even with none held, this ends an approach."""
    approach.cancel(player)
    player.keys = action
    keys.relay(player, action)
    report(shard, player, action)
    if action.hold_key == keys.RUN_KEY and (action.forward or action.sidestep or action.turn):
        player.away = False


def _take_report(shard: Shard, player: Player) -> None:
    action, player.report = player.report, None
    if action is None or not player.online or not _is_acceptable(shard, player, action.position):
        return
    place, start = action.position, player.viewpoint
    if isinstance(action, AutonomousPosition) and action.on_the_ground:
        player.last_contact = place
    if distance(start, place) <= SAME_SPOT and not landblocks_apart(start, place):
        # ACE does not move the body, which therefore stays in its cell.
        player.character.position = place
        player.body_cell = None if start.cell == place.cell else start.cell
        keys.echo_position(shard, player)
        return
    jumps.carry(shard, player, place)
    if player.last_contact and _is_too_high(shard, player, place, player.last_contact):
        sight.move(shard, player, player.last_contact)
        player.next_stamp(StampKind.FORCE_POSITION)
        keys.relay_position(shard, player)
        return
    ground = shard.world.terrain.height(place)
    is_aloft = ground is not None and place.origin[2] - ground > WELL_ABOVE_THE_GROUND
    player.reports_aloft = player.reports_aloft + 1 if is_aloft else 0
    sight.move(shard, player, place, reported=True)
    monsters.notice(shard, player)
    portals.sweep(shard, player, start, place)
    keys.echo_position(shard, player)


def _is_acceptable(shard: Shard, player: Player, end: Position) -> bool:
    """Whether the report counts. One that does not gets no reply."""
    start, world = player.position, shard.world
    apart = landblocks_apart(start, end)
    if not all(map(math.isfinite, (*end.origin, *end.facing))):
        return False
    if apart and is_indoors(start) and is_indoors(end):
        cause = "movement pre-validation failed"
    elif apart > 1 and distance(start, end) > LONGEST_FAR_STEP:
        cause = "MOVEMENT SPEED"
    elif not world.terrain.has_cell(end):
        cause = "failed transition"
    else:
        return True
    world.warnings.append(f"{cause}: {player.name} from cell 0x{start.cell:08X} to 0x{end.cell:08X}")
    return False


def _is_too_high(shard: Shard, player: Player, place: Position, contact: Position) -> bool:
    if (
        player.flight is None
        or shard.timers.now - player.flight.began_at <= LEAP_SECONDS
        or landblocks_apart(player.position, place)
        or place.origin[2] - contact.origin[2] <= HIGHEST_LEAP
    ):
        return False
    shard.world.warnings.append(f"z-pos hacking: {player.name} in cell 0x{place.cell:08X}")
    return True
