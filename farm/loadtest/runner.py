"""Runs a scenario. Give it the time and the farm's events; ask it for commands and its next deadline."""

import heapq
from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from math import inf
from typing import Any, NamedTuple

from farm.loadtest.players import Players
from farm.loadtest.scenario import AWAY, Due, Policy, Role, Scenario, Step
from farm.loadtest.sessions import Sessions
from farm.loadtest.stopwatch import Answered, Dropped, Sent
from farm.loadtest.timing import Formations, Ledger, Logins, Measure, Request
from farm.metrics.live_state import AccountFigures, Totals
from farm.model.events import FellowshipStateChanged, RosterChanged, StateChanged, Tell
from farm.model.phase import Phase
from farm.model.status import FellowshipPhase

READING_INTERVAL = 1.0

HEARD = frozenset({StateChanged.kind, RosterChanged.kind, Tell.kind, FellowshipStateChanged.kind})
"""The kinds of event that `ScenarioRunner.hear` takes."""

NOBODY_ENTERED = "no account could enter the world"


class Reading(NamedTuple):
    """The farm's own figures for one interval, which ends `at`."""

    at: float
    online: int
    cpu_seconds: float
    """Since the run began."""
    lateness: float
    """The worst."""
    playing: int


class Overhead:
    """Records the farm's CPU use and its lateness: how long after its due time it began something."""

    def __init__(self) -> None:
        self.lateness = array("d")
        self.login_waits = array("d")
        """How long the farm held a due login or its retry back, unless the server was the reason."""
        self.readings: list[Reading] = []
        self.deadline = 0.0
        self._cpu_at_start: float | None = None
        self._worst = 0.0

    def late(self, seconds: float) -> None:
        self.lateness.append(seconds)
        self._worst = max(self._worst, seconds)

    def read(self, now: float, online: int, playing: int, cpu_seconds: float) -> None:
        if self._cpu_at_start is None:
            self._cpu_at_start = cpu_seconds
        self.readings.append(Reading(now, online, cpu_seconds - self._cpu_at_start, self._worst, playing))
        self.deadline, self._worst = now + READING_INTERVAL, 0.0


@dataclass(frozen=True)
class Ask:
    """A control command. If it has a `request`, its outcome goes to `ScenarioRunner.answered`."""

    command: str
    arguments: Mapping[str, str]
    request: Request | None = None


@dataclass(frozen=True)
class Closing:
    """What the farm had counted when the run ended, and so before the last logoff."""

    totals: Totals = field(default_factory=Totals)
    tick_lateness: list[tuple[str, float]] = field(default_factory=list)
    """Cumulative buckets."""
    events_dropped: int = 0


