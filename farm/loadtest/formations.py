"""Following one fellowship as it is formed and disbanded, over and over."""

from farm.loadtest.ledger import Ledger, Request
from farm.loadtest.measures import Measure
from farm.model.status import FellowshipPhase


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
