"""The rows of a CSV or TSV file. The delimiter is the one that makes a header of some line."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from farm.tools.importing.model import SourceError
from farm.tools.importing.spreadsheet_rows import MAX_COLUMNS, MOST_ROWS, Row, header_of, is_blank

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_UNCLEAR_QUOTES = re.compile(r'( +|=)".*" *')


def read_rows(path: Path, text: str) -> list[Row]:
    """The rows that hold something, or none if no delimiter gives a header."""
    delimiters = list(_DELIMITERS)
    if declared := _DECLARED.match(text):
        delimiters, text = [declared[1]], text[declared.end() :]
    headers = {each: header for each in delimiters if (header := header_of(_rows(text, each)))}
    if not headers:
        return []
    if len(headers) > 1:
        names = " or ".join(_DELIMITERS[each] for each in headers)
        raise SourceError(f"{path}: cells could be separated by {names}; say which in a first line, as sep=;")
    [(delimiter, header)] = headers.items()
    return _with_overflow_marked(list(islice(_rows(text, delimiter), MOST_ROWS)), header)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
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
