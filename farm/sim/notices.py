"""The numbered notices that this server sends, and the three forms that a notice takes."""

from enum import IntEnum

from farm.wire.chat import ChatType, SystemChat, WeenieError, WeenieErrorWithString


class Notice(IntEnum):
    """Codes of `WeenieError` and `WeenieErrorWithString`."""

    NONE = 0x0000
    IGNORES_FELLOWSHIP_REQUESTS = 0x0417
    MUST_BE_LEADER = 0x041D
    FELLOWSHIP_FULL = 0x041E
    FELLOWSHIP_NOW_OPEN = 0x050B
    FELLOWSHIP_NOW_CLOSED = 0x050C
    NOW_LEADER = 0x050D
    PASSED_THE_LEAD = 0x050E
    LOCKED_OUT_OF_FELLOWSHIP = 0x0518
    ENTERED_ROOM = 0x051B
    LEFT_ROOM = 0x051C
    ROOMS_ENABLED = 0x051D
    FELLOWSHIP_LOCKED = 0x0528
    OLTHOI_CANNOT_JOIN = 0x058B

    def plain(self) -> WeenieError:
        return WeenieError(error=self)

    def about(self, name: str) -> WeenieErrorWithString:
        return WeenieErrorWithString(error=self, text=name)


def line(text: str, chat_type: ChatType = ChatType.BROADCAST) -> SystemChat:
    """A notice that comes only as text."""
    return SystemChat(text=text, chat_type=chat_type)
