"""Times every request of a load test, from when it was due until it is done or has failed."""

from array import array
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from math import inf
from typing import NamedTuple

from farm.model.phase import Phase
from farm.model.status import FellowshipPhase, Waiting
from farm.planning.logins.admission import PRECAUTIONS
from farm.planning.logins.characters import CREATING

PERCENTILES = {"p50": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}

MAX_REASONS = 20
OTHER_REASONS = "other reasons"
# At Ctrl-C some requests are always on their way, through no fault of the server's.
OVERDUE_WHEN_CUT = 2.0

# They replace the farm's own reasons, which can date from an earlier stage or name the character.
_STAGES: dict[str, str] = {
    Phase.ENTERING: "waiting for the server to let the character in",
    Phase.PORTAL: "in portal space",
}


class Measure(StrEnum):
    """A kind of request."""

    HANDSHAKE = "handshake"
    CREATE = "create"
    ENTER_WORLD = "enter_world"
    ACTION = "action"
    TELL = "tell"
    SAY = "say"
    FELLOWSHIP = "fellowship"
    POSITION = "position"
    CAST = "cast"
    ATTACK = "attack"


COVERS = {
    Measure.HANDSHAKE: (
        "From when a login was due until the roster arrived. It includes the check of the password, "
        "and any retries."
    ),
    Measure.CREATE: "From an empty roster until the server had made the character.",
    Measure.ENTER_WORLD: (
        "From when a login was due until the character stood in the world, out of portal space. "
        "It includes the handshake, and on a first run the creation."
    ),
    Measure.ACTION: "The round trip of a ping, which the server queues like any other game action.",
    Measure.TELL: "From when a tell was due until the other bot had it.",
    Measure.SAY: (
        "From when a line of local chat was due until the speaker heard it. Every bot nearby hears it at "
        "the same moment, and the farm may read their copies first."
    ),
    Measure.FELLOWSHIP: (
        "From when a fellowship was due until every member was in it. That takes several round trips, "
        "and the farm's planner adds up to 20 ms to each."
    ),
    Measure.POSITION: (
        "From a report of a bot's position until the server, having run its physics, sent the position back. "
        "Every bot nearby gets it at the same moment, and the farm may read their copies first."
    ),
    Measure.CAST: (
        "From the request for a spell until the caster heard its words, with which the server begins a cast. "
        "The gestures that follow do not count."
    ),
    Measure.ATTACK: (
        "From the request for an attack until the server's first swing, turn or order to walk, or its "
        "refusal. The bot first lets its power bar fill, so that the server has nothing to wait for."
    ),
}


class Sample(NamedTuple):
    """A request that has ended."""

    due: float
    online: int
    """The accounts that were in the world when it was due."""
    seconds: float
    """Infinite for a failure, which so ranks as slower than any answer."""


class Samples:
    """One measure's samples. A long run has millions, so they are kept as plain numbers."""

    def __init__(self) -> None:
        self.reasons: Counter[str] = Counter()
        self._due, self._online, self._seconds = array("d"), array("l"), array("d")

    def __len__(self) -> int:
        return len(self._due)

    def __iter__(self) -> Iterator[Sample]:
        return map(Sample, self._due, self._online, self._seconds)

    def add(self, sample: Sample) -> None:
        self._due.append(sample.due)
        self._online.append(sample.online)
        self._seconds.append(sample.seconds)


@dataclass(eq=False)
class Request:
    """A request that is under way."""

    measure: Measure
    due: float
    online: int
    obstacle: str | None = None
    """What was last known to be in its way."""


class Ledger:
    """Holds the open requests and the samples of those that ended. Only a first ending counts."""

    def __init__(self, timeout: float) -> None:
        self.samples = {measure: Samples() for measure in Measure}
        self.online = 0
        self.failures = 0
        self._timeout = timeout
        self._open: OrderedDict[Request, None] = OrderedDict()

    def __contains__(self, request: Request) -> bool:
        return request in self._open

    @property
    def waiting(self) -> int:
        return len(self._open)

    @property
    def deadline(self) -> float:
        return next(iter(self._open)).due + self._timeout if self._open else inf

    def open(self, measure: Measure, due: float, obstacle: str | None = None) -> Request:
        request = Request(measure, due, self.online, obstacle)
        self._open[request] = None
        return request

    def done(self, request: Request, at: float) -> None:
        if request in self._open:
            del self._open[request]
            self.samples[request.measure].add(Sample(request.due, request.online, max(0.0, at - request.due)))

    def fail(self, request: Request, reason: str) -> None:
        if request not in self._open:
            return
        del self._open[request]
        self.failures += 1
        samples = self.samples[request.measure]
        samples.add(Sample(request.due, request.online, inf))
        has_room = reason in samples.reasons or len(samples.reasons) < MAX_REASONS
        samples.reasons[reason if has_room else OTHER_REASONS] += 1

    def withdraw(self, request: Request) -> None:
        """Forget a request to which the server owes no answer."""
        self._open.pop(request, None)

    def expire(self, now: float) -> bool:
        """Fail the requests that have timed out, and tell whether any had."""
        waiting = self.waiting
        while now >= self.deadline:
            self._give_up(next(iter(self._open)), f"not done within {self._timeout:g} s")
        return self.waiting < waiting

    def close(self, now: float) -> None:
        for request in list(self._open):
            if now - request.due >= OVERDUE_WHEN_CUT:
                self._give_up(request, "still waiting when the run was cut short")
        self._open.clear()

    def _give_up(self, request: Request, verdict: str) -> None:
        self.fail(request, f"{verdict}: {request.obstacle}" if request.obstacle else verdict)


