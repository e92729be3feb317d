"""The History actor: the only thread that writes to the database. `journal_of` gives the way in."""

import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import pykka
import structlog
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from actors.inbox import tell_if_alive
from farm.control.lock import StartError
from farm.history.database import HistoryError, UnusableError, cause_of, is_damage, may_pass
from farm.history.journal import Journal
from farm.history.queries import iso_time
from farm.history.store import Store
from farm.history.writer import ROUND_INTERVAL, plan_round, prune_step

__all__ = ["History", "Journal", "journal_of"]

COMMIT_INTERVAL = 0.05
"""The pause after a commit, in which the next batch gathers. After a quiet spell nothing waits."""
RETRY_INTERVAL = 0.2
EVENTS_PER_RETRY = 500
"""So that a refusal costs little however long the queue is, and a little free space is put to use."""
STOP_DEADLINE = 5.0
"""How long a stop keeps trying a database that cannot be written."""
PRUNE_PAUSE = 0.05
"""Between two steps of pruning."""
WATCH_INTERVAL = 0.5
"""Between two looks at the state folder's files. They are also looked at before and after each commit."""
LARGE_WAL = 32 * 10**6
MOST_MISHAPS = 10
"""How many of the latest `status` shows."""
_ASK_TIMEOUT = 10.0

log = structlog.get_logger()


class _Commit:
    """The journal holds something."""


class _Watch:
    """Time for a look at the files."""


@dataclass(frozen=True)
class _Prune:
    """Time for a step of pruning."""

    before: float | None = None
    """None begins a round."""


