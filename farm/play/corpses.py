"""Gives each corpse to one of a party's looters at a time, and remembers those that are done."""

from dataclasses import dataclass, field
from math import inf

from farm.runtime.world.geography import is_within
from farm.runtime.world.objects import NearbyObject
from farm.wire.position import Position

CLAIM_TIMEOUT = 10.0
"""The seconds after which a claim lapses, as when its looter fights or has lost its connection."""
_REMEMBERED = 1000.0
"""The seconds for which a corpse that nobody sees is kept. A monster's lasts 900 s at most."""
_SETTLES = 1.0
"""The metres by which a corpse may move after it has appeared."""


@dataclass(eq=False)
class Corpse:
    """What the party knows of one. Looters go by their guids."""

    name: str
    position: Position
    found_at: float
    seen_at: float
    killer: str | None = None
    """The name in its appraisal, or "" if that has none."""
    killer_only: bool = False
    """Whether it holds a rare, or the server has refused a fellow of the killer."""
    done: bool = False
    left_by: set[int] = field(default_factory=set)
    """Those who have given it up, or have no room for the rest."""
    looter: int = 0
    claimed_until: float = -inf

    def is_that(self, body: NearbyObject) -> bool:
        """A server that has restarted gives the same guids to other corpses."""
        return body.name == self.name and is_within(self.position, body.position, _SETTLES)

    def claim(self, looter: int, now: float) -> None:
        self.looter, self.claimed_until = looter, now + CLAIM_TIMEOUT

    def leave(self, looter: int) -> None:
        self.left_by.add(looter)
        self.claimed_until = -inf


class Corpses:
    """By guid."""

    def __init__(self) -> None:
        self._known: dict[int, Corpse] = {}

    def see(self, body: NearbyObject, now: float) -> Corpse:
        corpse = self._known.get(body.guid)
        if corpse is None or now > corpse.seen_at + _REMEMBERED or not corpse.is_that(body):
            self._known = {at: each for at, each in self._known.items() if now <= each.seen_at + _REMEMBERED}
            corpse = self._known[body.guid] = Corpse(body.name, body.position, now, now)
        corpse.seen_at = now
        return corpse
