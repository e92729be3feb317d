"""What those who hunt together share: the one target, the monsters to leave alone, and the kills.

It holds what any of them has heard or tried, by guids, which are the same for every client.
"""

from collections import deque
from math import inf
from typing import NamedTuple

from farm.wire.position import Position

_HEARD_WITHIN = 60.0
LULL = 2.0
"""The seconds for which a fight counts as on after a hunter last had a monster to fight."""
_MOST_KILLS = 64


class Kill(NamedTuple):
    """A monster that a fellow had fought, where and when it died. Only those link it to its corpse."""

    guid: int
    name: str
    position: Position
    at: float


class Party:
    """One for each fellowship that hunts, and one for each hunter outside any."""

    def __init__(self) -> None:
        self.target: int | None = None
        self.spot: Position | None = None
        """The centre of a hunt that stays in one place."""
        self.kills: deque[Kill] = deque(maxlen=_MOST_KILLS)
        """The latest last."""
        self._fought_at = -inf

    @property
    def fights_until(self) -> float:
        """When the fight counts as over, unless a hunter goes on with it."""
        return self._fought_at + LULL

    def fight(self, target: int, now: float) -> None:
        self.target, self._fought_at = target, now

    def killed(self, kill: Kill) -> None:
        """Every hunter in sight hears of a death. The server may give the guid to a later monster."""
        if not any(each.guid == kill.guid and kill.at - each.at < _HEARD_WITHIN for each in self.kills):
            self.kills.append(kill)
