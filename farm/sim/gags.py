"""Gags, which run down only while the character is online. See docs/internals/protocol/chat.md, section 3."""

from functools import partial

from farm.sim.characters import Character
from farm.sim.notices import line
from farm.sim.shard import Shard
from farm.sim.world import Player
from farm.wire.chat import ChatType, TransientString

GAG_SECONDS = 300.0


def gag(shard: Shard, character: Character, seconds: float) -> None:
    """Replace any earlier gag. 0 seconds lifts it."""
    player = character.player
    if player and player.gag:
        player.gag.cancel()
        if not seconds:
            _lift(player)
    character.gag_seconds = seconds
    if player:
        resume(shard, player)


def resume(shard: Shard, player: Player) -> None:
    """At entry."""
    if player.character.gag_seconds:
        player.gag = shard.timers.after(player.character.gag_seconds, partial(_lift, player))
        _tell(player, "Your chat privileges have been suspended.")


def pause(shard: Shard, player: Player) -> None:
    """When the character leaves the world."""
    if player.gag:
        player.gag.cancel()
        player.character.gag_seconds = player.gag.due - shard.timers.now


def silences(player: Player) -> bool:
    """Whether the player is gagged. If so, it has been told."""
    if player.gag:
        _tell(player, "You are unable to talk locally, globally, or send tells because you have been gagged.")
    return player.gag is not None


def _lift(player: Player) -> None:
    player.gag, player.character.gag_seconds = None, 0.0
    _tell(player, "Your chat privileges have been restored.")


def _tell(player: Player, text: str) -> None:
    player.send(TransientString(text=text), line(text, ChatType.WORLD_BROADCAST))
