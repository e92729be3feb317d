"""Following a running farm's events. Light to import."""

import math
import os
import time
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import zmq

from farm.control.client import CONNECT_TIMEOUT, Connection
from farm.control.events import ALL_EVENTS, MISSED, Counts, decode_notice, event_topic, mark_topic

MARK_INTERVAL = 0.5
"""How often a subscriber with nothing to read asks for the counts, in case the last events were lost."""
MAX_UNREAD_EVENTS = 10_000
_MARK_NAME_BYTES = 12


class Subscriber(Connection):
    """Every event of these kinds, or of all, from the moment it is made. For one thread.

    Raises `NoFarmError`.
    """

    def __init__(
        self, state_dir: Path, kinds: Iterable[str] = (), connect_timeout: float = CONNECT_TIMEOUT
    ) -> None:
        self._kinds = frozenset(kinds)
        self._mark = mark_topic(os.urandom(_MARK_NAME_BYTES).hex())
        self._ask_at = time.monotonic() + MARK_INTERVAL
        self._accounted_for = 0
        self._ready: deque[dict[str, Any]] = deque()
        super().__init__(state_dir, zmq.SUB, connect_timeout)

    def receive(self, timeout: float | None = None) -> dict[str, Any] | None:
        """The next event, or None after `timeout` seconds. Lost ones are replaced by one of kind `missed`.

        Raises `NoFarmError` once the farm has gone and all that it sent has been read.
        """
        give_up_at = math.inf if timeout is None else time.monotonic() + timeout
        while not self._ready:
            if (frame := self._receive(min(give_up_at, self._ask_at))) is not None:
                self._take(*decode_notice(frame))
                continue
            now = time.monotonic()
            if now >= self._ask_at:
                self._ask_at = now + MARK_INTERVAL
                self._socket.unsubscribe(self._mark)
                self._socket.subscribe(self._mark)
            if now >= give_up_at:
                return None
        return self._ready.popleft()

    def _connect(self, state_dir: Path, timeout: float) -> None:
        """Connect and subscribe. The farm works in order, so its answer to the mark proves the rest."""
        give_up_at = time.monotonic() + timeout
        self._socket.rcvhwm = MAX_UNREAD_EVENTS
        super()._connect(state_dir, timeout)
        for topic in [*map(event_topic, self._kinds)] or [ALL_EVENTS]:
            self._socket.subscribe(topic)
        self._socket.subscribe(self._mark)
        while (frame := self._receive(give_up_at)) is not None:
            counts, event = decode_notice(frame)
            if event is None:
                self._accounted_for = self._total(counts)
                return
        raise self._silent(state_dir)

    def _take(self, counts: Counts, event: dict[str, Any] | None) -> None:
        total = self._total(counts)
        if missed := total - self._accounted_for - (event is not None):
            self._ready.append(_missed(missed))
        if event is not None:
            self._ready.append(event)
        self._accounted_for = total

    def _total(self, counts: Counts) -> int:
        return sum(counts.get(kind, 0) for kind in self._kinds or counts)


def _missed(count: int) -> dict[str, Any]:
    return {
        "time": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "kind": MISSED,
        **dict.fromkeys(("id", "sequence", "account", "generation", "character", "fellowship")),
        "data": {"count": count},
    }
