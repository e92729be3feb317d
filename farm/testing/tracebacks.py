"""Collects the tracebacks of behaviours from the farm's log, the only place that has them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog
from structlog.typing import EventDict


@contextmanager
def collecting_tracebacks(found: list[str]) -> Iterator[None]:
    """Add each behaviour's traceback to `found`, and leave the log as it is."""

    def collect(_logger: object, _level: str, line: EventDict) -> EventDict:
        if line.get("event") == "behaviour problem" and "exception" in line:
            found.append(f"the behaviour of {line['account']}: {line['detail']}\n{line['exception']}")
        return line

    # In place, since loggers that exist already hold this list.
    processors = structlog.get_config()["processors"]
    processors.insert(0, collect)
    try:
        yield
    finally:
        with suppress(ValueError):  # the test has configured logging anew
            processors.remove(collect)
