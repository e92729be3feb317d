"""Reads the lines and numbers that routes and loot profiles are made of."""

import re

from farm.config import limits
from farm.config.files import UnreadableError, lines_in
from farm.config.limits import LimitError
from farm.config.values import composed

# No grouping and no other script's digits, which `float` would take. Some locales write a decimal comma.
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_LONGEST_NUMBER = 40


class DamagedError(UnreadableError):
    """Reading stopped at a line. The line is never quoted, since the wrong file could hold a password."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line = line


def lines_of(text: str, limit: limits.Limit = limits.ROUTE_LINES) -> list[str]:
    """Split at CR and LF only, and keep blank lines. Raises `UnreadableError`."""
    try:
        limit.check(lines_in(text))
    except LimitError as error:
        raise UnreadableError(str(error)) from None
    lines = re.split(r"\r\n?|\n", text)
    return lines if lines[-1] else lines[:-1]


def name_in(written: str) -> str:
    """Return an object's or a character's name as the game has it, whatever an editor has made of it."""
    return composed(written.replace("\N{NO-BREAK SPACE}", " ").strip())


def number_in(written: str, what: str, least: float, most: float) -> float:
    """Read a decimal number. Raises `ValueError`, which calls it `what`."""
    if len(written) > _LONGEST_NUMBER or not _NUMBER.fullmatch(written):
        raise ValueError(f"{what} must be a plain number, such as -28.4072")
    if not least <= (number := float(written.replace(",", "."))) <= most:
        raise ValueError(f"{what} must be from {least:,.10g} to {most:,.10g}")
    return number
