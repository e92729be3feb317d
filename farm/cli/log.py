"""The process's log."""

import logging
import os
import sys
from contextlib import suppress

import structlog


class _Lines:
    """Where structlog writes. A full disk or a closed pipe loses the line, and nothing else."""

    def msg(self, line: str) -> None:
        with suppress(OSError):
            sys.stderr.write(line + "\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = msg


def start_logging(level: int) -> None:
    """Log to standard error. Values are shown by `repr`, so a server's text cannot steer the terminal."""
    renderer = structlog.dev.ConsoleRenderer(
        colors=sys.stderr.isatty() and not os.environ.get("NO_COLOR"),
        repr_native_str=True,
        sort_keys=False,
        pad_event_to=12,
        # The richer formatters print local variables, and those can hold passwords.
        exception_formatter=structlog.dev.plain_traceback,
    )
    stamp = structlog.processors.TimeStamper("%Y-%m-%d %H:%M:%S", utc=False)
    structlog.configure(
        processors=[structlog.processors.add_log_level, stamp, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Lines(),
    )
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s")
