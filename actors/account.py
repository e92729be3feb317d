"""The actor of one account, which joins a socket to a `Session`."""

import contextlib
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import pykka

from actors.dispatcher import Dispatcher
from actors.environment import Address, Socket
from actors.feed import Feed
from actors.inbox import Urgent, tell_if_alive
from actors.messages import DeedStored, Report, Retire
from actors.shared import SharedActor
from farm.metrics.live_state import LiveState
from farm.model.events import Event
from farm.model.phase import Phase
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Order
from farm.play.owners import PLAYING_OWNERS
from farm.runtime.context import TOO_LATE
from farm.runtime.counters import SessionCounters
from farm.runtime.login.lifecycle import Ending, Leftover, Origin
from farm.runtime.login.refusals import LEFT, Refusal, Retry
from farm.runtime.session import Session, offline_snapshot
from farm.runtime.signals import Note, Stamped
from farm.runtime.world.objects import PlayerSeen
from farm.transport.handshake import Credentials
from farm.transport.stream import HANDSHAKE_PORT, MAIN_PORT, Outgoing

DATAGRAMS_PER_TICK = 256
QUIET_REPORT_INTERVAL = 2.0


SessionMaker = Callable[[str, Credentials, SessionCounters, int], Session]
"""Makes the session of the account with this label, in this generation."""


def playing_session(
    _label: str, credentials: Credentials, counters: SessionCounters, generation: int
) -> Session:
    """The session of an ordinary farm."""
    return Session(credentials, counters, generation, PLAYING_OWNERS)


class _Resolved(Urgent):
    generation: int
    address: str | OSError


