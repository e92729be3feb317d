"""The log of a process that runs a farm: the one place where its lines are limited, escaped and written.

structlog, `logging`, warnings and threads' uncaught exceptions all end here, and go to standard error.
"""

import logging
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import partial
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import NoReturn

import structlog
from structlog.typing import EventDict

from farm.cli.output import printable
from farm.cli.streams import STREAMS, Outlet
from farm.model.quota import Quota
from farm.model.status import LogStatus

WINDOW = 60.0
MOST_TRACEBACKS = 3
MOST_REPEATS = 5
MOST_FROM_A_SOURCE = 100
LONGEST_LINE = 4000

FILE_BYTES = 10_000_000
OLD_FILES = 3

_OWNER_ONLY = 0o600
_COLOURS = {"debug": 2, "info": 32, "warning": 33}
_RED = 31
_TERMINAL_CODE = re.compile(rb"\x1b\[[0-9?]+[mh]")
_FRAME = re.compile(r'^[ |]+File ".*", line [0-9]+', re.MULTILINE)
_SOURCE_KEYS = ("account", "behaviour", "logger")


def start_logging(level: int) -> None:
    """Log from this level up. From now on no write to standard output or error waits or fails."""
    log = Log(coloured=sys.stderr.isatty() and not os.environ.get("NO_COLOR"))
    STREAMS.queue(_notice_of_loss)
    STREAMS.at_end.callback(log.summarise, inf)
    structlog.configure(
        # The richer formatters of tracebacks print local variables, and those can hold passwords.
        processors=[structlog.processors.format_exc_info, log.process],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.ReturnLoggerFactory(),
    )
    if STREAMS.guarded:
        logging.basicConfig(level=logging.WARNING, handlers=[_Handler(log)], force=True)
        logging.captureWarnings(capture=True)
        threading.excepthook = lambda hook: log.uncaught(hook.exc_value, "a thread failed")
        sys.unraisablehook = lambda hook: log.uncaught(hook.exc_value, "an exception was ignored")


def log_status() -> LogStatus:
    """How the log's queues stand. Any thread may ask."""
    outlets = STREAMS.log_outlets
    problems = [f"{each.name}: {problem}" for each in outlets if (problem := each.problem)]
    return LogStatus(
        "; ".join(problems) or None,
        sum(each.queued for each in outlets),
        sum(each.dropped for each in outlets),
    )


class Log:
    """Writes lines, and in place of too many that are alike, their number. Any thread may use it."""

    def __init__(self, *, coloured: bool) -> None:
        self._coloured = coloured
        self._quota: Quota[Hashable, tuple[str, str]] = Quota(WINDOW)
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def process(self, _logger: object, level: str, values: EventDict) -> NoReturn:
        """Act as structlog's last processor."""
        event, trace = values.pop("event", ""), values.pop("exception", None)
        self.write("error" if level == "exception" else level, str(event), values, str(trace or ""))
        raise structlog.DropEvent

    def uncaught(self, error: BaseException | None, event: str) -> None:
        if not isinstance(error, SystemExit):
            self.write("error", event, {"thread": threading.current_thread().name}, _trace_of(error))

    def write(self, level: str, event: str, values: Mapping[str, object], trace: str = "") -> None:
        text = _text(event, values)
        account, behaviour, logger = (str(values.get(key, "")) for key in _SOURCE_KEYS)
        # Users' code may put anything into its event, so there the event does not tell sources apart.
        source = level, account, behaviour or logger or event
        # What an exception says may differ each time. Where it was raised does not.
        alike = tuple(_FRAME.findall(trace)) or text
        limits: dict[Hashable, int] = {
            alike: MOST_TRACEBACKS if trace else MOST_REPEATS,
            source: MOST_FROM_A_SOURCE,
        }
        with self._lock:
            admitted = self._quota.admits((level, text), limits, time.monotonic())
            self._arm()
        if admitted:
            sys.stderr.write(_lines(level, text, trace, coloured=self._coloured))

    def summarise(self, due_by: float) -> None:
        """Write the summaries that are due by then."""
        with self._lock:
            summaries = list(self._quota.summaries(due_by))
            self._timer = None
            self._arm()
        for _, count, (level, text) in summaries:
            sys.stderr.write(_lines(level, f"left out {count} more like: {text}", coloured=self._coloured))

    def _arm(self) -> None:
        if self._timer is None and self._quota.deadline < inf:
            self._timer = threading.Timer(1, lambda: self.summarise(time.monotonic()))
            self._timer.daemon = True
            # An interpreter that is exiting starts no thread.
            with suppress(RuntimeError):
                self._timer.start()


class _Handler(logging.Handler):
    def __init__(self, log: Log) -> None:
        super().__init__()
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        try:
            message = record.getMessage().rstrip()
        except (TypeError, ValueError, KeyError):
            message = f"{record.msg} {record.args}"
        trace = _trace_of(record.exc_info[1] if record.exc_info else None)
        self._log.write(record.levelname.lower(), message, {"logger": record.name}, trace)


def _trace_of(error: BaseException | None) -> str:
    return "" if error is None else "".join(traceback.format_exception(error))


def _text(event: str, values: Mapping[str, object]) -> str:
    return " ".join([f"{event:12}", *(f"{key}={value!r}" for key, value in values.items())]).rstrip()


def _lines(level: str, text: str, trace: str = "", *, coloured: bool = False) -> str:
    """One entry, escaped. Only its first line begins at the margin, so no text can pass for another entry."""
    label = f"\x1b[{_COLOURS.get(level, _RED)}m{level:9}\x1b[0m" if coloured else f"{level:9}"
    traced = trace.rstrip("\n").split("\n") if trace else []
    lines = [f"{time.strftime('%Y-%m-%d %H:%M:%S')} [{label}] {_escaped(text)}"]
    return "\n".join([*lines, *(f"  | {_escaped(line)}" for line in traced), ""])


def _escaped(line: str) -> str:
    return printable(line[:LONGEST_LINE]) + ("..." if len(line) > LONGEST_LINE else "")


def _notice_of_loss(count: int) -> bytes:
    return _lines("warning", _text("lines of this log could not be written", {"lost": count})).encode()


def log_to_file(path: Path) -> None:
    """Copy standard error to this file as well. Raises `OSError` if it cannot be opened."""
    path = path.absolute()
    append_to(path, b"")
    if path.is_file():
        # Rotation is to rename the file, and not a link to it.
        path = path.resolve()
        path.chmod(_OWNER_ONLY)
    STREAMS.copy_errors(Outlet(str(path), partial(_copy, path, sys.stderr.encoding), _notice_of_loss))


def _copy(path: Path, encoding: str, data: bytes) -> None:
    append_to(path, _TERMINAL_CODE.sub(b"", data).decode(encoding, "replace").encode())


def append_to(path: Path, data: bytes) -> None:
    """Append to a log file, and first rotate it if it is full. Opening it each time outlasts its removal."""
    if path.is_file() and path.stat().st_size + len(data) > FILE_BYTES:
        with suppress(PermissionError, FileNotFoundError):
            _rotate(path)
    with open(path, "ab", opener=partial(os.open, mode=_OWNER_ONLY)) as file:
        file.write(data)


def _rotate(path: Path) -> None:
    names = [path, *(path.with_name(f"{path.name}.{age}") for age in range(1, OLD_FILES + 1))]
    # Windows renames no file that a reader has open. Find that out before an old file is overwritten.
    for name in filter(Path.exists, names):
        name.replace(name)
    for newer, older in reversed(list(pairwise(names))):
        with suppress(FileNotFoundError):
            newer.replace(older)
