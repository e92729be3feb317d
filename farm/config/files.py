"""Reading the files that a user writes. Any of them may hold passwords, so no error quotes their content."""

import re
import tomllib
from pathlib import Path
from typing import Any

from farm.config.decoding import MissingFileError, UnreadableError, read_text
from farm.config.problems import ConfigError, Problem

_MAX_DEPTH = 16
_INTEGER_BITS = 64
_TOO_DEEP = f"lists or tables are nested more than {_MAX_DEPTH} deep; flatten them"
_TOO_LONG = "a number has too many digits; if it is text, put it in quotes"

# tomllib's time grows with the square of a key's parts, so a very long key is refused before it gets there.
_DOTTED_RUN = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){16,}+""")
_MOST_DOTS = 255  # more than a password can hold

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
    if any(run[0].count(".") > _MOST_DOTS for run in _DOTTED_RUN.finditer(text)):
        raise UnreadableError(f"not valid TOML: {_TOO_DEEP}")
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
    if place and lines[int(place[1]) - 1].startswith("```"):
        return f"{cause}; remove the ``` lines that came with the copied text"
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
