"""When to plan, and how much. A whole pass takes time in proportion to the farm, and so does starting it."""

from collections.abc import Iterator
from math import inf

from farm.model.phase import Phase
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.planner import Planner
from farm.play.arbiter import PlayState

INTERVAL = 0.02
"""Changes come in bursts, and one pass serves them all."""
SPACING_PER_ACCOUNT = 0.002
"""Between two whole passes that can wait, which keeps them to a few percent of the time."""
LONGEST_SPACING = 2.0


class Pacing:
    """Times the passes. Most changes concern one fellowship: a `follow_up` at once, a `plan` later."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._changed: dict[PlannedAccount, None] = {}
        self._passed_at = self._whole_was_at = -inf
        self._whole_not_before = -inf
        self._whole_at = inf
        self._whole_next = True

    @property
    def deadline(self) -> float:
        soon = self._passed_at + INTERVAL
        if self._whole_next:
            return soon
        return min(
            soon if self._changed else inf,
            max(self._whole_at, self._whole_not_before),
            self._planner.next_login_at,
        )

    def note(self, bot: PlannedAccount) -> None:
        """Note that the bot has reported something that can change the plan."""
        self._changed[bot] = None
        # A hunter has news every few seconds, and none that is pressing beyond its fellowship.
        hunts = bot.snapshot[PlayState].role.hunt
        self._whole_at = min(self._whole_at, self._whole_was_at + LONGEST_SPACING if hunts else -inf)
        self._whole_next |= bot.phase is Phase.OFFLINE

    def unsettle(self) -> None:
        """Make the next pass a whole one, since what is wanted has changed."""
        self._whole_next = True

    def is_whole(self, now: float) -> bool:
        """Whether a pass at this time is over the whole farm."""
        return self._whole_next or now >= max(self._whole_at, self._whole_not_before)

    def run(self, agenda: Agenda) -> Iterator[None]:
        """Make the pass that is due. It yields as `Planner.plan` does."""
        planner, now = self._planner, agenda.now
        if self.is_whole(now):
            yield from planner.plan(agenda)
            self._whole_next, self._whole_was_at, self._whole_at = False, now, inf
            spacing = SPACING_PER_ACCOUNT * len(planner.bots)
            self._whole_not_before = now + min(max(INTERVAL, spacing), LONGEST_SPACING)
        else:
            planner.follow_up(self._changed, agenda)
        self._changed.clear()
        self._passed_at, self._whole_at = now, min(self._whole_at, agenda.wake_at)
