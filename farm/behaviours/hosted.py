"""One behaviour of one account: its life, its timers, and the calls into its code."""

import inspect
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

import structlog

from farm.api import Behaviour, Bot, Event, Metrics, StateChanged, Store, TellCommand, Timer
from farm.api.behaviour import instantiate
from farm.behaviours.loading import Recipe, conceal, describe
from farm.behaviours.mailbox import Interrupted, Mailbox
from farm.behaviours.problems import Problem, ProblemLog, Record, State
from farm.behaviours.stores import Stores
from farm.behaviours.timers import ScheduledCall, TimerClock
from farm.control.requests import Handler, Request, Responder
from farm.metrics.live_state import BehaviourFigures
from farm.model.phase import Phase

HANG_AFTER = 30.0
STOP_GRACE = 2.0
SAVE_TIMEOUT = 1.0
"""How long a request waits for the store to reach the disk. Once one has in vain, none does until it has."""

_AT_ONCE = -inf


@dataclass(frozen=True)
class Services:
    """What a farm gives to all its behaviours."""

    handle: Handler
    stores: Stores
    clock: TimerClock


class Hosted:
    """Runs one behaviour. Its host calls `step` at `due_at`, one thread at a time; nothing else blocks."""

    def __init__(
        self, label: str, recipe: Recipe, condition: threading.Condition, services: Services, record: Record
    ) -> None:
        self.recipe = recipe
        self.metrics = Metrics()
        self._log = structlog.get_logger().bind(account=label, behaviour=recipe.config.use)
        self.problems = ProblemLog(recipe.config.use, self._log, record)
        self.stop_by = inf
        self.done = False
        """It has stopped as it was asked to, or its time for that is up."""
        self._condition = condition
        self._services = services
        self._clock = services.clock
        self._mailbox = Mailbox(condition, self._save_and_handle, self.problems)
        self._bot = Bot(self._mailbox, label)
        self._behaviour: Behaviour | None = None
        self._store: Store | None = None
        self._timers: list[ScheduledCall] = []
        self._disk_keeps_up = True
        self._calls = 0
        self._seconds = 0.0
        self._call: tuple[str, float] | None = None
        """The hook that is running, and since when."""
        self._stay = 0
        """The latest generation in which the character was in the world."""
        self._in_world = False

    @property
    def retiring(self) -> bool:
        return self.stop_by < inf

    @property
    def due_at(self) -> float:
        if self.done or self._ended:
            return inf
        if self.retiring or self._behaviour is None:
            return _AT_ONCE
        return min(self._mailbox.oldest, self._clock.real_time(self.next_timer_at))

    @property
    def next_timer_at(self) -> float:
        """When a timer is next due, on the timers' clock."""
        with self._condition:
            return inf if self._ended else min((timer.due_at for timer in self._timers), default=inf)

    @property
    def commands(self) -> Sequence[TellCommand]:
        return self.recipe.commands

    @property
    def store(self) -> Store:
        self._store = self._services.stores.of(self._bot.label, self.recipe.config.use)
        return self._store

    def figures(self) -> BehaviourFigures:
        return BehaviourFigures(
            state=self.problems.state.value,
            calls=self._calls,
            seconds=self._seconds,
            errors=self.problems.errors,
            dropped=self.problems.dropped,
            counts=self.metrics.counts.copy(),
            gauges=self.metrics.gauges.copy(),
        )

    def offer(self, published: Mapping[str, Any]) -> None:
        if not (self.retiring or self._ended):
            self._mailbox.put(published)

    def retire(self) -> None:
        """Interrupt what it waits for, and have `on_stop` called."""
        with self._condition:
            if not self.retiring:
                self.stop_by = time.monotonic() + STOP_GRACE
                self._mailbox.interrupted = True
                self.done = self._ended
                self._condition.notify_all()

    def late_to_stop(self, now: float) -> bool:
        """Whether half of its time to stop has gone."""
        return now >= self.stop_by - STOP_GRACE / 2

    def watch(self, now: float) -> bool:
        """Report a call that takes too long. True if its thread should be given up."""
        hook, since = self._call or ("", inf)
        if not self.done and now >= self.stop_by:
            with self._condition:
                self.done = self._mailbox.interrupted = True
                self._condition.notify_all()
            detail = f"it did not stop within {STOP_GRACE:g} s" + (f", being in {hook}" if hook else "")
            self.problems.report(Problem.HUNG, detail, hook="stop")
            return True
        with self._condition:
            since = max(since if self._call else inf, self._mailbox.waited_until)
            hangs = self.problems.state is State.RUNNING and now >= since + HANG_AFTER
            if hangs:
                self.problems.state = State.HUNG
        if hangs:
            self.problems.report(Problem.HUNG, f"{hook} has not returned for {HANG_AFTER:g} s", hook=hook)
        return hangs

    def step(self) -> None:
        """Do the one thing that is due."""
        if self.retiring:
            self._stop()
        elif self._behaviour is None:
            self._run("on_start", self._start, fatal=True)
            self._run("on_enter_world", self._catch_up, counted=False)
        elif timer := self._next_timer():
            self._fire(timer)
        elif event := self._mailbox.next_event():
            self._deliver(event)

    @property
    def _ended(self) -> bool:
        return self.problems.state in {State.FAILED, State.EXITED}

    def _start(self) -> None:
        self._behaviour = instantiate(self.recipe.cls, self.recipe.settings, self._log, self)
        self._behaviour.on_start(self._bot)

    def _catch_up(self) -> None:
        snapshot = self._bot.snapshot()
        self._follow(snapshot.state, snapshot.generation)

    def _stop(self) -> None:
        with self._condition:
            self._mailbox.interrupted = self.done
        if self._behaviour:
            self._hook("on_stop")
        with self._condition:
            self.done = self._mailbox.interrupted = True
            self._condition.notify_all()

    def show_problem(self, problem: str | None) -> None:
        self.problems.shown = problem and conceal(str(problem), self.recipe.config.settings)

    def schedule(self, delay: float, interval: float | None, callback: Callable[[Bot], object]) -> Timer:
        timer = ScheduledCall(
            self._clock.now() + max(0, delay), interval, callback, self._timers, self._condition
        )
        with self._condition:
            self._timers.append(timer)
            self._condition.notify_all()
        return timer

    def _next_timer(self) -> ScheduledCall | None:
        """The timer to fire next, unless an event fell due before it."""
        with self._condition:
            timer = min(self._timers, key=lambda each: each.due_at, default=None)
            latest = min(time.monotonic(), self._mailbox.oldest)
            return timer if timer and self._clock.real_time(timer.due_at) <= latest else None

    def _fire(self, timer: ScheduledCall) -> None:
        self._run("a timer", partial(timer.callback, self._bot))
        if timer.interval is None:
            timer.cancel()
        else:
            timer.due_at = self._clock.now() + timer.interval

    def _deliver(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._follow(event.state, event.generation or 0)
        elif event.hook:
            self._hook(event.hook, event)
        self._hook("on_event", event)

    def _follow(self, state: str, generation: int) -> None:
        """Call the hooks for entering and leaving. A stay is one generation, portal space included."""
        if self._in_world and (generation > self._stay or state == Phase.LOGGING_OFF):
            self._in_world = False
            self._hook("on_leave_world")
        if state == Phase.IN_WORLD and generation > self._stay:
            self._in_world, self._stay = True, generation
            self._hook("on_enter_world")

    def _hook(self, name: str, *event: Event) -> None:
        """Call a hook, if the behaviour has its own."""
        if inspect.getattr_static(self._behaviour, name, None) is not vars(Behaviour).get(name):
            self._run(name, lambda: getattr(self._behaviour, name)(self._bot, *event))

    def _run(
        self, hook: str, call: Callable[[], object], *, fatal: bool = False, counted: bool = True
    ) -> None:
        if self._ended or self._mailbox.interrupted:
            return
        began = time.monotonic()
        self._call = hook, began
        error = _outcome_of(call)
        unsaved = _outcome_of(partial(self._save, 0))
        error = error or unsaved
        if counted:
            self._calls += 1
            self._seconds += time.monotonic() - began
        with self._condition:
            self._call = None
            if isinstance(error, SystemExit):
                self.problems.state = State.EXITED
            elif error and fatal:
                self.problems.state = State.FAILED
            elif not self._ended:
                self.problems.state = State.RUNNING
            self.done |= self._ended and self.retiring
        if error:
            self._report(hook, error)

    def _save(self, timeout: float) -> bool:
        return self._store is None or self._store.save(timeout)

    def _save_and_handle(self, request: Request, respond: Responder) -> None:
        """Have the store on disk first, so that nobody is told of what a crash could still undo."""
        self._disk_keeps_up = self._save(SAVE_TIMEOUT if self._disk_keeps_up else 0)
        self._services.handle(request, respond)

    def _report(self, hook: str, error: BaseException) -> None:
        config = self.recipe.config
        source = getattr(sys.modules.get(self.recipe.cls.__module__), "__file__", None)
        self.problems.errors += 1
        self.problems.report(
            Problem.EXITED if isinstance(error, SystemExit) else Problem.RAISED,
            f"{hook} raised {describe(error, config, source)}",
            hook=hook,
            trace=conceal("".join(traceback.format_exception(error)), config.settings),
        )


def _outcome_of(call: Callable[[], object]) -> BaseException | None:
    try:
        call()
    except Interrupted:
        pass
    except BaseException as error:  # noqa: BLE001 - nothing that users' code raises may end the thread
        return error
    return None
