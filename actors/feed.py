"""Every event of a running farm, as it happens."""

import threading
from collections.abc import Callable
from typing import Any

import structlog

from farm.history.queries import iso_time
from farm.model.entry import Entry

Listener = Callable[[dict[str, Any]], None]

log = structlog.get_logger()


class Feed:
    """Hands each event to all listeners, on the dispatcher's thread. They share it, and must not block."""

    def __init__(self) -> None:
        # Replaced as a whole, so that publishing takes no lock.
        self._listeners: dict[object, Listener] = {}
        self._lock = threading.Lock()
        self._for_chat: set[object] = set()
        self._sequence = 0

    @property
    def wants_chat(self) -> bool:
        """Whether anyone listens for chat. If not, chat and server text stay in their accounts."""
        return bool(self._for_chat)

    def listen(self, callback: Listener, *, for_chat: bool = True) -> Callable[[], None]:
        """Add a listener, from any thread. Returns what removes it; one more event may still arrive."""
        token = object()
        with self._lock:
            if for_chat:
                self._for_chat.add(token)
            self._listeners = {**self._listeners, token: callback}

        def stop_listening() -> None:
            with self._lock:
                self._for_chat.discard(token)
                self._listeners = {key: each for key, each in self._listeners.items() if key is not token}

        return stop_listening

    def publish(self, entry: Entry, history_id: int | None) -> None:
        """Give each listener the object that `farm events --json` prints."""
        self._sequence += 1
        if not (listeners := self._listeners):
            return
        event = vars(entry) | {
            "id": history_id,
            "sequence": self._sequence,
            "time": iso_time(entry.time),
            "data": dict(entry.data),
        }
        for callback in listeners.values():
            try:
                callback(event)
            except (Exception, SystemExit):
                log.exception("a listener raised", kind=entry.kind)
