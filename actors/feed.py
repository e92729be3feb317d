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
    """Calls its listeners on the dispatcher's thread, so they must not block. They share each event."""

    def __init__(self) -> None:
        # Replaced as a whole, so that publishing takes no lock.
        self._listeners: dict[object, Listener] = {}
        self._lock = threading.Lock()
        self._for_chat: set[object] = set()

    @property
    def wants_chat(self) -> bool:
        """If not, chat and the server's messages need not leave their accounts."""
        return bool(self._for_chat)

    def listen(self, callback: Listener, *, for_chat: bool = True) -> Callable[[], None]:
        """For any thread. Returns what ends it; an event that is being published may still arrive."""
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
        if not (listeners := self._listeners):
            return
        event = vars(entry) | {
            "id": history_id,
            "time": iso_time(entry.time),
            "data": dict(entry.data),
        }
        for callback in listeners.values():
            try:
                callback(event)
            except (Exception, SystemExit):
                log.exception("a listener raised", kind=entry.kind)
