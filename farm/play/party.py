"""What those who hunt together share: the one target, the monsters to leave alone, and the kills.

It holds what any of them has heard or tried, by guids, which are the same for every client.
"""

from collections import deque
from enum import IntEnum
from math import inf
from typing import NamedTuple

from farm.play.corpses import Corpses
from farm.wire.position import Position

MAX_FAILURES = 3
LEFT_ALONE = 60.0
"""The seconds for which a monster is left alone after so many failures in a row."""
LULL = 2.0
"""The seconds for which a fight counts as on after a hunter last had a monster to fight."""
CLAIM = 60.0
"""The seconds after a fellow's last blow for which a monster counts as the party's."""
STILL_HUNTS = 10.0
"""The seconds after its last choice for which a character counts as one of the hunters."""
_MOST_KILLS = 64


class Urgency(IntEnum):
    """Why a monster is a target. The party leaves its target only for one that is more urgent."""

    ATTACKS_A_FELLOW = 0
    FOUGHT_BY_A_PERSON = 1
    NEAREST = 2


class Kill(NamedTuple):
    """A monster that a fellow had fought, where and when it died. Only those link it to its corpse."""

    guid: int
    name: str
    position: Position
    at: float


class Ban(NamedTuple):
    """Since when a monster is left alone, and why."""

    at: float
    reason: str


class Hunter(NamedTuple):
    """Where and when a member of the party last chose what to do."""

    name: str
    position: Position
    at: float


class Party:
    """One for each fellowship that hunts, and one for each hunter outside any."""

    def __init__(self) -> None:
        self.target: int | None = None
        self.urgency = Urgency.NEAREST
        self.spot: Position | None = None
        """The centre of a hunt that stays in one place."""
        self.stopped: str | None = None
        """Why no hunter begins a fight or goes on along a route."""
        self.corpses = Corpses()
        self.kills: deque[Kill] = deque(maxlen=_MOST_KILLS)
        """The latest last."""
        self.hunters: dict[int, Hunter] = {}
        self.free_at: dict[int, float] = {}
        """When each hunter last had nothing to do but hunt."""
        self.struck_at: dict[int, float] = {}
        """When a fellow last attacked each monster that is the party's."""
        self.bans: dict[int, Ban] = {}
        self._failures: dict[int, int] = {}
        self._fought_at = self._held_at = -inf

    @property
    def fights_until(self) -> float:
        """When the fight counts as over, unless a hunter goes on with it."""
        return self._fought_at + LULL

    def tidy(self, now: float) -> None:
        """Forget what has lapsed."""
        if now >= self._held_at + LULL:
            self.target = None
        # One who no longer hunts may be a person now, or a stranger.
        self.hunters = {guid: each for guid, each in self.hunters.items() if now < each.at + STILL_HUNTS}
        self.struck_at = {guid: at for guid, at in self.struck_at.items() if now < at + CLAIM}
        self.bans = {guid: ban for guid, ban in self.bans.items() if now < ban.at + LEFT_ALONE}
        self._failures = {guid: count for guid, count in self._failures.items() if guid in self.struck_at}

    def fight(self, target: int, urgency: Urgency, now: float) -> None:
        """A hunter takes on this monster. It becomes the party's if that has none, or a less urgent one."""
        self._fought_at = now
        if self.target is None or urgency < self.urgency:
            self.target, self.urgency = target, urgency
        if target == self.target:
            self._held_at = now

    def give_up(self, monster: int) -> None:
        if monster == self.target:
            self.target = None

    def killed(self, kill: Kill) -> None:
        """A monster has died, which counts if it was the party's."""
        self.give_up(kill.guid)
        if self.struck_at.pop(kill.guid, None) is not None:
            self.kills.append(kill)

    def reached(self, monster: int) -> None:
        self._failures.pop(monster, None)

    def failed(self, monster: int, reason: str, now: float) -> None:
        self._failures[monster] = self._failures.get(monster, 0) + 1
        if self._failures[monster] >= MAX_FAILURES:
            self.leave_alone(monster, reason, now)

    def leave_alone(self, monster: int, reason: str, now: float) -> None:
        self.bans[monster] = Ban(now, reason)
        self._failures.pop(monster, None)
        self.give_up(monster)
