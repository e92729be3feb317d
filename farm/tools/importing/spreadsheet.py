"""A spreadsheet of accounts, as CSV, TSV or xlsx. No message quotes a cell: any may hold a password."""

import re
from collections.abc import Mapping
from pathlib import Path

from openpyxl.utils import get_column_letter

from farm.config.decoding import UnreadableError, decode, read_bytes
from farm.config.model import Selector
from farm.config.problems import listed
from farm.tools.importing import spreadsheet_text, spreadsheet_workbook
from farm.tools.importing.model import Found, FoundAccount, Skipped, SourceError, check_count
from farm.tools.importing.spreadsheet_rows import Cell, NotText, Row, header_of, is_blank

_ZIP_MARK = b"PK\x03\x04"
_OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"
_TAG_BREAK = re.compile(r"[,;|\r\n]")
# What a spreadsheet's autocorrection leaves in a character's name, which never has them.
_RETYPED = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{EN DASH}": "-"})
_MAY_BE_NUMBERS = ("port", "tags")


class _RowError(Exception):
    """Why a row gives no account."""


def read(path: Path) -> Found:
    """An account for each row below the header."""
    rows, skipped = _rows(path)
    header = header_of(rows)
    if header is None:
        raise SourceError(
            f"{path}: no header names both a login and a password column; start with a row such as "
            "login,password,character,server,tags, separated as the other rows are: by commas, semicolons "
            "or tabs"
        )
    columns = _columns(path, header)
    start = rows.index(header)
    body = rows[start + 1 :]
    check_count(path, len(body))
    file = str(path)
    skipped += [Skipped(file, row.line, "it stands above the header") for row in rows[:start]]
    if unused := _unused_columns(body, columns):
        reason = f"no known heading is over column {listed(unused)}; known are login, password, character, "
        skipped.append(Skipped(file, header.line, reason + "server, port and tags"))
    accounts = []
    for row in body:
        try:
            accounts.append(_account(file, row, header, columns))
        except _RowError as error:
            skipped.append(Skipped(file, row.line, str(error)))
    return Found(accounts=tuple(accounts), skipped=tuple(skipped), bare_hosts=True)


def _rows(path: Path) -> tuple[list[Row], list[Skipped]]:
    """Go by a file's first bytes, as its name often misleads."""
    try:
        data = read_bytes(path)
        if data.startswith(_OLD_OFFICE_MARK):
            raise SourceError(f"{path}: an .xls or encrypted workbook cannot be read; save it as xlsx or CSV")
        if data.startswith(_ZIP_MARK):
            return spreadsheet_workbook.read_rows(path, data)
        return spreadsheet_text.read_rows(path, decode(data)), []
    except UnreadableError as error:
        raise SourceError(f"{path}: {error}") from None


def _columns(path: Path, header: Row) -> dict[str, int]:
    """The index of each field's column."""
    headings = header.headings
    # Beside a login column, "Name" could be the character's or its player's.
    meaning_of_name = None if "login" in headings else "login"
    columns: dict[str, int] = {}
    for index, heading in enumerate(headings):
        name = meaning_of_name if heading == "name" else heading
        if name and (first := columns.setdefault(name, index)) != index:
            raise SourceError(
                f"{path}, line {header.line}: columns {get_column_letter(first + 1)} and "
                f"{get_column_letter(index + 1)} could both be the {name}; rename or remove one"
            )
    return columns


def _unused_columns(body: list[Row], columns: Mapping[str, int]) -> list[str]:
    filled = {i for row in body if not row.fault for i, cell in enumerate(row.cells) if not is_blank(cell)}
    return [get_column_letter(index + 1) for index in sorted(filled.difference(columns.values()))]


def _account(file: str, row: Row, header: Row, columns: Mapping[str, int]) -> FoundAccount:
    if row.fault:
        raise _RowError(row.fault)
    if row.cells == header.cells:
        raise _RowError("it repeats the header")
    cells = {name: _text(name, row.cells[index]) for name, index in columns.items() if index < len(row.cells)}
    login, character, server, port = (
        cells.get(name, "").strip() for name in ("login", "character", "server", "port")
    )
    if not login or not cells.get("password"):
        raise _RowError(f"the row has no {'password' if login else 'login'}")
    if cells["password"].startswith(" ") and str(header.cells[columns["password"]]).startswith(" "):
        raise _RowError(
            "the password begins with a space, as its heading does, so the space may be only padding; "
            "remove the spaces after the delimiters"
        )
    if port and not server:
        raise _RowError("the row has a port but no server")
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
    raise _RowError(
        f"the workbook holds the {name} as {cell.kind}, so what was typed is not known; "
        "format the cell as text and type it again"
    )
