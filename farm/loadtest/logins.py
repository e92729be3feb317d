"""Following one account through its logins, by the states that the farm announces."""

from collections.abc import Callable

from farm.loadtest.ledger import Ledger, Request
from farm.loadtest.measures import Measure
from farm.model.phase import Phase
from farm.model.status import Waiting
from farm.planning.logins.admission import PRECAUTIONS
from farm.planning.logins.characters import CREATING

# They replace the farm's own reasons, which can date from an earlier stage or name the character.
_STAGES: dict[str, str] = {
    Phase.ENTERING: "waiting for the server to let the character in",
    Phase.PORTAL: "in portal space",
}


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
