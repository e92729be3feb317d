"""Following one account through its logins, by the states that the farm announces."""

from farm.loadtest.ledger import Ledger, Request
from farm.loadtest.measures import Measure
from farm.planning.status import Waiting
from farm.runtime.phase import Phase


class Logins:
    """A login that the farm makes by itself, after a lost connection, was never due and is not timed."""

    def __init__(self, ledger: Ledger) -> None:
        self.name: str | None = None
        """The character's, once it has been in the world."""
        self.state: str = Phase.OFFLINE
        self.in_world = False
        self.away = True
        """By its timetable, and not by mishap."""
        self._ledger = ledger
        self._requests: list[Request] = []
        self._given_up: str | None = None

    @property
    def under_way(self) -> bool:
        self._requests = [request for request in self._requests if request in self._ledger]
        return bool(self._requests)

    def begin(self, due: float) -> None:
        """If the previous login is still under way, this one ends with it."""
        self._requests.append(self._ledger.open(Measure.HANDSHAKE, due))
        if self._given_up:
            self._give_up(self._given_up)

    def on_state(self, state: str, reason: str | None, character: str | None, at: float) -> None:
        self.state, was_in_world = state, self.in_world
        self.in_world = state == Phase.IN_WORLD or (was_in_world and state == Phase.PORTAL)
        self._ledger.online += self.in_world - was_in_world
        for request in self._requests:
            request.obstacle = reason or request.obstacle
        if state == Phase.SELECTING:
            self._advance(Measure.HANDSHAKE, at)
        elif state == Phase.IN_WORLD and not was_in_world:
            self.name, self.away = character, False
            for request in self._requests:
                self._ledger.done(request, at)
            self._requests.clear()
        elif state in {Waiting.FAILED, Waiting.RELEASED}:
            self._give_up(reason or state)

    def on_created(self, at: float) -> None:
        """The time since the roster turns out to have been that of a creation."""
        for request in self._requests:
            if request.measure is Measure.ENTER_WORLD:
                request.measure = Measure.CREATE
        self._advance(Measure.CREATE, at)

    def _advance(self, finished: Measure, at: float) -> None:
        for place, request in enumerate(self._requests):
            if request.measure is finished and request in self._ledger:
                self._ledger.done(request, at)
                self._requests[place] = self._ledger.open(Measure.ENTER_WORLD, at)

    def _give_up(self, reason: str) -> None:
        self._given_up = reason
        for request in self._requests:
            self._ledger.fail(request, reason)
