"""The base of a user's code that runs inside the farm."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from math import isfinite
from typing import Any, ClassVar, Protocol

from structlog.typing import FilteringBoundLogger

from farm.api.bot import Bot
from farm.api.errors import UsageError
from farm.api.metrics import Metrics
from farm.api.store import Store
from farm.api.tell_commands import TellCommand
from farm.model.events import (
    Arrived,
    Chat,
    Death,
    Event,
    FellowshipChanged,
    LeaderLost,
    Level,
    RoundEnded,
    Tell,
)

SHORTEST_INTERVAL = 0.01


class Timer(Protocol):
    """A call that `after` or `every` has scheduled."""

    def cancel(self) -> None:
        """Make no further call. It is harmless on a timer that has ended."""


class Hosting(Protocol):
    """What the farm does for one behaviour."""

    metrics: Metrics

    @property
    def store(self) -> Store: ...

    @property
    def commands(self) -> Sequence[TellCommand]: ...

    def show_problem(self, problem: str | None) -> None: ...

    def schedule(self, delay: float, interval: float | None, callback: Callable[[Bot], object]) -> Timer: ...


class Behaviour:
    """Your code for one account, which runs inside the farm. Override the hooks that you need.

    Each account that names the class gets an instance of its own.
    Hooks and timers run one at a time on the account's thread, and may block. An exception is reported,
    and the next event is delivered as usual. An `__init__` takes no arguments, and can use `settings`.
    """

    Settings: ClassVar[Any] = None
    """Optionally a pydantic model, by which `farm check` and the start of a farm judge the settings."""

    settings: Any
    """An instance of `Settings`; without that, the config's table as a dict."""

    log: FilteringBoundLogger
    """Writes to the farm's log, naming the account and the behaviour."""

    _hosting: Hosting

    # A subclass may have a `store` or `metrics` of its own, which a `cached_property` gives way to.
    @cached_property
    def store(self) -> Store:
        """JSON values that outlast a reload and a restart, for this behaviour of this account."""
        return self._hosting.store

    @cached_property
    def metrics(self) -> Metrics:
        """Counts and gauges that the farm serves to Prometheus."""
        return self._hosting.metrics

    @classmethod
    def tell_commands(cls, settings: Any) -> Iterable[TellCommand]:  # noqa: ANN401, ARG003
        """Declare the tells that it takes as commands, so that `relay` never sends them on."""
        return ()

    def account_commands(self) -> Sequence[TellCommand]:
        """Return the commands of all the account's behaviours, and the farm's own."""
        return self._hosting.commands

    def show_problem(self, problem: str | None) -> None:
        """Have `farm status` show a problem until this is called with None. Any thread may call it."""
        self._hosting.show_problem(problem)

    def after(self, seconds: float, callback: Callable[[Bot], object]) -> Timer:
        """Call `callback(bot)` once."""
        if not isfinite(seconds):
            raise UsageError("a delay must be a finite number of seconds")
        return self._hosting.schedule(seconds, None, callback)

    def every(self, seconds: float, callback: Callable[[Bot], object]) -> Timer:
        """Call `callback(bot)` after `seconds`, and again that long after each call has ended."""
        if not (isfinite(seconds) and seconds >= SHORTEST_INTERVAL):
            raise UsageError(f"an interval must be finite, and at least {SHORTEST_INTERVAL} s")
        return self._hosting.schedule(seconds, seconds, callback)

    def on_start(self, bot: Bot) -> None:
        """Called first of all, usually before the login. If this raises, the behaviour ends."""

    def on_stop(self, bot: Bot) -> None:
        """Called at a reload that removes or changes it, or before the farm logs off. It has 2 s."""

    def on_enter_world(self, bot: Bot) -> None:
        """Called once for each stay in the world, also one that was under way at the start."""

    def on_leave_world(self, bot: Bot) -> None:
        """Called when a stay in the world has ended."""

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        """Called for a tell from a player or an NPC."""

    def on_chat(self, bot: Bot, chat: Chat) -> None:
        """Called for somebody else's line, nearby or on a channel."""

    def on_fellowship(self, bot: Bot, change: FellowshipChanged) -> None:
        """Called when the fellowship that the character is in, or was in until now, has changed."""

    def on_level(self, bot: Bot, level: Level) -> None:
        """Called when the character's level has changed."""

    def on_death(self, bot: Bot, death: Death) -> None:
        """Called when the character has died."""

    def on_arrived(self, bot: Bot, arrived: Arrived) -> None:
        """Called when the character has finished its route, or has caught up with a leader who stands."""

    def on_leader_lost(self, bot: Bot, lost: LeaderLost) -> None:
        """Called when the character has followed its leader as far as it can."""

    def on_round_ended(self, bot: Bot, ended: RoundEnded) -> None:
        """Called when a round of buffs that `bot.buff` began has ended, unless by a logoff."""

    def on_event(self, bot: Bot, event: Event) -> None:
        """Called for every event of the account, after the hook for its kind."""


def instantiate(
    cls: type[Behaviour], settings: object, log: FilteringBoundLogger, hosting: Hosting
) -> Behaviour:
    """Make an instance that has all it needs before its `__init__` runs, so none has to call `super`."""
    behaviour = cls.__new__(cls)
    vars(behaviour).update(settings=settings, log=log, _hosting=hosting)
    cls.__init__(behaviour)
    return behaviour
