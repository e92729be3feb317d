"""A spreadsheet's rows, whichever kind of file they come from, and what its headings mean."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from farm.config.labels import MAX_ACCOUNTS

MAX_COLUMNS = 100
HEADER_WITHIN = 50
"""How many rows that hold something are searched for the header."""
MOST_ROWS = HEADER_WITHIN + MAX_ACCOUNTS + 1
"""Enough rows to tell that a file holds too many accounts."""

_HEADINGS = {
    "login": "login loginname logon account accountname accountlogin acct user username",
    "password": "password accountpassword pass passwd passphrase pw pwd",
    "character": "character charactername char charname toon toonname main",
    "server": "server servername serveraddress world shard host hostname",
    "port": "port serverport",
    "tags": "tag group profile",
    "name": "name",
}
_FIELDS = {heading: name for name, headings in _HEADINGS.items() for heading in headings.split()}
_DECORATION = re.compile(r"\([^()]*\)|[\s_.:*#\ufeff\u200b-]")


@dataclass(frozen=True)
class NotText:
    """A cell that a workbook holds as something else, so that what was typed is lost."""

    kind: str
    digits: str | None = field(default=None, repr=False)
    """Set for a whole number."""


Cell = str | NotText


@dataclass(frozen=True)
class Row:
    """A row that holds something."""

    line: int
    cells: tuple[Cell, ...] = field(repr=False)
    fault: str = ""
    """Why its cells cannot be trusted, if they cannot."""

    @property
    def headings(self) -> list[str | None]:
        """The field that each cell would name if this were the header."""
        return [_field_named(cell) if isinstance(cell, str) else None for cell in self.cells]


def is_blank(cell: Cell) -> bool:
    """Whether a cell shows nothing."""
    return isinstance(cell, str) and not cell.strip()


def header_of(rows: Iterable[Row]) -> Row | None:
    """The first row that names a login column and a password column."""
    for row in islice(rows, HEADER_WITHIN):
        headings = row.headings
        if "password" in headings and ("login" in headings or "name" in headings):
            return row
    return None


def _field_named(heading: str) -> str | None:
    bare = _DECORATION.sub("", heading).casefold()
    return _FIELDS.get(bare) or _FIELDS.get(bare.removesuffix("s"))
