"""The figures of a running farm. Actors write plain attributes, so reading them never waits for one."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from farm.planning.status import FarmStatus
from farm.runtime.counters import SessionCounters


class Histogram:
    """Seven times cheaper to update than prometheus-client's, which takes a lock."""

    def __init__(self, *bounds: float) -> None:
        self._bounds = bounds
        self._counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def observe(self, value: float) -> None:
        self._counts[bisect_left(self._bounds, value)] += 1
        self.sum += value

    def buckets(self) -> list[tuple[str, float]]:
        return list(zip([*map(str, self._bounds), "+Inf"], accumulate(list(self._counts)), strict=True))


class Board:
    """Only the dispatcher's thread writes to it."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.status = FarmStatus()
        self.counters = {label: SessionCounters() for label in labels}
        self.tick_duration = Histogram(0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5)
        self.tick_lateness = Histogram(0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.25, 1.0)
        self.actor_restarts = 0
        self.events_dropped = 0
