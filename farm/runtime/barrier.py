"""Knowing when the server has taken up the actions sent so far, although most have no reply.

ACE handles a session's actions in order, so the answer to a ping behind them is that proof. Whatever
they were going to cause has arrived by then, and what has not arrived was dropped. The exception is
the announcement of a new object, which travels in another queue and can come just after the answer.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple, get_args

from farm.model.commands.world import Ping
from farm.model.phase import PLAYING
from farm.runtime.context import Reply
from farm.runtime.notices import Notice, Replies
from farm.runtime.owner import Owner, State, handles
from farm.wire.login import PingRequest, PingResponse

# Longer than a connection survives a stall, so only a server that ignores pings gets this far.
PING_TIMEOUT = 60.0
MAX_REPLIES = 200


class BarrierState(State):
    """Whether the server has caught up. `settled` is false from `Context.settle` until it has."""

    settled: bool = True


class _Sent(NamedTuple):
    at: float
    waiting: list[Callable[[Replies], None]]
    reply: Reply | None = None
    """That of a `Ping`, for which nothing else waits."""


class Barrier(Owner[BarrierState]):
    """Sends one ping for everything that asked to settle during a tick."""

    def clear(self) -> None:
        self._pings: deque[_Sent] = deque()
        self._notices: list[Notice] = []
        self.context.awaiting_server, self.context.ping_under_way = [], False

    @property
    def deadline(self) -> float:
        if self.context.awaiting_server and self.context.phase in PLAYING:
            return self.context.now
        return self._pings[0].at + PING_TIMEOUT + self.context.patience.extra if self._pings else inf

    def on_deadline(self) -> None:
        context = self.context
        if context.awaiting_server and context.phase in PLAYING:
            self._send(context.awaiting_server)
            context.awaiting_server = []
            self.update(settled=False)
        else:
            self._pass(answered=False)

    @handles(Ping)
    def _ping(self, _: Ping) -> None:
        self._send([], self.context.defer())

    @handles(PingResponse)
    def _answered(self, _: PingResponse) -> None:
        if self._pings:
            self._pass(answered=True)

    @handles(*get_args(Notice))
    def _noticed(self, notice: Notice) -> None:
        if not self.state.settled and len(self._notices) < MAX_REPLIES:
            self._notices.append(notice)

    def _send(self, waiting: list[Callable[[Replies], None]], reply: Reply | None = None) -> None:
        self.context.send(PingRequest())
        self._pings.append(_Sent(self.context.now, waiting, reply))
        self.context.ping_under_way = True

    def _pass(self, *, answered: bool) -> None:
        _, waiting, reply = self._pings.popleft()
        self.context.ping_under_way = bool(self._pings)
        if reply:
            if answered:
                reply.done("answered")
            else:
                reply.fail(f"no answer within {PING_TIMEOUT:.0f} s")
            return
        replies, self._notices = Replies(tuple(self._notices)), []
        self.update(settled=not any(ping.waiting for ping in self._pings))
        for then in waiting:
            self.context.guarded(self, partial(then, replies))