class History(pykka.ThreadingActor):
    """Commits what its `Journal` is given. Stopping it commits the rest and closes the database.

    `on_failure` is called with the reason, on this thread, if it ends without having written everything.
    Events older than `keep` seconds are pruned between commits. `renew_folder` puts back the state folder's
    other files and names them, or raises `StartError`.
    """

    def __init__(  # noqa: PLR0913
        self,
        engine: Engine,
        on_failure: Callable[[str], None],
        keep: float | None = None,
        stop_deadline: float = STOP_DEADLINE,
        round_interval: float = ROUND_INTERVAL,
        *,
        renew_folder: Callable[[], Sequence[str]] = list,
    ) -> None:
        super().__init__()
        self._engine = engine
        self._store = Store(engine, self._note_mishap)
        self._renew_folder = renew_folder
        self._report_failure = on_failure
        self._stop_deadline = stop_deadline
        self.journal = Journal(self._wake)
        self._next_attempt_at = time.monotonic()
        self._overflow_reported = False
        self._dropped_before = 0
        self._keep = keep
        self._round_interval = round_interval
        self._timers: dict[type, threading.Timer] = {}
        self._failed = False
        self._mishaps: list[str] = []
        self._wal_warning: list[str] = []

    def on_start(self) -> None:
        tell_if_alive(self.actor_ref, _Prune())
        self._tell_later(WATCH_INTERVAL, _Watch())

    def on_receive(self, message: _Commit | _Prune | _Watch) -> None:
        if self._failed:
            return
        try:
            if isinstance(message, _Prune):
                self._prune(message.before)
            elif isinstance(message, _Watch):
                self._watch()
            elif not self._commit():
                # Retrying through the inbox lets a stop get its turn.
                self._wake()
        except StartError as error:
            self._lose_folder(error)

    def on_stop(self) -> None:
        self._cancel_timers()
        self.journal.close()
        give_up_at = time.monotonic() + self._stop_deadline
        try:
            while not self._failed and (not (taken := self._commit()) or self.journal.queued):
                if not taken and time.monotonic() >= give_up_at:
                    self._fail(str(self.journal.obstacle))
        except StartError as error:
            self._lose_folder(error)
        except Exception as error:
            # pykka logs what is raised here, but does not call `on_failure`.
            self._fail(cause_of(error))
            raise
        self._store.close()

    def on_failure(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._cancel_timers()
        self._fail(cause_of(error) if error else "unknown error")

    def _wake(self) -> None:
        tell_if_alive(self.actor_ref, _Commit())

    def _tell_later(self, pause: float, message: _Prune | _Watch) -> None:
        timer = self._timers[type(message)] = threading.Timer(pause, tell_if_alive, [self.actor_ref, message])
        timer.daemon = True
        timer.start()

    def _try(self, work: Callable[[], None], *, writes: bool = True) -> str | None:
        """Work on the database, with its files in place before and after a write. Return what prevents it."""
        try:
            self._mend()
            work()
            if writes:
                self._mend()
        except (DBAPIError, sqlite3.Error) as error:
            if is_damage(error):
                self._store.give_up_as_damaged()
            elif not may_pass(error):
                raise
            return cause_of(error)
        except UnusableError:
            self._store.give_up_as_damaged()
            return "the database is damaged"
        except HistoryError as error:
            return str(error)
        except OSError as error:
            return f"the database cannot be put back: {error.strerror}"
        return None

    def _mend(self) -> None:
        if renewed := self._renew_folder():
            self._note_mishap(f"{', '.join(renewed)}: deleted, moved or replaced, and made anew")
        self._store.mend()

    def _watch(self) -> None:
        if self._try(lambda: self._note_wal(self._store.shrink_wal()), writes=False):
            # A commit, even of nothing, reports the obstacle and retries until it has gone.
            self.journal.store([], on_commit=lambda: None)
        self._tell_later(WATCH_INTERVAL, _Watch())

    def _note_mishap(self, mishap: str) -> None:
        log.warning("the state folder was disturbed", what=mishap, file=self._engine.url.database)
        self._mishaps = [*self._mishaps, f"At {iso_time(time.time())}, {mishap}"][-MOST_MISHAPS:]
        self.journal.warnings = self._mishaps + self._wal_warning

    def _note_wal(self, size: int) -> None:
        warning = (
            f"history.db-wal has grown to {size // 10**6} MB, because a program keeps a transaction open on "
            "the database; close that program, and the file shrinks"
        )
        if size >= LARGE_WAL and not self._wal_warning:
            log.warning(warning)
        elif size < LARGE_WAL and self._wal_warning:
            log.info("history.db-wal has shrunk again")
        self._wal_warning = [warning] if size >= LARGE_WAL else []
        self.journal.warnings = self._mishaps + self._wal_warning

    def _prune(self, before: float | None) -> None:
        """Prune one step. The next comes through the inbox, so a commit waits for one at most."""
        if (keep := self._keep) is None:
            return
        pause, following = self._round_interval, _Prune()

        def step() -> None:
            nonlocal pause, following
            limit = self._begin_round(keep) if before is None else before
            if limit is not None and prune_step(self._engine, limit):
                pause, following = PRUNE_PAUSE, _Prune(limit)
            self._store.note_own_write()

        if obstacle := self._try(step):
            log.warning("old events cannot be pruned for now", cause=obstacle)
        self._tell_later(pause, following)

    def _begin_round(self, keep: float) -> float | None:
        planned = plan_round(self._engine, keep, time.time())
        if planned is None:
            return None
        if planned.spared:
            log.warning(
                "much history is past keep_history; pruning it by degrees. If the clock is wrong, set it",
                clock=iso_time(time.time()),
                pruning_before=iso_time(planned.before),
            )
        return planned.before

    def _cancel_timers(self) -> None:
        for timer in self._timers.values():
            timer.cancel()

    def _commit(self) -> bool:
        """Write what is queued, or a part of it while catching up. False if the database refuses for now."""
        time.sleep(max(0.0, self._next_attempt_at - time.monotonic()))
        batch = self.journal.pending(EVENTS_PER_RETRY if self.journal.obstacle else None)
        if obstacle := self._try(lambda: self._store.write(batch.entries, batch.changes, batch.holdings)):
            self._note_obstacle(obstacle)
            self._note_overflow()
            self._next_attempt_at = time.monotonic() + RETRY_INTERVAL
            return False
        if batch.complete:
            self._note_obstacle(None)
            self._next_attempt_at = time.monotonic() + COMMIT_INTERVAL
        self.journal.settle(batch)
        return True

    def _note_obstacle(self, obstacle: str | None) -> None:
        if obstacle == self.journal.obstacle:
            return
        self.journal.obstacle = obstacle
        if obstacle is None:
            self._overflow_reported, self._dropped_before = False, self.journal.dropped
            log.info("history is being written again", dropped=self.journal.dropped)
        else:
            log.warning("history cannot be written; retrying", cause=obstacle, file=self._engine.url.database)

    def _note_overflow(self) -> None:
        if self.journal.dropped > self._dropped_before and not self._overflow_reported:
            self._overflow_reported = True
            log.error("history's queue is full; new events are being lost", queued=self.journal.queued)

    def _lose_folder(self, error: StartError) -> None:
        log.error("the farm has lost its state folder, and stops", cause=str(error))
        self._fail(str(error), place="the farm has lost its state folder")

    def _fail(self, cause: str, place: str | None = None) -> None:
        self._failed = True
        lost = f"events not written: {self.journal.queued}; changes not stored: {self.journal.unstored}"
        self.journal.abandon()
        self._store.close()
        self._report_failure(f"{place or self._engine.url.database}: {cause} ({lost})")


def journal_of(history: pykka.ActorRef[History]) -> Journal:
    """A started History's journal. This waits for the actor, so it is not for the dispatcher's thread."""
    return cast("Journal", history.proxy().journal.get(timeout=_ASK_TIMEOUT))
