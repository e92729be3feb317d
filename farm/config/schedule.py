"""Parses weekly windows, and works out when they are open on the wall clock of a named time zone.

A time of day means the first moment at which the clock shows that time or a later one. So one that a clock
change skips is the moment of the change, and one that it repeats is the first of the two. Windows thus keep
their order: two that are apart on the clock never overlap, and two that touch still touch.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from farm.config.problems import MOST_ERRORS, quoted, suggestion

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


@dataclass(frozen=True)
class Schedule:
    """When a fellowship or an account is on. Windows that overlap or touch count as one."""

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
            minutes = (window.until - window.start) % MINUTES_PER_DAY or MINUTES_PER_DAY
            for day in window.days:
                opens = day * MINUTES_PER_DAY + window.start
                closes = opens + minutes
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


EXAMPLE = '{ days = ["tue", "fri"], from = "20:00", until = "01:00" }'

_SHORT_DAYS = tuple(day[:3].lower() for day in DAYS)
_KEYS = {
    "days": {
        "description": "The days on which the window starts. Default: every day.",
        "type": "array",
        "minItems": 1,
        "items": {"type": "string", "examples": list(_SHORT_DAYS)},
    },
    "from": {
        "description": 'When it starts, on the clock of `farm.timezone`, such as `"20:00"`. Required.',
        "type": "string",
    },
    "until": {
        "description": "When it ends: on the next day, if not after `from`. Required.",
        "type": "string",
    },
}
_ENDS = ("from", "until")
WINDOW_SCHEMA = {"type": "object", "properties": _KEYS, "required": [*_ENDS], "additionalProperties": False}

_NOON = 12
_NAMED_TIMES = {"noon": "12:00", "midnight": "00:00"}
_TIME = re.compile(r"(?P<hour>[0-9]{1,2})([:.](?P<minute>[0-5][0-9])(:00)?)?\s*((?P<half>[ap])\.?m\.?)?")
_ON_A_12_HOUR_CLOCK = re.compile(r"[1-9]|1[0-2]")


class WindowError(ValueError):
    """Everything that is wrong with one entry. Each of `args` is a cause."""


def parse_window(written: object) -> Window:
    """One entry. Raises `WindowError`."""
    if not isinstance(written, dict):
        raise WindowError(f"must be a table, such as {EXAMPLE}")
    causes = [
        f"unknown key {quoted(key)}{suggestion(key, _KEYS) or '; the keys here are ' + ', '.join(_KEYS)}"
        for key in islice((key for key in written if key not in _KEYS), MOST_ERRORS)
    ]
    if not causes:
        causes += [f'{key} is missing; add it, as in {key} = "20:00"' for key in _ENDS if key not in written]
    days = _days(written["days"], causes) if "days" in written else EVERY_DAY
    minutes = _ends(written, causes)
    if causes:
        raise WindowError(*causes)
    return Window(minutes["from"], minutes["until"], days)


def _ends(written: Mapping[str, object], causes: list[str]) -> dict[str, int]:
    times = {key: written[key] for key in _ENDS if key in written}
    twelve_hour = any(map(has_am_or_pm, times.values()))
    minutes = {}
    for key, each in times.items():
        try:
            minutes[key] = parse_time(each, twelve_hour=twelve_hour)
        except ValueError as error:
            causes.append(f"{key} {error}")
    return minutes


def has_am_or_pm(written: object) -> bool:
    """Whether this is a time such as "8pm", beside which "11:00" is unclear."""
    return bool((match := _TIME.fullmatch(_spelt(written))) and match["half"])


def parse_time(written: object, *, twelve_hour: bool) -> int:
    """Give the minutes after midnight, or raise `ValueError`. `twelve_hour` is as for `_minutes`."""
    return _minutes(_TIME.fullmatch(_spelt(written)), twelve_hour=twelve_hour and _is_digits(written))


def _spelt(written: object) -> str:
    text = str(written).strip().lower() if isinstance(written, str | int | time) else ""
    return _NAMED_TIMES.get(text, text)


def _is_digits(written: object) -> bool:
    """Whether this is neither a TOML time nor a word, which mean one thing on any clock."""
    return isinstance(written, str) and written.strip().lower() not in _NAMED_TIMES


def _minutes(match: re.Match[str] | None, *, twelve_hour: bool) -> int:
    """Give the minutes after midnight. With `twelve_hour` the window uses am or pm, so "11:00" is unclear."""
    if match:
        hour, minute, half = int(match["hour"]), int(match["minute"] or 0), match["half"]
        if half and (hour, minute) == (_NOON, 0):
            raise ValueError(
                'is ambiguous, as people read 12am and 12pm both ways; give "noon" or "midnight"'
            )
        if half and 1 <= hour <= _NOON:
            return (hour % _NOON + (_NOON if half == "p" else 0)) * MINUTES_PER_HOUR + minute
        if _ON_A_12_HOUR_CLOCK.fullmatch(match["hour"]) and (twelve_hour or not match["minute"]):
            am, pm = (f"{hour}:{minute:02}{each}" for each in ("am", "pm"))
            if (hour, minute) == (_NOON, 0):
                am, pm = "midnight", "noon"
            raise ValueError(f'is ambiguous, as it could be before or after noon; give "{am}" or "{pm}"')
        if not half and match["minute"] and hour * MINUTES_PER_HOUR + minute <= MINUTES_PER_DAY:
            return hour * MINUTES_PER_HOUR + minute
    raise ValueError('is not a time of day; give whole minutes in quotes, as in "20:00", "8pm" or "8:30 PM"')


def _days(written: object, causes: list[str]) -> frozenset[int]:
    if not (isinstance(written, list) and written and all(isinstance(day, str) for day in written)):
        causes.append('days must be a list such as ["tue", "fri"]; leave it out for every day')
        return frozenset()
    numbers = set()
    for day in dict.fromkeys(written):
        start = day.strip().lower().removesuffix(".")
        named = {number for number, name in enumerate(DAYS) if start and name.lower().startswith(start)}
        if len(named) != 1:
            cause = "ambiguous" if named else "unknown"
            causes.append(f"{cause} day {quoted(day)}; list each day, of {', '.join(_SHORT_DAYS)}")
        numbers |= named
    return frozenset(numbers)
