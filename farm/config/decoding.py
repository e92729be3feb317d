"""The text of a file that a user saved, whichever program saved it. No error quotes its content."""

import codecs
import os
import re
from contextlib import suppress
from pathlib import Path

MAX_FILE_MEGABYTES = 10
_MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 1024 * 1024

_ENCODINGS_BY_MARK = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LEGACY_ENCODING = "cp1252"
# UTF-8 for a Western letter or typographic punctuation. As Windows-1252 it is nonsense such as "Ã«".
_WESTERN_UTF8 = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]")


class UnreadableError(Exception):
    """A file that cannot be used. The text gives the cause and leaves naming the file to the caller."""


class MissingFileError(UnreadableError):
    """There is no file at that path."""


def read_text(path: Path) -> str:
    """A file's text, with its line ends as they are. Raises `UnreadableError`."""
    return decode(read_bytes(path))


def read_bytes(path: Path) -> bytes:
    """A file's content, unless it is over the limit. Raises `UnreadableError`."""
    try:
        if path.is_dir():
            raise UnreadableError("a directory, not a file; name the file in it")
        with path.open("rb") as file:
            # A pipe states no size, so the read is bounded as well.
            if os.fstat(file.fileno()).st_size <= _MAX_FILE_BYTES:
                data = file.read(_MAX_FILE_BYTES + 1)
                if len(data) <= _MAX_FILE_BYTES:
                    return data
    except FileNotFoundError:
        raise MissingFileError("no such file") from None
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}; check its path and permissions") from None
    raise UnreadableError(f"larger than the limit of {MAX_FILE_MEGABYTES} MB; is it the right file?")


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark, or else Windows-1252. Raises `UnreadableError`."""
    for encoding in _possible_encodings(data):
        if encoding == _LEGACY_ENCODING and b"\0" not in data and (found := _WESTERN_UTF8.search(data)):
            line = data.count(b"\n", 0, found.start()) + 1
            raise UnreadableError(
                f"mixes two encodings: line {line} is UTF-8 and other text is not; "
                "check its accented letters and save it as UTF-8"
            )
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := data.decode(encoding)):
                return text
    raise UnreadableError("not a text file in a known encoding; save it as UTF-8")


def _possible_encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _ENCODINGS_BY_MARK.items():
        if data.startswith(mark):
            return (encoding,)
    # In Western text most UTF-16 units have a zero for their high byte.
    for encoding, high_bytes in (("utf-16-le", data[1::2]), ("utf-16-be", data[::2])):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return (encoding,)
    return ("utf-8", _LEGACY_ENCODING)
