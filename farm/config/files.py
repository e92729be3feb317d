"""Reads the files that a user writes, finds a config's state folder, and replaces a file whole.

Any file may hold passwords, so no error quotes its content. `farm status` imports this, so it stays light.
"""

import codecs
import json
import os
import re
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from farm.config import limits
from farm.config.limits import LimitError
from farm.config.problems import ConfigError, Problem

MAX_FILE_MEGABYTES = 10
_MAX_PASSWORD_KILOBYTES = 4
_UTF8_START = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|\xe2[\x80-\xbf]{2}")


def _as_windows_1252(error: Any) -> tuple[str, int]:  # noqa: ANN401
    """Read what is not UTF-8, up to the next letter or punctuation that is."""
    found = _UTF8_START.search(error.object, error.end)
    end = found.start() if found else len(error.object)
    return error.object[error.start : end].decode("cp1252"), end


codecs.register_error("windows-1252", _as_windows_1252)


class UnreadableError(Exception):
    """A file that cannot be used. The text gives the cause and leaves naming the file to the caller."""


class MissingFileError(UnreadableError):
    """There is no file at that path."""


def read_text(path: Path) -> str:
    """A file's text, with its line ends as they are. Raises `UnreadableError`."""
    return decode(read_bytes(path))


def read_password(path: Path) -> str:
    """The text of a file that holds one password. Raises `UnreadableError`."""
    return decode(_read(path, _MAX_PASSWORD_KILOBYTES * 2**10, f"{_MAX_PASSWORD_KILOBYTES} kB"))


def read_bytes(path: Path) -> bytes:
    """A file's content, unless it is over the limit. Raises `UnreadableError`."""
    return _read(path, MAX_FILE_MEGABYTES * 2**20, f"{MAX_FILE_MEGABYTES} MB")


def _read(path: Path, most_bytes: int, in_words: str) -> bytes:
    try:
        if path.is_dir():
            raise UnreadableError("a directory, not a file; name the file in it")
        with path.open("rb") as file:
            # A pipe states no size, so the read is bounded as well.
            if os.fstat(file.fileno()).st_size <= most_bytes:
                data = file.read(most_bytes + 1)
                if len(data) <= most_bytes:
                    return data
    except FileNotFoundError:
        raise MissingFileError("no such file") from None
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}; check its path and permissions") from None
    raise UnreadableError(f"larger than the limit of {in_words}; is it the right file?")


def decode(data: bytes) -> str:
    """Read UTF-8 or UTF-16, with or without a byte-order mark, or Windows-1252. Raises `UnreadableError`.

    JSON's rule for Unicode fits any text that begins in Latin letters. A statistical detector will not do:
    chardet 7.7 takes the password `BM1234` for an image, and would double the time of `farm status`.
    """
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode(json.detect_encoding(data), errors="windows-1252")):
            return text
    raise UnreadableError("not a text file in a known encoding; save it as UTF-8")


def filled(text: str) -> str:
    """The text of a file that is of no use if it is empty. Raises `UnreadableError`."""
    if not text.strip():
        raise UnreadableError("the file is empty")
    return text


def lines_in(text: str) -> int:
    """How many lines end in the text, with any system's line ends."""
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def items_in(text: str) -> int:
    """At least as many as the values in JSON or TOML, found at little cost before it is parsed."""
    return sum(map(text.count, ",[{"))


_MAX_DEPTH = 16
_INTEGER_BITS = 64
_TOO_DEEP = f"lists or tables are nested more than {_MAX_DEPTH} deep; flatten them"
_TOO_LONG = "a number has too many digits; if it is text, put it in quotes"

# Each closing quote is optional, so that no text is searched twice.
_TEXT_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\(?s:.)|""?+(?!"))*+"*+'
    r"|'''(?:[^']++|''?+(?!'))*+'*+"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#.*"
)
# tomllib's time grows with the square of a key's parts.
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{_MAX_DEPTH + 1}}}")

# tomllib quotes the character that it stumbled over, which can be part of a password.
_QUOTED_CHARACTER = re.compile(r"(?<=character) ['\"].*['\"]")
_LINE_NUMBER = re.compile(r"\(at line ([0-9]+),[^()]*\)$")
_TOML_HINTS = {
    "Invalid value": 'text goes in straight quotes, as in "text"; true and false are lower case',
    "Unescaped": "put text that holds a backslash in 'single quotes'",
    "Invalid hex value": "put text that holds a backslash in 'single quotes'",
    "Cannot overwrite": "a key may be given only once",
    "Expected newline": 'text goes in quotes, even if it begins with a digit, as in "007" or "90s"',
    "Unclosed inline table": 'text and times go in quotes, as in "20:00", and { ... } stays on one line',
    "Unclosed array": "put a comma between items, and ] after the last",
    "Unterminated string": "close the quotes on the same line",
    "Illegal character": "close the quotes on the same line, and retype anything invisible",
    "Cannot declare": "a table may be given only once; join the two",
    "Expected '='": "write key = value, and put a key with spaces in quotes",
    "Invalid statement": "a line holds key = value, a [heading] or a # comment",
    "Expected ']'": 'a name with spaces or a range goes in quotes, as in [accounts."hand{01..09}"]',
}


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's tables."""
    return parse_toml(read_text(path))


