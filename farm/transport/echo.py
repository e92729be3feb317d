"""Measuring the round trip."""

from math import inf
from struct import Struct

from farm.transport.counters import LinkCounters

ECHO_INTERVAL = 10.0
_SMOOTHING = 0.25
_F32 = Struct("<f")


class Echo:
    """ACE logs off a client whose echoes run at the wrong speed, so they carry true seconds from 0."""

    def __init__(self, counters: LinkCounters, now: float) -> None:
        self.deadline = inf
        self._counters = counters
        self._origin = now
        self._pending: tuple[float, float, int] | None = None

    def request(self, now: float) -> float:
        """The value to send."""
        self.deadline = now + ECHO_INTERVAL
        value: float = _F32.unpack(_F32.pack(now - self._origin))[0]
        self._pending = (value, now, self._recoveries())
        return value

    def on_response(self, value: float, now: float) -> None:
        if self._pending is None or self._pending[0] != value:
            return
        _, sent_at, recoveries = self._pending
        self._pending = None
        # With a resend in between, the time would be that of the recovery and not of the link.
        if recoveries == self._recoveries():
            sample, earlier = now - sent_at, self._counters.round_trip
            self._counters.round_trip = (
                sample if earlier is None else earlier + (sample - earlier) * _SMOOTHING
            )

    def _recoveries(self) -> int:
        counters = self._counters
        return counters.nak_resends + counters.timeout_resends + counters.resend_requests
