"""A mailbox with a bound. A bounded `queue.Queue` would block the sender, and nothing here may block."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, ClassVar, Generic, Self, TypeVar

import pykka

from farm.model.frozen import Frozen

T = TypeVar("T")


class Urgent(Frozen):
    """A message that overtakes the queue and is never refused. Its sender must send few.

    A message of any other class takes the same lane if it has a true `urgent`.
    """

    urgent: ClassVar[bool] = True


class Latest(Frozen):
    """A message that takes the place of a waiting one with the same key, and is never refused."""

    @property
    def key(self) -> Hashable:
        return type(self).__name__

    def replacing(self, older: Self) -> Self:  # noqa: ARG002
        """Merge this message with the waiting one that it replaces."""
        return self


def tell_if_alive(actor: pykka.ActorRef[Any], message: object) -> None:
    """Send a message that is of no use to an actor that has stopped."""
    with suppress(pykka.ActorDeadError):
        actor.tell(message)


class InboxFullError(Exception):
    """The actor has too many messages waiting, and this one was not taken."""


class Inbox(Generic[T]):
    """An actor's waiting messages. Any thread may put; only one takes."""

    def __init__(self, bound: int) -> None:
        self.refused = 0
        self._bound = bound
        self._lock = threading.Lock()
        self._urgent: deque[T] = deque()
        self._queue: OrderedDict[Hashable, T] = OrderedDict()
        self._ordinary: set[Hashable] = set()

    def __len__(self) -> int:
        return len(self._urgent) + len(self._queue)

    def put(self, item: T) -> None:
        with self._lock:
            if len(self._ordinary) >= self._bound:
                self.refused += 1
                raise InboxFullError
            key = object()
            self._ordinary.add(key)
            self._queue[key] = item

    def put_urgent(self, item: T) -> None:
        self._urgent.append(item)

    def put_latest(self, key: Hashable, item: T, merge: Callable[[T, T], T]) -> None:
        with self._lock:
            self._queue[key] = merge(self._queue[key], item) if key in self._queue else item

    def take(self) -> T | None:
        with self._lock:
            if self._urgent:
                return self._urgent.popleft()
            if not self._queue:
                return None
            key, item = self._queue.popitem(last=False)
            self._ordinary.discard(key)
            return item
