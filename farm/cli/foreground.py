"""Runs a farm in this process, with its signals."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from farm.app import Farm
from farm.behaviours.loading import load_behaviours
from farm.cli.conventions import Exit, fail, refusing
from farm.cli.garbage import keep_collections_short
from farm.cli.log import log_status
from farm.cli.output import print_error
from farm.cli.streams import STREAMS
from farm.config.load import load_config
from farm.config.model import Config
from farm.control.lock import StartError
from farm.loadtest.runner import ScenarioRunner

POLL_INTERVAL = 0.1

_SHOW_CURSOR = b"\x1b[?25h"


def config_to_run(path: Path) -> Config:
    """Load the whole config, with its passwords and behaviours, and print its warnings."""
    config = load_config(path, os.environ, load_behaviours)
    print_error(*config.warnings)
    return config


def _on_terminal() -> set[int]:
    """Which of the standard streams lead to the process's own terminal."""
    streams = set()
    if sys.platform != "win32":
        for stream in range(3):
            with suppress(OSError):
                os.tcgetpgrp(stream)
                streams.add(stream)
    return streams


class Foreground:
    """A farm that Ctrl-C and SIGTERM stop in good order. A second Ctrl-C ends the process at once.

    SIGHUP reloads its config, unless it means that the terminal has gone.
    """

    def __init__(self) -> None:
        self._interrupted = False
        self._reload_asked = False
        self._terminal = _on_terminal()

    @contextmanager
    def running(
        self, config: Config, *, retry_failed: bool = False, load: ScenarioRunner | None = None
    ) -> Iterator[Farm]:
        """Run a farm. Exits 2 if it cannot start, and 1, once everyone has logged off, if it failed."""
        signal.signal(signal.SIGINT, self._on_signal)
        signal.signal(signal.SIGTERM, self._on_signal)
        if sys.platform != "win32":
            signal.signal(signal.SIGHUP, self._on_hangup)
        with refusing(StartError):
            farm = Farm(config, os.environ, retry_failed=retry_failed, load=load, log_status=log_status)
        keep_collections_short()
        with farm:
            yield farm
            STREAMS.hurried |= self.cut_short(farm)
            print_error(f"logging off; Ctrl-C {'again' if self._interrupted else 'twice'} exits at once")
        if farm.failure:
            fail(farm.failure)

    def cut_short(self, farm: Farm) -> bool:
        """Whether a signal, `farm stop` or a failure has ended the run."""
        return self._interrupted or farm.stopping

    def beats(self, farm: Farm, seconds: float) -> Iterator[None]:
        """Yields several times a second, until the time is up or the run is cut short."""
        give_up_at = time.monotonic() + seconds
        while not self.cut_short(farm):
            if self._reload_asked:
                self._reload_asked = False
                farm.reload()
            yield
            if (left := give_up_at - time.monotonic()) <= 0:
                return
            time.sleep(min(POLL_INTERVAL, left))

    def _on_hangup(self, _number: int, _frame: object) -> None:
        if not (gone := self._terminal - _on_terminal()):
            self._reload_asked = True
            return
        self._interrupted = True
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in gone:
            os.dup2(nowhere, stream)
        os.close(nowhere)

    def _on_signal(self, number: int, _frame: object) -> None:
        # A handler runs between any two steps of the main thread, so it may take only reentrant locks.
        if self._interrupted and number == signal.SIGINT:
            cursor = _SHOW_CURSOR if os.isatty(2) else b""
            STREAMS.drain(cursor + b"\nexiting without waiting for the logoff\n")
            os._exit(Exit.FAILED)
        self._interrupted = STREAMS.hurried = True
