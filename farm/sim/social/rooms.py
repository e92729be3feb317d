"""The chat rooms: joining, leaving and speaking. See docs/internals/protocol/chat.md, section 3."""

from typing import NamedTuple

from farm.sim.social import chat, hierarchy
from farm.sim.world.entities import Character, Player
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.option_table import Option
from farm.wire.turbine_chat import Blob, RoomKind, RoomLine, RoomMessage, RoomResponse, RoomSay, SetRooms


class Room(NamedTuple):
    """A room, and the option that makes a character listen to it."""

    kind: RoomKind
    name: str
    option: Option | None


ALLEGIANCE = Room(RoomKind.ALLEGIANCE, "Allegiance", Option.LISTEN_TO_ALLEGIANCE_CHAT)
OLTHOI = Room(RoomKind.OLTHOI, "Olthoi", None)
GLOBAL = (
    Room(RoomKind.GENERAL, "General", Option.LISTEN_TO_GENERAL_CHAT),
    Room(RoomKind.TRADE, "Trade", Option.LISTEN_TO_TRADE_CHAT),
    Room(RoomKind.LFG, "LFG", Option.LISTEN_TO_LFG_CHAT),
    Room(RoomKind.ROLEPLAY, "Roleplay", Option.LISTEN_TO_ROLEPLAY_CHAT),
)
BY_OPTION = {room.option: room for room in (ALLEGIANCE, *GLOBAL)}

_BY_NUMBER: dict[int, Room] = {room.kind: room for room in (OLTHOI, *GLOBAL)}
_SOCIETIES = range(RoomKind.SOCIETY, RoomKind.OLTHOI)


def join(player: Player, room: Room) -> None:
    """Announce a room, whether or not the character was in it already."""
    if _exists_for(player.character, room):
        player.send(Notice.ENTERED_ROOM.about(room.name), numbers(player))


def leave(player: Player, room: Room) -> None:
    """Announce that the player has left a room. An Olthoi is never told."""
    if _exists_for(player.character, room) and not player.character.olthoi:
        player.send(Notice.LEFT_ROOM.about(room.name), numbers(player))


def join_all(player: Player) -> None:
    """Announce the rooms that the player listens to, as it enters the world."""
    player.send(Notice.ROOMS_ENABLED.plain())
    for room in (OLTHOI, ALLEGIANCE, *GLOBAL):
        if listens(player.character, room):
            join(player, room)


def leave_all(player: Player) -> None:
    """Take the player out of its rooms, as it logs off."""
    for room in (*GLOBAL, ALLEGIANCE):
        if listens(player.character, room):
            leave(player, room)


def numbers(player: Player) -> SetRooms:
    """The player's rooms as they are now."""
    monarch = player.character.monarch
    return SetRooms(allegiance=monarch.allegiance_room if monarch else 0)


def listens(character: Character, room: Room) -> bool:
    """Whether the character listens to the room. An Olthoi hears its own room and no other."""
    if room.option is None:
        return character.olthoi
    return not character.olthoi and character.options.has(room.option)


def say(shard: Shard, player: Player, request: RoomSay) -> None:
    """Pass a line on to a room's listeners, the sender only if it is one. Its kind and guid are unchecked."""
    if request.blob != Blob.REQUEST or chat.is_silenced(player):
        return
    if request.room in _SOCIETIES:
        player.send(line("You do not belong to a society."))
        return
    sender, room = player.character, _BY_NUMBER.get(request.room, ALLEGIANCE)
    if not _exists_for(sender, room) or sender.olthoi != (room is OLTHOI):
        return
    shard.log_speech(player, "room", request.text, to=room.name.lower())
    said = RoomLine(
        room=request.room, sender=player.name, text=request.text, guid=request.guid, room_kind=room.kind
    )
    message = RoomMessage(blob=Blob.LINE, line=said)
    if room is ALLEGIANCE:
        audience = hierarchy.members(sender.monarch or sender)
    else:
        audience = [each.character for each in shard.world.players.values()]
    for listener in audience:
        if listens(listener, room):
            listener.send(message)
    player.send(RoomMessage(blob=Blob.RESPONSE, response=RoomResponse(context=request.context)))


def _exists_for(character: Character, room: Room) -> bool:
    return room is not ALLEGIANCE or character.monarch is not None
