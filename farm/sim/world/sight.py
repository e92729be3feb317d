"""Who knows of which object. See docs/internals/protocol/world.md, section 3, and movement.md, section 4.

Nothing tells a client that an object has left its view: the server only stops its updates, 25 s later.
"""

from functools import partial

from farm.sim.world import body, looks
from farm.sim.world.entities import Player, Thing, Visible
from farm.sim.world.geography import are_neighbours, around, distance, landblock
from farm.sim.world.state import Shard
from farm.wire.message import ServerMessage
from farm.wire.object_parts import Description
from farm.wire.objects import DeleteObject
from farm.wire.position import Position

VIEW_METRES = 112.5
EARSHOT_METRES = 96.0
MEMORY_SECONDS = 25.0
BLIND_SECONDS = 1.0
"""How long announcements wait after a teleport."""


def add(shard: Shard, newcomer: Visible) -> None:
    """Put an object into the world and announce it."""
    shard.landblocks[landblock(newcomer.position)][newcomer.guid] = newcomer
    if isinstance(newcomer, Player):
        _look_around(shard, newcomer)
        return
    shard.world.things[newcomer.guid] = newcomer
    for player in shard.world.players.values():
        _notice(shard, player, newcomer)


def spawn(shard: Shard, description: Description, position: Position) -> Thing:
    """Add an object that is not a player."""
    thing = Thing(shard.world.take_object_guid(), description, position, body.AT_REST)
    add(shard, thing)
    return thing


def install(shard: Shard, guid: int) -> Thing:
    """Add the object for one of the world's fixtures."""
    fixture = shard.world.fixtures[guid]
    thing = Thing(guid, looks.description(fixture), fixture.position, looks.physics(fixture), fixture)
    add(shard, thing)
    return thing


def remove(shard: Shard, leaver: Visible, farewell: ServerMessage | None = None) -> None:
    """Take an object out of the world, and tell those who know of it: by default, that it is deleted."""
    if shard.landblocks[landblock(leaver.position)].pop(leaver.guid, None) is None:
        return
    for watcher in list(leaver.watchers):
        watcher.send(farewell or body.delete_object(leaver))
        watcher.send(*(DeleteObject(guid=each.guid, instance=0) for each in body.held_items(leaver)))
        _forget(watcher, leaver)
    if isinstance(leaver, Player):
        for other in list(leaver.known):
            _forget(leaver, other)
    else:
        del shard.world.things[leaver.guid]
        for register in shard.world.fixtures, shard.world.monsters, shard.world.corpses:
            register.pop(leaver.guid, None)


def move(shard: Shard, player: Player, position: Position, *, reported: bool = False) -> None:
    """Change a player's place, and with it who sees whom.

    ACE takes a `reported` place only after it has announced the player, who is thus shown at the one before.
    """
    before, player.character.position, player.body_cell = player.position, position, None
    if landblock(before) != landblock(position):
        del shard.landblocks[landblock(before)][player.guid]
        shard.landblocks[landblock(position)][player.guid] = player
    for other in player.known:
        _keep_or_fade(shard, player, other)
    for watcher in player.watchers:
        _keep_or_fade(shard, watcher, player)
    _look_around(shard, player, before if reported else None)


def move_thing(shard: Shard, thing: Thing, position: Position) -> None:
    """Change a monster's place. Who sees it is reckoned anew only in another cell."""
    before, thing.position = thing.position, position
    if before.cell != position.cell:
        del shard.landblocks[landblock(before)][thing.guid]
        shard.landblocks[landblock(position)][thing.guid] = thing
        for watcher in thing.watchers:
            _keep_or_fade(shard, watcher, thing)
        _look_around(shard, thing)


def blind(shard: Shard, player: Player) -> None:
    """Hold back the announcements to a player for a moment."""

    def recover() -> None:
        if player.online:
            _look_around(shard, player)

    player.blind_until = shard.timers.after(BLIND_SECONDS, recover).due


def find(shard: Shard, player: Player, guid: int) -> Visible | None:
    """The object with this guid, if it is in the player's landblock or a neighbouring one."""
    found = shard.world.players.get(guid) or shard.world.things.get(guid)
    return found if found and are_neighbours(player.position, found.position) else None


def within_earshot(speaker: Player, message: ServerMessage) -> None:
    """Send to the speaker, and to those close by who know of it."""
    speaker.send(message)
    here = speaker.position
    for watcher in speaker.watchers:
        if are_neighbours(here, watcher.position) and distance(here, watcher.position) <= EARSHOT_METRES:
            watcher.send(message)


def _look_around(shard: Shard, subject: Visible, shown_at: Position | None = None) -> None:
    for block in around(subject.position):
        for other in shard.landblocks.get(block, {}).values():
            if other is not subject:
                _notice(shard, subject, other)
                _notice(shard, other, subject, shown_at)


def _notice(shard: Shard, watcher: Visible, other: Visible, shown_at: Position | None = None) -> None:
    if not isinstance(watcher, Player) or other in watcher.known or shard.timers.now < watcher.blind_until:
        return
    if _is_in_view(shard, watcher, other) and distance(watcher.position, other.position) <= VIEW_METRES:
        watcher.known[other] = None
        other.watchers.append(watcher)
        watcher.send(body.create_object(other, shown_at), *map(body.create_item, body.held_items(other)))


def _is_in_view(shard: Shard, watcher: Player, other: Visible) -> bool:
    here, there = watcher.viewpoint, other.viewpoint
    return are_neighbours(here, there) and shard.world.terrain.sees(here, there)


def _keep_or_fade(shard: Shard, watcher: Player, other: Visible) -> None:
    fading = watcher.known[other]
    if not _is_in_view(shard, watcher, other):
        watcher.known[other] = fading or shard.timers.after(MEMORY_SECONDS, partial(_forget, watcher, other))
    elif fading:
        fading.cancel()
        watcher.known[other] = None


def _forget(watcher: Player, other: Visible) -> None:
    if fading := watcher.known.pop(other):
        fading.cancel()
    other.watchers.remove(watcher)
