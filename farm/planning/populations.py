"""Works out whose turn it is to be online in a population, from the time alone.

The members stand in a ring, in the config's order, and a stretch of the ring is online. A logoff moves the
stretch's start on and a login its end, so whoever has been online longest leaves first. Every day has the
same number of logoffs, so the date says where the stretch is, and a restart needs nothing stored.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import accumulate, islice
from math import inf
from zoneinfo import ZoneInfo

from farm.config.model import Member, PopulationConfig
from farm.config.schedule import moment

_DAYS_AHEAD = 8


@dataclass(frozen=True)
class Turn:
    """Holds a population's state between two changes."""

    number: int
    queue: tuple[Member, ...]
    """All members, from the one who is to log off next to the one who has just done so."""
    since: float
    until: float
    logins: tuple[float, ...]
    """When the next logins are due: at most one for each member, and about a week ahead."""


@dataclass(frozen=True)
class _Changes:
    """Holds so many changes, evenly spaced from `start` to just before `end`."""

    start: float
    end: float
    count: int

    def time_of(self, index: int) -> float:
        return self.start + (self.end - self.start) * index / self.count

    def done_by(self, unix_time: float) -> int:
        return bisect_right(range(self.count), unix_time, key=self.time_of)

    def after(self, unix_time: float) -> Iterator[float]:
        return map(self.time_of, range(self.done_by(unix_time), self.count))


class Rotation:
    """Gives one population's `Turn` at any time."""

    def __init__(self, config: PopulationConfig) -> None:
        self.config = config
        stages = config.stages
        self._rises = [stage.number - stages[index - 1].number for index, stage in enumerate(stages)]
        self._swaps = [round(stage.seconds * stage.number / config.rotate) for stage in stages]
        falls = [max(0, -rise) for rise in self._rises]
        if (sum(falls) + sum(self._swaps)) % len(config.members) == 0:
            # The ring would come full circle in a day, and the same members be on at the same hours for ever.
            self._swaps[max(range(len(stages)), key=lambda i: stages[i].seconds * stages[i].number)] += 1
        self._logoffs_before = [0, *accumulate(map(sum, zip(falls, self._swaps, strict=True)))]
        self._turn: Turn | None = None

    def at(self, unix_time: float) -> Turn:
        if self._turn is None or not self._turn.since <= unix_time < self._turn.until:
            self._turn = self._work_out(unix_time)
        return self._turn

    def _work_out(self, now: float) -> Turn:
        members, stages = self.config.members, self.config.stages
        today = datetime.fromtimestamp(now, ZoneInfo(self.config.timezone)).toordinal()
        first, beyond = (today - 1) * len(stages), (today + 2) * len(stages)
        serial = first + bisect_right(range(first, beyond), now, key=self._start) - 1
        day, index = divmod(serial, len(stages))
        ramp, swaps = self._changes(serial)
        rise, ramped = self._rises[index], ramp.done_by(now)
        logoffs = day * self._logoffs_before[-1] + self._logoffs_before[index] + swaps.done_by(now)
        start = (logoffs + (ramped if rise < 0 else 0)) % len(members)
        return Turn(
            number=stages[index - 1].number + (ramped if rise > 0 else -ramped),
            queue=members[start:] + members[:start],
            since=now,
            until=min(next(ramp.after(now), inf), next(swaps.after(now), inf), self._start(serial + 1)),
            logins=tuple(islice(self._logins(serial, now), len(members))),
        )

    def _logins(self, first: int, after: float) -> Iterator[float]:
        stages = self.config.stages
        for serial in range(first, first + _DAYS_AHEAD * len(stages)):
            index = serial % len(stages)
            rises, swapping = self._rises[index] > 0, self._swaps[index] and stages[index].number
            if rises or swapping:
                ramp, swaps = self._changes(serial)
                yield from ramp.after(after) if rises else ()
                yield from swaps.after(after) if swapping else ()

    def _start(self, serial: int) -> float:
        """When a stage begins. `serial` counts the stages of all days since the calendar began."""
        day, index = divmod(serial, len(self.config.stages))
        return moment(date.min + timedelta(day - 1), self.config.stages[index].start, self.config.timezone)

    def _changes(self, serial: int) -> tuple[_Changes, _Changes]:
        """A stage's steps to its number, and the swaps of one member for another in the time that is left."""
        index = serial % len(self.config.stages)
        start, end = self._start(serial), self._start(serial + 1)
        rise, swaps = self._rises[index], self._swaps[index]
        settled = start + (min(self.config.spread, (end - start) / 2) if rise else 0)
        half_gap = (end - settled) / max(swaps, 1) / 2
        return _Changes(start, settled, abs(rise)), _Changes(settled + half_gap, end + half_gap, swaps)
