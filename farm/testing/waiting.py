"""The one way in which a test waits."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

TIMEOUT = 10.0

_POLL_INTERVAL = 0.005


def wait_until(condition: Callable[[], T | None], what: str, timeout: float, check: Callable[[], None]) -> T:
    """The first true value of `condition`. `check` raises if there is no point in waiting any longer."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        check()
        if time.monotonic() >= deadline:
            raise AssertionError(f"waited {timeout:g} s for {what}")
        time.sleep(_POLL_INTERVAL)
    return value
