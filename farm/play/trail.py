"""The ground that one leader has walked. See docs/internals/protocol/movement.md, section 5."""

from farm.play.steps import Way
from farm.wire.position import Position

MAX_STEPS = 20_000
"""Beyond this the oldest steps are forgotten. It is hours of running."""


class Trail(Way):
    """One leader's steps, fed by every bot that hears the leader.

    To record a route, note `end`, and later take `since` that number. `head` is where the route begins.
    """

    def __init__(self, leader: str) -> None:
        super().__init__()
        self.leader = leader
        self.head: Position | None = None
        """Where the leader was last heard of."""
