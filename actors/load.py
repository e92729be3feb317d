"""The actor around a load test's runner: it asks the coordinator for what is due, and listens."""

import contextlib
import json
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from math import inf
from typing import Any

import pykka

from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.inbox import InboxFullError, tell_if_alive
from actors.messages import Asked
from actors.shared import SharedActor
from farm.control.protocol import RequestError, result_of
from farm.control.requests import Responder
from farm.loadtest.runner import HEARD, Ask, Closing, ScenarioRunner
from farm.loadtest.timing import Request
from farm.metrics.live_state import LiveState
from farm.requests.verbs import parse_verb

ASK_AGAIN_AFTER = 0.005
# Rounding must not leave the time a hair short of a deadline that has come.
_ROUNDING_SLACK = 1e-9


@dataclass(frozen=True)
class _Heard:
    event: dict[str, Any]
    at: float


@dataclass(frozen=True)
class _Answered:
    request: Request
    reply: bytes
    at: float


class Load(SharedActor):
    """Runs a load test. It begins no earlier than the Unix time `not_before`, and stops at the end."""

    # A lost message would pass for the server's failure. They are taken as fast as the coordinator can send.
    inbox_bound = messages_per_turn = 1_000_000

    def __init__(  # noqa: PLR0913
        self,
        dispatcher: Dispatcher,
        runner: ScenarioRunner,
        *,
        coordinator: pykka.ActorRef[Any],
        feed: Feed,
        live: LiveState,
        on_failure: Callable[[str], None],
        not_before: float = 0.0,
    ) -> None:
        super().__init__(dispatcher)
        self._runner = runner
        self._coordinator = coordinator
        self._live = live
        self._report_failure = on_failure
        self._not_before = not_before
        self._origin = dispatcher.clock.now()
        self._unsent: deque[Ask] = deque()
        self._stop_listening = feed.listen(self._overhear, for_chat=False)

    def __str__(self) -> str:
        return "load test"

    def on_start(self) -> None:
        clock = self.dispatcher.clock
        self._origin = clock.now() + max(0.0, self._not_before - clock.unix_time())

    def on_receive(self, message: object) -> None:
        match message:
            case _Heard(event, at):
                self._runner.hear(event, at)
            case _Answered(request, reply, at):
                self._runner.answered(request, at, _failure_in(reply))

    def on_tick(self) -> None:
        runner = self._runner
        runner.take_marks(self._origin)
        self._unsent += runner.poll(self._now(), self._live.accounts)
        with contextlib.suppress(InboxFullError, pykka.ActorDeadError):
            while self._unsent:
                self._ask(self._unsent[0])
                self._unsent.popleft()
        again = self._now() + ASK_AGAIN_AFTER if self._unsent else inf
        self.deadline = self._origin + min(runner.deadline, again)
        if runner.over:
            self.stop()

    def on_stop(self) -> None:
        self._stop_listening()
        live = self._live
        self._runner.take_marks(self._origin)
        self._runner.close(
            self._now(), Closing(live.totals(), live.tick_lateness.buckets(), live.events_dropped)
        )

    def on_crash(self, error: str) -> None:
        self._report_failure(f"the load test failed with {error}")
        self.on_stop()

    def _now(self) -> float:
        return self.dispatcher.clock.now() - self._origin + _ROUNDING_SLACK

    def _ask(self, ask: Ask) -> None:
        respond = Responder(None, partial(self._reply, ask.request))
        self._coordinator.tell(Asked(parse_verb(ask.command, ask.arguments), respond, inf))

    def _reply(self, request: Request | None, reply: bytes) -> None:
        if request:
            tell_if_alive(self.actor_ref, _Answered(request, reply, self._now()))

    def _overhear(self, event: dict[str, Any]) -> None:
        if event["kind"] in HEARD:
            # An event can wait for the planner's next pass, but it carries the time when it happened.
            age = self.dispatcher.clock.unix_time() - datetime.fromisoformat(event["time"]).timestamp()
            tell_if_alive(self.actor_ref, _Heard(event, self._now() - max(0.0, age)))


def _failure_in(reply: bytes) -> str | None:
    try:
        answer: Any = result_of(json.loads(reply))
    except RequestError as error:
        return str(error)
    return next((result["detail"] for result in answer["results"] if not result["ok"]), None)
