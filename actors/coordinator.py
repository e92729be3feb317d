"""The actor around the planner: it gathers reports, sends orders, supervises the accounts and logs."""

import contextlib
import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from types import TracebackType
from typing import Protocol

import pykka
import structlog

from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.inbox import Latest, Urgent
from actors.messages import Asked, Report
from actors.shared import SharedActor
from actors.staff import Staff
from farm.history.entry import Entry, Kind
from farm.metrics.board import Board
from farm.planning.agenda import Order
from farm.planning.attempts import last_heartbeat
from farm.planning.cadence import Cadence
from farm.planning.facts import Change, Remember
from farm.planning.planner import Planner
from farm.planning.status import Waiting
from farm.runtime.lifecycle import Connect
from farm.runtime.phase import Phase
from farm.runtime.signals import CommandRefused, Fault, Finished
from farm.steering.desk import Desk
from farm.steering.holds import Reload

COMMIT_PATIENCE = 1.0
STOP_PATIENCE = 45.0
SLOW_STOP = 15.0

_LEVELS: dict[str, int] = {
    Phase.IN_WORLD: logging.INFO,
    Phase.OFFLINE: logging.INFO,
    Waiting.BACKOFF: logging.INFO,
    Waiting.RELEASED: logging.WARNING,
    Waiting.FAILED: logging.ERROR,
}

log = structlog.get_logger()


class Journal(Protocol):
    """Where the coordinator's log goes. Neither method may block."""

    def log(self, entry: Entry) -> int | None:
        """Returns the id that history has for it."""

    def store(self, changes: Sequence[Change], on_commit: Callable[[], None] | None = None) -> None: ...


@dataclass(frozen=True)
class Shutdown(Urgent):
    """Log everyone off, and then stop."""


@dataclass(frozen=True)
class _Committed(Latest):
    version: int


@dataclass(frozen=True)
class _HeldLogin:
    order: Order
    version: int
    give_up_at: float


