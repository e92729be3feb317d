"""Weekly windows on the wall clock of a named time zone.

A time of day means the first moment at which the clock shows that time or a later one. So one that a clock
change skips is the moment of the change, and one that it repeats is the first of the two. Windows thus keep
their order: two that are apart on the clock never overlap, and two that touch still touch.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY = frozenset(range(len(DAYS)))
MINUTES_PER_HOUR = 60
MINUTES_PER_DAY = 24 * MINUTES_PER_HOUR
MINUTES_PER_WEEK = len(DAYS) * MINUTES_PER_DAY

_WEEK = timedelta(weeks=1)
# A clock change can swallow one week's only window, or its only pause, but never the next week's too.
_LOOK_AHEAD = 3 * _WEEK.total_seconds()

Span = tuple[float, float]
"""A start, which is inside, and an end, which is not."""


@dataclass(frozen=True)
class Window:
    """One entry of a schedule, in minutes after midnight. With `until <= start` it ends on the next day."""

    start: int
    until: int
    days: frozenset[int] = EVERY_DAY
    """The days on which it starts. Monday is 0."""

    @property
    def minutes(self) -> int:
        return (self.until - self.start) % MINUTES_PER_DAY or MINUTES_PER_DAY


@dataclass(frozen=True)
class Schedule:
    """When a fellowship is on. Windows that overlap or touch count as one."""

    timezone: str
    weekly: tuple[Window, ...]

    def at(self, unix_time: float) -> tuple[bool, float]:
        """Whether it is open, and when that next changes: strictly later, or `inf` for never."""
        horizon = unix_time + _LOOK_AHEAD
        opens, closes = next(iter(self.windows(unix_time, horizon)), (math.inf, math.inf))
        if opens > unix_time:
            return False, opens
        return True, closes if closes < horizon else math.inf

    def windows(self, start: float, end: float) -> list[Span]:
        """The spans of Unix time in which it is open, in order, cut to fit between `start` and `end`."""
        # The repeated hour can show Sunday again after a window has opened at Monday's midnight.
        first, last = self._monday_of(start), self._monday_of(end) + _WEEK
        mondays = (first + week * _WEEK for week in range((last - first) // _WEEK + 1))
        return _merged(
            (max(opens, start), min(closes, end))
            for monday in mondays
            for opens, closes in _windows_of_week(self, monday)
        )

    @cached_property
    def week(self) -> tuple[Span, ...]:
        """The spans in which it is open, in minutes on the clock from Monday 00:00 to Sunday 24:00."""
        spans = []
        for window in self.weekly:
            for day in window.days:
                opens = day * MINUTES_PER_DAY + window.start
                closes = opens + window.minutes
                spans += [(opens, min(closes, MINUTES_PER_WEEK)), (0, closes - MINUTES_PER_WEEK)]
        return tuple(_merged(spans))

    def _monday_of(self, unix_time: float) -> date:
        day = datetime.fromtimestamp(unix_time, ZoneInfo(self.timezone)).date()
        return day - timedelta(days=day.weekday())


def moment(day: date, minutes: float, timezone: str) -> float:
    """The first Unix time at which the zone's clock shows `minutes` past the midnight of `day`, or later."""
    zone = ZoneInfo(timezone)
    wall = datetime.combine(day, time(), zone) + timedelta(minutes=minutes)
    before_change, after_change = wall.timestamp(), wall.replace(fold=1).timestamp()
    if before_change <= after_change:
        return before_change
    # The clock skips this time, and its two readings lie on either side of the change.
    seconds = range(int(after_change), int(before_change) + 1)
    return float(seconds[bisect_left(seconds, wall, key=lambda second: datetime.fromtimestamp(second, zone))])


@lru_cache(maxsize=4096)
def _windows_of_week(schedule: Schedule, monday: date) -> tuple[Span, ...]:
    zone = schedule.timezone
    return tuple(
        (moment(monday, opens, zone), moment(monday, closes, zone)) for opens, closes in schedule.week
    )


def _merged(spans: Iterable[Span]) -> list[Span]:
    """The same time as the fewest spans, in order and none of them empty."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        elif start < end:
            merged.append((start, end))
    return merged
