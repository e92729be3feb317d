"""The actor around the planner: it gathers reports, sends orders, supervises the accounts and logs."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from math import inf
from typing import Any, Protocol, TypeVar

import structlog

from actors.account import SessionMaker, playing_session
from actors.account_actors import AccountActors
from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.inbox import Latest, Urgent, tell_if_alive
from actors.messages import Asked, DeedStored, Report
from actors.shared import SharedActor
from farm.control.events import SHOWN_TEXT
from farm.history.tells import TellLimit, without_passwords
from farm.loot.reading import profile_named
from farm.metrics.live_state import LiveState
from farm.model.entry import Entry
from farm.model.events import FellowshipChanged, StateChanged, TellSent, TellsLeftOut
from farm.model.facts import Change, Remember
from farm.model.phase import Phase
from farm.model.status import Waiting
from farm.planning.agenda import Agenda, Order
from farm.planning.file_cache import FileCache
from farm.planning.pacing import Pacing
from farm.planning.planner import Planner
from farm.requests.holds import Reload
from farm.requests.runner import RequestRunner
from farm.routes.folder import RouteFolder
from farm.runtime.actions.action import Doubt
from farm.runtime.login.lifecycle import Connect
from farm.runtime.signals import CommandRefused, Fault, Finished
from farm.runtime.world.holdings import Holdings

COMMIT_TIMEOUT = 1.0
STOP_TIMEOUT = 45.0
SLOW_STOP = 15.0
PASS_SLICE = 0.004
"""The accounts get a turn after so many seconds of a pass, which takes a tenth of a second for 1,000."""

_LEVELS: dict[str, int] = {
    Phase.IN_WORLD: logging.INFO,
    Phase.OFFLINE: logging.INFO,
    Waiting.BACKOFF: logging.INFO,
    Waiting.RELEASED: logging.WARNING,
    Waiting.FAILED: logging.ERROR,
}

T = TypeVar("T")

log = structlog.get_logger()


class Journal(Protocol):
    """Where the coordinator's log goes. No method may block."""

    def together(self) -> AbstractContextManager[object]: ...

    def log(self, entry: Entry) -> int | None:
        """Log the entry, and return the id that history has for it."""

    def store(self, changes: Sequence[Change], on_commit: Callable[[], None] | None = None) -> None: ...

    def store_holdings(self, holdings: Sequence[Holdings]) -> None: ...


class Shutdown(Urgent):
    """Log everyone off, and then stop."""

    at_once: bool = False
    """Whether to disconnect without waiting for the server to confirm."""


class _Committed(Latest):
    version: int


class _WorkDone(Latest):
    """Only wakes the coordinator, whose tasks then look at what they wait for."""


@dataclass(frozen=True)
class _HeldLogin:
    order: Order
    version: int
    give_up_at: float


