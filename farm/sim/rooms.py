"""The notices about joining and leaving chat rooms. See docs/protocol/options.md, section 7."""

from farm.sim.notices import Notice
from farm.sim.world import Player
from farm.wire.option_table import Option
from farm.wire.turbine_chat import SetRooms

# The allegiance and society rooms are silent for a character that has neither, as all here do.
ROOMS = {
    Option.LISTEN_TO_GENERAL_CHAT: "General",
    Option.LISTEN_TO_TRADE_CHAT: "Trade",
    Option.LISTEN_TO_LFG_CHAT: "LFG",
    Option.LISTEN_TO_ROLEPLAY_CHAT: "Roleplay",
}


def join(player: Player, room: str) -> None:
    """Announce a room, whether or not the character was in it already."""
    player.send(Notice.ENTERED_ROOM.about(room), SetRooms())


def leave(player: Player, room: str) -> None:
    """An Olthoi is never told that it has left."""
    if not player.character.olthoi:
        player.send(Notice.LEFT_ROOM.about(room), SetRooms())


def join_all(player: Player) -> None:
    """At entry."""
    player.send(Notice.ROOMS_ENABLED.plain())
    for room in ["Olthoi"] if player.character.olthoi else _chosen(player):
        join(player, room)


def leave_all(player: Player) -> None:
    """At logoff."""
    for room in _chosen(player):
        leave(player, room)


def _chosen(player: Player) -> list[str]:
    return [room for option, room in ROOMS.items() if player.character.options.has(option)]
