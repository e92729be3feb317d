"""An event as the farm logs it: a row of history, and what the listeners are told."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from farm.model.events import KINDS


@dataclass(frozen=True, kw_only=True)
class Entry:
    """An event as plain values. `data` is what `events.data_of` makes of it."""

    id: int | None = None
    """The journal gives it."""
    time: float
    """Unix time."""
    kind: str
    account: str | None = None
    generation: int | None = None
    character: str | None = None
    fellowship: str | None = None
    data: Mapping[str, object] = field(default_factory=dict)

    @property
    def stored(self) -> bool:
        """Whether history keeps it."""
        return KINDS[self.kind].stored
