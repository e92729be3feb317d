"""What the coordinator and the accounts tell each other."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

from actors.inbox import Latest, Urgent
from farm.control.requests import Responder
from farm.requests.runner import Verb
from farm.runtime.signals import Stamped
from farm.runtime.snapshot import Snapshot

MAX_WAITING_EVENTS = 10_000


@dataclass(frozen=True)
class Retire(Urgent):
    """Log off, disconnect, and take no more commands."""


@dataclass(frozen=True)
class Asked:
    """A user's request, from Control. It is not begun after `deadline`, a Unix time."""

    verb: Verb
    respond: Responder
    deadline: float


@dataclass(frozen=True)
class Report(Latest):
    """An account's latest snapshot, and its events since the previous report."""

    label: str
    snapshot: Snapshot
    obeyed: int
    """The serial number of the last order that the snapshot reflects."""
    events: tuple[Stamped, ...] = ()
    dropped: int = 0
    wakes_planner: bool = True
    """Whether anything in it can change the plan."""
    failed: bool = False
    """The actor has died, and this is its last word."""

    @property
    def key(self) -> Hashable:
        return self.label

    def replacing(self, older: Self) -> Self:
        events = older.events + self.events
        dropped = older.dropped + self.dropped + max(0, len(events) - MAX_WAITING_EVENTS)
        return replace(
            self,
            events=events[:MAX_WAITING_EVENTS],
            dropped=dropped,
            wakes_planner=self.wakes_planner or older.wakes_planner,
        )
