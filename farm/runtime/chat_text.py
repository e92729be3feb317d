"""What text may be sent. Each check raises `RefusedError`, with a reason that quotes no password."""

import re
import unicodedata
from collections.abc import Iterable

from farm.runtime.signals import RefusedError
from farm.wire.passwords import HIDDEN, PASSWORD_COMMAND, password_arguments, without_password
from farm.wire.text import unsupported_character
from farm.wire.turbine_chat import MAX_ROOM_TEXT

# ACE has no limits of its own.
MAX_TEXT = 1000
MAX_NAME = 64

UNKNOWN_COMMAND = "Unknown command: "

# Unicode categories: controls, line and paragraph separators, lone surrogates.
_NOT_TEXT = {"Cc", "Zl", "Zp", "Cs"}
# Spaces, format characters and marks. A server that trims, or compares by culture, looks past them.
_UNSEEN = {"Zs", "Cf", "Mn", "Me"}


def check_speech(text: str, *, in_room: bool = False) -> None:
    """For anything said or told. No channel carries a command, since a listener might repeat it."""
    _check_line(text, "the text")
    visible = (char for char in text if unicodedata.category(char) not in _UNSEEN)
    first = unicodedata.normalize("NFKC", next(visible, ""))
    if first == "@":
        raise RefusedError("text that begins with @ is a server command, and cannot be said")
    if first == "/" and password_arguments(text):
        raise RefusedError("that would say a password aloud: a server command begins with @")
    if not in_room:
        _check_carried(text, "the text", MAX_TEXT)
    elif (units := len(text.encode("utf-16-le")) // 2) > MAX_ROOM_TEXT:
        raise RefusedError(f"the text has {units} characters, and a room takes at most {MAX_ROOM_TEXT}")


def check_name(name: str) -> None:
    """For the recipient of a tell."""
    _check_line(name, "the name")
    _check_carried(name, "the name", MAX_NAME)


def check_command(text: str) -> None:
    """Anything without the `@` would be spoken aloud."""
    if not text.startswith("@") or not text[1:].strip():
        raise RefusedError("a server command is @ and a name, such as @pop")
    _check_line(text, "the command")
    _check_carried(text, "the command", MAX_TEXT)


def _check_line(text: str, what: str) -> None:
    if any(unicodedata.category(char) in _NOT_TEXT for char in text):
        raise RefusedError(f"{what} has a line break or a control character")
    if not text.strip():
        raise RefusedError(f"{what} is empty")


def _check_carried(text: str, what: str, limit: int) -> None:
    if len(text) > limit:
        raise RefusedError(f"{what} is longer than {limit} characters")
    if (char := unsupported_character(text)) is not None:
        which = "a character that" if PASSWORD_COMMAND.search(text) else f"{char!r}, which"
        raise RefusedError(f"{what} has {which} the game cannot carry")


def secrets_of(command: str) -> list[str]:
    """The arguments of a command that takes a password, split as ACE splits them."""
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', password_arguments(command))]


def conceal(output: str, secrets: Iterable[str]) -> str:
    """The server's text without these secrets. It repeats a command that it does not know."""
    for secret in sorted(secrets, key=len, reverse=True):
        output = output.replace(secret, HIDDEN)
    return without_password(output) if output.startswith(UNKNOWN_COMMAND) else output
