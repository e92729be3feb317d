"""Prints text, tables and JSON. Names and chat come from other people, so they stay text."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

_UNLIMITED_WIDTH = 10_000


def printable(text: str) -> str:
    """`text` with every control character, line breaks included, spelt out as an escape."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def cell(value: object, style: str = "") -> Text:
    """A value as Rich text, in which markup and escape sequences have no effect."""
    return Text("" if value is None else printable(str(value)), style=style)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A table of any values. Pass a `cell` to give one a style."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        result.add_column(heading, overflow="fold")
    for row in rows:
        result.add_row(*(value if isinstance(value, Text) else cell(value) for value in row))
    return result


def console(*, stderr: bool = False) -> Console:
    """A Rich console. Into a pipe it wraps nothing; there, and with `NO_COLOR`, it uses no style."""
    on_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        markup=False,
        highlight=False,
        emoji=False,
        width=None if on_terminal else _UNLIMITED_WIDTH,
        color_system="auto" if on_terminal and not os.environ.get("NO_COLOR") else None,
    )


def show(renderable: RenderableType) -> None:
    """Print a table or a `cell` on standard output."""
    console().print(renderable)


def print_line(line: str) -> None:
    """Print one line of data on standard output."""
    sys.stdout.write(printable(line) + "\n")


def print_json(value: object) -> None:
    """Print one JSON value on one line of standard output."""
    sys.stdout.write(json.dumps(value) + "\n")


def print_error(line: str) -> None:
    """Print one line on standard error, if that can be written."""
    with suppress(OSError):
        sys.stderr.write(printable(line) + "\n")
