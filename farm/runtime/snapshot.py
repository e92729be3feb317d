"""A session at one moment. It is immutable, so it may go to any thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from farm.model.phase import Phase
from farm.runtime.login.lifecycle import Ending, Origin

S = TypeVar("S")


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """A session's phase and its owners' states. `snapshot[OptionsState]` is that owner's state."""

    generation: int
    phase: Phase = Phase.OFFLINE
    since: float
    reason: str | None = None
    """Why the phase began, if that was not the farm's doing."""
    guid: int = 0
    name: str | None = None
    ending: Ending | None
    """How the previous connection ended."""
    origin: Origin | None = None
    """That of the latest login, once it has a socket."""
    allow_combat: bool = False
    owners: Mapping[type, Any]

    def __getitem__(self, kind: type[S]) -> S:
        # An offline session's snapshot lacks the owners that play adds.
        state: S = self.owners[kind] if kind in self.owners else kind()
        return state
