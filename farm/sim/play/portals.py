"""Portals, entered by touch or by use. See docs/internals/protocol/movement.md, section 8."""

import math
from functools import partial

from farm.sim.play import travel
from farm.sim.world.approach import BODY_RADIUS
from farm.sim.world.entities import Player, Thing
from farm.sim.world.fixtures import Portal
from farm.sim.world.geography import are_neighbours, around, in_metres
from farm.sim.world.notices import Notice
from farm.sim.world.state import Shard
from farm.wire.chat import WeenieError
from farm.wire.position import Position

REST_SECONDS = 3.5
"""From arriving by one portal until the next admits the player."""
PORTAL_HEIGHT = 2.0


def sweep(shard: Shard, player: Player, start: Position, end: Position) -> None:
    """Enter the portals on the straight line between two reports. From a wrong cell, ACE finds none."""
    if not shard.world.terrain.is_by_its_cell(start):
        return
    touched = [
        (share, thing.fixture)
        for block in around(end)
        for thing in shard.landblocks.get(block, {}).values()
        if isinstance(thing, Thing) and isinstance(thing.fixture, Portal) and thing.fixture.by_touch
        if (share := _touched_at(start, end, thing.position)) is not None
    ]
    for _, portal in sorted(touched, key=lambda each: each[0]):
        if enter(shard, player, portal):
            break


def enter(shard: Shard, player: Player, portal: Portal) -> bool:
    """Teleport the player once the present message has been dealt with, or tell it why not."""
    now = shard.timers.now
    if player.in_portal_space:
        return False
    if now - player.portal_at < REST_SECONDS:
        if now - player.too_soon_at >= REST_SECONDS:
            player.too_soon_at = now
            player.send(Notice.TELEPORTED_TOO_RECENTLY.plain())
        return False
    if error := refusal(portal, player.character.level):
        player.send(WeenieError(error=error))
        return False
    shard.timers.after(0, partial(_carry, shard, player, portal))
    return True


def refusal(portal: Portal, level: int) -> int | None:
    """The error with which a portal refuses a character of this level, if it does."""
    if level < portal.min_level:
        return Notice.LEVEL_TOO_LOW
    if portal.max_level and level > portal.max_level:
        return Notice.LEVEL_TOO_HIGH
    return portal.refusal


def _carry(shard: Shard, player: Player, portal: Portal) -> None:
    if player.online:
        player.portal_at = shard.timers.now
        if portal.recallable:
            player.character.ties["last"] = portal
        travel.teleport(shard, player, portal.destination, by_portal=True)
        player.send(Notice.TELEPORTED.plain())


def _touched_at(start: Position, end: Position, portal: Position) -> float | None:
    """The share of the way at which a body comes closest to the portal, if it touches it there."""
    if not (are_neighbours(start, portal) or are_neighbours(end, portal)):
        return None
    (x, y, z), (end_x, end_y, end_z), (portal_x, portal_y, portal_z) = map(in_metres, (start, end, portal))
    east, north = end_x - x, end_y - y
    along = ((portal_x - x) * east + (portal_y - y) * north) / (east**2 + north**2) if east or north else 1.0
    share = min(max(along, 0.0), 1.0)
    gap = math.hypot(x + share * east - portal_x, y + share * north - portal_y)
    level = abs(z + share * (end_z - z) - portal_z) <= PORTAL_HEIGHT
    return share if gap <= 2 * BODY_RADIUS and level else None
