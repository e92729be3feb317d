"""Speech, tells, channels and the server's notices. See docs/internals/protocol/chat.md."""

from enum import IntEnum

from farm.wire.codecs import F32, U32, Bool, Guid
from farm.wire.message import GameAction, GameEvent, ServerMessage
from farm.wire.record import Record
from farm.wire.text import Text


class ChatType(IntEnum):
    """How the retail client colours a line."""

    BROADCAST = 0x00
    SPEECH = 0x02
    TELL = 0x03
    OUTGOING_TELL = 0x04
    SYSTEM = 0x05
    COMBAT = 0x06
    MAGIC = 0x07
    ADVANCEMENT = 0x0D
    HELP = 0x0F
    SPELL_WORDS = 0x11
    FELLOWSHIP = 0x13
    WORLD_BROADCAST = 0x14
    RECALL = 0x17


class LegacyChannel(IntEnum):
    """The channels of `ChannelSay` and `ChannelLine`."""

    FELLOWSHIP = 0x00000800
    VASSALS = 0x00001000
    PATRON = 0x00002000
    MONARCH = 0x00004000
    CO_VASSALS = 0x01000000
    ALLEGIANCE_BROADCAST = 0x02000000
    FELLOWSHIP_NOTICE = 0x04000000


class FriendsChange(IntEnum):
    """The kinds of `FriendsUpdate`."""

    WHOLE_LIST = 0
    ADDED = 1
    REMOVED = 2
    STATUS = 4


class Talk(GameAction, code=0x0015):
    """Local speech or, if the text begins with `@`, a server command."""

    text: Text


class Emote(GameAction, code=0x01DF):
    """A line of text about the character."""

    text: Text


class SoulEmote(GameAction, code=0x01E1):
    """The text of a gesture."""

    text: Text


class TellByName(GameAction, code=0x005D):
    """Works at any distance."""

    text: Text
    name: Text


class TellByGuid(GameAction, code=0x0032):
    """Works only close by."""

    text: Text
    guid: Guid


class ChannelSay(GameAction, code=0x0147):
    """A line on a `LegacyChannel`."""

    channel: U32
    text: Text


class SetAway(GameAction, code=0x000F):
    """Whoever tells an away character gets its away text."""

    away: Bool


class SetAwayText(GameAction, code=0x0010):
    """See `SetAway`."""

    text: Text


class SquelchChatType(GameAction, code=0x005B):
    """Stops or resumes every line of one `ChatType`. The setting outlasts the session."""

    squelch: Bool
    chat_type: U32


class AddFriend(GameAction, code=0x0018):
    """Answered by `FriendsUpdate`."""

    name: Text


class RemoveFriend(GameAction, code=0x0017):
    """Answered by `FriendsUpdate`."""

    guid: Guid


class HearSpeech(ServerMessage, code=0x02BB):
    """Local speech, the character's own included."""

    text: Text
    sender: Text
    guid: Guid
    chat_type: U32 = ChatType.SPEECH


class HearRangedSpeech(ServerMessage, code=0x02BC):
    """Speech that carries a given distance."""

    text: Text
    sender: Text
    guid: Guid
    range: F32
    chat_type: U32 = ChatType.SPEECH


class HearEmote(ServerMessage, code=0x01E0):
    """Somebody's `Emote`."""

    guid: Guid
    sender: Text
    text: Text


class HearSoulEmote(HearEmote, code=0x01E2):
    """Somebody's `SoulEmote`."""


class SystemChat(ServerMessage, code=0xF7E0):
    """Text from the server. Several refusals come in no other form."""

    text: Text
    chat_type: U32 = ChatType.BROADCAST


class HearTell(GameEvent, code=0x02BD):
    """A tell from a player or an NPC."""

    text: Text
    sender: Text
    guid: Guid
    recipient: Guid
    chat_type: U32 = ChatType.TELL
    flags: U32 = 0


class ChannelLine(GameEvent, code=0x0147):
    """A line on a `LegacyChannel`. The character's own comes back with an empty sender."""

    channel: U32
    sender: Text
    text: Text


class WeenieError(GameEvent, code=0x028A):
    """A refusal or a mere notice, as a code."""

    error: U32


class WeenieErrorWithString(GameEvent, code=0x028B):
    """The same, with a name or a sentence."""

    error: U32
    text: Text


class TransientString(GameEvent, code=0x02EB):
    """Text that the retail client shows for a moment."""

    text: Text


class PopupString(GameEvent, code=0x0004):
    """Text that the retail client shows in a box."""

    text: Text


class Friend(Record):
    """One entry of the friends list."""

    guid: Guid
    online: Bool
    appears_offline: Bool = False
    name: Text
    friends: tuple[Guid, ...] = ()
    friend_of: tuple[Guid, ...] = ()


class FriendsUpdate(GameEvent, code=0x0021):
    """The whole friends list, or one entry. `kind` is a `FriendsChange`."""

    friends: tuple[Friend, ...] = ()
    kind: U32 = 0
