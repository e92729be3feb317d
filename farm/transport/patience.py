"""How a session waits for its server."""

from dataclasses import dataclass

CONNECT_RESPONSE_INTERVAL = 0.33
"""That of a retail client."""
SHARE_OF_THE_WAIT = 0.02
"""A shorter interval grows to this share of the time waited, so that a stalled server is not flooded."""


@dataclass(slots=True)
class Patience:
    """An ordinary farm gives a silent server up and logs in again. A load test waits, to time the answer."""

    extra: float = 0.0
    """The seconds that are added to each limit on the server's silence."""
    least_interval: float = CONNECT_RESPONSE_INTERVAL

    def response_interval(self, waited: float) -> float:
        """The seconds until the ConnectResponse is repeated, when the first was sent so long ago."""
        return min(CONNECT_RESPONSE_INTERVAL, max(self.least_interval, SHARE_OF_THE_WAIT * waited))
