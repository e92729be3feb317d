"""Whole messages: the four kinds, their envelopes, and `encode` and `decode`."""

from enum import IntEnum
from functools import cache
from importlib import import_module
from struct import Struct
from typing import ClassVar, NamedTuple

from farm.wire.buffer import Direction, MalformedError, Reader, Writer
from farm.wire.record import Record

GAME_EVENT = 0xF7B0
GAME_ACTION = 0xF7B1

_OPCODE = Struct("<I")
_EVENT_ENVELOPE = Struct("<III")
_ACTION_ENVELOPE = Struct("<II")
_GAME_EVENT_BYTES = _OPCODE.pack(GAME_EVENT)


class Queue(IntEnum):
    """Order holds within a queue, not between queues."""

    CONTROL = 2
    WEENIE = 3
    LOGIN = 4
    DATABASE = 5
    UI = 9
    SMARTBOX = 10


_KNOWN: dict[tuple[Direction, int, int | None], type["Message"]] = {}
_FROM_THE_SERVER: dict[bytes, type["Message"]] = {}
"""By the bytes of the opcode and, for an event, of its type."""


@cache
def _every_kind() -> dict[tuple[Direction, int, int | None], type["Message"]]:
    import_module("farm.wire.topics")
    return _KNOWN


class Message(Record):
    """A record that travels on its own. Giving a subclass a `code` makes `decode` know it."""

    direction: ClassVar[Direction]
    queue: ClassVar[Queue]
    envelope: ClassVar[int | None] = None
    code: ClassVar[int]
    """The opcode or, inside an envelope, the event or action type."""

    def __init_subclass__(
        cls, *, code: int | None = None, queue: Queue | None = None, aligned: bool = False
    ) -> None:
        super().__init_subclass__(aligned=aligned)
        if queue is not None:
            cls.queue = queue
        if code is not None:
            cls.code = code
            key = (cls.direction, cls.envelope, code) if cls.envelope else (cls.direction, code, None)
            if _KNOWN.setdefault(key, cls) is not cls:
                raise TypeError(f"{cls.__name__} has the code of {_KNOWN[key].__name__}")
            if cls.direction is Direction.TO_CLIENT:
                _FROM_THE_SERVER[b"".join(_OPCODE.pack(part) for part in key[1:] if part is not None)] = cls


class ServerMessage(Message, queue=Queue.UI):
    """A message from the server."""

    direction = Direction.TO_CLIENT


class ClientMessage(Message, queue=Queue.LOGIN):
    """A message from the client."""

    direction = Direction.TO_SERVER


class GameEvent(ServerMessage):
    """A server message about the character in the world, in an envelope with a counter."""

    envelope = GAME_EVENT


class GameAction(ClientMessage, queue=Queue.WEENIE):
    """A client message from the character in the world, in an envelope with a counter."""

    envelope = GAME_ACTION


class Header(NamedTuple):
    """What can be told about a message without knowing its type."""

    direction: Direction
    opcode: int
    body_offset: int
    code: int | None = None
    """The event or action type."""
    sequence: int | None = None
    recipient: int | None = None

    @property
    def message_type(self) -> type[Message] | None:
        return _every_kind().get((self.direction, self.opcode, self.code))


def read_header(data: bytes, direction: Direction) -> Header:
    """Read the opcode and any envelope. Raises `MalformedError`."""
    reader = Reader(data, direction)
    (opcode,) = reader.unpack(_OPCODE)
    if opcode == GAME_EVENT and direction is Direction.TO_CLIENT:
        recipient, sequence, code = reader.unpack(_EVENT_ENVELOPE)
        return Header(direction, opcode, reader.offset, code, sequence, recipient)
    if opcode == GAME_ACTION and direction is Direction.TO_SERVER:
        sequence, code = reader.unpack(_ACTION_ENVELOPE)
        return Header(direction, opcode, reader.offset, code, sequence)
    return Header(direction, opcode, reader.offset)


def identify(data: bytes) -> tuple[type[Message] | None, int]:
    """The type of a server's message, if that is imported, and the offset of its body. It is quick."""
    if data[:4] != _GAME_EVENT_BYTES:
        key, offset = data[:4], _OPCODE.size
    else:
        offset = _OPCODE.size + _EVENT_ENVELOPE.size
        key = data[:4] + data[offset - 4 : offset]
    if len(data) < offset:
        raise MalformedError("shorter than its envelope")
    return _FROM_THE_SERVER.get(key), offset


def read_body(data: bytes, header: Header) -> Message | None:
    """The message, or None if its type is unknown. Surplus bytes are ignored. Raises `MalformedError`."""
    message_type = header.message_type
    if message_type is None:
        return None
    return message_type.read(Reader(data, header.direction, header.body_offset))


def decode(data: bytes, direction: Direction) -> Message | None:
    """`read_header` and `read_body` in one step."""
    return read_body(data, read_header(data, direction))


def encode(message: Message, *, sequence: int = 0, recipient: int = 0) -> bytes:
    """The message's bytes; `sequence` and `recipient` go into its envelope. Raises `UnencodableError`."""
    writer = Writer(message.direction)
    writer.put(_OPCODE.pack(message.envelope or message.code))
    if isinstance(message, GameEvent):
        writer.put(_EVENT_ENVELOPE.pack(recipient, sequence, message.code))
    elif isinstance(message, GameAction):
        writer.put(_ACTION_ENVELOPE.pack(sequence, message.code))
    message.write(writer)
    return bytes(writer.data)


def known_messages() -> list[type[Message]]:
    """Every message type that `decode` knows."""
    return list(_every_kind().values())
