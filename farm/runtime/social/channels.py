"""How each channel travels, and what the server's lines mean as events."""

from typing import NamedTuple, cast

from farm.model.events import Chat, HeardOn, Tell
from farm.model.names import same_name
from farm.runtime.context import Context
from farm.wire.chat import (
    ChannelLine,
    ChatType,
    HearEmote,
    HearRangedSpeech,
    HearSpeech,
    HearTell,
    LegacyChannel,
)
from farm.wire.option_table import Option
from farm.wire.turbine_chat import RoomKind, RoomLine

_PLAYER_GUIDS = range(0x50000001, 0x60000000)
_OLTHOI_MARKS = "&^"


class Room(NamedTuple):
    """A channel that is a chat room. A character is in it while the option is on."""

    kind: RoomKind
    listening: Option


ROOMS = {
    "allegiance": Room(RoomKind.ALLEGIANCE, Option.LISTEN_TO_ALLEGIANCE_CHAT),
    "general": Room(RoomKind.GENERAL, Option.LISTEN_TO_GENERAL_CHAT),
    "trade": Room(RoomKind.TRADE, Option.LISTEN_TO_TRADE_CHAT),
    "lfg": Room(RoomKind.LFG, Option.LISTEN_TO_LFG_CHAT),
    "roleplay": Room(RoomKind.ROLEPLAY, Option.LISTEN_TO_ROLEPLAY_CHAT),
}
LEGACY_CHANNELS = {
    "fellowship": LegacyChannel.FELLOWSHIP,
    "patron": LegacyChannel.PATRON,
    "vassals": LegacyChannel.VASSALS,
    "monarch": LegacyChannel.MONARCH,
}

_ROOM_NAMES = {kind.value: kind.name.lower() for kind in RoomKind}
_LEGACY_NAMES = {channel.value: channel.name.lower() for channel in LegacyChannel}


def heard_nearby(message: HearSpeech | HearRangedSpeech | HearEmote, context: Context) -> Chat:
    """The event for speech or an emote nearby. The character knows its own by the guid."""
    if isinstance(message, HearEmote):
        channel: HeardOn = "emote"
    else:
        channel = "spell_words" if message.chat_type == ChatType.SPELL_WORDS else "local"
    sender = message.sender.rstrip(_OLTHOI_MARKS)
    return Chat(channel, sender, message.guid, message.text, own=message.guid == context.guid)


def heard_on_channel(line: ChannelLine, context: Context) -> Chat:
    """The event for a channel's line. One's own has no sender, except in an allegiance broadcast."""
    channel = _LEGACY_NAMES.get(line.channel, f"0x{line.channel:X}")
    return _by_name(channel, line.sender or context.name or "", line.text, context)


def heard_in_room(line: RoomLine, context: Context) -> Chat:
    """The event for a room's line. Its guid is whatever the sender wrote, so only the name counts."""
    return _by_name(_ROOM_NAMES.get(line.room_kind, f"room {line.room}"), line.sender, line.text, context)


def _by_name(channel: str, sender: str, text: str, context: Context) -> Chat:
    own = same_name(sender, context.name or "")
    return Chat(cast("HeardOn", channel), sender, context.guid if own else 0, text, own)


def told(tell: HearTell) -> Tell:
    """The event for a tell, which may be an NPC's."""
    return Tell(tell.sender.rstrip(_OLTHOI_MARKS), tell.guid, tell.text, tell.guid in _PLAYER_GUIDS)
