"""The farm's end of the event socket."""

from collections import deque
from collections.abc import Callable
from typing import Any

import zmq

from farm.control.events import MARK, Counts, encode_notice, event_topic, is_mark

MAX_QUEUED_EVENTS = 10_000
"""Between the dispatcher and the socket, and again for each subscriber."""
EVENTS_PER_TURN = 64
"""So that a burst of events does not keep a request waiting."""

_SUBSCRIBE, _UNSUBSCRIBE = b"\1", b"\0"

Listen = Callable[[Callable[[dict[str, Any]], None]], Callable[[], None]]


class Publisher:
    """Listens for events only while somebody subscribes, and sends them on the thread that owns `socket`.

    That thread calls `take_subscription` when the XPUB socket is readable, and `send_some` after a `wake`.
    """

    def __init__(self, socket: zmq.Socket[bytes], listen: Listen, wake: Callable[[], None]) -> None:
        self.socket = socket
        self._listen = listen
        self._wake = wake
        self._stop_listening: Callable[[], None] | None = None
        self._topics: tuple[bytes, ...] = ()
        # The oldest give way, and the counts of those behind them show the gap.
        self._queue: deque[tuple[bytes, Counts, dict[str, Any]]] = deque(maxlen=MAX_QUEUED_EVENTS)
        self._counts_queued: Counts = {}
        self._counts_sent: Counts = {}
        self._awake = False

    def take_subscription(self) -> None:
        """Read a subscription: ZeroMQ reports a topic's first subscriber, and the going of its last."""
        message = self.socket.recv()
        action, topic = message[:1], message[1:]
        if topic.startswith(MARK):
            if action == _SUBSCRIBE and is_mark(topic):
                self.socket.send(encode_notice(topic, self._counts_sent, None))
        elif action == _SUBSCRIBE:
            self._follow({*self._topics, topic})
        elif action == _UNSUBSCRIBE:
            self._follow({*self._topics} - {topic})

    def send_some(self) -> None:
        """Send some queued events. It never blocks: what a stalled subscriber cannot take is dropped."""
        self._awake = False
        for _ in range(min(len(self._queue), EVENTS_PER_TURN)):
            topic, self._counts_sent, event = self._queue.popleft()
            self.socket.send(encode_notice(topic, self._counts_sent, event))
        if self._queue:
            self._wake_once()

    def close(self) -> None:
        """Stop listening, and send what is left."""
        self._follow(set())
        while self._queue:
            self.send_some()

    def _follow(self, topics: set[bytes]) -> None:
        self._topics = tuple(topics)
        if topics and self._stop_listening is None:
            self._stop_listening = self._listen(self._offer)
        elif not topics and self._stop_listening is not None:
            self._stop_listening()
            self._stop_listening = None

    def _offer(self, event: dict[str, Any]) -> None:
        """Queue an event that somebody subscribes to. It runs on the dispatcher's thread."""
        kind, counts = event["kind"], self._counts_queued
        if (topic := event_topic(kind)).startswith(self._topics):
            self._counts_queued = {**counts, kind: counts.get(kind, 0) + 1}
            self._queue.append((topic, self._counts_queued, event))
            self._wake_once()

    def _wake_once(self) -> None:
        if not self._awake:
            self._awake = True
            self._wake()
