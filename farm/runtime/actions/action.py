"""The base of the actions: small state machines, each with a deadline and exactly one result."""

from collections.abc import Callable
from math import inf
from typing import ClassVar

from farm.model.events import Event
from farm.runtime.context import Context
from farm.runtime.notices import Replies
from farm.runtime.owner import Part
from farm.runtime.signals import Note, Outcome
from farm.wire.position import Position

SILENCE_TIMEOUT = 60.0
"""After so many seconds an action that waits behind pings fails, though they are not answered either."""
STORE_TIMEOUT = 1.0
"""The most seconds for which a request waits for its record. A locked database must not prevent it."""


class Doubt(Note):
    """The running action's `in_doubt` has changed. It is stored, so that it outlives a kill of the farm."""

    deed: Event | None

    @property
    def subject(self) -> type:
        return Doubt


class Action(Part):
    """Occupies the character from `start` until `done` or `fail`.

    Its methods that are marked with `@handles` get their messages only during that time.
    """

    kind: ClassVar[str]
    """One word for it, as `status` and the metrics show it."""
    is_hurried = True
    """Whether every datagram must be read at once. If not, game events still are, and all before a timer."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.on_end: Callable[[Outcome], None] = _ignore
        """The slot sets it."""
        self.aftermath = 0.0
        """The seconds for which the server may go on with the action after it has read all of its messages.

        If this is not zero when the action ends, the next action waits for that.
        """
        self._in_doubt: Event | None = None
        self._limit = inf, ""
        self._timer: tuple[float, Callable[[], None]] | None = None
        self._afters = 0

    @property
    def doing(self) -> str:
        """The action in words that can follow "already", such as "recalling to the house"."""
        raise NotImplementedError

    @property
    def interruptible(self) -> bool:
        """Whether it can end now without leaving the server busy with it."""
        return False

    @property
    def in_doubt(self) -> Event | None:
        """The unconfirmed event of a request that cannot be undone, for as long as no answer has come.

        If the action, the session or the farm ends meanwhile, history gets it, and a failure warns of it.
        """
        return self._in_doubt

    @in_doubt.setter
    def in_doubt(self, deed: Event | None) -> None:
        self._in_doubt = deed
        self.context.publish(Doubt(deed))
        if deed:
            self.context.held_until = self.context.now + STORE_TIMEOUT

    def log_doubt(self) -> Event | None:
        """No answer will be heard any more, so publish the unconfirmed event, if any. Return it."""
        if deed := self.in_doubt:
            self.in_doubt = None
            self.context.publish(deed)
        return deed

    def check(self) -> None:
        """Raise `RefusedError` if it cannot start now. This is called just before `start`."""

    def start(self) -> None:
        """Send the first message, or set the first timer."""
        raise NotImplementedError

    def interrupt(self, reason: str) -> None:
        """End now, which is asked only while it is `interruptible`."""
        self.fail(reason)

    def disturbed(self, cause: str) -> None:
        """The character has died, is logging off or was teleported. Most actions fail at that."""
        self.fail(cause)

    def teleported(self) -> None:
        """The character has entered portal space."""
        self.disturbed("the character was teleported")

    def arrived(self) -> None:
        """The character has left portal space."""

    def ordered_to(self, goal: Position, radius: float) -> None:
        """The server has ordered a walk. Only an action that may move the character obeys."""

    def done(self, detail: str, **data: object) -> None:
        self.on_end(Outcome(ok=True, detail=detail, data=data))

    def fail(self, detail: str, **data: object) -> None:
        self.on_end(Outcome(ok=False, detail=detail, data=data))

    def close(self) -> None:
        """Drop the references that lead back to it, so that it is freed with no garbage collection."""
        self.on_end = _ignore
        self.cancel_after()

    def fail_at(self, moment: float, reason: str) -> None:
        """Set the deadline, in place of any earlier one."""
        self._limit = moment, reason

    def expect_answer(self, seconds: float) -> None:
        """Set the deadline for the answer to a request."""
        self.fail_at(self.context.now + seconds, f"no answer came within {seconds:.0f} s")

    def limit_silence(self) -> None:
        """Set the deadline of an action whose other limits are calls of `after`."""
        context = self.context
        self.fail_at(context.now + SILENCE_TIMEOUT + context.patience.extra, "the server stopped answering")

    def call_at(self, moment: float, then: Callable[[], None]) -> None:
        """Set the action's one timer, in place of any earlier one."""
        self._timer = moment, then

    def cancel_call(self) -> None:
        self._timer = None

    def after(self, seconds: float, then: Callable[[], None]) -> None:
        """Call `then` once all that the server has sent in that time is here, in place of an earlier call."""
        self._afters += 1
        turn, context = self._afters, self.context

        def caught_up(_: Replies) -> None:
            if turn == self._afters:
                # The slot fires no timer of an action that has ended.
                self.call_at(context.now, then)

        self.call_at(context.now + seconds, lambda: context.settle(caught_up))

    def cancel_after(self) -> None:
        """Cancel the timer, and a call of `after` that already waits for the server."""
        self._afters += 1
        self.cancel_call()

    @property
    def deadline(self) -> float:
        return min(self._limit[0], self._timer[0] if self._timer else inf)

    def on_deadline(self) -> None:
        if self._timer and self._timer[0] <= self._limit[0]:
            (_, then), self._timer = self._timer, None
            then()
        else:
            self.fail(self._limit[1])


def _ignore(_: Outcome) -> None:
    pass
