"""The chat rooms: allegiance, general, trade and so on. Their text is UTF-16 in both directions."""

from dataclasses import replace
from enum import IntEnum
from typing import Annotated

from farm.wire.buffer import MalformedError, Reader, Writer
from farm.wire.codecs import U32, Guid
from farm.wire.layout import If
from farm.wire.message import ClientMessage, GameEvent, Message, Queue, ServerMessage
from farm.wire.record import Record
from farm.wire.text import WideString, WideText

MAX_ROOM_TEXT = 255
"""Code units. ACE writes a wrong count for more."""

_SERVER_ID = 0x000B00B5
_HEADER_SIZE = 36
_LINE_TRAILER_SIZE = 16


class Blob(IntEnum):
    """What a message carries."""

    LINE = 1
    REQUEST = 3
    RESPONSE = 5


class RoomKind(IntEnum):
    """From `GENERAL` to `ROLEPLAY`, also the room's own number."""

    ALLEGIANCE = 1
    GENERAL = 2
    TRADE = 3
    LFG = 4
    ROLEPLAY = 5
    SOCIETY = 6
    OLTHOI = 10


class SetRooms(GameEvent, code=0x0295):
    """The number of each room; 0 where the character has none."""

    allegiance: U32 = 0
    general: U32 = 2
    trade: U32 = 3
    lfg: U32 = 4
    roleplay: U32 = 5
    olthoi: U32 = 10
    society: U32 = 0
    societies: tuple[U32, U32, U32] = (7, 8, 9)


class _Blob(Message):
    size: U32 = 0
    blob: U32
    dispatch: U32 = 1
    target_type: U32 = 1
    target_id: U32 = _SERVER_ID
    transport_type: U32 = 1
    transport_id: U32 = _SERVER_ID
    cookie: U32 = 0
    payload_size: U32 = 0

    def write(self, writer: Writer) -> None:
        trial = Writer(writer.direction)
        Record.write(self, trial)
        payload = len(trial.data) - _HEADER_SIZE
        # Both sizes are 8 more than the bytes that follow them.
        Record.write(replace(self, size=payload + 40, payload_size=payload + 8), writer)


class RoomSay(_Blob, ClientMessage, code=0xF7DE):
    """A line for a room. ACE passes `guid` on unchecked."""

    blob: U32 = Blob.REQUEST
    dispatch: U32 = 2
    target_id: U32 = 0
    transport_type: U32 = 0
    transport_id: U32 = 0
    context: U32
    response_id: U32 = 2
    method_id: U32 = 2
    room: U32
    text: WideText
    trailer_size: U32 = 12
    guid: Guid
    result: U32 = 0
    room_kind: U32


class _LineText(WideString):
    """From 256 code units on ACE writes all of the text, but only the low byte of its count."""

    def read(self, reader: Reader) -> str:
        count = self.read_count(reader)
        size = reader.remaining - _LINE_TRAILER_SIZE
        if size < 0 or (size - 2 * count) % 512:
            raise MalformedError("a room's line does not match its count")
        return reader.take(size).decode("utf-16-le", "replace")

    def write_count(self, writer: Writer, count: int) -> None:
        if count > MAX_ROOM_TEXT:
            writer.put(bytes([self._LONG, count & 0xFF]))
        else:
            super().write_count(writer, count)


class RoomLine(Record):
    """Trust the name, which is the server's; the guid is whatever the sending client wrote."""

    room: U32
    sender: WideText
    text: Annotated[str, _LineText()]
    trailer_size: U32 = 12
    guid: Guid
    result: U32 = 0
    room_kind: U32


class RoomResponse(Record):
    """The server has seen a `RoomSay`. That does not prove delivery."""

    context: U32
    response_id: U32 = 2
    method_id: U32 = 2
    result: U32 = 0


class RoomMessage(_Blob, ServerMessage, code=0xF7DE, queue=Queue.LOGIN):
    """Somebody's line, or the response to the character's own."""

    line: Annotated[RoomLine | None, If("blob", lambda blob: blob == Blob.LINE)] = None
    response: Annotated[RoomResponse | None, If("blob", lambda blob: blob == Blob.RESPONSE)] = None