class ScenarioRunner:
    """Runs a scenario, in seconds from the first login. `cpu` gives the farm's processor time so far."""

    def __init__(self, scenario: Scenario, cpu: Callable[[], float]) -> None:
        self.scenario = scenario
        self.ledger = Ledger(scenario.timeout)
        self.overhead = Overhead()
        self.sessions = Sessions(scenario)
        self.players = Players(scenario)
        self.now = -inf
        self.closed: Closing | None = None
        self.cut_short: str | None = "interrupted"
        """Why the run did not reach its end. None once it has."""
        self.over = False
        self.entered = 0
        self.logged_off_by_server = 0
        self._cpu = cpu
        self._accounts = {
            label: Logins(self.ledger, self.overhead.login_waits.append) for label in scenario.roles
        }
        self._fellowships = {name: Formations(self.ledger) for name in scenario.fellowships}
        self._ungathered = dict(scenario.fellowships)
        self._arrived: set[str] = set()
        self._listeners: list[str] = []
        self._partners = {label: scenario.random(f"{label}/partner") for label in scenario.playing(Role.CHAT)}
        self._tells: dict[tuple[str, str], Request] = {}
        self._plays: dict[Sent, Request] = {}
        self._numbers = count(1)
        self._timetable: list[tuple[float, int, Due, Policy]] = []
        self._asks = [Ask("fellowship.disband", {"name": name}) for name in scenario.fellowships]
        for policy in (scenario.arrivals(), *scenario.relogs()):
            self._follow(policy)

    @property
    def deadline(self) -> float:
        return min(
            self._timetable[0][0] if self._timetable else inf,
            self.scenario.end if self.now < self.scenario.end else inf,
            self.ledger.deadline,
            self.overhead.deadline if self.now >= 0 else self.now + READING_INTERVAL,
        )

    def poll(self, now: float, accounts: Mapping[str, AccountFigures]) -> list[Ask]:
        """Begin all that is due, however late, and return the commands for it."""
        self.now = now
        while self._timetable and self._timetable[0][0] <= now:
            _, _, due, policy = heapq.heappop(self._timetable)
            self.overhead.late(now - due.at)
            self._begin(due)
            self._follow(policy)
        if expired := self.ledger.expire(now):
            self._tells = {key: request for key, request in self._tells.items() if request in self.ledger}
        self._steer_fellowships()
        if now >= self.overhead.deadline:
            if now <= self.scenario.end:
                self.players.look(now, accounts)
            self._read(now)
        if not self.entered and (expired or self._all_turned_away()):
            self.over, self.cut_short = True, NOBODY_ENTERED
        elif now >= self.scenario.end and not self.ledger.waiting:
            self.over, self.cut_short = True, None
        asks, self._asks = self._asks, []
        return asks

    def answered(self, request: Request, at: float, failure: str | None) -> None:
        if failure:
            self.ledger.fail(request, failure)
        elif request.measure is not Measure.TELL:
            self.ledger.done(request, at)

    def take_marks(self, origin: float) -> None:
        """Take in what the sessions have timed. `origin` is the first login's time on their clock."""
        marks = self.sessions.marks
        while marks:
            match mark := marks.popleft():
                case Sent(_, measure, at) if at - origin <= self.scenario.end:
                    self._plays[mark] = self.ledger.open(measure, at - origin)
                    self.players.note(mark, at - origin)
                case Answered(sent, at) if request := self._plays.pop(sent, None):
                    self.ledger.done(request, at - origin)
                    self.players.note(sent, at - origin)
                case Dropped(sent, failure) if request := self._plays.pop(sent, None):
                    if failure:
                        self.ledger.fail(request, failure)
                    self.ledger.withdraw(request)

    def hear(self, event: Mapping[str, Any], at: float) -> None:
        """Take in an event of the farm's feed."""
        label, data = event["account"], event["data"]
        match event["kind"]:
            case StateChanged.kind:
                self._on_state(label, data["to"], data["reason"], event["character"], at)
            case RosterChanged.kind if data["added"]:
                self._accounts[label].on_character(at)
            # The server has lost the character, and the farm's reason will be a warning of that.
            case RosterChanged.kind if not data["characters"]:
                self._accounts[label].on_empty_roster(at)
            case Tell.kind if request := self._tells.pop((label, data["text"]), None):
                self.ledger.done(request, at)
            case FellowshipStateChanged.kind:
                name = event["fellowship"]
                obstacle = data["reason"] or next((seat["reason"] for seat in data["missing"]), None)
                whole = all(self._accounts[member].in_world for member in self.scenario.fellowships[name])
                self._fellowships[name].on_state(FellowshipPhase(data["to"]), obstacle, at, whole=whole)

    def close(self, now: float, closing: Closing) -> None:
        """End the run, whether or not it is over."""
        self.now = max(0.0, now)
        self.ledger.close(now)
        for account in self._accounts.values():
            account.end_wait(now)
        self._read(self.now)
        self.sessions.stop_waiting()
        self.closed = closing

    def _read(self, now: float) -> None:
        self.overhead.read(now, self.ledger.online, self.players.playing, self._cpu())

    def _all_turned_away(self) -> bool:
        return len(self._arrived) == self.scenario.count and not self.ledger.waiting

    def _follow(self, policy: Policy) -> None:
        if (due := next(policy, None)) and due.at <= self.scenario.end:
            heapq.heappush(self._timetable, (due.at, next(self._numbers), due, policy))

    def _begin(self, due: Due) -> None:
        match due.step:
            case Step.FORM:
                self._fellowships[due.who].form(due.at)
            case Step.DISBAND:
                self._fellowships[due.who].disband()
            case Step.LOG_IN:
                self._log_in(due)
            case Step.LOG_OFF if self._accounts[due.who].in_world and self.now < due.at + AWAY:
                self._accounts[due.who].away = True
                self._asks.append(Ask("down", {"target": due.who}))
            case Step.PING if not self._accounts[due.who].away:
                self._act(due, Measure.ACTION, "ping")
            case Step.SAY:
                self._act(due, Measure.SAY, "say", text=self._line())
            case Step.TELL:
                self._tell(due)

    def _log_in(self, due: Due) -> None:
        account = self._accounts[due.who]
        if account.in_world and not account.away:
            # It was not there for its logoff, or the farm was held up, so it has missed this round.
            return
        if account.away and not account.under_way:
            self._asks.append(Ask("up", {"target": due.who}))
        self._arrived.add(due.who)
        account.begin(due.at)

    def _act(self, due: Due, measure: Measure, command: str, **arguments: str) -> Request:
        request = self.ledger.open(measure, due.at)
        if self._accounts[due.who].in_world:
            self._asks.append(Ask(command, {"target": due.who, **arguments}, request))
        else:
            self.ledger.fail(request, "the account had lost its place in the world")
        return request

    def _tell(self, due: Due) -> None:
        """Send a tell to a bot that stays online. The first to arrive has nobody to tell."""
        if others := [label for label in self._listeners if label != due.who]:
            partner, text = others[int(self._partners[due.who].random() * len(others))], self._line()
            request = self._act(due, Measure.TELL, "tell", name=self._accounts[partner].name or "", text=text)
            self._tells[partner, text] = request

    def _line(self) -> str:
        return f"This is line {next(self._numbers)} of a load test."

    def _on_state(self, label: str, state: str, reason: str | None, character: str | None, at: float) -> None:
        account = self._accounts[label]
        first = account.name is None
        if account.in_world and not account.away and state in {Phase.LOGGING_OFF, Phase.SELECTING}:
            self.logged_off_by_server += 1
        account.on_state(state, reason, character, at)
        if first and account.in_world:
            self.entered += 1
            self.players.entered(label, at)
            if self.scenario.roles[label] is not Role.RELOG:
                self._listeners.append(label)
            for policy in self.scenario.habits(label, max(at, self.now)):
                self._follow(policy)

    def _steer_fellowships(self) -> None:
        for name, members in list(self._ungathered.items()):
            # A member that failed to enter is not waited for: its fellowship fails too.
            if members[-1] in self._arrived and not any(self._accounts[each].under_way for each in members):
                del self._ungathered[name]
                self._follow(self.scenario.reforming(name, self.now))
        for name, formations in self._fellowships.items():
            if formations.review():
                command = "fellowship.form" if formations.wanted else "fellowship.disband"
                self._asks.append(Ask(command, {"name": name}))
