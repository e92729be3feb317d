"""What a link has done. One object outlives all the connections of an account."""

from dataclasses import dataclass


@dataclass(slots=True)
class LinkCounters:
    """Plain attributes, which another thread may read at any time."""

    packets_in: int = 0
    packets_out: int = 0
    bad_packets: int = 0
    nak_resends: int = 0
    timeout_resends: int = 0
    resend_requests: int = 0
    round_trip: float | None = None
    """Smoothed, in seconds."""
    heard_at: float | None = None
    """When the present connection last heard the server."""
