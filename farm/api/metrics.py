"""The figures that a behaviour adds to the farm's metrics."""

import re
import threading
from math import isfinite

from farm.api.errors import UsageError

MAX_NAMES = 20

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


class Metrics:
    """Counts and gauges one behaviour's own things, under at most 20 names. Mistakes raise `UsageError`."""

    def __init__(self) -> None:
        self.counts: dict[str, float] = {}
        self.gauges: dict[str, float] = {}
        self._lock = threading.Lock()

    def count(self, name: str, amount: float = 1) -> None:
        """Add to a counter. An amount of 0 has it served before its first rise."""
        with self._lock:
            self._check(name, amount, self.counts)
            if amount < 0:
                raise UsageError(f"the count {name} cannot fall; use a gauge")
            self.counts[name] = self.counts.get(name, 0) + float(amount)

    def gauge(self, name: str, value: float) -> None:
        """Set a figure that can rise and fall."""
        with self._lock:
            self._check(name, value, self.gauges)
            self.gauges[name] = float(value)

    def _check(self, name: str, number: float, known: dict[str, float]) -> None:
        if not _NAME.fullmatch(name):
            raise UsageError(f"{name[:60]!r} is no metric's name: use up to 40 of a-z, 0-9 and _, from a-z")
        if not isfinite(number):
            raise UsageError(f"the metric {name} takes only finite numbers")
        if name not in known and len(self.counts) + len(self.gauges) >= MAX_NAMES:
            raise UsageError(
                f"no room for the metric {name}: a behaviour has at most {MAX_NAMES}; "
                "use fixed names, and keep figures for each player in the store"
            )
