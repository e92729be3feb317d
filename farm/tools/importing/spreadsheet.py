"""Reads a spreadsheet of accounts, as CSV, TSV or xlsx.

No message quotes a cell: any may hold a password. No formula is worked out, and no value of a workbook is
turned back into text.
"""

import csv
import io
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from openpyxl.utils import get_column_letter

from farm.config.files import UnreadableError, decode, filled, lines_in, read_bytes
from farm.config.limits import LINES
from farm.config.model import Selector
from farm.config.problems import listed, quoted
from farm.config.targets import MAX_ACCOUNTS
from farm.tools.importing.sources import (
    Found,
    FoundAccount,
    RefusedError,
    Skipped,
    check_count,
    check_not_empty,
    reading,
)
from farm.tools.importing.workbook import MAX_COLUMNS, Cell, NotText, Workbook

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
_LONGEST_HEADING = 200
_DECORATION = re.compile(r"\([^()]*\)|[\s_.:*#\ufeff\u200b-]")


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
    bare = _DECORATION.sub("", heading[:_LONGEST_HEADING]).casefold()
    return _FIELDS.get(bare) or _FIELDS.get(bare.removesuffix("s"))


_ZIP_MARK = b"PK\x03\x04"
_OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"
_TAG_BREAK = re.compile(r"[,;|\r\n]")
# What a spreadsheet's autocorrection leaves in a character's name, which never has them.
_RETYPED = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{EN DASH}": "-"})
_MAY_BE_NUMBERS = ("port", "tags")


def read(path: Path) -> Found:
    """An account for each row below the header."""
    found = Found(bare_hosts=True)
    with reading(path):
        rows = _rows(path, found)
        if not (header := header_of(rows)):
            raise UnreadableError(
                "no header names both a login and a password column; start with a row such as login,password,"
                "character,server,tags, separated as the other rows are: by commas, semicolons or tabs"
            )
    columns = _columns(path, header)
    start = rows.index(header)
    body = rows[start + 1 :]
    check_count(path, len(body))
    check_not_empty(path, len(body), "row below it")
    file = str(path)
    found.skipped += [Skipped(file, row.line, "it stands above the header") for row in rows[:start]]
    if unused := _unused_columns(body, columns):
        reason = f"no known heading is over column {listed(unused)}; known are login, password, character, "
        found.skipped.append(Skipped(file, header.line, reason + "server, port and tags"))
    for row in body:
        try:
            found.accounts.append(_account(file, row, header, columns))
        except UnreadableError as error:
            found.skipped.append(Skipped(file, row.line, str(error)))
    return found


def _rows(path: Path, found: Found) -> list[Row]:
    """Read a workbook's or a text's rows. Go by the file's first bytes, as its name often misleads."""
    data = read_bytes(path)
    if data.startswith(_OLD_OFFICE_MARK):
        raise UnreadableError("an .xls or encrypted workbook cannot be read; save it as xlsx or CSV")
    if not data.startswith(_ZIP_MARK):
        return _text_rows(filled(decode(data)))
    rows, unused = _workbook_rows(data)
    for title in unused:
        found.skipped.append(Skipped(str(path), None, f"the sheet {title} is hidden or has no header"))
    return rows


def _columns(path: Path, header: Row) -> dict[str, int]:
    """The index of each field's column."""
    headings = header.headings
    # Beside a login column, "Name" could be the character's or its player's.
    meaning_of_name = None if "login" in headings else "login"
    columns: dict[str, int] = {}
    for index, heading in enumerate(headings):
        name = meaning_of_name if heading == "name" else heading
        if name and (first := columns.setdefault(name, index)) != index:
            raise RefusedError(
                f"{path}, line {header.line}: columns {get_column_letter(first + 1)} and "
                f"{get_column_letter(index + 1)} could both be the {name}; rename or remove one"
            )
    return columns


def _unused_columns(body: list[Row], columns: Mapping[str, int]) -> list[str]:
    filled = {i for row in body if not row.fault for i, cell in enumerate(row.cells) if not is_blank(cell)}
    return [get_column_letter(index + 1) for index in sorted(filled.difference(columns.values()))]


