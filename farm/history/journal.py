"""What waits to be committed: the one thing that the coordinator and the History actor share."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import count

from farm.model.entry import Entry
from farm.model.facts import Change, Fact
from farm.runtime.world.holdings import Holdings

MAX_QUEUED_EVENTS = 50_000
MAX_CALLBACKS = 1000


@dataclass(frozen=True)
class Batch:
    """What was waiting at one moment."""

    entries: Sequence[Entry]
    changes: Sequence[Change]
    holdings: Sequence[Holdings]
    callbacks: Mapping[int, Callable[[], None]]
    """By serial number."""
    complete: bool
    """Whether no event was left out."""


class Journal:
    """Takes events and changes from any thread and never waits for the database.

    `wake` is called when there is something to commit, and then not again before `settle`.
    """

    def __init__(self, wake: Callable[[], None], capacity: int = MAX_QUEUED_EVENTS) -> None:
        self.written = 0
        """Events committed."""
        self.dropped = 0
        """Events refused because the queue was full, or lost because the writer had ended."""
        self.queued = 0
        """Events not yet committed."""
        self.obstacle: str | None = None
        """Why the writer is behind, from its first refusal until it has caught up."""
        self.warnings: Sequence[str] = ()
        """What has happened to the state folder's files, in words. The writer replaces it whole."""
        self._wake = wake
        self._capacity = capacity
        self._lock = threading.RLock()
        self._entries: list[Entry] = []
        # Only the last change to each fact is kept, so these need no bound and none is ever refused.
        self._changes: dict[tuple[type[Fact], object], Change] = {}
        self._holdings: dict[tuple[str, int], Holdings] = {}
        self._callbacks: dict[int, Callable[[], None]] = {}
        self._serials = count()
        self._last_id: int | None = None
        self._awake = False
        self._closed = False

    def number_after(self, last_id: int) -> None:
        """From now on, give each event its id as it is logged, instead of leaving that to the commit."""
        with self._lock:
            self._last_id = last_id

    def together(self) -> AbstractContextManager[object]:
        """Keep the writer from taking a batch meanwhile, so that one commit has what is logged and stored."""
        return self._lock

    def log(self, entry: Entry) -> int | None:
        """Append an event to history and return its id, or count it as dropped and give it none."""
        with self._lock:
            if self._closed or self.queued >= self._capacity:
                self.dropped += 1
                return None
            if self._last_id is not None:
                self._last_id += 1
                entry = replace(entry, id=self._last_id)
            self._entries.append(entry)
            self.queued += 1
        self._wake_if_needed()
        return entry.id

    def store(self, changes: Sequence[Change], on_commit: Callable[[], None] | None = None) -> None:
        """Change stored facts.

        `on_commit` is called on the writer's thread once these changes, and all that was logged or stored
        before them, are committed. It is never called if the writer ends first, or if `MAX_CALLBACKS` later
        ones come to wait behind it: any of those says as much.
        """
        with self._lock:
            if self._closed:
                return
            self._changes.update((_subject(change), change) for change in changes)
            if on_commit is not None:
                self._callbacks[next(self._serials)] = on_commit
                if len(self._callbacks) > MAX_CALLBACKS:
                    del self._callbacks[next(iter(self._callbacks))]
        self._wake_if_needed()

    def store_holdings(self, holdings: Sequence[Holdings]) -> None:
        """Replace these characters' stored items. As of a fact, only the latest waits."""
        with self._lock:
            self._holdings.update((each.key, each) for each in holdings)
        self._wake_if_needed()

    @property
    def unstored(self) -> int:
        """How many changed facts are not yet committed."""
        return len(self._changes)

    def pending(self, most_events: int | None = None) -> Batch:
        """For the writer: what to commit. It stays queued until it is settled."""
        with self._lock:
            entries = tuple(self._entries[:most_events])
            complete = len(entries) == len(self._entries)
            callbacks = dict(self._callbacks) if complete else {}
            changes, holdings = tuple(self._changes.values()), tuple(self._holdings.values())
            return Batch(entries, changes, holdings, callbacks, complete)

    def settle(self, batch: Batch) -> None:
        """For the writer: `batch` is committed. Calls its callbacks, in order."""
        with self._lock:
            del self._entries[: len(batch.entries)]
            for serial in batch.callbacks:
                self._callbacks.pop(serial, None)
            for change in batch.changes:
                if self._changes[subject := _subject(change)] is change:
                    del self._changes[subject]
            for each in batch.holdings:
                if self._holdings[each.key] is each:
                    del self._holdings[each.key]
            self.written += len(batch.entries)
            self.queued = len(self._entries)
            self._awake = False
        for callback in batch.callbacks.values():
            callback()
        self._wake_if_needed()

    def close(self) -> None:
        """For the writer: accept nothing more."""
        with self._lock:
            self._closed = True

    def abandon(self) -> None:
        """For the writer: close, and count what is still queued as dropped."""
        with self._lock:
            self._closed = True
            self.dropped += self.queued
            self.queued = 0
            self._entries.clear()

    def _wake_if_needed(self) -> None:
        with self._lock:
            waiting = self._entries or self._changes or self._holdings or self._callbacks
            if self._awake or self._closed or not waiting:
                return
            self._awake = True
        self._wake()


def _subject(change: Change) -> tuple[type[Fact], object]:
    return type(change.fact), change.fact.key
