"""One line of history."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    """What happened. docs/reference/events.md gives each kind's data."""

    STATE_CHANGED = "state_changed"
    SELECTOR_ASSIGNED = "selector_assigned"
    ROSTER_CHANGED = "roster_changed"
    FELLOWSHIP_CHANGED = "fellowship_changed"
    FELLOWSHIP_STATE_CHANGED = "fellowship_state_changed"
    OPTION_SET = "option_set"
    OPTION_FLUSH = "option_flush"
    ALLEGIANCE_CHANGED = "allegiance_changed"
    OVERRIDE_CHANGED = "override_changed"
    TELL = "tell"
    LEVEL = "level"
    DEATH = "death"
    BEHAVIOUR_PROBLEM = "behaviour_problem"


class LiveKind(StrEnum):
    """What listeners hear and history does not keep. docs/reference/events.md gives each kind's data."""

    CHAT = "chat"
    SERVER_TEXT = "server_text"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """An event as the coordinator logs it."""

    id: int | None = None
    """The journal gives it."""
    time: float
    """Unix time."""
    kind: Kind | LiveKind
    account: str | None = None
    generation: int | None = None
    character: str | None = None
    fellowship: str | None = None
    data: Mapping[str, object] = field(default_factory=dict)
    """Plain JSON values."""
