"""The figures of a running farm. Actors write plain attributes, so reading them never waits for one."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf
from typing import NamedTuple, Protocol

from farm.history.journal import Journal
from farm.model.phase import Phase
from farm.model.status import FarmStatus, FellowshipPhase, LogStatus
from farm.runtime.counters import SessionCounters
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.signals import Stamped
from farm.runtime.snapshot import Snapshot
from farm.runtime.social.fellowship import FellowshipState

# `rate()` cannot see the first rise of a series, so each of these is served from 0.
DISCONNECT_REASONS = (
    "account_in_use",
    "bad_account",
    "banned",
    "booted",
    "creation_refused",
    "entry_refused",
    "handshake",
    "internal_error",
    "left",
    "messages_lost",
    "name_refused",
    "no_address",
    "no_answer",
    "no_character",
    "no_socket",
    "overflow",
    "server_down",
    "server_error",
    "server_full",
    "silence",
    "stalled",
    "stuck",
    "wrong_password",
    "wrong_version",
)

Totals = Counter[tuple[str, str]]
"""By the counter's name and its label's value, which is empty if it has no label."""

_LOGIN_BOUNDS = (0.25, 0.5, 1, 2, 3, 5, 10, 20, 30, 60, 120)
_FORMATION_BOUNDS = (0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 900)


class Histogram:
    """Counts values in buckets, seven times cheaper than prometheus-client's, which takes a lock."""

    def __init__(self, *bounds: float) -> None:
        self._bounds = tuple(map(float, bounds))
        self._counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def observe(self, value: float) -> None:
        self._counts[bisect_left(self._bounds, value)] += 1
        self.sum += value

    def buckets(self) -> list[tuple[str, float]]:
        return list(zip([*map(str, self._bounds), "+Inf"], accumulate(list(self._counts)), strict=True))


def totals_of(accounts: Iterable[SessionCounters]) -> Totals:
    """The sums over these accounts."""
    totals: Totals = Counter()
    for counters in accounts:
        totals["deaths", ""] += counters.deaths
        totals["xp_earned", ""] += counters.xp_earned
        for name in ("packets", "resends", "disconnects"):
            for label, count in dict(getattr(counters, name)).items():
                totals[name, label] += count
    return totals


class Queue(Protocol):
    """An actor's inbox."""

    refused: int

    def __len__(self) -> int: ...


class Turns(Protocol):
    """The dispatcher."""

    @property
    def turn_seconds(self) -> float: ...

    @property
    def stuck(self) -> bool: ...


class Earnings:
    """The pace of an account's XP. One thread adds to it, and any may read it."""

    WINDOW = 900.0
    STEP = 10.0
    """XP that comes within these seconds of other XP leaves the window with it."""
    SHORTEST = 60.0
    """The least time that XP is spread over, or the first kill would count as millions an hour."""

    def __init__(self) -> None:
        self._began = inf
        self._lumps: tuple[tuple[float, int], ...] = ()

    def add(self, xp: int, now: float) -> None:
        kept = [lump for lump in self._lumps if lump[0] > now - self.WINDOW]
        if not kept:
            self._began = now
        at, before = kept.pop() if kept and now < kept[-1][0] + self.STEP else (now, 0)
        self._lumps = (*kept, (at, before + xp))

    def per_hour(self, now: float) -> int:
        """Over the window, or since the XP began to come if that is later."""
        xp = sum(amount for at, amount in self._lumps if at > now - self.WINDOW)
        return round(3600 * xp / min(self.WINDOW, max(self.SHORTEST, now - self._began)))


@dataclass
class AccountFigures:
    """One account's figures, kept for as long as it is in the config."""

    counters: SessionCounters = field(default_factory=SessionCounters)
    snapshot: Snapshot | None = None
    inbox: Queue | None = None
    connecting_since: float | None = None
    xp_reported: int = 0
    """`counters.xp_earned` when `snapshot` came."""
    earnings: Earnings = field(default_factory=Earnings)


class FellowshipFigures:
    """One fellowship's figures, kept for as long as the planner has it."""

    def __init__(self) -> None:
        self.xp_earned = 0
        self.durations = {kind: Histogram(*_FORMATION_BOUNDS) for kind in ("form", "repair")}
        self._state = FellowshipPhase.IDLE
        self._kind, self._since = "form", 0.0

    def follow(self, state: FellowshipPhase, now: float) -> None:
        before, self._state = self._state, state
        if state is FellowshipPhase.FORMING and before is not state:
            self._kind, self._since = "repair" if before is FellowshipPhase.FORMED else "form", now
        elif state is FellowshipPhase.FORMED and before is FellowshipPhase.FORMING:
            self.durations[self._kind].observe(now - self._since)