class Coordinator(SharedActor):
    """If it fails, every account is told to log off and `on_failure` gets the cause."""

    messages_per_turn = 2048

    def __init__(  # noqa: PLR0913, PLR0917
        self,
        dispatcher: Dispatcher,
        planner: Planner,
        journal: Journal,
        board: Board,
        on_failure: Callable[[str], None],
        feed: Feed | None = None,
    ) -> None:
        super().__init__(dispatcher)
        self._planner = planner
        self._journal = journal
        self._feed = feed or Feed()
        self._board = board
        board.coordinator_inbox = self.inbox
        self._report_failure = on_failure
        self._staff = Staff(dispatcher, board, self.actor_ref, self._feed)
        self._desk = Desk(
            planner, self._staff.send_errand, lambda error: log.error("a command failed", exc_info=error)
        )
        self._held_logins: deque[_HeldLogin] = deque()
        self._cadence = Cadence(planner)
        self._stop_by = self._complain_at = inf

    def __str__(self) -> str:
        return "coordinator"

    def on_start(self) -> None:
        for bot in self._planner.bots.values():
            self._staff.hire(bot)
        self._plan(self.dispatcher.clock.now())

    def on_receive(self, message: object) -> None:
        match message:
            case Report():
                self._take_report(message)
            case Asked(verb, respond, deadline):
                self._set_desk_clock()
                self._desk.submit(verb, respond, deadline)
                if isinstance(verb, Reload):
                    # The next command must not meet the new config with the old one's lineups.
                    self._cadence.unsettle()
                    self._plan(self.dispatcher.clock.now())
            case _Committed(version):
                self._planner.memory.committed = version
            case Shutdown() if not self._planner.stopping:
                self._planner.stopping = True
                self._stop_by = self.dispatcher.clock.now() + STOP_PATIENCE
                self._complain_at = self.dispatcher.clock.now() + SLOW_STOP
                self._staff.retire_all()
                self._cadence.unsettle()

    def on_tick(self) -> None:
        now = self.dispatcher.clock.now()
        self._heed_desk()
        if now >= self._cadence.deadline:
            self._plan(now)
        self._release_logins(now)
        self._set_desk_clock()
        self._desk.poll()
        self._heed_desk()
        if self._planner.stopping:
            self._finish_stopping(now)
        held_until = self._held_logins[0].give_up_at if self._held_logins else inf
        self.deadline = min(
            self._cadence.deadline, self._stop_by, self._complain_at, held_until, self._desk.deadline
        )

    def on_failure(
        self,
        exception_type: type[BaseException] | None,
        exception_value: BaseException | None,  # noqa: ARG002
        traceback: TracebackType | None,  # noqa: ARG002
    ) -> None:
        self._staff.retire_all()
        unix_time = self.dispatcher.clock.unix_time()
        leaving = (bot for bot in self._planner.bots.values() if bot.connected)
        self._journal.store([Remember(last_heartbeat(bot, unix_time)) for bot in leaving])
        self._report_failure(
            f"the coordinator failed with {exception_type.__name__ if exception_type else 'an error'}"
        )

    def _heed_desk(self) -> None:
        if self._desk.wants_plan:
            self._desk.wants_plan = False
            self._cadence.unsettle()

    def _set_desk_clock(self) -> None:
        self._desk.now, self._desk.unix_time = self.dispatcher.clock.now(), self.dispatcher.clock.unix_time()

    def _take_report(self, report: Report) -> None:
        bot = self._planner.bots.get(report.label)
        if bot is None:
            return
        bot.snapshot, bot.obeyed = report.snapshot, max(bot.obeyed, report.obeyed)
        if report.failed:
            # Its next order starts a new actor, so a restart waits out the same backoff as any login.
            self._staff.forget(report.label)
            bot.obeyed = bot.ordered
            self._board.actor_restarts += 1
        self._board.events_dropped += report.dropped
        now, time = self.dispatcher.clock.now(), self.dispatcher.clock.unix_time()
        self._board.post_report(report.label, report.snapshot, report.events, now)
        for stamped in report.events:
            match stamped.event:
                case Fault(where, error):
                    log.error("an owner raised", account=bot.label, owner=where, exc_info=error)
                case CommandRefused(command, reason):
                    log.debug(
                        "command refused", account=bot.label, command=type(command).__name__, reason=reason
                    )
                case Finished(ticket, outcome):
                    self._desk.finished(ticket, outcome)
            self._planner.hear(bot, stamped, now, time)
            if self._feed.wants_chat:
                self._planner.chronicle.overhear(bot, stamped, time)
        if report.steers or self._planner.has_news:
            self._cadence.note(bot)
        if not self._planner.chronicle.has_entries:
            # Chat needs no plan. It waits for one only to keep its place behind an entry.
            self._publish()

    def _plan(self, now: float) -> None:
        planner, clock, whole = self._planner, self.dispatcher.clock, self._cadence.is_whole(now)
        agenda = self._cadence.run(now, clock.unix_time())
        if whole:
            self._staff.match(planner.bots)
            self._board.plan_duration.observe(clock.now() - now)
        self._board.post_status(planner.status, now)
        self._publish()

        memory = planner.memory
        if changes := memory.take_changes():
            self._journal.store(changes, partial(self._committed, memory.version))
        for order in agenda.orders:
            if isinstance(order.command, Connect):
                self._held_logins.append(_HeldLogin(order, memory.version, now + COMMIT_PATIENCE))
            else:
                self._send(order)

    def _publish(self) -> None:
        for entry in self._planner.chronicle.take_entries():
            _announce(entry)
            self._feed.publish(entry, self._journal.log(entry) if isinstance(entry.kind, Kind) else None)

    def _committed(self, version: int) -> None:
        with contextlib.suppress(pykka.ActorDeadError):
            self.actor_ref.tell(_Committed(version))

    def _release_logins(self, now: float) -> None:
        """A session is on record before it exists, so that after a crash it is not taken for a person's.

        A locked database delays a login, but does not prevent it.
        """
        held = self._held_logins
        while held and (held[0].version <= self._planner.memory.committed or now >= held[0].give_up_at):
            self._send(held.popleft().order)

    def _send(self, order: Order) -> None:
        if not self._planner.stopping:
            self._staff.send(self._planner.bots[order.label], order)

    def _finish_stopping(self, now: float) -> None:
        staying = [label for label, bot in self._planner.bots.items() if bot.phase is not Phase.OFFLINE]
        if staying and now >= self._complain_at:
            self._complain_at = inf
            log.warning("still waiting for the server to confirm the logoff", accounts=staying)
        if now >= self._stop_by:
            self._stop_by = inf
            self._staff.stop_all()
        if not staying:
            self._cadence.unsettle()
            self._plan(now)
            self.stop()


def _announce(entry: Entry) -> None:
    """The few entries that someone who watches `farm run` wants to see."""
    data = entry.data
    if entry.kind is Kind.STATE_CHANGED:
        level = _LEVELS.get(str(data["to"]), logging.DEBUG)
        details = {"character": entry.character, "reason": data["reason"]}
        log.log(level, str(data["to"]), account=entry.account, **{k: v for k, v in details.items() if v})
    elif entry.kind is Kind.FELLOWSHIP_CHANGED:
        log.debug("fellowship changed", fellowship=entry.fellowship, joined=data["joined"], left=data["left"])
