"""Cursors over a message's bytes. They know the direction, because text is encoded by direction."""

from enum import StrEnum
from struct import Struct, error
from typing import Any


class Direction(StrEnum):
    """Who sends a message."""

    TO_SERVER = "c2s"
    TO_CLIENT = "s2c"


class MalformedError(ValueError):
    """Bytes that do not fit their layout. The text never quotes them: they may hold a password."""


class UnencodableError(ValueError):
    """A value that its layout cannot hold."""


class Reader:
    """Reads forwards. Offsets count from the message's first byte, as alignment does."""

    __slots__ = ("data", "direction", "offset")

    def __init__(self, data: bytes, direction: Direction, offset: int = 0) -> None:
        self.data = data
        self.direction = direction
        self.offset = offset

    @property
    def remaining(self) -> int:
        return max(0, len(self.data) - self.offset)

    def unpack(self, layout: Struct) -> tuple[Any, ...]:
        try:
            numbers = layout.unpack_from(self.data, self.offset)
        except error:
            raise self.short_of(layout.size, self.offset) from None
        self.offset += layout.size
        return numbers

    def take(self, size: int) -> bytes:
        start, end = self.offset, self.offset + size
        if end > len(self.data):
            raise self.short_of(size, start)
        self.offset = end
        return self.data[start:end]

    def skip_padding(self, size: int) -> None:
        """Padding may be missing at the very end of a message; ACE does not check it either."""
        self.offset += size

    def align(self) -> None:
        self.offset += -self.offset % 4

    def short_of(self, size: int, offset: int) -> MalformedError:
        return MalformedError(
            f"{size} bytes wanted at offset {offset}, {max(0, len(self.data) - offset)} left"
        )


class Writer:
    """Collects a message's bytes."""

    __slots__ = ("data", "direction")

    def __init__(self, direction: Direction) -> None:
        self.data = bytearray()
        self.direction = direction

    def put(self, data: bytes) -> None:
        self.data += data

    def align(self) -> None:
        self.data += bytes(-len(self.data) % 4)
