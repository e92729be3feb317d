"""Appraises the possessions, so that they can be searched and judged.

The server answers even a busy character, and the character does nothing, so this bypasses the slot.
"""

from functools import partial
from math import inf

from farm.model.commands.verb import Command
from farm.model.phase import PLAYING
from farm.model.wording import counted
from farm.runtime.context import Context, Reply
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import LoginCompleted
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.position import PositionState
from farm.wire.appraisal import Appraise
from farm.wire.items import ItemContained, ItemWielded

DELAY = 10.0
"""From an item's coming to its appraisal, unless that is asked for. A login's rush is over by then."""
BURST = 20
BURST_INTERVAL = 0.25


class AppraiseCarried(Command):
    """Appraise each possession that is not yet. It is done once the answers are in `AppraisalsState`."""


class AppraiserState(State):
    """Whether some possessions may be waiting for their turn."""

    pending: bool = False


class Appraiser(Owner[AppraiserState]):
    """Asks once about each possession, a burst at a time. A relog alone is no cause to ask again."""

    wakes_planner = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._stored: set[int] = set()
        """The possessions whose appraisals the database has had time to get. It outlasts the stay."""
        self._next_stay = 0, 0
        """The character's guid and its count of logins, unless somebody else plays it in between."""

    def clear(self) -> None:
        self._due_at = inf
        self._asked: set[int] = set()
        """Those that are unanswered, which they may stay."""
        self._waiting: list[Reply] = []

    @property
    def deadline(self) -> float:
        return self._due_at if self.context.phase in PLAYING else inf

    def on_deadline(self) -> None:
        unknown = self._unappraised()
        self._asked.intersection_update(unknown)
        spared = self._asked if self._waiting else self._asked | self._stored
        burst = [guid for guid in unknown if guid not in spared][:BURST]
        for guid in burst:
            self.context.send(Appraise(guid=guid))
        self._asked.update(burst)
        if len(burst) == BURST:
            self._due_at = self.context.now + BURST_INTERVAL
            return
        for reply in self._waiting:
            self.context.settle(partial(self._answer, reply))
        self._due_at, self._waiting = inf, []
        self.update(pending=False)
        if burst:
            self._due_at = self.context.now + DELAY
        else:
            self._stored = self.context.state(InventoryState).items.keys() - (set(unknown) - self._stored)

    @handles(LoginCompleted)
    def _entered(self, _: LoginCompleted) -> None:
        guid, logins = self.context.guid, self.context.state(PositionState).stamps.instance
        if (guid, logins) != self._next_stay:
            self._stored.clear()
        self._next_stay = guid, logins + 1
        self._look_unasked()

    @handles(ItemContained, ItemWielded)
    def _may_have_gained(self, message: ItemContained | ItemWielded) -> None:
        self._stored.discard(message.item)
        self._look_unasked()

    def _look_unasked(self) -> None:
        if self.context.appraises_unasked:
            self._look_within(DELAY)

    @handles(AppraiseCarried)
    def _requested(self, _: AppraiseCarried) -> None:
        self._look_within(0)
        self._waiting.append(self.context.defer())

    def _look_within(self, seconds: float) -> None:
        self._due_at = min(self._due_at, self.context.now + seconds)
        self.update(pending=True)

    def _unappraised(self) -> list[int]:
        appraised = self.context.state(AppraisalsState).by_guid
        return [guid for guid in self.context.state(InventoryState).items if guid not in appraised]

    def _answer(self, reply: Reply, _: object) -> None:
        carried, left = len(self.context.state(InventoryState).items), len(self._unappraised())
        reply.done(counted(carried, "item") + (f", {left} not appraised" if left else ""), count=carried)
