"""Reads a spreadsheet of accounts, as CSV, TSV or xlsx.

No message quotes a cell: any may hold a password. No formula is worked out, and no value of a workbook is
turned back into text.
"""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter

from farm.config.files import UnreadableError, decode, read_bytes
from farm.config.model import Selector
from farm.config.problems import listed, quoted
from farm.config.targets import MAX_ACCOUNTS
from farm.tools.importing.sources import Found, FoundAccount, RefusedError, Skipped, check_count, reading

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
        return _text_rows(decode(data))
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
    delimiters = list(_DELIMITERS)
    if declared := _DECLARED.match(text):
        delimiters, text = [declared[1]], text[declared.end() :]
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
        if any(cells[MAX_COLUMNS:]):
            yield Row(line, (), f"the row has more than the limit of {MAX_COLUMNS} cells")
        elif any(map(_UNCLEAR_QUOTES.fullmatch, cells)):
            yield Row(line, tuple(cells), 'quotes follow a space or "=", so they may or may not be text')
        elif not all(map(is_blank, cells)):
            yield Row(line, tuple(cells))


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


_MEGABYTE = 1024 * 1024
_MAX_UNPACKED_MEGABYTES = 20
_MAX_SHEETS = 50
_EXCEL_ROWS = 1_048_576
_KINDS = {"n": "a number", "d": "a date or time", "b": "true or false", "f": "a formula", "e": "an error"}


def _workbook_rows(data: bytes) -> tuple[list[Row], list[str]]:
    """The rows of the one visible sheet that has a header, if any has, and the other sheets' titles."""
    try:
        # openpyxl prints one of its complaints.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
            reader = _WorkbookReader(_unpacked(data), read_only=True, keep_links=False)
            reader.read()
            with closing(reader.wb) as workbook:
                return _account_sheet(workbook.worksheets)
    except UnreadableError:
        raise
    except Exception:  # noqa: BLE001 - openpyxl raises all kinds for a damaged file, and they quote cells
        message = "not an xlsx workbook, or damaged, or holds XML entities; save it as xlsx or CSV"
    raise UnreadableError(message)


def _unpacked(data: bytes) -> BytesIO:
    """The same archive without compression, and with no member longer than it claims to be.

    openpyxl reads members whole, and zipfile then unpacks all that is there before it cuts it to size.
    """
    file = BytesIO()
    with ZipFile(BytesIO(data)) as archive, ZipFile(file, "w") as plain:
        members = archive.infolist()
        if sum(member.file_size for member in members) > _MAX_UNPACKED_MEGABYTES * _MEGABYTE:
            raise UnreadableError(
                f"unpacks to more than the limit of {_MAX_UNPACKED_MEGABYTES} MB; "
                "save the sheet of accounts as CSV"
            )
        if "content.xml" in archive.namelist():
            raise UnreadableError("an OpenDocument (.ods) file cannot be read; save it as xlsx or CSV")
        if sum(member.compress_size for member in members) > len(data):
            raise BadZipFile("members overlap")
        for member in members:
            # A workbook has no other method, and zipfile bounds no other.
            if member.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
                raise BadZipFile("unknown compression")
            with archive.open(member) as packed:
                plain.writestr(member.filename, packed.read(member.file_size))
    return file


class _WorkbookReader(ExcelReader):
    """Judges the list of sheets before any is parsed, and leaves charts alone."""

    def read_worksheets(self) -> None:
        members = [relation.target for _, relation in self.parser.find_sheets()]
        if len(members) > _MAX_SHEETS:
            raise UnreadableError(f"has more than the limit of {_MAX_SHEETS} sheets; save one as CSV")
        if len(set(members)) < len(members):
            raise BadZipFile("sheets share a member")
        super().read_worksheets()

    def read_chartsheet(self, sheet: object, rel: object) -> None:
        pass


def _account_sheet(sheets: list[Any]) -> tuple[list[Row], list[str]]:
    usable = [sheet for sheet in sheets if sheet.sheet_state == "visible" and header_of(_sheet_rows(sheet))]
    if len(usable) > 1:
        titles = listed([quoted(sheet.title) for sheet in usable])
        raise UnreadableError(f"several sheets hold accounts: {titles}; hide all but one")
    unused = [quoted(sheet.title) for sheet in sheets if sheet not in usable and any(_sheet_rows(sheet))]
    return list(islice(_sheet_rows(usable[0]), MOST_ROWS)) if usable else [], unused


def _sheet_rows(sheet: Any) -> Iterator[Row]:  # noqa: ANN401 - the class of a read-only sheet is private
    sheet.reset_dimensions()  # some programs state too small a size
    blank = None
    for line, cells in enumerate(islice(sheet.iter_rows(max_col=MAX_COLUMNS), _EXCEL_ROWS), 1):
        if cells is blank:  # one object stands for every row that the file leaves out
            continue
        values = tuple("" if cell.value is None else _cell(cell.value, cell.data_type) for cell in cells)
        if all(map(is_blank, values)):
            blank = cells
        else:
            yield Row(line, values)


def _cell(value: object, data_type: str) -> Cell:
    if data_type not in _KINDS:
        return str(value)
    return NotText(_KINDS[data_type], str(value) if type(value) is int else None)
