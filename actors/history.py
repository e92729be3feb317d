"""The History actor: the only thread that writes to the database. `journal_of` gives the way in."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import pykka
import structlog
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from actors.inbox import tell_if_alive
from farm.history.database import cause_of, may_pass
from farm.history.journal import Journal
from farm.history.queries import iso_time
from farm.history.writer import ROUND_INTERVAL, plan_round, prune_step, write_batch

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
_ASK_TIMEOUT = 10.0

log = structlog.get_logger()


class _Commit:
    """The journal holds something."""


@dataclass(frozen=True)
class _Prune:
    """Time for a step of pruning."""

    before: float | None = None
    """None begins a round."""


class History(pykka.ThreadingActor):
    """Commits what its `Journal` is given. Stopping it commits the rest and closes the database.

    `on_failure` is called with the reason, on this thread, if it ends without having written everything.
    Events older than `keep` seconds are pruned between commits.
    """

    def __init__(
        self,
        engine: Engine,
        on_failure: Callable[[str], None],
        keep: float | None = None,
        stop_deadline: float = STOP_DEADLINE,
        round_interval: float = ROUND_INTERVAL,
    ) -> None:
        super().__init__()
        self._engine = engine
        self._report_failure = on_failure
        self._stop_deadline = stop_deadline
        self.journal = Journal(self._wake)
        self._next_attempt_at = time.monotonic()
        self._overflow_reported = False
        self._dropped_before = 0
        self._keep = keep
        self._round_interval = round_interval
        self._prune_timer: threading.Timer | None = None

    def on_start(self) -> None:
        tell_if_alive(self.actor_ref, _Prune())

    def on_receive(self, message: _Commit | _Prune) -> None:
        if isinstance(message, _Prune):
            self._prune(message.before)
        elif not self._commit():
            # Retrying through the inbox lets a stop get its turn.
            self._wake()

    def on_stop(self) -> None:
        self._cancel_pruning()
        self.journal.close()
        give_up_at = time.monotonic() + self._stop_deadline
        try:
            while not (taken := self._commit()) or self.journal.queued:
                if not taken and time.monotonic() >= give_up_at:
                    self._fail(str(self.journal.obstacle))
                    return
        except Exception as error:
            # pykka logs what is raised here, but does not call `on_failure`.
            self._fail(cause_of(error))
            raise
        self._engine.dispose()

    def on_failure(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._cancel_pruning()
        self._fail(cause_of(error) if error else "unknown error")

    def _wake(self) -> None:
        tell_if_alive(self.actor_ref, _Commit())

    def _prune(self, before: float | None) -> None:
        """Prune one step. The next comes through the inbox, so a commit waits for one at most."""
        if self._keep is None:
            return
        try:
            if before is None:
                before = self._begin_round(self._keep)
            more = before is not None and prune_step(self._engine, before)
        except DBAPIError as error:
            if not may_pass(error):
                raise
            log.warning("old events cannot be pruned for now", cause=cause_of(error))
            more = False
        pause, message = (PRUNE_PAUSE, _Prune(before)) if more else (self._round_interval, _Prune())
        self._prune_timer = threading.Timer(pause, tell_if_alive, [self.actor_ref, message])
        self._prune_timer.daemon = True
        self._prune_timer.start()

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

    def _cancel_pruning(self) -> None:
        if self._prune_timer:
            self._prune_timer.cancel()

    def _commit(self) -> bool:
        """Write what is queued, or a part of it while catching up. False if the database refuses for now."""
        time.sleep(max(0.0, self._next_attempt_at - time.monotonic()))
        batch = self.journal.pending(EVENTS_PER_RETRY if self.journal.obstacle else None)
        try:
            write_batch(self._engine, batch.entries, batch.changes)
        except DBAPIError as error:
            if not may_pass(error):
                raise
            self._note_obstacle(cause_of(error))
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

    def _fail(self, cause: str) -> None:
        lost = f"events not written: {self.journal.queued}; changes not stored: {self.journal.unstored}"
        self.journal.abandon()
        self._engine.dispose()
        self._report_failure(f"{self._engine.url.database}: {cause} ({lost})")


def journal_of(history: pykka.ActorRef[History]) -> Journal:
    """A started History's journal. This waits for the actor, so it is not for the dispatcher's thread."""
    return cast("Journal", history.proxy().journal.get(timeout=_ASK_TIMEOUT))