def parse_toml(text: str) -> dict[str, Any]:
    """The tables in TOML text. Raises `UnreadableError`."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    try:
        _check_size(text)
        document = tomllib.loads(text)
        cause = _excess_in(document)
    except LimitError as error:
        raise UnreadableError(str(error)) from None
    except tomllib.TOMLDecodeError as error:
        cause = _explained(str(error), text)
    except RecursionError:
        cause = _TOO_DEEP
    except ValueError:
        cause = _TOO_LONG
    else:
        if not cause:
            return document
    # Raised out here, so that it holds no reference to tomllib's error, which carries the whole text.
    raise UnreadableError(f"not valid TOML: {cause}")


def _check_size(text: str) -> None:
    """Raise `LimitError` or `RecursionError` for TOML that would cost tomllib too much."""
    bare = _TEXT_OR_COMMENT.sub("", text)
    limits.ITEMS.check(text.count("\n") + text.count("\\") + bare.count(","))
    limits.TABLES.check(sum(map(bare.count, ".[{")))
    if _LONG_KEY.search(bare):
        raise RecursionError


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
    if place and lines[int(place[1]) - 1].startswith("```"):
        return f"{cause}; remove the ``` lines that came with the copied text"
    return cause + next((f"; {hint}" for start, hint in _TOML_HINTS.items() if cause.startswith(start)), "")


def _excess_in(value: object, depth: int = 0) -> str:
    """Why a value that tomllib accepts is too much for the code that walks or prints it, if it is."""
    if isinstance(value, int) and value.bit_length() > _INTEGER_BITS:
        return _TOO_LONG
    if isinstance(value, str):
        limits.TEXT.check(len(value))
    if not isinstance(value, dict | list):
        return ""
    if depth > _MAX_DEPTH:
        return _TOO_DEEP
    items = value.values() if isinstance(value, dict) else value
    return next(filter(None, (_excess_in(item, depth + 1) for item in items)), "")


_OWNER_ONLY = 0o700
_REPLACE_ATTEMPTS = 20 if sys.platform == "win32" else 0
_REPLACE_INTERVAL = 0.05
_LONGEST_DRAFT_STEM = 50  # so that the longest name that a system allows can have a draft


def state_dir_of(path: Path) -> Path:
    """The absolute state folder of the config at `path`. No other key is looked at. Raises `ConfigError`."""
    match read_config(path).get("farm", {}):
        case {"state_dir": str(written)} if written.strip() and written.strip().isprintable():
            return state_dir_from(written.strip(), path)
        case {"state_dir": _}:
            problem = Problem("farm.state_dir", 'must be the path of a folder, such as "state"')
        case dict():
            return state_dir_from(None, path)
        case _:
            problem = Problem("farm", "must be a table")
    raise ConfigError(path, [problem])


def state_dir_from(written: str | None, path: Path) -> Path:
    """The folder that a value of `farm.state_dir`, or the lack of one, means in the config at `path`."""
    return beside(path, written) if written else path.absolute().with_name(f"{path.stem}.state")


def make_state_dir(state_dir: Path) -> None:
    """Make it for its owner alone, unless it exists. Raises `OSError`."""
    state_dir.mkdir(mode=_OWNER_ONLY, parents=True, exist_ok=True)


def stat_of(path: Path) -> os.stat_result | None:
    """The file's status, or None if it is gone or out of reach."""
    try:
        return path.stat()
    except OSError:
        return None


@contextmanager
def replacing(target: Path, *, private: bool) -> Iterator[Path]:
    """Give an empty draft to fill, which takes the place of `target` if the block ends well.

    Nobody sees half a file, and a full disk leaves the old one. Only its owner can ever read a private one.
    """
    draft = target.with_name(_draft_prefix(target) + os.urandom(4).hex())
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        with draft.open("r+b") as written:  # opened first, as the block may take the right to write away
            yield draft
            os.fsync(written.fileno())
        _replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, target: Path) -> None:
    """Windows replaces no file that is open, so wait a moment for a reader or a virus scanner."""
    for _ in range(_REPLACE_ATTEMPTS):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(_REPLACE_INTERVAL)
    draft.replace(target)


def discard_drafts(target: Path) -> None:
    """Remove what a crash during `replacing` left beside `target`."""
    for draft in target.parent.glob(f"{_draft_prefix(target)}*"):
        draft.unlink(missing_ok=True)


def _draft_prefix(target: Path) -> str:
    return f".{target.name[:_LONGEST_DRAFT_STEM]}."