def _account(file: str, row: Row, header: Row, columns: Mapping[str, int]) -> FoundAccount:
    if row.fault:
        raise UnreadableError(row.fault)
    if row.cells == header.cells:
        raise UnreadableError("it repeats the header")
    cells = {name: _text(name, row.cells[index]) for name, index in columns.items() if index < len(row.cells)}
    login, character, server, port = (
        cells.get(name, "").strip() for name in ("login", "character", "server", "port")
    )
    if not login or not cells.get("password"):
        raise UnreadableError(f"the row has no {'password' if login else 'login'}")
    if cells["password"].startswith(" ") and str(header.cells[columns["password"]]).startswith(" "):
        raise UnreadableError(
            "the password begins with a space, as its heading does, so the space may be only padding; "
            "remove the spaces after the delimiters"
        )
    if port and not server:
        raise UnreadableError("the row has a port but no server")
    return FoundAccount(
        login=login,
        password=cells["password"],
        server=f"{server}:{port}" if port else server or None,
        character=Selector("name", character.translate(_RETYPED)) if character else Selector(),
        tags=tuple(filter(None, map(str.strip, _TAG_BREAK.split(cells.get("tags", ""))))),
        file=file,
        line=row.line,
    )


def _text(name: str, cell: Cell) -> str:
    if not isinstance(cell, NotText):
        return cell if name == "password" else cell.replace("\N{NO-BREAK SPACE}", " ")
    if cell.digits and name in _MAY_BE_NUMBERS:
        return cell.digits
    raise UnreadableError(
        f"the workbook holds the {name} as {cell.kind}, so what was typed is not known; "
        "format the cell as text and type it again"
    )


_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_UNCLEAR_QUOTES = re.compile(r'( +|=)".*" *')


def _text_rows(text: str) -> list[Row]:
    """Give the rows that hold something, split at the delimiter that makes a header of some line.

    `csv.Sniffer` gives up on a title above the header or on short rows, and can pick a comma within a cell.
    """
    LINES.check(lines_in(text))
    delimiters = list(_DELIMITERS)
    if declared := _DECLARED.match(text):
        delimiters, text = [declared[1]], text[declared.end() :]
    if not text.strip("".join(delimiters) + string.whitespace):
        raise UnreadableError("the file is empty: no cell holds anything")
    headers = {each: header for each in delimiters if (header := header_of(_delimited_rows(text, each)))}
    if not headers:
        return []
    if len(headers) > 1:
        names = " or ".join(_DELIMITERS[each] for each in headers)
        raise UnreadableError(f"cells could be separated by {names}; say which in a first line, as sep=;")
    [(delimiter, header)] = headers.items()
    return _with_overflow_marked(list(islice(_delimited_rows(text, delimiter), MOST_ROWS)), header)


def _delimited_rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            extent = f", which spoils all up to line {reader.line_num}" if reader.line_num > line else ""
            yield Row(line, (), f'a cell has unbalanced quotes{extent}; write a " as "" in a quoted cell')
            continue
        if not "".join(cells).strip():
            continue
        kept = tuple(cells[:MAX_COLUMNS])
        if any(cells[MAX_COLUMNS:]):
            yield Row(line, (), f"the row has more than the limit of {MAX_COLUMNS} cells")
        elif any(map(_UNCLEAR_QUOTES.fullmatch, kept)):
            yield Row(line, kept, 'quotes follow a space or "=", so they may or may not be text')
        else:
            yield Row(line, kept)


def _with_overflow_marked(rows: list[Row], header: Row) -> list[Row]:
    """Mark the rows in which a delimiter without quotes may have pushed cells to the right."""
    named = max(index for index, cell in enumerate(header.cells, 1) if not is_blank(cell))
    widths = [len(row.cells) for row in rows if row.line > header.line]
    # Some programs end every row but the header with a delimiter.
    width = max(len(header.cells), min(widths) if len(widths) > 1 else 0)
    fault = "the row has more cells than the header; put a cell that holds the delimiter in double quotes"
    return [
        replace(row, fault=fault)
        if len(row.cells) > width or not all(map(is_blank, row.cells[named:]))
        else row
        for row in rows
    ]


def _workbook_rows(data: bytes) -> tuple[list[Row], list[str]]:
    """The rows of the one visible sheet that has a header, if any has, and the other sheets' titles."""
    accounts: list[Row] = []
    usable, unused = [], []
    for sheet in Workbook(data).sheets(MOST_ROWS):
        rows = (Row(*each) for each in sheet.rows)
        first = list(islice(rows, HEADER_WITHIN))
        if sheet.visible and header_of(first):
            usable.append(quoted(sheet.title))
            accounts = accounts or [*first, *rows]
        elif first:
            unused.append(quoted(sheet.title))
    if len(usable) > 1:
        raise UnreadableError(f"several sheets hold accounts: {listed(usable)}; hide all but one")
    if not usable and not unused:
        raise UnreadableError("the workbook is empty: no cell holds anything")
    return accounts, unused
