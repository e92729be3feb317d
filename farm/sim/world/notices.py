"""The numbered notices that this server sends, and the three forms that a notice takes."""

from enum import IntEnum

from farm.wire.chat import ChatType, SystemChat, WeenieError, WeenieErrorWithString

_LONGEST_TEXT = 0xFFFF
"""A notice that quotes a player can outgrow what a string's length can count."""


class Notice(IntEnum):
    """Codes of `WeenieError` and `WeenieErrorWithString`."""

    NONE = 0x0000
    TOO_BUSY = 0x001D
    RECEIVER_TOO_BUSY = 0x001E
    NOT_A_COMMAND = 0x0026
    FIXED_IN_PLACE = 0x0029
    ACTION_CANCELLED = 0x0036
    NO_OBJECT = 0x0038
    TELEPORTED = 0x003C
    KILLED_YOURSELF = 0x004A
    YOU_ARE_NO_KILLER = 0x0051
    TARGET_IS_NO_KILLER = 0x0052
    OTHER_KIND_OF_KILLER = 0x0053
    ACCEPTS_NO_GIFTS = 0x03EF
    UNKNOWN_SPELL = 0x03FC
    MISSING_COMPONENTS = 0x0400
    NOT_ENOUGH_MANA = 0x0401
    FIZZLED = 0x0402
    ALREADY_SWORN = 0x040B
    NOT_IN_ALLEGIANCE = 0x0414
    IGNORES_FELLOWSHIP_REQUESTS = 0x0417
    MUST_BE_LEADER = 0x041D
    FELLOWSHIP_FULL = 0x041E
    LEVEL_TOO_LOW_TO_WIELD = 0x0420
    CANNOT_USE_CHANNEL = 0x0423
    ATTUNED = 0x0426
    DIFFERENT_STACKS = 0x0427
    NO_TARGET = 0x042C
    CANNOT_TIE = 0x043D
    SKILL_TOO_LOW = 0x0468
    DOES_NOT_WANT_IT = 0x046A
    OWNS_NO_HOUSE = 0x047F
    MONARCH_HAS_NO_HOUSE = 0x0480
    NOT_A_MANSION = 0x0481
    MANSION_CLOSED = 0x0482
    OATH_IGNORED = 0x048E
    MOVED_TOO_FAR = 0x0498
    NO_LIFESTONE_TIE = 0x049E
    NO_TIE_TO_RECALL = 0x04A3
    SUMMONING_FAILED = 0x04A4
    NO_TIE_TO_SUMMON = 0x04A5
    TELEPORTED_TOO_RECENTLY = 0x04A7
    LEVEL_TOO_LOW = 0x04AB
    LEVEL_TOO_HIGH = 0x04AC
    CANNOT_SUMMON = 0x04AE
    TOO_BUSY_FOR_GIFTS = 0x04CE
    OWNS_A_MANSION = 0x04E7
    IN_THE_AIR = 0x04EB
    CASTER_IS_NO_KILLER = 0x04F6
    YOU_ARE_NO_TARGET = 0x04F7
    CASTER_IS_OTHER_KIND = 0x04F8
    NOT_TRAINED_IN_HEALING = 0x04FC
    CANNOT_HEAL_THAT = 0x04FE
    AT_FULL_HEALTH = 0x04FF
    LIFESTONE_PROTECTS = 0x0502
    FELLOWSHIP_NOW_OPEN = 0x050B
    FELLOWSHIP_NOW_CLOSED = 0x050C
    NOW_LEADER = 0x050D
    PASSED_THE_LEAD = 0x050E
    NOT_IN_FELLOWSHIP = 0x050F
    LOCKED_OUT_OF_FELLOWSHIP = 0x0518
    ENTERED_ROOM = 0x051B
    LEFT_ROOM = 0x051C
    ROOMS_ENABLED = 0x051D
    FELLOWSHIP_LOCKED = 0x0528
    NOT_AVAILABLE = 0x052B
    NO_AUTHORITY = 0x0535
    NO_HOMETOWN = 0x054C
    OUT_OF_RANGE = 0x0550
    RECALLS_DISABLED = 0x055D
    AWAY = 0x055E
    OLTHOI_CANNOT_JOIN = 0x058B
    OLTHOI_CANNOT_SWEAR = 0x058C
    OLTHOI_CANNOT_RECALL = 0x0593

    def plain(self) -> WeenieError:
        return WeenieError(error=self)

    def about(self, name: str) -> WeenieErrorWithString:
        return WeenieErrorWithString(error=self, text=name[:_LONGEST_TEXT])


def line(text: str, chat_type: ChatType = ChatType.BROADCAST) -> SystemChat:
    """A notice that comes only as text."""
    return SystemChat(text=text[:_LONGEST_TEXT], chat_type=chat_type)
