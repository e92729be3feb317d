"""The rows of an xlsx workbook. No formula is worked out, and no value is turned back into text."""

import warnings
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from openpyxl.reader.excel import ExcelReader

from farm.config.problems import listed, quoted
from farm.tools.importing.model import Skipped, SourceError
from farm.tools.importing.spreadsheet_rows import (
    MAX_COLUMNS,
    MOST_ROWS,
    Cell,
    NotText,
    Row,
    header_of,
    is_blank,
)

_MEGABYTE = 1024 * 1024
_MAX_UNPACKED_MEGABYTES = 20
_MAX_SHEETS = 50
_EXCEL_ROWS = 1_048_576
_KINDS = {"n": "a number", "d": "a date or time", "b": "true or false", "f": "a formula", "e": "an error"}


def read_rows(path: Path, data: bytes) -> tuple[list[Row], list[Skipped]]:
    """The rows of the one visible sheet that has a header, if any has, and a report of the other sheets."""
    try:
        # openpyxl prints one of its complaints.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
            reader = _Reader(path, _unpacked(path, data))
            reader.read()
            with closing(reader.wb) as workbook:
                return _account_sheet(path, workbook.worksheets)
    except SourceError:
        raise
    except Exception:  # noqa: BLE001 - openpyxl raises all kinds for a damaged file, and they quote cells
        message = f"{path}: not an xlsx workbook, or damaged, or holds XML entities; save it as xlsx or CSV"
    raise SourceError(message)


def _unpacked(path: Path, data: bytes) -> BytesIO:
    """The same archive without compression, and with no member longer than it claims to be.

    openpyxl reads members whole, and zipfile then unpacks all that is there before it cuts it to size.
    """
    file = BytesIO()
    with ZipFile(BytesIO(data)) as archive, ZipFile(file, "w") as plain:
        members = archive.infolist()
        if sum(member.file_size for member in members) > _MAX_UNPACKED_MEGABYTES * _MEGABYTE:
            raise SourceError(
                f"{path}: unpacks to more than the limit of {_MAX_UNPACKED_MEGABYTES} MB; "
                "save the sheet of accounts as CSV"
            )
        if "content.xml" in archive.namelist():
            raise SourceError(f"{path}: an OpenDocument (.ods) file cannot be read; save it as xlsx or CSV")
        if sum(member.compress_size for member in members) > len(data):
            raise BadZipFile("members overlap")
        for member in members:
            # A workbook has no other method, and zipfile bounds no other.
            if member.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
                raise BadZipFile("unknown compression")
            with archive.open(member) as packed:
                plain.writestr(member.filename, packed.read(member.file_size))
    return file


class _Reader(ExcelReader):
    """Judges the list of sheets before any is parsed, and leaves charts alone."""

    def __init__(self, path: Path, file: BytesIO) -> None:
        super().__init__(file, read_only=True, keep_links=False)
        self._path = path

    def read_worksheets(self) -> None:
        members = [relation.target for _, relation in self.parser.find_sheets()]
        if len(members) > _MAX_SHEETS:
            raise SourceError(
                f"{self._path}: has more than the limit of {_MAX_SHEETS} sheets; save one as CSV"
            )
        if len(set(members)) < len(members):
            raise BadZipFile("sheets share a member")
        super().read_worksheets()

    def read_chartsheet(self, sheet: object, rel: object) -> None:
        pass


def _account_sheet(path: Path, sheets: list[Any]) -> tuple[list[Row], list[Skipped]]:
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
