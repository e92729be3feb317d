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
from farm.wire.object_parts import PLAYER_GUIDS
from farm.wire.option_table import Option
from farm.wire.turbine_chat import RoomKind, RoomLine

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

Heard = HearSpeech | HearRangedSpeech | HearEmote | ChannelLine | RoomLine


def heard(line: Heard, context: Context) -> Chat:
    """The event for speech, an emote, or a line on a channel or in a room."""
    channel, sender, me = "local", line.sender, context.name or ""
    if isinstance(line, ChannelLine):
        # One's own has no sender, except in an allegiance broadcast.
        channel, sender = _LEGACY_NAMES.get(line.channel, f"0x{line.channel:X}"), sender or me
        guid = context.guid if same_name(sender, me) else 0
    elif isinstance(line, RoomLine):
        # Its guid is whatever the sender wrote, so only the name counts.
        channel = _ROOM_NAMES.get(line.room_kind, f"room {line.room}")
        guid = context.guid if same_name(sender, me) else 0
    else:
        sender, guid = sender.rstrip(_OLTHOI_MARKS), line.guid
        if isinstance(line, HearEmote):
            channel = "emote"
        elif line.chat_type == ChatType.SPELL_WORDS:
            channel = "spell_words"
    return Chat(cast("HeardOn", channel), sender, guid, line.text, own=guid == context.guid)


def told(tell: HearTell) -> Tell:
    """The event for a tell, which may be an NPC's."""
    return Tell(tell.sender.rstrip(_OLTHOI_MARKS), tell.guid, tell.text, tell.guid in PLAYER_GUIDS)
