"""The threads on which users' behaviours run, and the actor that watches over them."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

import pykka

from actors.coordinator import Journal
from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.inbox import InboxFullError, Latest
from actors.shared import SharedActor
from farm.behaviours.hosted import Hosted, Services
from farm.behaviours.loading import Recipe, Recipes
from farm.behaviours.mailbox import seconds_until
from farm.behaviours.problems import State
from farm.metrics.live_state import BehaviourFigures, LiveState
from farm.model.entry import Entry
from farm.model.events import BehaviourProblem, FellowshipChanged

WATCH_INTERVAL = 0.5
STOPPING_WATCH_INTERVAL = 0.02


class Host:
    """One account's behaviours, which take turns on one thread.

    A thread cannot be killed. One that is stuck is left behind as a daemon, and another takes over.
    """

    def __init__(
        self, label: str, services: Services, record: Callable[[str, dict[str, object]], None]
    ) -> None:
        self.hosted: tuple[Hosted, ...] = ()
        self._label = label
        self._condition = threading.Condition()
        self._new = partial(
            Hosted, label, condition=self._condition, services=services, record=partial(record, label)
        )
        self._thread: threading.Thread | None = None
        self._running: dict[Hosted, threading.Thread] = {}

    def configure(self, recipes: Sequence[Recipe]) -> None:
        """Stop the behaviours that are no longer wanted, then start the new. Others notice nothing."""
        with self._condition:
            missing = list(recipes)
            for each in self.hosted:
                if not each.retiring and each.recipe in missing:
                    each.recipe = missing.pop(missing.index(each.recipe))
                else:
                    each.retire()
            self.hosted += tuple(map(self._new, missing))
            if self._thread is None:
                self._take_new_thread()
            self._condition.notify_all()

    def watch(self, now: float) -> None:
        stuck = [each for each in self.hosted if each.watch(now)]
        with self._condition:
            self.hosted = tuple(each for each in self.hosted if not each.done)
            current = next((each for each, thread in self._running.items() if thread is self._thread), None)
            held_up = any(each.late_to_stop(now) for each in self.hosted if each not in self._running)
            if current and (current in stuck or held_up):
                self._take_new_thread()
            if not self.hosted:
                self._thread = None
                self._condition.notify_all()

    def settle(self, timeout: float) -> float:
        """Wait until all that is due has run, and return when a timer is next due. Raises `TimeoutError`."""

        def idle() -> bool:
            return not self._running and all(each.due_at > time.monotonic() for each in self.hosted)

        with self._condition:
            self._condition.notify_all()
            if not self._condition.wait_for(idle, timeout):
                raise TimeoutError(", ".join(each.recipe.config.use for each in self._running))
            return min((each.next_timer_at for each in self.hosted), default=inf)

    def _take_new_thread(self) -> None:
        self._thread = threading.Thread(target=self._work, name=f"behaviours of {self._label}", daemon=True)
        self._thread.start()

    def _work(self) -> None:
        while hosted := self._next():
            hosted.step()
            with self._condition:
                del self._running[hosted]
                self._condition.notify_all()

    def _next(self) -> Hosted | None:
        """Wait for something to do. None once this thread is no longer wanted."""
        with self._condition:
            while self._thread is threading.current_thread():
                idle = [each for each in self.hosted if each not in self._running]
                first = min(idle, key=lambda each: each.due_at, default=None)
                due_at = first.due_at if first else inf
                if first and due_at <= time.monotonic():
                    self._running[first] = self._thread
                    return first
                self._condition.wait(seconds_until(due_at))
        return None


class Configure(Latest):
    """The behaviours that are wanted from now on."""

    recipes: Recipes


class StopBehaviours(Latest):
    """Stop every behaviour, and then the supervisor."""


@dataclass(frozen=True)
class _Logged:
    entry: Entry
    history_id: int | None


@dataclass(frozen=True, kw_only=True)
class FarmParts:
    """What the supervisor has of the farm."""

    services: Services
    feed: Feed
    journal: Journal
    live: LiveState
    hosts: dict[str, Host]
    """The supervisor fills it, and the status reads it."""
    on_stopped: Callable[[], None]
    on_failure: Callable[[str], None]


class Supervisor(SharedActor):
    """Hands each account's events to its behaviours, and notices those that hang. It runs no user's code."""

    def __init__(self, dispatcher: Dispatcher, farm: FarmParts, recipes: Recipes) -> None:
        super().__init__(dispatcher)
        self._farm = farm
        self._hosts = farm.hosts
        self._stop_listening: Callable[[], None] | None = None
        self._stopping = False
        self._first_recipes = recipes

    def __str__(self) -> str:
        return "the behaviours' supervisor"

    def on_start(self) -> None:
        self._configure(self._first_recipes)
        self.deadline = self.dispatcher.clock.now()

    def on_receive(self, message: object) -> None:
        match message:
            case _Logged(entry, history_id):
                self._farm.feed.publish(entry, history_id)
            case Configure(recipes) if not self._stopping:
                self._configure(recipes)
            case StopBehaviours():
                self._stopping = True
                self._configure({})

    def on_tick(self) -> None:
        for label, host in list(self._hosts.items()):
            host.watch(time.monotonic())
            if not host.hosted:
                del self._hosts[label]
        if self._hosts:
            interval = STOPPING_WATCH_INTERVAL if self._stopping else WATCH_INTERVAL
            self.deadline = self.dispatcher.clock.now() + interval
            return
        self.deadline = inf
        if self._stop_listening:
            self._stop_listening()
            self._stop_listening = None
        if self._stopping:
            self._farm.on_stopped()
            self.stop()

    def on_crash(self, error: str) -> None:
        self._farm.on_failure(f"{self} failed with {error}")

    def _configure(self, recipes: Recipes) -> None:
        if recipes and not self._stop_listening:
            self._stop_listening = self._farm.feed.listen(self._route)
        for label in recipes.keys() - self._hosts.keys():
            self._hosts[label] = Host(label, self._farm.services, self._record)
        for label, host in self._hosts.items():
            host.configure(recipes.get(label, ()))

    def _route(self, event: dict[str, Any]) -> None:
        # A behaviour that raised at the news of its own problem would never hear the end of it.
        if event["kind"] == BehaviourProblem.kind:
            return
        if (event["account"], event["character"]) in self._farm.live.status.visited:
            return
        for copy in self._for_each_fellow(event) if event["kind"] == FellowshipChanged.kind else [event]:
            if host := self._hosts.get(copy["account"]):
                for each in host.hosted:
                    each.offer(copy)

    def _for_each_fellow(self, event: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Copy a fellowship's change for each member. It is logged once, under the one who saw it."""
        accounts = self._farm.live.status.accounts
        server = next((each.server for each in accounts if each.account == event["account"]), None)
        names = {*event["data"]["members"], *event["data"]["left"]}
        return [
            {
                **event,
                "account": each.account,
                "generation": each.generation,
                "character": each.character.name,
            }
            for each in accounts
            if each.server == server and each.character and each.character.name in names
        ]

    def _record(self, label: str, data: dict[str, object]) -> None:
        """Log a behaviour's problem to history and the feed. Any thread may call this."""
        entry = Entry(time=time.time(), kind=BehaviourProblem.kind, account=label, data=data)
        history_id = self._farm.journal.log(entry)
        with suppress(pykka.ActorDeadError, InboxFullError):
            self.actor_ref.tell(_Logged(entry, history_id))


def figures_of(hosts: Mapping[str, Host]) -> dict[tuple[str, str], BehaviourFigures]:
    """Each behaviour's figures, by label and `use`. A second of the same `use` gets `#2`."""
    figures = {}
    for label, host in list(hosts.items()):
        seen: Counter[str] = Counter()
        for each in host.hosted:
            if not each.retiring:
                seen[use := each.recipe.config.use] += 1
                figures[label, use if seen[use] == 1 else f"{use}#{seen[use]}"] = each.figures()
    return figures


def add_behaviours(status: dict[str, Any], hosts: Mapping[str, Host]) -> None:
    """Put each account's behaviours into a status. A problem is its reason, unless it has another."""
    for account in status["accounts"]:
        host = hosts.get(account["account"])
        logs = [each.problems for each in host.hosted if not each.retiring] if host else []
        account["behaviours"] = [problems.to_json() for problems in logs]
        lasting_first = sorted(logs, key=lambda problems: problems.state is State.RUNNING)
        complaints = [problems.complaint for problems in lasting_first if problems.complaint]
        account["reason"] = account["reason"] or next(iter(complaints), None)
