"""Following one account through its logins, by the states that the farm announces."""

from collections.abc import Callable

from farm.loadtest.ledger import Ledger, Request
from farm.loadtest.measures import Measure
from farm.planning.admission import PRECAUTIONS
from farm.planning.status import Waiting
from farm.runtime.phase import Phase


class Logins:
    """A login that the farm makes by itself, after a lost connection, was never due and is not timed.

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
        self._roster_at: float | None = None
        self._held = True
        self._waiting_since: float | None = None

    @property
    def under_way(self) -> bool:
        self._requests = [request for request in self._requests if request in self._ledger]
        return bool(self._requests)

    def begin(self, due: float) -> None:
        """If the previous login is still under way, this one ends with it."""
        self._requests += (self._ledger.open(each, due) for each in (Measure.HANDSHAKE, Measure.ENTER_WORLD))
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
        for request in self._requests:
            request.obstacle = reason or request.obstacle
        if state == Phase.SELECTING:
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

    def on_created(self, at: float) -> None:
        """The time since the roster turns out to have been that of a creation."""
        if self._roster_at is not None:
            self._ledger.done(self._ledger.open(Measure.CREATE, self._roster_at), at)

    def end_wait(self, at: float) -> None:
        if self._waiting_since is not None:
            self._on_wait(max(0.0, at - self._waiting_since))
            self._waiting_since = None

    def _give_up(self, reason: str) -> None:
        self._given_up = reason
        for request in self._requests:
            self._ledger.fail(request, reason)
