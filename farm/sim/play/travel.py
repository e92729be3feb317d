"""Teleports and the five recalls. See docs/internals/protocol/world.md, section 6."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from farm.sim.login import presence
from farm.sim.play import stats
from farm.sim.world import body, keys, sight
from farm.sim.world.body import Motion
from farm.sim.world.entities import Character, Player, StampKind
from farm.sim.world.geography import MARKETPLACE, distance
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire import recalls
from farm.wire.chat import ChatType
from farm.wire.message import Message, ServerMessage
from farm.wire.movement import PlayerTeleport
from farm.wire.position import Position

FURTHEST_STRAY = 8.0
"""The metres that a character may move while it recalls."""


class _Recall(NamedTuple):
    destination: Callable[[Character], Position | ServerMessage]
    """The place, or the refusal."""
    doing: str
    motion: Motion


def _lifestone(character: Character) -> Position | ServerMessage:
    return character.lifestone or line("Your spirit has not been attuned to a sanctuary location.")


def _house(character: Character) -> Position | ServerMessage:
    houses = (owner.house.position for owner in (character, *character.account.characters) if owner.house)
    return next(houses, None) or Notice.OWNS_NO_HOUSE.plain()


def _hometown(character: Character) -> Position | ServerMessage:
    if character.monarch is None:
        return Notice.NOT_IN_ALLEGIANCE.plain()
    return character.monarch.hometown or Notice.NO_HOMETOWN.plain()


def _mansion(character: Character) -> Position | ServerMessage:
    if character.monarch is None:
        return Notice.NOT_IN_ALLEGIANCE.plain()
    house = character.monarch.house
    if house is None:
        return Notice.MONARCH_HAS_NO_HOUSE.plain()
    if not house.mansion:
        return Notice.NOT_A_MANSION.plain()
    return house.position if house.open else Notice.MANSION_CLOSED.plain()


RECALLS: Mapping[type[Message], _Recall] = {
    recalls.RecallToLifestone: _Recall(_lifestone, "recalling to the lifestone", Motion.LIFESTONE_RECALL),
    recalls.RecallToMarketplace: _Recall(
        lambda _: MARKETPLACE, "recalling to the marketplace", Motion.MARKETPLACE_RECALL
    ),
    recalls.RecallToHouse: _Recall(_house, "recalling home", Motion.HOUSE_RECALL),
    recalls.RecallToHometown: _Recall(_hometown, "going to the Allegiance hometown", Motion.HOMETOWN_RECALL),
    recalls.RecallToMansion: _Recall(_mansion, "recalling to the Allegiance housing", Motion.HOUSE_RECALL),
}


def teleport(shard: Shard, player: Player, destination: Position, *, by_portal: bool = False) -> None:
    """Move the player through portal space, where it stays until it sends LoginComplete."""
    presence.enter_portal_space(shard, player)
    sight.blind(shard, player)
    sight.move(shard, player, destination)
    player.report = player.flight = player.last_contact = None
    player.reports_aloft, player.came_by_portal = 0, by_portal
    player.send(PlayerTeleport(stamp=player.next_stamp(StampKind.TELEPORT)))
    keys.relay_position(shard, player)
    body.show_state(player)
    keys.echo_position(shard, player)


def recall(shard: Shard, player: Player, action: Message) -> None:
    """Begin a recall. The player is busy until its animation ends."""
    kind, character = RECALLS[type(action)], player.character
    to_lifestone = isinstance(action, recalls.RecallToLifestone)
    if character.olthoi and not to_lifestone:
        player.send(Notice.OLTHOI_CANNOT_RECALL.plain())
    elif not character.recalls:
        player.send(Notice.RECALLS_DISABLED.plain())
    elif player.busy or player.suicidal:
        player.send(Notice.TOO_BUSY.plain())
    elif isinstance(refusal := kind.destination(character), ServerMessage):
        player.send(refusal)
    else:
        if to_lifestone:
            stats.set_vitals(shard, character, character.vitals._replace(mana=character.vitals.mana // 2))
        body.make_peace(player)
        sight.within_earshot(player, line(f"{player.name} is {kind.doing}.", ChatType.RECALL))
        body.show_gesture(player, kind.motion)
        player.recalling = True
        slow = isinstance(action, recalls.RecallToMarketplace)
        seconds = shard.settings.marketplace_seconds if slow else shard.settings.recall_seconds
        shard.timers.after(seconds, partial(_finish_recall, shard, player, kind, player.position))


def _finish_recall(shard: Shard, player: Player, kind: _Recall, start: Position) -> None:
    player.recalling = False
    if not player.online:
        return
    if distance(start, player.position) > FURTHEST_STRAY:
        player.send(Notice.MOVED_TOO_FAR.plain())
    elif isinstance(destination := kind.destination(player.character), Position):
        teleport(shard, player, destination)
    else:
        player.send(destination)
