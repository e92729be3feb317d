"""Limits how much one cause may write, to the log or to history, and counts what it leaves out."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from math import ceil, inf
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

FIRST_SUMMARY_AFTER = 5.0
_SUMMARY_BACKOFF = 4
_SHARE_IN_A_FLOOD = 0.1


@dataclass
class _Window:
    ends_at: float
    most: int
    room: int
    summary_after: float
    overrun: bool = False


@dataclass
class _Excess(Generic[T]):
    due_at: float
    latest: T
    count: int = 0


class Quota(Generic[K, T]):
    """Admits so many items for each key in a window of `seconds`.

    A key that overruns one window gets a tenth in the next, so that a flood which goes on costs little.
    Only an admitted item adds a key, so a limit that all items share also bounds the memory.
    """

    def __init__(self, seconds: float) -> None:
        self.deadline = inf
        """When `summaries` next has one."""
        self._seconds = seconds
        self._windows: OrderedDict[K, _Window] = OrderedDict()
        self._excess: dict[K, _Excess[T]] = {}

    def admits(self, item: T, limits: Mapping[K, int], now: float) -> bool:
        """Whether each key has room for the item. If not, it counts as left out by the first that is full."""
        self._expire(now)
        for key in limits:
            if (window := self._windows.get(key)) and not window.room:
                self._leave_out(item, key, window, now)
                return False
        for key, most in limits.items():
            if key not in self._windows:
                self._windows[key] = _Window(now + self._seconds, most, most, FIRST_SUMMARY_AFTER)
            self._windows[key].room -= 1
        return True

    def summaries(self, now: float) -> Iterator[tuple[K, int, T]]:
        """Yield each key whose summary is due, how many it has left out since its last, and the latest."""
        if now >= self.deadline:
            due = {key: each for key, each in self._excess.items() if each.due_at <= now}
            self._excess = {key: each for key, each in self._excess.items() if key not in due}
            self.deadline = min((each.due_at for each in self._excess.values()), default=inf)
            yield from ((key, each.count, each.latest) for key, each in due.items())

    def _leave_out(self, item: T, key: K, window: _Window, now: float) -> None:
        if (excess := self._excess.get(key)) is None:
            excess = self._excess[key] = _Excess(now + window.summary_after, item)
            self.deadline = min(self.deadline, excess.due_at)
            window.summary_after = min(window.summary_after * _SUMMARY_BACKOFF, self._seconds)
        window.overrun = True
        excess.latest = item
        excess.count += 1

    def _expire(self, now: float) -> None:
        # All windows are equally long, so they end in the order in which they were added.
        while self._windows and next(iter(self._windows.values())).ends_at <= now:
            key, ended = self._windows.popitem(last=False)
            if ended.overrun and now < ended.ends_at + self._seconds:
                room = ceil(ended.most * _SHARE_IN_A_FLOOD)
                self._windows[key] = _Window(now + self._seconds, ended.most, room, ended.summary_after)
