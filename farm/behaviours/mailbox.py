"""A behaviour's link to its farm: the events that wait for it, and requests made within the process."""

import json
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import inf
from typing import Any, cast

from farm.api import Chat, Event, FarmError, Tell
from farm.api.link import deadline_after, public_errors
from farm.behaviours.breaker import QUIET, Breaker, Verdict
from farm.behaviours.problems import Problem, ProblemLog
from farm.control.protocol import encode_request, result_of
from farm.control.requests import Handler, Responder, parse_request
from farm.model.events import ECHO_OF_A_TELL, event_from

MAX_QUEUED_EVENTS = 1000

_RECENT = 20
_SPEECH = frozenset({"say", "tell", "cmd"})


class Interrupted(BaseException):
    """Unwinds a behaviour that is to stop. `except Exception` does not catch it."""


@dataclass(eq=False)
class _Queued:
    arrived_at: float
    published: Mapping[str, Any]

    @property
    def sender(self) -> object:
        return self.published["data"].get("sender")

    @cached_property
    def event(self) -> Event:
        """The typed event. It is made on the behaviour's thread, to spare the dispatcher."""
        return event_from(self.published)


class Mailbox:
    """Queues a behaviour's events. `condition` guards it and signals changes; no user code runs in it."""

    def __init__(self, condition: threading.Condition, handle: Handler, problems: ProblemLog) -> None:
        self.interrupted = False
        """While it is set, every request and every wait raises `Interrupted`."""
        self.waited_until = -inf
        """When the behaviour last waited here; infinity while it does. Such waiting is no hang."""
        self._condition = condition
        self._handle = handle
        self._problems = problems
        self._queue: deque[_Queued] = deque(maxlen=MAX_QUEUED_EVENTS)
        self._breaker = Breaker()

    @property
    def oldest(self) -> float:
        """When the next event arrived."""
        with self._condition:
            return self._queue[0].arrived_at if self._queue else inf

    def put(self, published: Mapping[str, Any]) -> None:
        """Queue an event, unless it is the character's own line. If full, drop an old one."""
        if _is_own_line(published["kind"], published["data"]):
            return
        with self._condition:
            if overflows := len(self._queue) == self._queue.maxlen:
                self._make_room()
            self._queue.append(_Queued(time.monotonic(), published))
            self._condition.notify_all()
        if overflows:
            self._problems.dropped += 1
            self._problems.report(
                Problem.OVERFLOW, "it is too slow for its events, and the oldest are dropped"
            )

    def next_event(self) -> Event | None:
        """Take the next event. None if there is none, or if it is part of a loop."""
        with self._condition:
            queued = self._queue.popleft() if self._queue else None
        return queued.event if queued and self._admits(queued) else None

    def take(self, wanted: Callable[[Event], object], timeout: float | None) -> Event | None:
        give_up_at = deadline_after(timeout)
        seen: set[_Queued] = set()

        def has_news() -> bool:
            return bool(self._queue) and self._queue[-1] not in seen

        while self._wait(has_news, give_up_at):
            with self._condition:
                fresh = [queued for queued in self._queue if queued not in seen]
                seen = set(self._queue)
            for queued in fresh:
                if wanted(queued.event) and self._remove(queued) and self._admits(queued):
                    return queued.event
            if time.monotonic() >= give_up_at:
                break
        return None

    def request(self, command: str, arguments: Mapping[str, object], timeout: float) -> Mapping[str, Any]:
        replies: list[bytes] = []

        def receive(reply: bytes) -> None:
            with self._condition:
                replies.append(reply)
                self._condition.notify_all()

        if self.interrupted:
            raise Interrupted
        if command in _SPEECH:
            self._breaker.spoke()
        with public_errors():
            # By way of JSON, so that a request means the same here as on the socket.
            now = time.time()
            request = parse_request(encode_request(0, command, arguments, now + timeout), now)
            self._handle(request, Responder(request.id, receive))
            if not self._wait(lambda: bool(replies), deadline_after(timeout)):
                raise FarmError(f"the farm did not answer within {timeout:g} s")
            return cast("Mapping[str, Any]", result_of(json.loads(replies[0])))

    def _wait(self, ready: Callable[[], bool], give_up_at: float) -> bool:
        self.waited_until = inf
        with self._condition:
            met = self._condition.wait_for(lambda: self.interrupted or ready(), seconds_until(give_up_at))
        self.waited_until = time.monotonic()
        if self.interrupted:
            raise Interrupted
        return met

    def _make_room(self) -> None:
        """Drop the oldest event of whoever sends the most, so that a flood costs others nothing."""
        recent = Counter(each.sender for each in islice(reversed(self._queue), _RECENT))
        loudest = max(recent, key=recent.__getitem__)
        self._queue.remove(next(each for each in self._queue if each.sender == loudest))

    def _remove(self, queued: _Queued) -> bool:
        with self._condition:
            if present := queued in self._queue:
                self._queue.remove(queued)
        return present

    def _admits(self, queued: _Queued) -> bool:
        if not isinstance(event := queued.event, Tell | Chat):
            return True
        verdict = self._breaker.judge(event.sender, queued.arrived_at)
        if verdict is Verdict.BREAK:
            self._problems.report(
                Problem.LOOP,
                f"it and {event.sender} keep answering each other; "
                f"it will not hear them until they have been silent for {QUIET:g} s",
            )
        return verdict is Verdict.DELIVER


def seconds_until(deadline: float) -> float:
    """The time left, as a timeout for `threading`, which refuses infinity."""
    return min(deadline - time.monotonic(), threading.TIMEOUT_MAX)


def _is_own_line(kind: str, data: Mapping[str, Any]) -> bool:
    return bool(data.get("own")) or (kind == "server_text" and data["text"].startswith(ECHO_OF_A_TELL))
