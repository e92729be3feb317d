"""The rows of an xlsx workbook. No formula is worked out, and no value is turned back into text."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

from openpyxl import load_workbook

from farm.config.problems import listed, quoted
from farm.importing.model import Skipped, SourceError
from farm.importing.spreadsheet_rows import MAX_COLUMNS, MOST_ROWS, Cell, NotText, Row, header_of, is_blank

_MEGABYTE = 1024 * 1024
_MAX_UNPACKED_MEGABYTES = 20
_MAX_SHEETS = 50
_EXCEL_ROWS = 1_048_576
_KINDS = {"n": "a number", "d": "a date or time", "b": "true or false", "f": "a formula", "e": "an error"}


def read_rows(path: Path, data: bytes) -> tuple[list[Row], list[Skipped]]:
    """The rows of the one visible sheet that has a header, if any has, and a report of the other sheets."""
    try:
        with BytesIO(data) as file, warnings.catch_warnings(action="ignore"):
            _check_archive(path, file)
            with closing(load_workbook(file, read_only=True, keep_links=False)) as workbook:
                return _account_sheet(path, workbook.worksheets)
    except SourceError:
        raise
    except Exception:  # noqa: BLE001 - openpyxl raises all kinds for a damaged file, and they quote cells
        message = f"{path}: not an xlsx workbook, or damaged, or holds XML entities; save it as xlsx or CSV"
    raise SourceError(message)


def _check_archive(path: Path, file: BinaryIO) -> None:
    with ZipFile(file) as archive:
        # zipfile never unpacks more than the size that a member declares.
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_MEGABYTES * _MEGABYTE:
            raise SourceError(
                f"{path}: unpacks to more than the limit of {_MAX_UNPACKED_MEGABYTES} MB; "
                "save the sheet of accounts as CSV"
            )
        if "content.xml" in archive.namelist():
            raise SourceError(f"{path}: an OpenDocument (.ods) file cannot be read; save it as xlsx or CSV")


def _account_sheet(path: Path, sheets: list[Any]) -> tuple[list[Row], list[Skipped]]:
    if len(sheets) > _MAX_SHEETS:
        raise SourceError(f"{path}: has more than the limit of {_MAX_SHEETS} sheets; save one as CSV")
    usable = [sheet for sheet in sheets if sheet.sheet_state == "visible" and header_of(_rows(sheet))]
    if len(usable) > 1:
        titles = listed([quoted(sheet.title) for sheet in usable])
        raise SourceError(f"{path}: several sheets hold accounts: {titles}; hide all but one")
    skipped = [
        Skipped(str(path), None, f"the sheet {quoted(sheet.title)} is hidden or has no header")
        for sheet in sheets
        if sheet not in usable and any(_rows(sheet))
    ]
    return list(islice(_rows(usable[0]), MOST_ROWS)) if usable else [], skipped


def _rows(sheet: Any) -> Iterator[Row]:  # noqa: ANN401 - the class of a read-only sheet is private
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
