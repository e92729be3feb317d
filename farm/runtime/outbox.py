"""The limit on the rate of chat. ACE has none, and bots that answer each other would flood it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

BURST = 5
LINE_INTERVAL = 1.0
MAX_WAITING = 20


@dataclass
class Outbox:
    """Lets `BURST` lines go at once, and then one every `LINE_INTERVAL`, in order."""

    waiting: deque[Callable[[], None]] = field(default_factory=deque)
    last_sent_at: float = -inf
    _paid_until: float = -inf

    @property
    def full(self) -> bool:
        return len(self.waiting) >= MAX_WAITING

    @property
    def deadline(self) -> float:
        return self._paid_until - (BURST - 1) * LINE_INTERVAL if self.waiting else inf

    def send_next(self, now: float) -> None:
        """At most one line, so that each can have a ping of its own behind it."""
        if now >= self.deadline:
            self._paid_until = max(self._paid_until, now) + LINE_INTERVAL
            self.last_sent_at = now
            self.waiting.popleft()()
