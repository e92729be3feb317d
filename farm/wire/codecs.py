"""The numbers and collections that layouts are made of. Everything is little-endian."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from farm.wire.buffer import Direction, Reader, UnencodableError, Writer

T = TypeVar("T")


class Encoding(ABC, Generic[T]):
    """Writes one kind of value. Unless it is a `Codec`, compiler.py reads it, with no call for each part."""

    @abstractmethod
    def write(self, writer: Writer, value: T) -> None: ...


class Codec(Encoding[T]):
    """Reads and writes one kind of value."""

    @abstractmethod
    def read(self, reader: Reader) -> T: ...


class Number(Codec[Any]):
    """One number, by its `struct` format character."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._struct = struct.Struct("<" + code)

    def read(self, reader: Reader) -> Any:  # noqa: ANN401
        return reader.unpack(self._struct)[0]

    def write(self, writer: Writer, value: float) -> None:
        try:
            writer.put(self._struct.pack(value))
        except (struct.error, OverflowError) as error:
            raise UnencodableError(f"{value!r} does not fit: {error}") from None


BYTE, WORD, DWORD, INT = Number("B"), Number("H"), Number("I"), Number("i")


class _Boolean(Codec[bool]):
    def read(self, reader: Reader) -> bool:
        return bool(DWORD.read(reader))

    def write(self, writer: Writer, value: bool) -> None:  # noqa: FBT001
        DWORD.write(writer, int(value))


@dataclass(frozen=True)
class Packed(Encoding[int]):
    """A 31-bit number in one word or two. A resource id travels without its type, `base`."""

    base: int = 0

    LONG = 0x8000

    def write(self, writer: Writer, value: int) -> None:
        if value & self.base:
            value -= self.base
        if value >> 31:
            raise UnencodableError(f"{value} does not fit in a packed dword")
        if value >= self.LONG:
            WORD.write(writer, value >> 16 | self.LONG)
        WORD.write(writer, value & 0xFFFF)


class _Rest(Codec[bytes]):
    def read(self, reader: Reader) -> bytes:
        return reader.take(reader.remaining)

    def write(self, writer: Writer, value: bytes) -> None:
        writer.put(value)


@dataclass(frozen=True)
class ListOf(Encoding[tuple[T, ...]]):
    """A `u32` count, then the items."""

    item: Encoding[T]

    def write(self, writer: Writer, value: Sequence[T]) -> None:
        DWORD.write(writer, len(value))
        for item in value:
            self.item.write(writer, item)


@dataclass(frozen=True)
class Row(Encoding[tuple[Any, ...]]):
    """A fixed number of values, with no count."""

    items: Sequence[Encoding[Any]]

    def write(self, writer: Writer, value: Sequence[Any]) -> None:
        for item, part in zip(self.items, value, strict=True):
            item.write(writer, part)


@dataclass(frozen=True)
class HashTable(Encoding[Mapping[Any, Any]]):
    """A `u16` count, a `u16` bucket count that readers ignore, then key and value pairs."""

    key: Encoding[Any]
    value: Encoding[Any]
    buckets: int

    def write(self, writer: Writer, value: Mapping[Any, Any]) -> None:
        buckets = self.buckets if writer.direction is Direction.TO_CLIENT else 0
        keys = list(value)
        if buckets and isinstance(self.key, Number):
            keys.sort(key=lambda key: (key % buckets, key))
        WORD.write(writer, len(keys))
        WORD.write(writer, buckets)
        for key in keys:
            self.key.write(writer, key)
            self.value.write(writer, value[key])


U8 = Annotated[int, BYTE]
U16 = Annotated[int, WORD]
U32 = Annotated[int, DWORD]
U64 = Annotated[int, Number("Q")]
I32 = Annotated[int, INT]
I64 = Annotated[int, Number("q")]
F32 = Annotated[float, Number("f")]
F64 = Annotated[float, Number("d")]
Bool = Annotated[bool, _Boolean()]
Guid = U32
Rest = Annotated[bytes, _Rest()]
Vector = tuple[F32, F32, F32]
