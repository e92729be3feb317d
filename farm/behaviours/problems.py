"""What has gone wrong with one behaviour, for the log, history and the status."""

import time
from collections.abc import Callable
from enum import StrEnum
from math import inf

from structlog.typing import FilteringBoundLogger

REPEAT_AFTER = 60.0
"""A hook that raises at every line of chat must not fill the log and history."""


class State(StrEnum):
    """How a behaviour stands."""

    RUNNING = "running"
    HUNG = "hung"
    FAILED = "failed"
    EXITED = "exited"


class Problem(StrEnum):
    """The kinds of problem that are reported."""

    RAISED = "raised"
    HUNG = "hung"
    EXITED = "exited"
    OVERFLOW = "overflow"
    LOOP = "loop"


Record = Callable[[dict[str, object]], None]
"""Takes the data of a history event, on any thread, without blocking."""


class ProblemLog:
    """Keeps and reports one behaviour's problems. Any thread may read it."""

    def __init__(self, name: str, log: FilteringBoundLogger, record: Record) -> None:
        self.state = State.RUNNING
        self.errors = 0
        self.dropped = 0
        self.shown: str | None = None
        """A lasting problem that the behaviour itself has named."""
        self._name = name
        self._log = log
        self._record = record
        self._latest: str | None = None
        self._latest_at = -inf
        self._reported_at: dict[tuple[Problem, str], float] = {}

    @property
    def complaint(self) -> str | None:
        """The latest problem, for as long as it lasts or is recent."""
        problem = self._latest if self._latest_matters else self.shown
        return f"behaviour {self._name}: {problem}" if problem else None

    @property
    def _latest_matters(self) -> bool:
        return self.state is not State.RUNNING or time.monotonic() < self._latest_at + REPEAT_AFTER

    def to_json(self) -> dict[str, object]:
        return {
            "name": self._name,
            "state": self.state.value,
            "problem": self._latest if self._latest_matters else self.shown or self._latest,
            "errors": self.errors,
            "dropped": self.dropped,
        }

    def report(self, problem: Problem, detail: str, *, hook: str = "", trace: str | None = None) -> None:
        now = time.monotonic()
        # What follows from a hang must not hide it.
        if self.state is State.RUNNING or problem is not Problem.OVERFLOW:
            self._latest, self._latest_at = detail, now
        if now >= self._reported_at.get((problem, hook), -inf) + REPEAT_AFTER:
            self._reported_at[problem, hook] = now
            self._log.error("behaviour problem", detail=detail, **({"exception": trace} if trace else {}))
            self._record({"behaviour": self._name, "problem": problem.value, "detail": detail})
