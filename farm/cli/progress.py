"""Showing, on a terminal only, that a long wait is still going."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from farm.cli.output import cell, console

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