class Coordinator(SharedActor):
    """Runs the planner. If it fails, every account is told to log off and `on_failure` gets the cause."""

    messages_per_turn = 2048

    def __init__(  # noqa: PLR0913, PLR0917
        self,
        dispatcher: Dispatcher,
        planner: Planner,
        journal: Journal,
        live: LiveState,
        on_failure: Callable[[str], None],
        feed: Feed | None = None,
        files: Executor | None = None,
        new_session: SessionMaker | None = None,
    ) -> None:
        super().__init__(dispatcher)
        self._planner = planner
        self._journal = journal
        self._feed = feed or Feed()
        self._live = live
        live.coordinator_inbox, live.dispatcher = self.inbox, dispatcher
        self._report_failure = on_failure
        self._accounts = AccountActors(
            dispatcher, live, self.actor_ref, self._feed, new_session or playing_session
        )
        self._runner = RequestRunner(
            planner,
            self._accounts.offer,
            lambda error: log.error("a command failed", exc_info=error),
            self._work_on_files,
        )
        self._files = files or ThreadPoolExecutor(1, "files")
        self._readings: deque[tuple[FileCache[Any], str, Future[Any]]] = deque()
        self._held_logins: deque[_HeldLogin] = deque()
        self._pacing = Pacing(planner)
        self._pass: Iterator[None] | None = None
        self._tells = TellLimit()
        self._stop_by = self._complain_at = inf
        self._stored_version = planner.facts.version

    def __str__(self) -> str:
        return "coordinator"

    def on_start(self) -> None:
        for bot in self._planner.bots.values():
            self._accounts.start(bot)
        self._plan(self.dispatcher.clock.now())

    def on_receive(self, message: object) -> None:
        match message:
            case Report():
                self._take_report(message)
            case Asked(verb, respond, deadline):
                self._set_runner_clock()
                self._runner.submit(verb, respond, deadline)
                if isinstance(verb, Reload):
                    # The next command must not meet the new config with the old one's lineups.
                    self._pacing.unsettle()
                    self._plan(self.dispatcher.clock.now())
            case _Committed(version):
                self._planner.facts.committed = version
            case Shutdown(at_once):
                now = self.dispatcher.clock.now()
                if not self._planner.stopping:
                    self._planner.stopping = True
                    self._stop_by, self._complain_at = now + STOP_TIMEOUT, now + SLOW_STOP
                    self._accounts.retire_all()
                    self._pacing.unsettle()
                if at_once:
                    self._stop_by = now

    def on_tick(self) -> None:
        now = self.dispatcher.clock.now()
        if not self._pass:
            self._heed_runner()
            self._take_files()
            if now >= min(self._pacing.deadline, self._tells.deadline):
                self._pass = self._planning(now)
        for _ in self._pass or ():
            if self.dispatcher.clock.now() >= now + PASS_SLICE:
                # A pass must see one state of the farm from its start to its end.
                self.deadline, self.occupied = now, True
                return
        self._pass, self.occupied = None, False
        self._release_logins(now)
        self._set_runner_clock()
        self._runner.poll()
        self._heed_runner()
        if self._planner.stopping:
            self._finish_stopping(now)
        held_until = self._held_logins[0].give_up_at if self._held_logins else inf
        self.deadline = min(
            self._pacing.deadline,
            self._tells.deadline,
            self._stop_by,
            self._complain_at,
            held_until,
            self._runner.deadline,
        )

    def on_stop(self) -> None:
        self._files.shutdown(wait=False, cancel_futures=True)

    def on_crash(self, error: str) -> None:
        self._accounts.retire_all()
        leaving = self._planner.ledger.last_heartbeat(self.dispatcher.clock.unix_time())
        self._journal.store([Remember(each) for each in leaving])
        self._report_failure(f"the coordinator failed with {error}")

    def _work_on_files(self, work: Callable[[], T]) -> Future[T]:
        """Have it done off the dispatcher, after all earlier such work, and be woken when it is."""
        future = self._files.submit(work)
        future.add_done_callback(lambda _: tell_if_alive(self.actor_ref, _WorkDone()))
        return future

    def _read_files(self) -> None:
        planner = self._planner
        for name in planner.routes.take_unread():
            reading = self._work_on_files(partial(RouteFolder.of(planner.config).try_load, name))
            self._readings.append((planner.routes, name, reading))
        for name in planner.profiles.take_unread():
            work = partial(profile_named, planner.config.path, name)
            self._readings.append((planner.profiles, name, self._work_on_files(work)))

    def _take_files(self) -> None:
        while self._readings and self._readings[0][-1].done():
            cache, name, reading = self._readings.popleft()
            if error := reading.exception():
                log.error("a file could not be read", kind=cache.what, name=name, exc_info=error)
            cache.put(name, f"the {cache.what} could not be read; see the log" if error else reading.result())
            self._pacing.unsettle()

    def _heed_runner(self) -> None:
        if self._runner.wants_plan:
            self._runner.wants_plan = False
            self._pacing.unsettle()

    def _set_runner_clock(self) -> None:
        clock = self.dispatcher.clock
        self._runner.now, self._runner.unix_time = clock.now(), clock.unix_time()

    def _take_report(self, report: Report) -> None:
        bot = self._planner.bots.get(report.label)
        if bot is None:
            return
        bot.snapshot, bot.obeyed = report.snapshot, max(bot.obeyed, report.obeyed)
        if report.failed:
            # Its next order starts a new actor, so a restart waits out the same backoff as any login.
            self._accounts.forget(report.label)
            bot.obeyed = bot.ordered
            bot.actor_failures += 1
            self._live.actor_restarts += 1
        self._live.events_dropped += report.dropped
        now, time = self.dispatcher.clock.now(), self.dispatcher.clock.unix_time()
        self._live.post_report(report.label, report.snapshot, report.all_events, now)
        for stamped in report.all_events:
            match stamped.event:
                case Fault(where, error):
                    log.error("an owner raised", account=bot.label, owner=where, exc_info=error)
                case CommandRefused(command, reason):
                    log.debug(
                        "command refused", account=bot.label, command=type(command).__name__, reason=reason
                    )
                case Finished(ticket, outcome):
                    self._runner.finished(ticket, outcome)
            self._planner.hear(bot, stamped, now, time)
        self._planner.item_log.review(bot, self._planner.config.game_data, time)
        if report.wakes_planner or self._planner.has_news or self._planner.is_outdated(bot):
            self._pacing.note(bot)
        if any(isinstance(each.event, Doubt) and each.event.deed for each in report.all_events):
            self._store_deed(bot.label, now)
        elif not self._planner.history_log.has_entries:
            # Chat and tells need no plan. They wait for one only to keep their place behind an entry.
            self._publish()

    def _store_deed(self, label: str, now: float) -> None:
        """The account's request waits for its record, which therefore does not wait for the next pass."""
        self._plan(now)
        if actor := self._accounts.actor_of(label):
            self._journal.store([], partial(tell_if_alive, actor, DeedStored()))

    def _plan(self, now: float) -> None:
        """Make a pass with no break in it."""
        for _ in self._planning(now):
            pass

    def _planning(self, now: float) -> Iterator[None]:
        planner, clock, whole = self._planner, self.dispatcher.clock, self._pacing.is_whole(now)
        agenda = Agenda(now, clock.unix_time() - now)
        took, resumed_at = 0.0, now
        for _ in self._pacing.run(agenda):
            took += clock.now() - resumed_at
            yield
            resumed_at = clock.now()
        if whole:
            self._accounts.match(planner.bots)
            self._live.plan_duration.observe(took + clock.now() - resumed_at)
        _announce_outages(self._live.status.outages, planner.status.outages)
        self._live.post_status(planner.status, now)
        self._read_files()

        if holdings := planner.item_log.take_holdings():
            self._journal.store_holdings(holdings)
        facts = planner.facts
        # A kill between a deed's entry and the end of its `OpenDeed` would have it logged twice.
        with self._journal.together():
            self._publish()
            if (changes := facts.take_changes()) or facts.version > self._stored_version:
                self._stored_version = facts.version
                committed = partial(tell_if_alive, self.actor_ref, _Committed(facts.version))
                self._journal.store(changes, committed)
        for order in agenda.orders:
            if isinstance(order.command, Connect):
                self._held_logins.append(_HeldLogin(order, facts.version, clock.now() + COMMIT_TIMEOUT))
            else:
                self._send(order)

    def _publish(self, *, last: bool = False) -> None:
        clock = self.dispatcher.clock
        now, entries = clock.now(), self._planner.history_log.take_entries()
        for entry in chain(entries, self._tells.summaries(inf if last else now, clock.unix_time())):
            _announce(entry)
            stored = entry.stored and self._tells.admits(entry, now)
            passwords = (account.password for account in self._planner.config.accounts.values())
            live = safe = without_passwords(entry, passwords)
            if entry.kind != TellSent.kind and safe != entry:
                # A behaviour must get a text as it came.
                live = replace(entry, data={**entry.data, SHOWN_TEXT: safe.data["text"]})
            self._feed.publish(live, self._journal.log(safe) if stored else None)

    def _release_logins(self, now: float) -> None:
        """Send the logins that are on record, so that after a crash none is taken for a person's.

        A locked database delays a login, but does not prevent it.
        """
        held = self._held_logins
        while held and (held[0].version <= self._planner.facts.committed or now >= held[0].give_up_at):
            self._send(held.popleft().order)

    def _send(self, order: Order) -> None:
        if not self._planner.stopping:
            self._accounts.send(self._planner.bots[order.label], order)

    def _finish_stopping(self, now: float) -> None:
        staying = [label for label, bot in self._planner.bots.items() if bot.phase is not Phase.OFFLINE]
        if staying and now >= self._complain_at:
            self._complain_at = inf
            log.warning("still waiting for the server to confirm the logoff", accounts=staying)
        if now >= self._stop_by:
            self._stop_by = inf
            self._accounts.stop_all()
        if not staying:
            self._pacing.unsettle()
            self._plan(now)
            self._publish(last=True)
            self.stop()


def _announce_outages(before: Mapping[str, str | None], after: Mapping[str, str | None]) -> None:
    for server, problem in after.items():
        if problem and not before.get(server):
            log.warning("the server takes no logins; one account keeps trying", server=server, cause=problem)
        elif before.get(server) and not problem:
            log.info("the server takes logins again", server=server)


def _announce(entry: Entry) -> None:
    """Log the few entries that someone who watches `farm run` wants to see."""
    data = entry.data
    if entry.kind == StateChanged.kind:
        level = _LEVELS.get(str(data["to"]), logging.DEBUG)
        details = {"character": entry.character, "reason": data["reason"]}
        log.log(level, str(data["to"]), account=entry.account, **{k: v for k, v in details.items() if v})
    elif entry.kind == TellsLeftOut.kind:
        log.warning("too many tells to store", account=entry.account, **data)
    elif entry.kind == FellowshipChanged.kind:
        log.debug("fellowship changed", fellowship=entry.fellowship, joined=data["joined"], left=data["left"])
