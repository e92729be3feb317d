"""Tells the two meanings of SIGHUP apart: "reload", and "your terminal has closed"."""

import os
import signal
import sys
import time
from contextlib import suppress
from enum import Enum, auto
from math import inf

TOGETHER = 0.5
"""A SIGHUP this near to the loss of the terminal is due to it. A shell can pass it on before or after."""


class Meaning(Enum):
    """What a SIGHUP asks for."""

    RELOAD = auto()
    STOP = auto()


class Hangups:
    """Takes SIGHUP, and watches the terminal, which can also go without one, as after `disown`."""

    def __init__(self) -> None:
        self._streams: set[int] = set()
        self._signal_at: float | None = None
        self._lost_at = -inf
        self._under_nohup = False

    def listen(self) -> None:
        if sys.platform != "win32":
            self._streams = _on_terminal()
            self._under_nohup = signal.signal(signal.SIGHUP, self._on_signal) == signal.SIG_IGN

    def poll(self, now: float) -> Meaning | None:
        """Return what the latest SIGHUP meant, once that is known. Call this several times a second."""
        if gone := self._streams and self._streams - _on_terminal():
            self._streams -= gone
            self._lost_at = now
            _disconnect(gone)
        if (signal_at := self._signal_at) is None or (self._streams and now < signal_at + TOGETHER):
            return None
        self._signal_at = None
        closed = signal_at <= self._lost_at + TOGETHER and not self._under_nohup
        return Meaning.STOP if closed else Meaning.RELOAD

    def _on_signal(self, _number: int, _frame: object) -> None:
        self._signal_at = self._signal_at or time.monotonic()


def _on_terminal() -> set[int]:
    """Which of the standard streams lead to the process's own terminal."""
    streams = set()
    if sys.platform != "win32":
        for stream in range(3):
            with suppress(OSError):
                os.tcgetpgrp(stream)
                streams.add(stream)
    return streams


def _disconnect(streams: set[int]) -> None:
    """Lead these streams nowhere, since writing to a closed terminal fails."""
    with suppress(OSError), open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
        for stream in streams:
            os.dup2(nowhere.fileno(), stream)
