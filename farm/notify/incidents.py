"""Turns the coming and going of problems into messages: one when a problem is sure, one when it is over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from farm.notify import wording
from farm.notify.message import Message
from farm.notify.problems import ENDINGS, LOGINS, NEED_A_PERSON, Kind, Problem, Readings

SETTLE = 3.0
"""How long a problem must have gone to be over, and how long a message waits for more of its kind."""
LONGEST_GATHERING = 60.0
RECURS_WITHIN = 3600.0
TOLD_SINGLY = 2
"""A problem that comes more often than this within `RECURS_WITHIN` keeps coming back."""
QUIET = 1800.0
"""How long such a problem must have gone to be over."""


@dataclass
class Incident:
    """The problems of one message, until the last of them is over."""

    kind: Kind
    names: list[str]
    remaining: list[str]
    since: float
    recurring: bool = False
    returns: int = 0
    """How often a recurring one has come back since its message."""


@dataclass
class Memory:
    """What has been told, which must outlast a restart."""

    incidents: list[Incident] = field(default_factory=list)
    told_at: dict[str, list[float]] = field(default_factory=dict)
    """By kind and name: when such a problem was lately told."""
    owed: dict[int, list[Message]] = field(default_factory=dict)
    """By the number of a URL: what counts as told, but has not arrived there."""


@dataclass
class _Case:
    """One subject's problem, from its first sighting until it is over."""

    problem: Problem
    since: float
    counts_from: float
    seen_at: float
    unsettled_at: float
    active: bool = True
    incident: Incident | None = None


class Incidents:
    """Follows a farm's problems. `now` is in seconds, on a clock that goes on across restarts."""

    def __init__(self, memory: Memory, now: float) -> None:
        self.memory = memory
        self._cases = {
            problem.subject: _Case(problem, incident.since, now, now, now, incident=incident)
            for incident in memory.incidents
            for problem in (Problem(incident.kind, name) for name in incident.remaining)
        }

    def review(self, readings: Readings, after: float, now: float, *, last: bool = False) -> list[Message]:
        """Return the messages that are due. The `last` review of a run holds none back to gather more."""
        present = [self._sight(problem, now) for problem in readings.problems()]
        messages = list(self._close(readings, now))
        troubled = {subject for subject, case in self._cases.items() if case.active}
        groups: dict[tuple[Kind, str], list[_Case]] = defaultdict(list)
        for case in filter(_is_untold, present):
            problem = case.problem
            if readings.is_explained(problem, troubled):
                case.counts_from = now + problem.grace
            else:
                groups[problem.kind, problem.name if problem.kind is Kind.SERVER else ""].append(case)
        for (kind, _), cases in groups.items():
            wait = 0.0 if kind in NEED_A_PERSON else after
            due = [case for case in cases if case.counts_from + wait <= now]
            if due and (last or not _is_gathering(cases, readings, wait, now)):
                messages += self._tell(due, readings, now)
        return messages

    def note_ending(self, ending: Problem, readings: Readings, now: float) -> list[Message]:
        """Tell at once that this run is ending, or how the one before it did."""
        case = self._sight(ending, now)
        return list(self._tell([case], readings, now)) if _is_untold(case) else []

    def _sight(self, problem: Problem, now: float) -> _Case:
        counts_from = now + problem.grace
        case = self._cases.setdefault(problem.subject, _Case(problem, now, counts_from, now, now))
        if case.incident and (not case.active or problem.kind in ENDINGS):
            case.incident.returns += 1
        if problem.kind is not case.problem.kind or counts_from < case.counts_from:
            case.counts_from = counts_from
        case.problem, case.active = problem, True
        case.seen_at = case.unsettled_at = now
        return case

    def _close(self, readings: Readings, now: float) -> Iterator[Message]:
        for subject, case in list(self._cases.items()):
            if case.seen_at == now:
                continue
            if case.active and readings.is_unsettled(case.problem, now - case.seen_at):
                case.unsettled_at = now
            gone_for = now - case.unsettled_at
            case.active &= gone_for < SETTLE
            if gone_for >= (QUIET if case.incident and case.incident.recurring else SETTLE):
                del self._cases[subject]
                yield from self._leave(case, readings)

    def _leave(self, case: _Case, readings: Readings) -> Iterator[Message]:
        """Take a case out of its incident, which is over once it has none left."""
        if (incident := case.incident) is None:
            return
        incident.remaining.remove(case.problem.name)
        if not incident.remaining:
            self.memory.incidents.remove(incident)
            if incident.names:
                returns = incident.returns if incident.recurring else None
                lasted = case.unsettled_at - incident.since
                yield wording.over(incident.kind, incident.names, readings, lasted, returns)

    def _tell(self, cases: list[_Case], readings: Readings, now: float) -> Iterator[Message]:
        problems = [case.problem for case in cases]
        names = [problem.name for problem in problems]
        since = min(case.since for case in cases)
        incident = Incident(problems[0].kind, names, list(names), since, self._recurs(problems, now))
        for case in cases:
            if case.incident:
                # The subject is no better off, so the new problem takes the place of the old one.
                case.incident.names.remove(case.problem.name)
                yield from self._leave(case, readings)
            case.incident = incident
        self.memory.incidents.append(incident)
        yield wording.problem(problems, readings, now - since, QUIET if incident.recurring else None)

    def _recurs(self, problems: Iterable[Problem], now: float) -> bool:
        """Note that these are told now, and say whether all of them keep coming back."""
        told_at = self.memory.told_at = {
            key: recent
            for key, times in self.memory.told_at.items()
            if (recent := [at for at in times if now - at < RECURS_WITHIN])
        }
        keys = [f"{problem.kind} {problem.name}" for problem in problems]
        for key in keys:
            told_at.setdefault(key, []).append(now)
        return all(len(told_at[key]) > TOLD_SINGLY for key in keys)


def _is_untold(case: _Case) -> bool:
    return case.incident is None or case.incident.kind is not case.problem.kind


def _is_gathering(cases: list[_Case], readings: Readings, wait: float, now: float) -> bool:
    """Whether more of these are likely to be due soon, and so to fit into the same message."""
    overdue = [now - case.counts_from - wait for case in cases]
    if max(overdue) >= LONGEST_GATHERING:
        return False
    more_may_come = cases[0].problem.kind in LOGINS and readings.logging_in
    return more_may_come or any(-LONGEST_GATHERING < each < SETTLE for each in overdue)
