"""Reads the cells of an xlsx workbook, in one pass over each part that it needs.

openpyxl's reader is not used. It builds objects for every style, name, merged range and formula, some in
time that grows with the square of their number, so no limit could admit bloated workbooks and still bound it.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple, NoReturn
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils import column_index_from_string

from farm.config import limits
from farm.config.files import UnreadableError
from farm.config.limits import LimitError, Tally

MAX_COLUMNS = 100

_MAX_UNPACKED_MEGABYTES = 20
_LONGEST_FORMAT = 255  # as in Excel
_MAX_DEPTH = 64
_PART_MARK = b"PK\x01\x02"
_WHOLE_NUMBER = re.compile(r"\s*-?[0-9]{1,100}\s*")
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_KINDS = {"n": "a number", "d": "a date or time", "b": "true or false", "f": "a formula", "e": "an error"}

Attributes = Mapping[str, str]


@dataclass(frozen=True)
class NotText:
    """A cell that a workbook holds as something else, so that what was typed is lost."""

    kind: str
    digits: str | None = field(default=None, repr=False)
    """Set for a whole number."""


Cell = str | NotText


class Sheet(NamedTuple):
    """One sheet, with the number and the cells of each row that holds something."""

    title: str
    visible: bool
    rows: Iterator[tuple[int, tuple[Cell, ...]]]


class Workbook:
    """An xlsx file. All that reads it raises `UnreadableError` or `LimitError`."""

    def __init__(self, data: bytes) -> None:
        self._elements = Tally(limits.WORKBOOK_ELEMENTS)
        self._characters = Tally(limits.WORKBOOK_CHARACTERS)
        self._parsed: set[str] = set()
        self._strings: list[str] = []
        self._formats = {str(number): code for number, code in BUILTIN_FORMATS.items()}
        self._styles: list[str] = []
        with _as_damage():
            self._archive = _opened(data)
            book = next(part for kind, part in self._relations("").values() if kind == "officeDocument")
            self._parts = self._relations(book)
            self._sheets = self._find(book, "sheets", "sheet")
            limits.SHEETS.check(len(self._sheets))
            by_kind = dict(self._parts.values())
            if (part := by_kind.get("sharedStrings")) in self._archive.NameToInfo:
                self._read_strings(part)
            if (part := by_kind.get("styles")) in self._archive.NameToInfo:
                self._parse(part, self._note_style)

    def sheets(self, most_rows: int) -> Iterator[Sheet]:
        """Each sheet of cells, as far as its first `most_rows` rows that hold something."""
        for sheet in self._sheets:
            with _as_damage():
                relation = next((value for name, value in sheet.items() if name.endswith(":id")), None)
                kind, part = self._parts[relation] if relation else ("", "")
                if kind == "worksheet" and part in self._archive.NameToInfo:
                    cells = _Cells(self._cell, most_rows)
                    self._parse(part, cells.add)
                    yield Sheet(sheet["name"], sheet.get("state", "visible") == "visible", cells.rows())

    def _parse(self, part: str, take: Callable[[list[str], Attributes, str], object]) -> None:
        """Hand each element to `take` as it ends: its path without prefixes, its attributes and its text."""
        if part in self._parsed:
            raise BadZipFile("a part is used twice")
        self._parsed.add(part)
        path: list[str] = []
        attributes: list[Attributes] = []
        text: list[str] = []

        def start(name: str, given: Attributes) -> None:
            path.append(name.rpartition(":")[2])
            attributes.append(given)
            text.clear()
            if len(path) > _MAX_DEPTH:
                _refuse()

        def end(_name: str) -> None:
            take(path, attributes.pop(), "".join(text))
            path.pop()
            text.clear()

        member = self._archive.getinfo(part)
        with self._archive.open(member) as packed:
            # Without a size, zipfile unpacks all that is there before it cuts it to what the archive states.
            data = packed.read(member.file_size)
        self._elements.add(data.count(b"<") - data.count(b"</"))
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = text.append
        parser.Parse(data, True)  # noqa: FBT003 - it takes no keyword

    def _find(self, part: str, *wanted: str) -> list[Attributes]:
        """The attributes of the elements at one path below the root."""
        found: list[Attributes] = []

        def take(path: list[str], attributes: Attributes, _text: str) -> None:
            if tuple(path[1:]) == wanted:
                found.append(attributes)
                limits.WORKBOOK_PARTS.check(len(found))

        self._parse(part, take)
        return found

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that a part refers to, by id."""
        folder, name = posixpath.split(part)
        return {
            each["Id"]: (
                posixpath.basename(each["Type"]),
                posixpath.normpath(posixpath.join("/", folder, each["Target"])).lstrip("/"),
            )
            for each in self._find(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
        }

    def _read_strings(self, part: str) -> None:
        runs: list[str] = []

        def take(path: list[str], _attributes: Attributes, text: str) -> None:
            if _is_shown_text(path):
                runs.append(text)
            elif path[-1] == "si":
                self._strings.append(_unescaped("".join(runs)))
                runs.clear()

        self._parse(part, take)

    def _note_style(self, path: list[str], attributes: Attributes, _text: str) -> None:
        """Keep what tells a date from a number."""
        if path[-1] == "xf" and path[-2] == "cellXfs":
            self._styles.append(attributes.get("numFmtId", "0"))
        elif path[-1] == "numFmt" and path[-2] == "numFmts":
            self._formats[attributes["numFmtId"]] = attributes["formatCode"][:_LONGEST_FORMAT]

    def _cell(self, kind: str, style: str, value: str) -> Cell:
        if kind not in _KINDS:
            text = self._strings[int(value)] if kind == "s" else _unescaped(value)
            self._characters.add(len(text))
            return text
        if (
            kind == "n"
            and int(style) < len(self._styles)
            and _is_date(self._formats.get(self._styles[int(style)]))
        ):
            kind = "d"
        return NotText(
            _KINDS[kind], str(int(value)) if kind == "n" and _WHOLE_NUMBER.fullmatch(value) else None
        )


class _Cells:
    """Gathers the rows of one sheet from its elements."""

    def __init__(self, cell: Callable[[str, str, str], Cell], most_rows: int) -> None:
        self._cell = cell
        self._most_rows = most_rows
        self._rows: list[tuple[int, dict[int, Cell]]] = []
        self._row: dict[int, Cell] = {}
        self._line = self._column = 0
        self._value: list[str] = []
        self._formula = False

    def add(self, path: list[str], attributes: Attributes, text: str) -> None:
        name = path[-1]
        if len(self._rows) == self._most_rows:
            return
        if name == "c":
            self._end_cell(attributes)
        elif name == "row":
            self._line = int(float(attributes["r"])) if "r" in attributes else self._line + 1
            if self._row and any(not isinstance(cell, str) or cell.strip() for cell in self._row.values()):
                self._rows.append((self._line, self._row))
            self._row, self._column = {}, 0
        elif name == "f" and path[-2] == "c":
            self._formula = True
        elif text and (name == "v" or _is_shown_text(path)):
            self._value.append(text)

    def rows(self) -> Iterator[tuple[int, tuple[Cell, ...]]]:
        for line, cells in self._rows:
            yield line, tuple(cells.get(column, "") for column in range(1, max(cells) + 1))

    def _end_cell(self, attributes: Attributes) -> None:
        place = attributes.get("r")
        self._column = column_index_from_string(place.rstrip("0123456789")) if place else self._column + 1
        if (self._value or self._formula) and self._column <= MAX_COLUMNS:
            kind = "f" if self._formula else attributes.get("t", "n")
            self._row[self._column] = self._cell(kind, attributes.get("s") or "0", "".join(self._value))
        self._value.clear()
        self._formula = False


def _is_shown_text(path: list[str]) -> bool:
    """Whether an element is a run of a string, and no guide to its pronunciation."""
    return path[-1] == "t" and path[-2] != "rPh"


def _unescaped(text: str) -> str:
    """Undo a workbook's escapes: _x000D_ for a control character, and _x005F_ for an underscore."""
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


_is_date = lru_cache(maxsize=1024)(is_date_format)


def _opened(data: bytes) -> ZipFile:
    limits.WORKBOOK_PARTS.check(data.count(_PART_MARK))
    archive = ZipFile(BytesIO(data))
    members = archive.infolist()
    if sum(member.file_size for member in members) > _MAX_UNPACKED_MEGABYTES * 2**20:
        raise UnreadableError(
            f"unpacks to more than the limit of {_MAX_UNPACKED_MEGABYTES} MB; "
            "save the sheet of accounts as CSV"
        )
    if "content.xml" in archive.NameToInfo:
        raise UnreadableError("an OpenDocument (.ods) file cannot be read; save it as xlsx or CSV")
    # A workbook has no other method, and zipfile bounds no other.
    if any(member.compress_type not in {ZIP_STORED, ZIP_DEFLATED} for member in members):
        raise BadZipFile("unknown compression")
    return archive


def _refuse(*_: object) -> NoReturn:
    raise BadZipFile("no program writes this")


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (UnreadableError, LimitError):
        raise
    except Exception:  # noqa: BLE001 - zipfile, zlib, expat and a missing attribute each raise their own
        raise UnreadableError(
            "not an xlsx workbook, or damaged, or holds XML entities; save it as xlsx or CSV"
        ) from None
