"""What the coordinator and the accounts tell each other."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, cast

from actors.inbox import Latest, Urgent
from farm.control.requests import Responder
from farm.model.events import Tell
from farm.planning.fellowships.guests import MAX_ACQUAINTANCES
from farm.requests.runner import Verb
from farm.runtime.signals import Note, Stamped
from farm.runtime.snapshot import Snapshot
from farm.runtime.world.objects import PlayerSeen

MAX_WAITING_EVENTS = 10_000


class Retire(Urgent):
    """Log off, disconnect, and take no more commands."""


class DeedStored(Urgent):
    """The account's deed that is in doubt is on record, so its request may leave."""


@dataclass(frozen=True)
class Asked:
    """A user's request, from Control. It is not begun after `deadline`, a Unix time."""

    verb: Verb
    respond: Responder
    deadline: float


class Report(Latest):
    """An account's latest snapshot, and its events and notes since the previous report.

    While it waits for the coordinator, later ones are merged into it. Past `MAX_WAITING_EVENTS` they are
    dropped and counted, but for those on which a command's result or a stored fact depends.
    """

    label: str
    snapshot: Snapshot
    obeyed: int
    """The serial number of the last order that the snapshot reflects."""
    events: tuple[Stamped, ...] = ()
    kept: Mapping[object, Stamped] = field(default_factory=dict)
    """Of those that came after `events` was full, the latest on each subject."""
    dropped: int = 0
    wakes_planner: bool = True
    """Whether anything in it can change the plan."""
    failed: bool = False
    """The actor has died, and this is its last word."""

    @property
    def key(self) -> Hashable:
        return self.label

    @property
    def all_events(self) -> tuple[Stamped, ...]:
        """What there is to take in, in order."""
        return (*self.events, *self.kept.values())

    def replacing(self, older: Self) -> Self:
        events, kept, dropped = older.events + self.events, dict(older.kept), older.dropped
        for stamped in events[MAX_WAITING_EVENTS:]:
            dropped += not _keep(stamped, kept)
        return replace(
            self,
            events=events[:MAX_WAITING_EVENTS],
            kept=kept,
            dropped=dropped,
            wakes_planner=self.wakes_planner or older.wakes_planner,
        )


def _keep(stamped: Stamped, kept: dict[object, Stamped]) -> bool:
    """Put what the coordinator must not miss last in `kept`. Return whether that has lost nothing."""
    key: tuple[object, ...]
    match news := stamped.event:
        case Note() if news.subject is not None:
            key = type(news), stamped.character, news.subject
            if older := kept.pop(key, None):
                stamped = replace(stamped, event=news.replacing(cast("Note", older.event)))
        # `recruit` needs the guid. Nothing limits the names, so this keeps no more than the planner would.
        case PlayerSeen(name=name) | Tell(sender=name, from_player=True):
            key = type(news), name
            if not (older := kept.pop(key, None)) and len(kept) >= MAX_ACQUAINTANCES:
                return False
        case _:
            return False
    kept[key] = stamped
    return older is None
