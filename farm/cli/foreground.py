"""Runs a farm in this process, with its signals.

The farm itself is imported late, so that a starting process soon heeds signals and shows to `farm wait`.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from farm.cli.closing import TIME_GIVEN, on_closing
from farm.cli.conventions import fail, refuse
from farm.cli.deadline import last_deadline
from farm.cli.garbage import keep_collections_short
from farm.cli.hangups import Hangups, Meaning
from farm.cli.output import print_error
from farm.cli.streams import STREAMS
from farm.config.files import state_dir_of
from farm.config.problems import ConfigError, Severity
from farm.control.lock import StartError
from farm.control.presence import announce, is_asked_to_stop, retract
from farm.control.runs import record_end

if TYPE_CHECKING:
    from farm.app import Farm
    from farm.config.model import Config
    from farm.loadtest.runner import ScenarioRunner

POLL_INTERVAL = 0.1
_SWITCH_INTERVAL = 0.001
"""A command passes between threads several times, and each time can wait this long for the interpreter."""
STOP_DEADLINE = 55.0
"""From the first word to stop until the process has gone. The farm's own steps take 54 s at most."""
_LAST_OUTPUT_TIMEOUT = 1.0
"""How long the command may hold the logoff up, to print its last status."""
_CLOSING_DISCONNECT, _CLOSING_DEADLINE = TIME_GIVEN - 2, TIME_GIVEN - 0.5
"""When Windows ends the process, the behaviours and the logoffs get the first 3 s, and history the rest."""


class StartInterrupted(BaseException):
    """The process was told to stop while it loaded the config."""


def config_to_run(path: Path) -> "Config":
    """Load the whole config, with its passwords and behaviours, and print its warnings."""
    from farm.behaviours.loading import load_behaviours  # noqa: PLC0415
    from farm.config.load import load_config  # noqa: PLC0415
    from farm.notify.destinations import check_destinations  # noqa: PLC0415
    from farm.routes.checking import check_routes  # noqa: PLC0415

    config = load_config(path, os.environ, load_behaviours, check_destinations, check_routes)
    print_error(*config.warnings)
    return config


class Foreground:
    """A farm that Ctrl-C, Ctrl-Break and SIGTERM stop in good order. A second Ctrl-C ends it at once.

    SIGHUP reloads its config, unless it means that the terminal has gone. A thread of its own acts on all
    these, whatever the main one is waiting for.
    """

    def __init__(self, on_failed_start: Callable[[str], object] = lambda _: None) -> None:
        self._on_failed_start = on_failed_start
        self._interrupted = self._loading = False
        self._farm: Farm | None = None
        self._state_dir: Path | None = None
        self._hangups = Hangups()
        self._over = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="signals", daemon=True)

    @contextmanager
    def starting(self, path: Path) -> Iterator[None]:
        """Show as a farm that is starting. A stop interrupts the block with `StartInterrupted`."""
        self._loading = True
        try:
            self._listen()
            with suppress(ConfigError):
                self._announce(state_dir_of(path))
            with self._noting_failure():
                yield
        except Exception:
            self._over.set()
            if self._state_dir:
                retract(self._state_dir)
            raise
        finally:
            self._loading = False

    @contextmanager
    def running(
        self, config: "Config", *, retry_failed: bool = False, load: "ScenarioRunner | None" = None
    ) -> Iterator["Farm"]:
        """Run a farm. Exits 2 if it cannot start, and 1, once everyone has logged off, if it failed."""
        from farm.app import Farm  # noqa: PLC0415
        from farm.cli.log import log_status  # noqa: PLC0415

        self._listen()
        self._announce(config.state_dir)
        try:
            with self._noting_failure():
                farm = Farm(config, os.environ, retry_failed=retry_failed, load=load, log_status=log_status)
            self._farm = farm
            last_deadline.record = lambda cause: record_end(config.state_dir, [cause])
            keep_collections_short()
            sys.setswitchinterval(_SWITCH_INTERVAL)
            with farm:
                yield farm
                STREAMS.hurried |= self.cut_short(farm)
                farm.stop()
                print_error(f"logging off; Ctrl-C {'again' if self._interrupted else 'twice'} exits at once")
        finally:
            self._over.set()
            self._watcher.join()
            if not STREAMS.hurried:
                # The reader of its result may take its time.
                last_deadline.lift()
        if farm.failures:
            fail(*farm.failures)

    def cut_short(self, farm: "Farm") -> bool:
        """Whether a signal, `farm stop` or a failure has ended the run."""
        return self._interrupted or farm.stopping

    def beats(self, farm: "Farm", seconds: float) -> Iterator[None]:
        """Yields several times a second, until the time is up or the run is cut short."""
        give_up_at = time.monotonic() + seconds
        while not self.cut_short(farm):
            yield
            if (left := give_up_at - time.monotonic()) <= 0:
                return
            time.sleep(min(POLL_INTERVAL, left))

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """Pass the cause of a failed start on, and exit 2."""
        try:
            yield
        except ConfigError as error:
            first = next(each for each in error.problems if each.severity is Severity.ERROR)
            self._on_failed_start(first.line(error.path))
            raise
        except StartError as error:
            self._on_failed_start(str(error))
            refuse(str(error))

    def _announce(self, state_dir: Path) -> None:
        announce(state_dir)
        self._state_dir = state_dir

    def _listen(self) -> None:
        if self._watcher.ident is None:
            signal.signal(signal.SIGINT, self._on_signal)
            signal.signal(signal.SIGTERM, self._on_signal)
            on_closing(self._close)
            self._hangups.listen()
            self._watcher.start()

    def _watch(self) -> None:
        reload_asked, log_off_at = False, inf
        while not self._over.wait(POLL_INTERVAL):
            farm, now = self._farm, time.monotonic()
            hangup = self._hangups.poll(now)
            reload_asked |= hangup is Meaning.RELOAD
            if farm and hangup is Meaning.STOP and not self._interrupted:
                farm.announce_ending("its terminal was closed")
            if hangup is Meaning.STOP or (self._state_dir and is_asked_to_stop(self._state_dir)):
                signal.raise_signal(signal.SIGTERM)
            if self._interrupted or (farm and farm.stopping):
                last_deadline.set(STOP_DEADLINE, lambda: f"still not stopped after {STOP_DEADLINE:g} s")
                log_off_at = min(log_off_at, now + _LAST_OUTPUT_TIMEOUT)
                if farm and now >= log_off_at and not farm.stopping:
                    farm.stop()
            elif farm and reload_asked:
                reload_asked = False
                farm.reload()

    def _close(self) -> None:
        """Stop within the time that Windows gives, which is less than ACE takes to confirm a logoff."""
        last_deadline.set(_CLOSING_DEADLINE, lambda: "Windows was closing the console or shutting down")
        signal.raise_signal(signal.SIGTERM)
        if farm := self._farm:
            farm.stop()
        time.sleep(_CLOSING_DISCONNECT)
        if farm := self._farm:
            farm.disconnect()
        # Windows ends the process as soon as this returns.
        time.sleep(TIME_GIVEN)

    def _on_signal(self, number: int, _frame: object) -> None:
        # A handler runs between any two steps of the main thread, so it may take only reentrant locks.
        if self._interrupted and number == signal.SIGINT:
            last_deadline.end("ended by a second Ctrl-C, without waiting for the logoff")
        self._interrupted = STREAMS.hurried = True
        if self._loading:
            self._loading = False
            raise StartInterrupted
