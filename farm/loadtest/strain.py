"""How the farm itself fared, second by second."""

from array import array
from typing import NamedTuple

INTERVAL = 1.0


class Reading(NamedTuple):
    """The farm's own figures for one interval, which ends `at`."""

    at: float
    online: int
    cpu_seconds: float
    """Since the run began."""
    lateness: float
    """The worst."""


class Strain:
    """Records the farm's CPU use and its lateness: how long after its due time it began something."""

    def __init__(self) -> None:
        self.lateness = array("d")
        self.login_waits = array("d")
        """How long the farm held a due login or its retry back, unless the server was the reason."""
        self.readings: list[Reading] = []
        self.deadline = 0.0
        self._cpu_at_start: float | None = None
        self._worst = 0.0

    def late(self, seconds: float) -> None:
        self.lateness.append(seconds)
        self._worst = max(self._worst, seconds)

    def read(self, now: float, online: int, cpu_seconds: float) -> None:
        if self._cpu_at_start is None:
            self._cpu_at_start = cpu_seconds
        self.readings.append(Reading(now, online, cpu_seconds - self._cpu_at_start, self._worst))
        self.deadline, self._worst = now + INTERVAL, 0.0
