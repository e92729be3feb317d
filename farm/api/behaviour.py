"""The base of a user's code that runs inside the farm."""

from collections.abc import Callable
from math import isfinite
from typing import Any, ClassVar, Protocol

from structlog.typing import FilteringBoundLogger

from farm.api.bot import Bot
from farm.api.errors import UsageError
from farm.model.events import Chat, Death, Event, FellowshipChanged, Level, Tell

SHORTEST_INTERVAL = 0.01


class Timer(Protocol):
    """A call that `after` or `every` has scheduled."""

    def cancel(self) -> None:
        """Make no further call. It is harmless on a timer that has ended."""


Schedule = Callable[[float, float | None, Callable[[Bot], object]], Timer]
"""Takes the first delay, the interval if it repeats, and the callback."""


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

    _schedule: Schedule

    def after(self, seconds: float, callback: Callable[[Bot], object]) -> Timer:
        """Call `callback(bot)` once."""
        if not isfinite(seconds):
            raise UsageError("a delay must be a finite number of seconds")
        return self._schedule(seconds, None, callback)

    def every(self, seconds: float, callback: Callable[[Bot], object]) -> Timer:
        """Call `callback(bot)` after `seconds`, and again that long after each call has ended."""
        if not (isfinite(seconds) and seconds >= SHORTEST_INTERVAL):
            raise UsageError(f"an interval must be finite, and at least {SHORTEST_INTERVAL} s")
        return self._schedule(seconds, seconds, callback)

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

    def on_event(self, bot: Bot, event: Event) -> None:
        """Called for every event of the account, after the hook for its kind."""


def instantiate(
    cls: type[Behaviour], settings: object, log: FilteringBoundLogger, schedule: Schedule
) -> Behaviour:
    """Make an instance that has all it needs before its `__init__` runs, so none has to call `super`."""
    behaviour = cls.__new__(cls)
    vars(behaviour).update(settings=settings, log=log, _schedule=schedule)
    cls.__init__(behaviour)
    return behaviour
