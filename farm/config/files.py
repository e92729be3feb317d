"""Reading the files that a user writes. Any of them may hold passwords, so no error quotes their content."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from farm.config.problems import ConfigError, Problem

MAX_FILE_MEGABYTES = 10
_MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 1024 * 1024
_MAX_DEPTH = 16
_INTEGER_BITS = 64
_TOO_DEEP = f"lists or tables are nested more than {_MAX_DEPTH} deep"
_TOO_LONG = "a number has too many digits"

_ENCODINGS_BY_MARK = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNMARKED_ENCODINGS = ("utf-8", "cp1252")

# tomllib quotes the character that it stumbled over, which can be part of a password.
_QUOTED_CHARACTER = re.compile(r"(?<=character) ['\"].*['\"]")
_LINE_NUMBER = re.compile(r"\(at line ([0-9]+),[^()]*\)$")
_TOML_HINTS = {
    "Invalid value": 'text goes in straight quotes, as in "text"; true and false are lower case',
    "Unescaped": "put text that holds a backslash in 'single quotes'",
    "Invalid hex value": "put text that holds a backslash in 'single quotes'",
    "Cannot overwrite": "a key may be given only once",
    "Expected ']'": 'a name with spaces or a range goes in quotes, as in [accounts."hand{01..09}"]',
}


class UnreadableError(Exception):
    """A file that cannot be used. The text gives the cause and leaves naming the file to the caller."""


class MissingFileError(UnreadableError):
    """There is no file at that path."""


def read_text(path: Path) -> str:
    """A file's text, whether it was saved as UTF-8, as UTF-16 with a byte-order mark or as Windows-1252."""
    data = _read_bytes(path)
    marked = [encoding for mark, encoding in _ENCODINGS_BY_MARK.items() if data.startswith(mark)]
    for encoding in marked or _UNMARKED_ENCODINGS:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise UnreadableError("not a text file in a known encoding; save it as UTF-8")


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's tables."""
    text = read_text(path)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause = _explained(str(error), text)
    except RecursionError:
        cause = _TOO_DEEP
    except ValueError:
        cause = _TOO_LONG
    else:
        if not (cause := _excess_in(document)):
            return document
    # Raised out here, so that it holds no reference to tomllib's error, which carries the whole text.
    raise UnreadableError(f"not valid TOML: {cause}")


def read_config(path: Path) -> dict[str, Any]:
    """The config file's tables, unchecked."""
    try:
        return read_toml(path)
    except MissingFileError as error:
        message = f"{error}; name the config with --config FILE, or try `farm demo`, which needs none"
    except UnreadableError as error:
        message = str(error)
    raise ConfigError(path, [Problem("", message)])


def beside(config: Path, written: str) -> Path:
    """The absolute form of a path that is written in the config."""
    try:
        path = Path(written).expanduser()
    except RuntimeError:  # `~name` is nobody's home, so it is an ordinary name
        path = Path(written)
    return config.absolute().parent / path


def _explained(complaint: str, text: str) -> str:
    """What tomllib said, always with a line, and with the likely way out."""
    lines = text.removesuffix("\n").split("\n")
    cause = _QUOTED_CHARACTER.sub("", complaint)
    cause = cause.replace("at end of document", f"at line {len(lines)}, the end of the file")
    place = _LINE_NUMBER.search(cause)
    if place and "\N{NO-BREAK SPACE}" in lines[int(place[1]) - 1]:
        return f"{cause}; the line holds a no-break space, as text copied from a web page can; retype it"
    return cause + next((f"; {hint}" for start, hint in _TOML_HINTS.items() if cause.startswith(start)), "")


def _excess_in(value: object, depth: int = 0) -> str:
    """Why a value that tomllib accepts is too much for the code that walks or prints it, if it is."""
    if isinstance(value, int) and value.bit_length() > _INTEGER_BITS:
        return _TOO_LONG
    if not isinstance(value, dict | list):
        return ""
    if depth > _MAX_DEPTH:
        return _TOO_DEEP
    items = value.values() if isinstance(value, dict) else value
    return next(filter(None, (_excess_in(item, depth + 1) for item in items)), "")


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise UnreadableError("a directory, not a file")
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise MissingFileError("no such file") from None
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from None
    if len(data) > _MAX_FILE_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_FILE_MEGABYTES} MB")
    return data
