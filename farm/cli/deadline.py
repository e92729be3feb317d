"""The last deadline, at which the process ends whatever its threads are doing.

Python's own exit waits for every thread that is no daemon, and every exit handler. Behaviours have both.
"""

import faulthandler
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import NoReturn

from farm.cli.streams import STREAMS

EXIT_TIMEOUT = 5.0
"""For threads and exit handlers, once a command has done its work."""
_BACKSTOP_DELAY = 5.0
_SHOW_CURSOR = b"\x1b[?25h"


class LastDeadline:
    """Ends the process on time, but only within `enforced`: a test may run a command in its own process."""

    def __init__(self) -> None:
        self.record: Callable[[str], None] | None = None
        """Takes the cause of a forced end, if the process has run a farm."""
        self._enforced = False
        self._at = inf
        self._timer: threading.Timer | None = None

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Run the process's one command. The exit that follows has `EXIT_TIMEOUT`."""
        self._enforced, code = True, 1
        try:
            yield
            code = 0
        except SystemExit as leaving:
            code = leaving.code if isinstance(leaving.code, int) else int(bool(leaving.code))
            raise
        finally:
            self.set(EXIT_TIMEOUT, _what_holds_the_exit, code or int(self.record is not None))

    def set(self, seconds: float, obstacle: Callable[[], str], code: int = 1) -> None:
        """End the process after `seconds` at the latest, and name the `obstacle` as the cause."""
        if not self._enforced or (at := time.monotonic() + seconds) >= self._at:
            return
        self.lift()
        self._at = at
        self._timer = threading.Timer(seconds, lambda: self.end(f"ended by its deadline: {obstacle()}", code))
        self._timer.daemon = True
        self._timer.start()
        # This timer runs no Python, so it works while C code holds the interpreter, and as that shuts down.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        faulthandler.dump_traceback_later(seconds + _BACKSTOP_DELAY, file=nowhere, exit=True)

    def lift(self) -> None:
        """Take back the deadline that was set."""
        if self._timer:
            self._timer.cancel()
            faulthandler.cancel_dump_traceback_later()
        self._at, self._timer = inf, None

    def end(self, cause: str, code: int = 1) -> NoReturn:
        """End the process now, with the workers of any process pool."""
        try:
            if self.record:
                self.record(cause)
            if multiprocessing := sys.modules.get("multiprocessing"):
                for worker in multiprocessing.active_children():
                    worker.kill()
            cursor = _SHOW_CURSOR + b"\n" if os.isatty(2) else b""
            STREAMS.drain(cursor + f"{cause}\n".encode(errors="replace"))
        finally:
            os._exit(code)


last_deadline = LastDeadline()


def _what_holds_the_exit() -> str:
    import traceback  # noqa: PLC0415 - `farm status` should not pay for it

    innermost = sys._current_frames().get(threading.main_thread().ident or 0)  # noqa: SLF001
    modules = [frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(innermost)]
    late = f"still ran {EXIT_TIMEOUT:g} s after the end"
    if innermost and modules[-1] == "threading":
        return f"threads {late}; a behaviour must end its threads and pools in on_stop"
    return f"an exit handler (atexit) {late}"
