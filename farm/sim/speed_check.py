"""ACE's test that a client's clock runs true. See docs/internals/protocol/transport.md, section 9."""

from dataclasses import dataclass

TOLERATED_DRIFT = 2.0
GROWTH_PER_STRIKE = 0.01
MAX_STRIKES = 10


@dataclass
class SpeedCheck:
    """Compares each echo with the first. It lasts as long as the session, across logoffs."""

    _client_start: float = 0.0
    _server_start: float = 0.0
    _drift: float = 0.0
    _strikes: int = 0

    def fails(self, client_time: float, now: float) -> bool:
        if not self._client_start:
            self._client_start, self._server_start = client_time, now
            return False
        drift = abs(now - self._server_start - (client_time - self._client_start))
        if drift > TOLERATED_DRIFT and drift - self._drift > GROWTH_PER_STRIKE:
            self._drift, self._strikes = drift, self._strikes + 1
        else:
            self._drift, self._strikes = 0.0, 0
        if self._strikes < MAX_STRIKES:
            return False
        self._client_start, self._drift, self._strikes = 0.0, 0.0, 0
        return True
