"""A kind of `pykka.Actor` that shares the dispatcher's thread instead of having its own.

Beside the hooks for new kinds of actor, it needs private names of pykka. They are used nowhere else,
and they are why pykka is pinned to a minor version.
"""

import sys
import threading
from math import inf
from typing import Any, ClassVar, NamedTuple

import pykka
from pykka._envelope import Envelope
from pykka.messages import _ActorStop

from actors.dispatcher import Dispatcher, in_a_turn
from actors.inbox import Inbox, InboxFullError, Latest, Urgent

_TICK = object()


class _TurnOverError(Exception):
    """Leaves pykka's receive loop, which would otherwise wait for the next message."""


class _Future(pykka.ThreadingFuture[Any]):
    def get(self, *, timeout: float | None = None) -> Any:  # noqa: ANN401
        if in_a_turn():
            raise RuntimeError("an actor on the dispatcher must not wait for another")
        return super().get(timeout=timeout)


class _Mailbox:
    """pykka's view of an `Inbox`. During a turn it gives a limited number of messages, then one tick."""

    def __init__(self, actor: "SharedActor") -> None:
        self._actor = actor
        self._budget = -1
        self._lock = threading.Lock()
        self._closed = False

    def put(self, envelope: Envelope[Any], /) -> None:
        try:
            with self._lock:
                self._enqueue(envelope)
        except (InboxFullError, pykka.ActorDeadError):
            if envelope.reply_to is None:
                raise
            envelope.reply_to.set_exception()
        else:
            self._actor.dispatcher.schedule(self._actor)

    def close(self) -> None:
        """Refuse further messages. An actor can stop between pykka's check and the `put` after it."""
        with self._lock:
            self._closed = True

    def _enqueue(self, envelope: Envelope[Any]) -> None:
        if self._closed:
            raise pykka.ActorDeadError(f"{self._actor.actor_ref} has stopped")
        inbox, message = self._actor.inbox, envelope.message
        if getattr(message, "urgent", False) or isinstance(message, _ActorStop):
            inbox.put_urgent(envelope)
        elif isinstance(message, Latest) and envelope.reply_to is None:
            inbox.put_latest(message.key, envelope, _merge)
        else:
            inbox.put(envelope)

    def begin_turn(self, messages: int) -> None:
        self._budget = messages

    def get(self) -> Envelope[Any]:
        # A dead actor's messages are all taken at once, for pykka to fail those who wait for them.
        dead = self._actor.actor_stopped.is_set()
        if (self._budget > 0 or dead) and (envelope := self._actor.inbox.take()):
            self._budget -= 1
            return envelope
        if self._budget < 0:
            raise _TurnOverError
        self._budget = -1
        return Envelope(_TICK)

    def empty(self) -> bool:
        return not self._actor.inbox


def _merge(older: Envelope[Any], newer: Envelope[Any]) -> Envelope[Any]:
    return Envelope(newer.message.replacing(older.message))


class SharedActor(pykka.Actor):
    """Each turn handles waiting messages and then calls `on_tick`. None of its handlers may block.

    Unlike with a `ThreadingActor`, a stop overtakes waiting messages, `tell` raises `InboxFullError`
    beyond `inbox_bound`, and a failure in `on_start` reaches `on_failure` too.
    """

    messages_per_turn: ClassVar[int] = 64
    inbox_bound: ClassVar[int] = 1000

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__()
        self.dispatcher = dispatcher
        self.inbox: Inbox[Envelope[Any]] = Inbox(self.inbox_bound)
        self.deadline = inf
        """Set it to get a turn at that time."""
        self.occupied = False
        """While this is set, its turns are ticks alone, and its messages wait."""
        self.actor_inbox = self.actor_ref.actor_inbox = self._mailbox = _Mailbox(self)

    def on_tick(self) -> None:
        """Do the actor's own work, at the end of every turn."""

    def on_crash(self, error: str) -> None:
        """React to the actor's own failure, given the name of the exception's type."""

    def on_failure(self, kind: type[BaseException] | None, _error: object, _traceback: object) -> None:
        self.on_crash(kind.__name__ if kind else "an error")

    def take_turn(self) -> None:
        if not self.inbox and not self.actor_stopped.is_set():
            # Most turns have no message, and pykka's loop would add a third to their cost.
            try:
                self.on_tick()
            except BaseException as error:  # noqa: BLE001 - raised again inside that loop
                self.inbox.put_urgent(Envelope(_Raise(error)))
                self.occupied = False
            else:
                return
        self._mailbox.begin_turn(0 if self.occupied else self.messages_per_turn)
        try:
            self._actor_loop_running()
        except _TurnOverError:
            if self.inbox:
                self.dispatcher.schedule(self)
            return
        except BaseException:  # noqa: BLE001 - from `on_failure`, which pykka calls past `_handle_receive`
            self._handle_failure(*sys.exc_info())
        self.deadline = inf
        self._mailbox.close()
        self._actor_loop_teardown()
        self.dispatcher.living.discard(self)

    @staticmethod
    def _create_actor_inbox() -> Any:  # noqa: ANN401
        """Make no inbox: the mailbox needs its actor, so `__init__` makes it."""

    @staticmethod
    def _create_future() -> pykka.Future[Any]:
        return _Future()

    def _start_actor_loop(self) -> None:
        self.dispatcher.living.add(self)
        self.actor_ref.tell(_Start())

    def _handle_receive(self, message: object) -> object:
        try:
            if message is _TICK:
                self.on_tick()
            elif isinstance(message, _Start):
                self.on_start()
            elif isinstance(message, _Raise):
                raise message.error  # noqa: TRY301
            else:
                return super()._handle_receive(message)
        except Exception:
            raise
        except BaseException as error:
            # pykka would answer `sys.exit()` with a blocking `stop_all`, and deadlock this thread.
            raise RuntimeError(f"{type(error).__name__} in a handler") from error
        return None


class _Start(Urgent):
    pass


class _Raise(NamedTuple):
    error: BaseException