class Logins:
    """Times one account's logins, but not those that the farm makes by itself after a lost connection.

    `on_wait` gets the length of each stretch for which the farm itself has held a due login back.
    """

    def __init__(self, ledger: Ledger, on_wait: Callable[[float], None]) -> None:
        self.name: str | None = None
        """The character's, once it has been in the world."""
        self.in_world = False
        self.away = True
        """By its timetable, and not by mishap."""
        self._ledger = ledger
        self._on_wait = on_wait
        self._requests: list[Request] = []
        self._given_up: str | None = None
        self._roster_at = 0.0
        self._creation: Request | None = None
        self._held = True
        self._waiting_since: float | None = None

    @property
    def under_way(self) -> bool:
        self._requests = [request for request in self._requests if request in self._ledger]
        return bool(self._requests)

    def begin(self, due: float) -> None:
        """Start timing a login. If the previous one is still under way, both end together."""
        self._requests += (
            self._ledger.open(each, due, "waiting for the roster")
            for each in (Measure.HANDSHAKE, Measure.ENTER_WORLD)
        )
        if self._given_up:
            self._give_up(self._given_up)
        elif self._held and self._waiting_since is None:
            self._waiting_since = due

    def on_state(self, state: str, reason: str | None, character: str | None, at: float) -> None:
        was_in_world = self.in_world
        self.in_world = state == Phase.IN_WORLD or (was_in_world and state == Phase.PORTAL)
        self._ledger.online += self.in_world - was_in_world
        self._held = (
            state == Phase.OFFLINE or (state == Waiting.QUEUED and not reason) or reason in PRECAUTIONS
        )
        if not self._held:
            self.end_wait(at)
        elif self._waiting_since is None and self.under_way:
            self._waiting_since = at
        self._blame(CREATING if self._creation and state == Phase.SELECTING else _STAGES.get(state, reason))
        if reason == CREATING:
            self.on_empty_roster(self._roster_at)
        elif state == Phase.SELECTING:
            self._roster_at = at
            for request in self._requests:
                if request.measure is Measure.HANDSHAKE:
                    self._ledger.done(request, at)
        elif state == Phase.IN_WORLD and not was_in_world:
            self.name, self.away = character, False
            for request in self._requests:
                self._ledger.done(request, at)
            self._requests.clear()
        elif state in {Waiting.FAILED, Waiting.RELEASED}:
            self._give_up(reason or state)

    def on_empty_roster(self, at: float) -> None:
        """Start timing the character's creation. One that is tried again keeps its start."""
        if self._creation is None:
            self._creation = self._ledger.open(Measure.CREATE, at)
            self._requests.append(self._creation)
        self._blame(CREATING)

    def on_character(self, at: float) -> None:
        """End the creation's timing, as the roster has gained a character."""
        if self._creation:
            self._ledger.done(self._creation, at)
            self._creation = None

    def end_wait(self, at: float) -> None:
        if self._waiting_since is not None:
            self._on_wait(max(0.0, at - self._waiting_since))
            self._waiting_since = None

    def _blame(self, obstacle: str | None) -> None:
        for request in self._requests:
            request.obstacle = obstacle or request.obstacle

    def _give_up(self, reason: str) -> None:
        self._given_up = reason
        for request in self._requests:
            self._ledger.fail(request, reason)


class Formations:
    """Times one fellowship's formations. Each starts from nothing, so it includes a slow disbanding."""

    def __init__(self, ledger: Ledger) -> None:
        self.wanted = False
        """What the farm is to be told."""
        self._ledger = ledger
        self._state = FellowshipPhase.IDLE
        self._requests: list[Request] = []
        self._disbanding_due = False

    def form(self, due: float) -> None:
        self._requests.append(self._ledger.open(Measure.FELLOWSHIP, due))

    def disband(self) -> None:
        self._disbanding_due = True

    def on_state(self, state: FellowshipPhase, obstacle: str | None, at: float, *, whole: bool) -> None:
        """Take in a new state. The planner calls it formed even without accounts that others took."""
        self._state = state
        for request in self._requests:
            request.obstacle = obstacle or request.obstacle
            if state is FellowshipPhase.FORMED and self.wanted:
                if whole:
                    self._ledger.done(request, at)
                else:
                    self._ledger.fail(request, "a member is not in the world")

    def review(self) -> bool:
        """Update `wanted`, and return whether it has changed."""
        before = self.wanted
        self._requests = [request for request in self._requests if request in self._ledger]
        if not self.wanted:
            self.wanted = bool(self._requests) and self._state is FellowshipPhase.IDLE
        elif self._disbanding_due and (self._state is FellowshipPhase.FORMED or not self._requests):
            self.wanted = self._disbanding_due = False
        return self.wanted != before
