"""Behaviours' timers, and the clock that they go by."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from farm.api import Bot


class TimerClock:
    """Runs with real time, unless a test holds it and moves it on."""

    def __init__(self) -> None:
        self._ahead = 0.0
        self._held_at: float | None = None

    @property
    def held(self) -> bool:
        return self._held_at is not None

    def now(self) -> float:
        held_at = self._held_at
        return time.monotonic() + self._ahead if held_at is None else held_at

    def real_time(self, due_at: float) -> float:
        """When that moment comes on the monotonic clock. While this one is held, a later one never does."""
        held_at = self._held_at
        return inf if held_at is not None and due_at > held_at else due_at - self._ahead

    def hold_at(self, moment: float) -> None:
        self._held_at = moment
        self._ahead = moment - time.monotonic()

    def release(self) -> None:
        self._ahead = self.now() - time.monotonic()
        self._held_at = None


@dataclass(eq=False)
class ScheduledCall:
    """A timer, which is one of `timers` until it is cancelled. `due_at` is on the `TimerClock`."""

    due_at: float
    interval: float | None
    callback: Callable[[Bot], object]
    timers: "list[ScheduledCall]"
    condition: threading.Condition

    def cancel(self) -> None:
        with self.condition:
            if self in self.timers:
                self.timers.remove(self)
