"""Prints text, tables, JSON, CSV and progress. Names and chat come from other people, so they stay text."""

import csv
import json
import os
import shlex
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

_FORMULA_STARTS = ("=", "+", "-", "@")
_UNLIMITED_WIDTH = 10_000
_MOST_WRAPPED_ROWS = 1_000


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


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table of plain values. A long one is neither styled nor wrapped, which takes Rich seconds."""
    cells = [["" if value is None else printable(str(value)) for value in row] for row in rows]
    if len(cells) <= _MOST_WRAPPED_ROWS:
        show(table(headings, cells))
        return
    widths = [max(map(cell_len, column)) for column in zip(headings, *cells, strict=True)]
    heading, *lines = ("   ".join(map(set_cell_size, row, widths)) for row in (headings, *cells))
    print_line(heading, "-" * len(heading), *lines)


def print_line(*lines: str) -> None:
    """Print each as one line of data on standard output."""
    for line in lines:
        sys.stdout.write(printable(line) + "\n")


def print_json(value: object) -> None:
    """Print one JSON value on one line of standard output."""
    sys.stdout.write(json.dumps(value) + "\n")


def print_csv(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print each row as it comes, on standard output."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: object) -> object:
    """The value in a form that neither a spreadsheet nor a terminal obeys."""
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, tuple):
        value = ", ".join(value)
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value


def print_error(*lines: str) -> None:
    """Print each as one line on standard error."""
    sys.stderr.write("".join(printable(line) + "\n" for line in lines))


def for_the_shell(*words: str) -> str:
    """Join words into a command that can be pasted into this system's shell."""
    from subprocess import list2cmdline  # noqa: PLC0415 - `farm status` should not pay for it

    return list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


QUIET_AT_FIRST = 0.7
_REDRAW_INTERVAL = 0.25


@contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """One line on standard error, with the seconds waited. It gives a function that changes the text."""
    latest = [text]
    over = threading.Event()
    thread = threading.Thread(target=_draw, args=(latest, over), name="progress", daemon=True)
    if sys.stderr.isatty():
        thread.start()
    try:
        yield lambda new: latest.__setitem__(0, new)
    finally:
        over.set()
        if thread.is_alive():
            thread.join()


def _draw(latest: list[str], over: threading.Event) -> None:
    started = time.monotonic()
    if over.wait(QUIET_AT_FIRST):
        return
    from rich.live import Live  # noqa: PLC0415 - a quick command should not pay for it

    with Live(
        console=console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as live:
        while True:
            live.update(cell(f"{latest[0]} ({time.monotonic() - started:.0f} s)", "dim"), refresh=True)
            if over.wait(_REDRAW_INTERVAL):
                return
