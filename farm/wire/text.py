"""Text. ACE writes Windows-1252, but reads UTF-8 and takes a length as a count of characters."""

import codecs
import unicodedata
from typing import Annotated

from farm.wire.buffer import Direction, MalformedError, Reader, UnencodableError, Writer
from farm.wire.codecs import BYTE, DWORD, WORD, Codec

MAX_PASSWORD_LENGTH = 255

# Python's cp1252 leaves five bytes undefined. Windows maps them to the code points of the same value.
_CHARACTERS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_BYTES = {char: byte for byte, char in enumerate(_CHARACTERS)}
_LATIN_EXTENDED_A = range(0x100, 0x180)


def unsupported_character(text: str) -> str | None:
    """The first character that the game cannot carry, if there is one."""
    return next((char for char in text if char not in _BYTES), None)


def _windows_1252(text: str) -> bytes:
    return bytes(_BYTES[char if char in _BYTES else _best_fit(char)] for char in text)


def _best_fit(char: str) -> str:
    """ACE writes a Latin letter without the mark that Windows-1252 lacks, and most else as "?"."""
    if ord(char) not in _LATIN_EXTENDED_A:
        return "?"
    letter, marked, _ = unicodedata.name(char).partition(" WITH ")
    return unicodedata.lookup(letter) if marked else "?"


def _read_as_ace_does(reader: Reader, characters: int) -> str:
    plain = reader.data[reader.offset : reader.offset + characters]
    if plain.isascii():
        return reader.take(characters).decode("ascii")
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    text = ""
    while len(text) < characters:
        text += decoder.decode(reader.take(1))
    if len(text) > characters:
        raise MalformedError("text ends inside a UTF-8 sequence")
    return text


class _String16(Codec[str]):
    """A `u16` count of characters, the text, and padding that depends on that count alone."""

    def read(self, reader: Reader) -> str:
        length = WORD.read(reader)
        if reader.direction is Direction.TO_SERVER:
            text = _read_as_ace_does(reader, length)
        else:
            text, _ = codecs.charmap_decode(reader.take(length), "strict", _CHARACTERS)
        reader.skip_padding(-(2 + length) % 4)
        return text

    def write(self, writer: Writer, value: str) -> None:
        if writer.direction is Direction.TO_CLIENT:
            data = _windows_1252(value)
        elif (char := unsupported_character(value)) is None:
            data = value.encode()
        else:
            raise UnencodableError(f"the game cannot carry the character {char!r}")
        WORD.write(writer, len(value))
        writer.put(data + bytes(-(2 + len(value)) % 4))


class _String32(Codec[str]):
    """The password: a `u32` length, an inner length that ACE skips, then the text."""

    def read(self, reader: Reader) -> str:
        length = DWORD.read(reader)
        if length == 0:
            return ""
        prefix = 2 if length > MAX_PASSWORD_LENGTH + 1 else 1
        reader.take(prefix)
        return _read_as_ace_does(reader, length - prefix)

    def write(self, writer: Writer, value: str) -> None:
        if len(value) > MAX_PASSWORD_LENGTH or unsupported_character(value):
            raise UnencodableError(f"a password is at most {MAX_PASSWORD_LENGTH} Windows-1252 characters")
        if not value:
            DWORD.write(writer, 0)
            return
        # Windows-1252, so that ACE reads what it read when a retail client made the account.
        DWORD.write(writer, len(value) + 1)
        BYTE.write(writer, len(value))
        writer.put(_windows_1252(value) + bytes(-(len(value) + 1) % 4))


class WideString(Codec[str]):
    """A count of UTF-16 code units in one byte or two, then the text, with no padding."""

    _LONG = 0x80

    def read(self, reader: Reader) -> str:
        return reader.take(2 * self.read_count(reader)).decode("utf-16-le", "replace")

    def read_count(self, reader: Reader) -> int:
        count: int = BYTE.read(reader)
        if count & self._LONG:
            count = (count ^ self._LONG) << 8 | BYTE.read(reader)
        return count

    def write(self, writer: Writer, value: str) -> None:
        data = value.encode("utf-16-le", "replace")
        self.write_count(writer, len(data) // 2)
        writer.put(data)

    def write_count(self, writer: Writer, count: int) -> None:
        if count >> 15:
            raise UnencodableError(f"{count} code units are too many for one string")
        if count >= self._LONG:
            BYTE.write(writer, self._LONG | count >> 8)
        BYTE.write(writer, count & 0xFF)


STRING16, STRING32, WIDE_STRING = _String16(), _String32(), WideString()

Text = Annotated[str, STRING16]
Password = Annotated[str, STRING32]
WideText = Annotated[str, WIDE_STRING]
