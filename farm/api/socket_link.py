"""A script's link: the control protocol over ZeroMQ."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from math import inf
from pathlib import Path
from typing import Any, cast

from farm.api.errors import UsageError
from farm.api.link import deadline_after, public_errors
from farm.control.client import Client
from farm.control.subscriber import Subscriber
from farm.model.events import Event, event_from

MAX_BACKLOG = 10_000
# ZeroMQ takes a timeout as milliseconds in 31 bits on some systems.
_LONGEST_WAIT = 7 * 86_400.0


class SocketLink:
    """Links a script to its farm. It listens from the start, so `take` finds what came before the call."""

    def __init__(self, state_dir: Path) -> None:
        self._backlog: deque[Event] = deque(maxlen=MAX_BACKLOG)
        self._closed = False
        with public_errors(), ExitStack() as sockets:
            self._client = sockets.enter_context(Client(state_dir))
            self._subscriber = sockets.enter_context(Subscriber(state_dir))
            self._sockets = sockets.pop_all()

    def close(self) -> None:
        self._closed = True
        self._sockets.close()

    def request(self, command: str, arguments: Mapping[str, object], timeout: float) -> Mapping[str, Any]:
        self.check_open()
        # Left unread, the socket would keep the oldest events and lose the answer to this request.
        self._backlog.extend(self._waiting())
        with public_errors():
            result = self._client.request(command, arguments, min(timeout, _LONGEST_WAIT))
        return cast("Mapping[str, Any]", result)

    def take(self, wanted: Callable[[Event], object], timeout: float | None) -> Event | None:
        self.check_open()
        give_up_at = deadline_after(timeout)
        looked_at: dict[int, Event] = {}
        self._backlog.extend(self._waiting())
        # `wanted` may ask the farm, and so add to the backlog.
        while True:
            fresh = [event for event in self._backlog if id(event) not in looked_at]
            looked_at = {id(event): event for event in self._backlog}
            if found := next(filter(wanted, fresh), None):
                self._backlog = deque((each for each in self._backlog if each is not found), MAX_BACKLOG)
                return found
            if time.monotonic() >= give_up_at:
                return None
            if not fresh and (event := next_event(self._subscriber, give_up_at)):
                self._backlog.extend([event, *self._waiting()])

    def check_open(self) -> None:
        if self._closed:
            raise UsageError("the connection is closed; use it inside its `with`")

    def _waiting(self) -> Iterator[Event]:
        for _ in range(MAX_BACKLOG):
            if (event := next_event(self._subscriber, -inf)) is None:
                return
            yield event


def next_event(subscriber: Subscriber, give_up_at: float) -> Event | None:
    """Return the next event, or None if none has come by then or for a long time."""
    with public_errors():
        published = subscriber.receive(min(max(0.0, give_up_at - time.monotonic()), _LONGEST_WAIT))
    return None if published is None else event_from(published)
