"""The retail client's window layout. It has no length, so reaching what follows means walking it."""

from farm.wire.buffer import MalformedError, Reader, Writer
from farm.wire.codecs import BYTE, DWORD, Codec
from farm.wire.text import WIDE_STRING

_VERSION = 2
_WINDOWS = 0x1000008C
_WINDOW = 0x1000008B
_TITLE = 0x1000008D
_LITERAL_TITLE = 1
_VALUE_SIZES = {
    0x1000007F: 8,
    0x10000080: 4,
    0x10000081: 4,
    0x10000086: 4,
    0x10000087: 4,
    0x10000088: 4,
    0x10000089: 4,
    0x1000008A: 1,
}


class UiLayout(Codec[bytes]):
    """The layout's bytes, unread. ACE returns whatever a client stored, so the walk may fail."""

    def read(self, reader: Reader) -> bytes:
        start = reader.offset
        if DWORD.read(reader) != _VERSION:
            raise MalformedError("unknown version of the UI layout")
        _skip_properties(reader, in_window=False)
        reader.align()
        return reader.data[start : reader.offset]

    def write(self, writer: Writer, value: bytes) -> None:
        writer.put(value)


def _skip_properties(reader: Reader, *, in_window: bool) -> None:
    BYTE.read(reader)
    for _ in range(BYTE.read(reader)):
        key = DWORD.read(reader)
        if DWORD.read(reader) != key:
            raise MalformedError("a property of the UI layout does not repeat its key")
        if key in _VALUE_SIZES:
            reader.take(_VALUE_SIZES[key])
        elif key == _TITLE:
            _skip_title(reader)
        elif key == _WINDOWS and not in_window:
            _skip_windows(reader)
        else:
            raise MalformedError(f"unknown key 0x{key:08X} in the UI layout")


def _skip_windows(reader: Reader) -> None:
    for _ in range(DWORD.read(reader)):
        if DWORD.read(reader) != _WINDOW:
            raise MalformedError("unknown kind of window in the UI layout")
        _skip_properties(reader, in_window=True)


def _skip_title(reader: Reader) -> None:
    if BYTE.read(reader) == _LITERAL_TITLE:
        WIDE_STRING.read(reader)
    else:
        reader.take(8)  # a string id and its table
    reader.take(6)
