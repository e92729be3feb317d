"""Every request of a load test, from when it was due until it is done or has failed."""

from array import array
from collections import Counter, OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from farm.loadtest.measures import Measure

MAX_REASONS = 20
# At Ctrl-C some requests are always on their way, through no fault of the server's.
OVERDUE_WHEN_CUT = 2.0


class Sample(NamedTuple):
    """A request that has ended."""

    due: float
    online: int
    """The accounts that were in the world when it was due."""
    seconds: float
    """Infinite for a failure, which so ranks as slower than any answer."""


class Samples:
    """One measure's samples. A long run has millions, so they are kept as plain numbers."""

    def __init__(self) -> None:
        self.reasons: Counter[str] = Counter()
        self._due, self._online, self._seconds = array("d"), array("l"), array("d")

    def __len__(self) -> int:
        return len(self._due)

    def __iter__(self) -> Iterator[Sample]:
        return map(Sample, self._due, self._online, self._seconds)

    def add(self, sample: Sample) -> None:
        self._due.append(sample.due)
        self._online.append(sample.online)
        self._seconds.append(sample.seconds)


@dataclass(eq=False)
class Request:
    """A request that is under way."""

    measure: Measure
    due: float
    online: int
    obstacle: str | None = None
    """What was last known to be in its way."""


class Ledger:
    """Holds the open requests and the samples of those that ended. Only a first ending counts."""

    def __init__(self, timeout: float) -> None:
        self.samples = {measure: Samples() for measure in Measure}
        self.online = 0
        self.failures = 0
        self._timeout = timeout
        self._open: OrderedDict[Request, None] = OrderedDict()

    def __contains__(self, request: Request) -> bool:
        return request in self._open

    @property
    def waiting(self) -> int:
        return len(self._open)

    @property
    def deadline(self) -> float:
        return next(iter(self._open)).due + self._timeout if self._open else inf

    def open(self, measure: Measure, due: float) -> Request:
        request = Request(measure, due, self.online)
        self._open[request] = None
        return request

    def done(self, request: Request, at: float) -> None:
        if request in self._open:
            del self._open[request]
            self.samples[request.measure].add(Sample(request.due, request.online, max(0.0, at - request.due)))

    def fail(self, request: Request, reason: str) -> None:
        if request not in self._open:
            return
        del self._open[request]
        self.failures += 1
        samples = self.samples[request.measure]
        samples.add(Sample(request.due, request.online, inf))
        has_room = reason in samples.reasons or len(samples.reasons) < MAX_REASONS
        samples.reasons[reason if has_room else "other reasons"] += 1

    def expire(self, now: float) -> list[Request]:
        """Fail the requests that have timed out, and return them."""
        expired = []
        while now >= self.deadline:
            expired.append(request := next(iter(self._open)))
            self.fail(request, _with_obstacle(f"not done within {self._timeout:g} s", request))
        return expired

    def close(self, now: float) -> None:
        for request in list(self._open):
            if now - request.due >= OVERDUE_WHEN_CUT:
                self.fail(request, _with_obstacle("still waiting when the run was cut short", request))
        self._open.clear()


def _with_obstacle(verdict: str, request: Request) -> str:
    return f"{verdict}: {request.obstacle}" if request.obstacle else verdict