@dataclass(frozen=True, kw_only=True)
class BehaviourFigures:
    """One behaviour's figures since it started, as they are at one moment."""

    state: str
    calls: int
    seconds: float
    errors: int
    dropped: int
    counts: Mapping[str, float]
    gauges: Mapping[str, float]


class _AccountSet(NamedTuple):
    """The present accounts and the removed ones' totals, replaced together so that none counts twice."""

    accounts: Mapping[str, AccountFigures]
    of_the_removed: Totals


class LiveState:
    """Holds the figures that metrics and status read. Only the dispatcher's thread writes to it."""

    def __init__(self, labels: Iterable[str], log_status: Callable[[], LogStatus] = LogStatus) -> None:
        self.status = FarmStatus()
        self.log_status = log_status
        self.dispatcher: Turns | None = None
        self.fellowships: Mapping[str, FellowshipFigures] = {}
        self.tick_duration = Histogram(0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5)
        self.tick_lateness = Histogram(0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.25, 1.0)
        self.plan_duration = Histogram(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0)
        self.login_duration = Histogram(*_LOGIN_BOUNDS)
        self.read_behaviours: Callable[[], Mapping[tuple[str, str], BehaviourFigures]] = dict
        """Gives them by label and name."""
        self.actor_restarts = 0
        self.events_dropped = 0
        self.orders_refused = 0
        self.coordinator_inbox: Queue | None = None
        self.journal = Journal(wake=lambda: None)
        """An empty one, until history has started."""
        self._account_set = _AccountSet({label: AccountFigures() for label in labels}, Counter())

    @property
    def stalled(self) -> bool:
        """Whether the dispatcher has stopped giving turns, so that all else here is out of date."""
        return self.dispatcher is not None and self.dispatcher.stuck

    @property
    def turn_seconds(self) -> float:
        return self.dispatcher.turn_seconds if self.dispatcher else 0.0

    @property
    def accounts(self) -> Mapping[str, AccountFigures]:
        return self._account_set.accounts

    @property
    def counters(self) -> dict[str, SessionCounters]:
        return {label: figures.counters for label, figures in self.accounts.items()}

    def totals(self) -> Totals:
        """The totals of every account that the farm has had."""
        accounts, of_the_removed = self._account_set
        return of_the_removed + totals_of(figures.counters for figures in accounts.values())

    def keep_accounts(self, labels: Collection[str]) -> None:
        """Follow a change of the config."""
        accounts, of_the_removed = self._account_set
        if accounts.keys() != labels:
            removed = totals_of(
                figures.counters for label, figures in accounts.items() if label not in labels
            )
            kept = {label: accounts.get(label) or AccountFigures() for label in labels}
            self._account_set = _AccountSet(kept, of_the_removed + removed)

    def post_status(self, status: FarmStatus, now: float) -> None:
        known = self.fellowships
        self.fellowships = {
            each.name: known.get(each.name) or FellowshipFigures() for each in status.fellowships
        }
        for each in status.fellowships:
            self.fellowships[each.name].follow(each.state, now)
        self.status = status

    def post_report(self, label: str, snapshot: Snapshot, events: Iterable[Stamped], now: float) -> None:
        figures = self.accounts[label]
        if gained := figures.counters.xp_earned - figures.xp_reported:
            figures.xp_reported += gained
            figures.earnings.add(gained, now)
            self._credit_fellowship(figures, gained)
        figures.snapshot = snapshot
        for stamped in events:
            match stamped.event:
                case PhaseChanged(Phase.CONNECTING):
                    figures.connecting_since = now
                case PhaseChanged(Phase.IN_WORLD) if figures.connecting_since is not None:
                    self.login_duration.observe(now - figures.connecting_since)
                    figures.connecting_since = None

    def _credit_fellowship(self, figures: AccountFigures, gained: int) -> None:
        """Credit new XP to the last report's fellowship, since joining and leaving are reported at once."""
        view = figures.snapshot[FellowshipState].current if figures.snapshot else None
        if view and view.name in self.fellowships:
            self.fellowships[view.name].xp_earned += gained
