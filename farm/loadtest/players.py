"""Whether the bots that are to play do so, and what keeps the others from it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from farm.loadtest.scenario import PLAYS, Role, Scenario
from farm.loadtest.stopwatch import Sent
from farm.loadtest.timing import MAX_REASONS, OTHER_REASONS
from farm.metrics.live_state import AccountFigures
from farm.model.phase import PLAYING, Phase
from farm.play.arbiter import PlayState
from farm.play.duties.leave_academy import in_an_academy
from farm.runtime.actions.slot import SlotState
from farm.runtime.snapshot import Snapshot
from farm.runtime.world.position import PositionState

LULL = 10.0
"""A bot still counts as playing for these seconds after a request, and after its answer."""

_ACTIONS = {Role.CAST: "cast", Role.HUNT: "attack"}
"""One of these is a single request, however long it takes."""
_BUSY = {
    "route": "on its way along the route",
    "heal": "healing itself",
    "recover": "recovering its corpse",
    "fight": "getting ready to fight",
    "cast": "getting ready to cast",
}
_NUMBERS = re.compile(r"[0-9]+")


@dataclass
class Stretch:
    """The time that some bots have spent in one way."""

    reason: str = ""
    seconds: float = 0.0
    labels: set[str] = field(default_factory=set)

    def add(self, label: str, seconds: float) -> None:
        self.seconds += seconds
        self.labels.add(label)


@dataclass
class Tally:
    """How the bots of one mix have spent their time, each from its first entry into the world."""

    playing: Stretch = field(default_factory=Stretch)
    obstacles: dict[str, Stretch] = field(default_factory=dict)
    deaths: int = 0

    def obstacle(self, reason: str) -> Stretch:
        """Reasons that differ only in a number, such as a distance, count as the first of them."""
        key = _NUMBERS.sub("", reason)
        if key not in self.obstacles and len(self.obstacles) >= MAX_REASONS:
            key = reason = OTHER_REASONS
        return self.obstacles.setdefault(key, Stretch(reason))


class Players:
    """Looks at every bot of a playing mix, about once a second."""

    def __init__(self, scenario: Scenario) -> None:
        self.tallies = {role: Tally() for role in PLAYS if scenario.shares[role]}
        self.playing = 0
        """How many did at the last look."""
        self._roles = scenario.roles
        self._looked_at: dict[str, float] = {}
        self._asked_at = defaultdict[str, float](lambda: -inf)

    def entered(self, label: str, at: float) -> None:
        if self._roles[label] in PLAYS:
            self._looked_at[label] = at

    def note(self, request: Sent, at: float) -> None:
        """A request has been sent or answered."""
        if request.measure is PLAYS.get(self._roles[request.label]):
            self._asked_at[request.label] = at

    def look(self, now: float, accounts: Mapping[str, AccountFigures]) -> None:
        playing = 0
        for tally in self.tallies.values():
            tally.deaths = 0
        for label, before in self._looked_at.items():
            role, figures = self._roles[label], accounts[label]
            tally, active = self.tallies[role], now < self._asked_at[label] + LULL
            reason = _obstacle(role, figures.snapshot, active=active)
            (tally.obstacle(reason) if reason else tally.playing).add(label, max(0.0, now - before))
            tally.deaths += figures.counters.deaths
            playing += not reason
            self._looked_at[label] = now
        self.playing = playing


def _obstacle(role: Role, snapshot: Snapshot | None, *, active: bool) -> str | None:
    """Why the bot is not playing, in words that many bots can share, or None if it is."""
    if snapshot is None or snapshot.phase not in PLAYING:
        return "not in the world"
    play, here = snapshot[PlayState], snapshot[PositionState].position
    problem = play.problem and play.problem.replace(snapshot.name or "", "the character")
    if role is not Role.CAST and here and in_an_academy(here):
        return f"still in the Training Academy: {problem}" if problem else "leaving the Training Academy"
    if snapshot.phase is Phase.IN_WORLD and not snapshot[SlotState].able:
        return "dead"
    if active or (play.action and play.action == _ACTIONS.get(role)):
        return None
    if play.duty == "hunt" and not (problem or play.action):
        return "no monster in reach that is not another's"
    return problem or play.waiting or _BUSY.get(play.duty or "", "getting ready")
