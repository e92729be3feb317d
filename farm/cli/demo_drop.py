"""The demo's one mishap: the server drops a leader, so that the user sees the repair."""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from farm.cli.status_view import Status

DROP_AFTER = 4.0
"""The seconds for which the user first sees the farm ready."""


class _Stage(Enum):
    CALM = auto()
    DROPPED = auto()
    REPAIRING = auto()
    OVER = auto()


class LeaderDrop:
    """Follows the farm's status, and calls `log_off` once, with a leader's name."""

    def __init__(self, log_off: Callable[[str], None]) -> None:
        self.note = ""
        """What is going on, in one line."""
        self._log_off = log_off
        self._stage = _Stage.CALM
        self._drop_at = inf

    def follow(self, status: Status, now: float) -> None:
        match self._stage, status["ready"]:
            case _Stage.CALM, True:
                self._drop_at = min(self._drop_at, now + DROP_AFTER)
                if now >= self._drop_at:
                    self._drop(status, now)
            case _Stage.DROPPED, False:
                self._stage = _Stage.REPAIRING
            case _Stage.REPAIRING, True:
                self._stage = _Stage.OVER
                self.note = f"Repaired, {now - self._drop_at:.0f} s after the server dropped a leader."

    def _drop(self, status: Status, now: float) -> None:
        if led := next((each for each in status["fellowships"] if each["leader"]), None):
            self._log_off(led["leader"])
            self._stage, self._drop_at = _Stage.DROPPED, now
            self.note = f"The server drops {led['leader']}, who leads {led['name']}. Watch the repair."
