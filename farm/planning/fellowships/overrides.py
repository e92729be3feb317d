"""Manual changes to fellowships. The planner keeps to them until they end, and never undoes one silently."""

from collections.abc import Container

from farm.model.events import OverrideChanged
from farm.model.facts import Override
from farm.model.holds import RECRUIT, Topic, worded
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.history_log import HistoryLog


class Overrides:
    """Stores the overrides, and tells history when each begins and ends."""

    def __init__(self, facts: FactCache, history_log: HistoryLog) -> None:
        self._facts = facts
        self._history_log = history_log

    def in_force(self, fellowship: str, agenda: Agenda) -> list[Override]:
        for override in self._facts.all(Override, fellowship):
            if override.until is not None and agenda.reached(override.until - agenda.unix_offset):
                self.end(override, agenda.unix_time)
        return self._facts.all(Override, fellowship)

    def drop_orphans(self, fellowship: str, labels: Container[str], time: float) -> None:
        """End the overrides about accounts that have left the config."""
        for override in self._facts.all(Override, fellowship):
            if (override.value if override.topic == Topic.LEADER else override.who) in labels:
                self.end(override, time)

    def begin(self, override: Override, time: float) -> None:
        leader = self._facts.get(Override, override.fellowship, Topic.LEADER, "")
        if leader and leader.value == override.who and override.value != RECRUIT:
            self.end(leader, time)
        self._facts.remember(override)
        self._history_log.fellowship(override.fellowship, worded(override), time)

    def end(self, override: Override, time: float) -> None:
        self._facts.forget(override)
        ended = OverrideChanged(f"end of {worded(override).what}", until=None)
        self._history_log.fellowship(override.fellowship, ended, time)
