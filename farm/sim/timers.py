"""The server's time and everything that waits for it."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

_GAME_EPOCH = 1_485_882_000
"""The Unix time from which ACE's game clock counts."""


@dataclass(slots=True)
class Timer:
    """An action that is due at a time."""

    due: float
    action: Callable[[], None] | None

    def cancel(self) -> None:
        self.action = None


class Timers:
    """A heap of timers. Each runs at its own time, so a run does not depend on how often it is polled."""

    def __init__(self, now: float, epoch: float) -> None:
        self.now = now
        self._epoch = epoch
        self._heap: list[tuple[float, int, Timer]] = []
        self._order = count()

    @property
    def unix_time(self) -> float:
        return self._epoch + self.now

    @property
    def game_time(self) -> float:
        return self.unix_time - _GAME_EPOCH

    @property
    def deadline(self) -> float | None:
        while self._heap and self._heap[0][2].action is None:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def at(self, due: float, action: Callable[[], None]) -> Timer:
        timer = Timer(max(due, self.now), action)
        heapq.heappush(self._heap, (timer.due, next(self._order), timer))
        return timer

    def after(self, seconds: float, action: Callable[[], None]) -> Timer:
        return self.at(self.now + seconds, action)

    def advance(self, now: float) -> None:
        """Run what is due, including what that makes due. Time never goes back."""
        while self._heap and self._heap[0][0] <= now:
            self.now, _, timer = heapq.heappop(self._heap)
            if timer.action is not None:
                timer.action()
        self.now = max(self.now, now)
