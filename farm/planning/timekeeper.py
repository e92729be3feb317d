"""Where each schedule stands. Working that out is slow, so the answer is kept until its next boundary."""

from math import inf

from farm.config.model import FellowshipConfig
from farm.config.schedule import Schedule
from farm.planning.agenda import Agenda

# Deadlines are on the steady clock, which does not see the wall clock being set.
CHECK_THE_CLOCK_EVERY = 60.0
# The two clocks are added and subtracted, so a deadline can fall a hair short of its boundary.
_ROUNDING_SLACK = 0.001


class Timekeeper:
    """A fellowship with no schedule is always open."""

    def __init__(self) -> None:
        self._known: dict[Schedule, tuple[float, bool, float]] = {}

    def is_open(self, fellowship: FellowshipConfig, agenda: Agenda) -> bool:
        is_open, boundary = self._at(fellowship, agenda.unix_time)
        if boundary < inf:
            agenda.reached(min(boundary - agenda.unix_offset, agenda.now + CHECK_THE_CLOCK_EVERY))
        return is_open

    def opens_within(self, fellowship: FellowshipConfig, seconds: float, agenda: Agenda) -> bool:
        is_open, boundary = self._at(fellowship, agenda.unix_time)
        return not is_open and agenda.reached(boundary - seconds - agenda.unix_offset)

    def next_boundary(self, fellowship: FellowshipConfig, unix_time: float) -> float | None:
        """The Unix time at which its window next opens or closes."""
        _, boundary = self._at(fellowship, unix_time)
        return boundary if boundary < inf else None

    def _at(self, fellowship: FellowshipConfig, unix_time: float) -> tuple[bool, float]:
        schedule = fellowship.schedule
        if schedule is None:
            return True, inf
        unix_time += _ROUNDING_SLACK
        known = self._known.get(schedule)
        if known is None or not known[0] <= unix_time < known[2]:
            known = self._known[schedule] = (unix_time, *schedule.at(unix_time))
        return known[1:]
