"""The base of the owners: each is the only writer of one topic's state."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from math import inf
from typing import Any, ClassVar, Generic, TypeVar, get_args

from farm.model.frozen import Frozen
from farm.runtime.context import Context

S = TypeVar("S", bound="State")
F = TypeVar("F", bound=Callable[..., object])

Handler = Callable[[Any, Any], object]
"""A part's method, unbound."""


class Scope(IntEnum):
    """Whose `ObjectMessage` a handler gets. Each includes those before it."""

    OWN = 0
    WATCHED = 1
    ANY = 2


def handles(*kinds: type, own: bool = False, watched: bool = False) -> Callable[[F], F]:
    """Mark a method as the handler of these server messages, commands or events.

    With `own`, it gets an `ObjectMessage` only if that is about the own character, and with `watched` also
    if it is about an object in `Context.watched`. One that no handler wants is not even decoded.
    """

    def mark(method: F) -> F:
        method.__dict__["handles"] = kinds
        method.__dict__["scope"] = Scope.WATCHED if watched else Scope.OWN if own else Scope.ANY
        return method

    return mark


class Part:
    """Something in a session that handles messages, commands and events, and may have a timer."""

    needs_character: ClassVar[bool] = True
    """If so, it gets no message while no character plays: stragglers must not refill it."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @property
    def deadline(self) -> float:
        """When to call `on_deadline`. It may depend only on own state, phase and `Context.settle`."""
        return inf

    def on_deadline(self) -> None:
        """Called once `deadline` has come."""

    @classmethod
    def handlers(cls) -> Iterator[tuple[type, Handler, Scope]]:
        """Each kind, the function that takes it, and about which objects."""
        for name in dir(cls):
            for kind in getattr(function := getattr(cls, name), "handles", ()):
                yield kind, function, function.scope


class State(Frozen):
    """What an owner shows the others. With no arguments it is what holds before anything is known."""


class Owner(Part, Generic[S]):
    """Keeps one `State`, which is also its snapshot."""

    empty: S
    wakes_planner: ClassVar[bool] = True
    """Whether the planner must see a change at once. If not, it gets one within a few seconds."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in vars(cls).get("__orig_bases__", ()):
            cls.empty = get_args(base)[0]()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state = self.empty
        self.revision = 0
        """Rises with every change, and only then."""
        self.clear()

    def snapshot(self) -> S:
        return self.state

    def reset(self) -> None:
        """Forget everything. Called whenever the generation rises; it can be repeated."""
        self.become(self.empty)
        self.clear()

    def clear(self) -> None:
        """Give whatever it keeps outside `state` its first value: at the start, and at each `reset`."""

    def matters_to_planner(self, before: S, after: S) -> bool:
        """Override this where only some changes should wake the planner."""
        return before != after

    def update(self, **changes: object) -> None:
        state = object.__new__(type(self.state))
        # As `dataclasses.replace`, in a fifth of the time.
        state.__dict__.update(self.state.__dict__, **changes)
        self.become(state)

    def become(self, state: S) -> None:
        if state != self.state:
            before, self.state = self.state, state
            self.changed(quietly=not (self.wakes_planner and self.matters_to_planner(before, state)))

    def changed(self, *, quietly: bool = False) -> None:
        """Count a change. An owner that keeps something outside `state` calls this itself."""
        context = self.context
        self.revision += 1
        if quietly:
            context.quiet_revision += 1
            if context.changes_due_at < context.timers_at:  # noqa: PLR1730 - `min` is slower
                context.timers_at = context.changes_due_at
        else:
            context.planner_revision += 1
            context.timers_at = -inf