class Account(SharedActor):
    """Runs one session. A tick reads the socket, fires timers, sends, and reports any change."""

    def __init__(  # noqa: PLR0913, PLR0917
        self,
        dispatcher: Dispatcher,
        bot: PlannedAccount,
        coordinator: pykka.ActorRef[Any],
        feed: Feed,
        live: LiveState,
        new_session: SessionMaker = playing_session,
    ) -> None:
        super().__init__(dispatcher)
        self._label, self._server = bot.label, bot.server
        self._coordinator = coordinator
        self._feed = feed
        self._live = live
        figures = live.accounts[bot.label]
        figures.inbox = self.inbox
        self._counters = figures.counters
        credentials = Credentials(bot.config.login, bot.config.password)
        self._session = new_session(bot.label, credentials, self._counters, bot.snapshot.generation)
        self._socket: Socket | None = None
        self._address = ""
        self._unsent: list[Outgoing] = []
        self._sources: set[Address] = set()
        self._resolving_for: int | None = None
        self._obeyed = 0
        self._unreported: tuple[Stamped, ...] = ()
        """Held here while a report is made, so that a failure in that loses none."""
        self._snapshot = self._session.snapshot()
        self._reported = (self._session.revision, self._obeyed)
        self._reported_quiet = self._session.context.quiet_revision
        self._reported_at = -inf

    def __str__(self) -> str:
        return f"account {self._label}"

    def on_receive(self, message: object) -> None:
        session, now = self._session, self.dispatcher.clock.now()
        match message:
            case Order(_, generation, command, ticket, serial, deadline):
                self._obeyed = serial or self._obeyed
                if (left := deadline - self.dispatcher.clock.unix_time()) >= 0:
                    session.execute(command, generation, now, ticket, expires_at=now + left)
                elif ticket is not None:
                    session.refuse(ticket, TOO_LATE)
            case Retire():
                session.retire(now)
            case DeedStored():
                session.context.held_until = -inf
            case _Resolved(generation, address) if generation == session.context.generation:
                self._open_socket(address, now)

    def on_tick(self) -> None:
        clock, session = self.dispatcher.clock, self._session
        started, context = clock.now(), session.context
        if started >= self.deadline:
            self._live.tick_lateness.observe(started - self.deadline)
        context.unix_offset = clock.unix_time() - started
        context.chat_wanted = self._feed.wants_chat
        self._read_socket(started)
        self._unsent += session.poll(started)
        if self._unsent and (started >= context.held_until or context.connection is None):
            self._send()
        if context.connection is None:
            self._without_connection()
        elif self._socket:
            self._socket.hurry(on=session.awaits_answer)
        self.deadline = max(min(session.deadline, context.held_until if self._unsent else inf), started)
        self._report(started)
        took, counters = clock.now() - started, self._counters
        counters.ticks += 1
        counters.tick_seconds += took
        self._live.tick_duration.observe(took)

    def _without_connection(self) -> None:
        session = self._session
        self._close_socket()
        if session.wants_socket and self._resolving_for != session.context.generation:
            # For every attempt, so that a server that has moved is found.
            self._resolving_for = session.context.generation
            self.dispatcher.network.resolve(self._server.host, partial(self._resolved, self._resolving_for))
        elif session.retired and session.context.phase is Phase.OFFLINE:
            self.stop()

    def on_stop(self) -> None:
        self._hang_up(LEFT)
        self._report(self.dispatcher.clock.now())

    def on_crash(self, error: str) -> None:
        """Report the failure, whose traceback is logged already, without relying on the session."""
        crash = Refusal("internal_error", Retry.SOON, f"the account's actor failed with {error}")
        context, heard_at = self._session.context, self._counters.link.heard_at
        ending = Ending(crash, self.dispatcher.clock.now(), context.phase, Leftover.SESSION, heard_at)
        snapshot = offline_snapshot(context.generation + 1, ending)
        with contextlib.suppress(Exception):
            self._hang_up(crash)
        self._close_socket()
        events = (*self._unreported, *self._leaving([*self._session.take_events(), *context.events]))
        tell_if_alive(self._coordinator, Report(self._label, snapshot, self._obeyed, events, failed=True))

    def _resolved(self, generation: int, address: str | OSError) -> None:
        tell_if_alive(self.actor_ref, _Resolved(generation, address))

    def _open_socket(self, address: str | OSError, now: float) -> None:
        if isinstance(address, OSError):
            text = f"cannot look up {self._server.host}: {address.strerror or address}"
            self._session.abandon(Refusal("no_address", Retry.WHOLE_SERVER, text), now)
            return
        try:
            self._socket = self.dispatcher.network.open(
                address, partial(self.dispatcher.schedule, self), self._session.wanted_port
            )
        except OSError as error:
            text = f"cannot open a socket: {error.strerror or error}"
            self._session.abandon(Refusal("no_socket", Retry.LATER, text), now)
            return
        self._address = address
        self._sources = {(address, self._server.port + port) for port in (MAIN_PORT, HANDSHAKE_PORT)}
        self._session.socket_opened(now, Origin(address, self._socket.port))

    def _read_socket(self, now: float) -> None:
        for _ in range(DATAGRAMS_PER_TICK):
            if not (received := self._socket and self._socket.receive()):
                return
            if received[1] in self._sources:
                self._session.receive(received[0], now)

    def _send(self) -> None:
        datagrams, self._unsent = self._unsent, []
        if self._socket is not None:
            for data, port in datagrams:
                self._socket.send(data, (self._address, self._server.port + port))

    def _hang_up(self, because: Refusal) -> None:
        now = self.dispatcher.clock.now()
        self._session.abandon(because, now)
        self._unsent += self._session.poll(now)
        self._send()
        self._close_socket()
        self.deadline = inf

    def _close_socket(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    def _report(self, now: float) -> None:
        session = self._session
        if published := session.take_events():
            self._unreported = self._leaving(published)
        events, mark = self._unreported, (session.revision, self._obeyed)
        wakes_planner = mark != self._reported
        # What changes with every packet can wait for a later tick: a connection has one every 2 s.
        stale = (
            now >= self._reported_at + QUIET_REPORT_INTERVAL
            and session.context.quiet_revision != self._reported_quiet
        )
        if not (events or wakes_planner or stale):
            return
        if wakes_planner or stale or not all(map(_is_of_others, events)):
            self._reported, self._reported_quiet, self._reported_at = (
                mark,
                session.context.quiet_revision,
                now,
            )
            self._snapshot = session.snapshot()
        report = Report(self._label, self._snapshot, self._obeyed, events, wakes_planner=wakes_planner)
        tell_if_alive(self._coordinator, report)
        self._unreported = ()

    def _leaving(self, published: list[Stamped]) -> tuple[Stamped, ...]:
        """Return the notes, and the events that history or a listener wants. Signals stay here."""
        all_events = self._feed.wants_chat
        return tuple(
            each
            for each in published
            if isinstance(news := each.event, Note)
            or (isinstance(news, Event) and (news.stored or all_events))
        )


def _is_of_others(stamped: Stamped) -> bool:
    """Whether it is of the kinds that a crowd brings many of, and that do not change the snapshot."""
    news = stamped.event
    return isinstance(news, PlayerSeen) or (isinstance(news, Event) and not news.stored)
