"""What an account has done. One object outlives its connections, and its actor too."""

from collections import Counter
from dataclasses import dataclass, field

from farm.transport.counters import LinkCounters


@dataclass(slots=True)
class SessionCounters:
    """One account's counters. Only the account writes them; any thread may read them at any time."""

    link: LinkCounters = field(default_factory=LinkCounters)
    ticks: int = 0
    tick_seconds: float = 0.0
    logins: int = 0
    deaths: int = 0
    kills: int = 0
    items_looted: int = 0
    xp_earned: int = 0
    unhandled_messages: int = 0
    """Of an unknown type, or of one that no owner consumes."""
    malformed_messages: int = 0
    disconnects: Counter[str] = field(default_factory=Counter)
    """By reason. Another thread must read a copy, since the account may add a reason at any time."""
    option_flushes: Counter[str] = field(default_factory=Counter)
    actions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By the action's kind, and "done", "failed" or "interrupted"."""
    casts: Counter[str] = field(default_factory=Counter)
    """By result."""

    @property
    def packets(self) -> dict[str, int]:
        return {"in": self.link.packets_in, "out": self.link.packets_out}

    @property
    def resends(self) -> dict[str, int]:
        return {"nak": self.link.nak_resends, "timeout": self.link.timeout_resends}
