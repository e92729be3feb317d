"""One thread that runs many actors and watches their sockets and deadlines."""

import heapq
import threading
from itertools import count
from math import inf
from typing import Protocol

import structlog

from actors.environment import Clock, Network

SLOW_TURN = 0.25
STUCK_AFTER = 10.0
TIME_BETWEEN_WAITS = 0.002
"""Enough for a command to reach its account and come back, without queueing behind sockets each time."""
TIMERS_AT_A_TIME = 32
"""Sessions hear the same news, so their timers come in waves. A datagram need not wait for a whole wave."""

log = structlog.get_logger()
_thread = threading.local()


class Runnable(Protocol):
    """What the dispatcher needs of an actor."""

    deadline: float

    def take_turn(self) -> None: ...


def in_a_turn() -> bool:
    """Whether the caller is an actor on a dispatcher, where nothing may block."""
    return getattr(_thread, "in_a_turn", False)


class Dispatcher:
    """Gives actors their turns. `run` it on a thread, or `step` it and move a virtual clock to `deadline`."""

    def __init__(self, clock: Clock, network: Network) -> None:
        self.clock = clock
        self.network = network
        self.living: set[Runnable] = set()
        self._lock = threading.Lock()
        self._ready: dict[Runnable, None] = {}
        self._timers: list[tuple[float, int, Runnable]] = []
        self._armed: dict[Runnable, float] = {}
        self._tie_breaker = count()
        self._sleeping = False
        self._turn_began = inf

    @property
    def turn_seconds(self) -> float:
        """How long the present turn has taken, or 0 between turns. Any thread may ask."""
        return max(0.0, self.clock.now() - self._turn_began)

    @property
    def stuck(self) -> bool:
        """Whether the present turn should have ended long ago. Any thread may ask."""
        return self.turn_seconds >= STUCK_AFTER

    @property
    def deadline(self) -> float:
        """When `step` next has something to do, unless a message or a datagram comes first."""
        if self._ready:
            return -inf
        return self._timers[0][0] if self._timers else inf

    def schedule(self, actor: Runnable) -> None:
        """Give the actor a turn soon. Any thread may call this."""
        with self._lock:
            self._ready[actor] = None
            sleeping, self._sleeping = self._sleeping, False
        if sleeping and getattr(_thread, "dispatcher", None) is not self:
            self.network.wake()

    def step(self) -> None:
        """Give one turn to each actor that has a message, a datagram or a deadline that has come.

        If very many deadlines have, the later ones are left to the next step.
        """
        self._schedule_due()
        with self._lock:
            ready, self._ready = self._ready, {}
        now, armed = self.clock.now, self._armed
        self._turn_began = now()
        _thread.in_a_turn = True
        try:
            for actor in ready:
                actor.take_turn()
                if (took := (ended := now()) - self._turn_began) >= SLOW_TURN:
                    log.warning(
                        "a slow handler held up every session", actor=str(actor), seconds=round(took, 3)
                    )
                self._turn_began = ended
                if actor.deadline < armed.get(actor, inf):
                    self._arm(actor)
        finally:
            _thread.in_a_turn, self._turn_began = False, inf

    def run(self) -> None:
        """Give turns until every actor has stopped."""
        _thread.dispatcher = self
        self.step()
        while self.living:
            with self._lock:
                timeout = max(0.0, self.deadline - self.clock.now())
                self._sleeping = timeout > 0
            self.network.wait(None if timeout == inf else timeout)
            self._sleeping = False
            wait_at = self.clock.now() + TIME_BETWEEN_WAITS
            self.step()
            while self._ready and self.clock.now() < wait_at:
                self.step()

    def _arm(self, actor: Runnable) -> None:
        # Most turns move a deadline later. The earlier entry then stays, and is renewed when it comes up.
        if actor.deadline < self._armed.get(actor, inf):
            self._armed[actor] = actor.deadline
            heapq.heappush(self._timers, (actor.deadline, next(self._tie_breaker), actor))

    def _schedule_due(self) -> None:
        # Under overload, the timers still get half of the turns.
        now, most = self.clock.now(), len(self._ready) + max(len(self._ready), TIMERS_AT_A_TIME)
        while self._timers and self._timers[0][0] <= now and len(self._ready) < most:
            at, _, actor = heapq.heappop(self._timers)
            if self._armed.get(actor) != at:
                continue
            del self._armed[actor]
            if actor.deadline <= now:
                self.schedule(actor)
            else:
                self._arm(actor)
