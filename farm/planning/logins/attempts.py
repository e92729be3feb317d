"""One account's record with its server: when it may try again, and what it has left behind there."""

from math import inf
from random import Random
from typing import NamedTuple

from farm.model.facts import OpenSession
from farm.model.phase import Phase
from farm.model.status import Waiting
from farm.planning.account import Hold, PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.runtime.login.lifecycle import PHASE_TIMEOUTS, Ending, Leftover
from farm.runtime.login.refusals import Retry

# Each login restarts the 2 s that ACE takes to evict the previous session, so faster retries never get in.
SPACING = 3.0
SESSION_TIMEOUT = 65.0
HEARTBEAT = 20.0
STABLE_AFTER = 60.0
# On a bad link one account can need ten attempts or more, so the first ten are not slowed down.
QUICK_ATTEMPTS = 10
LATER = 30.0
LONGEST_WAIT = 300.0
_MOST_DOUBLINGS = 16
_JITTER = 0.25
# A character that is on its way in has to arrive before it can log off.
_LONGEST_DEPARTURE = PHASE_TIMEOUTS[Phase.ENTERING][0] + PHASE_TIMEOUTS[Phase.LOGGING_OFF][0]

# For how long a connection that has ended takes up a place, and for how long it can be the one in the way.
_LINGERS = {
    Leftover.NOTHING: (0.0, 0.0),
    Leftover.TERMINATING: (SPACING, SPACING),
    Leftover.DISCONNECTED: (SPACING, SESSION_TIMEOUT),
    Leftover.HALF_OPEN: (15.0, 20.0),
    Leftover.SESSION: (SESSION_TIMEOUT, SESSION_TIMEOUT),
}

_IN_USE = Hold(Waiting.RELEASED, "someone else is logged in to this account")


class _Lingering(NamedTuple):
    """An ended connection that may still take up a place on the server."""

    until: float
    has_the_account: bool = True


def backoff(first: float, doublings: int, longest: float, rng: Random) -> float:
    """A growing wait, with jitter so that those who failed together do not return together."""
    return min(first * 2.0 ** min(doublings, _MOST_DOUBLINGS), longest) * rng.uniform(1.0, 1.0 + _JITTER)


def last_heartbeat(bot: PlannedAccount, unix_time: float) -> OpenSession:
    """The session to store for an account that is leaving, when nobody will be there to record its end."""
    until = unix_time + _LONGEST_DEPARTURE + SESSION_TIMEOUT
    return OpenSession(bot.label, until, until)


class Attempts:
    """One account's login attempts. Each is stored before it begins, so that a crash cannot lose it."""

    def __init__(self, bot: PlannedAccount, facts: FactCache, rng: Random, agenda: Agenda) -> None:
        self.bot = bot
        self.retry_at = 0.0
        self.started_at = 0.0
        self.setback: str | None = None
        self._facts = facts
        self._rng = rng
        self._ending: Ending | None = None
        self._failures = 0
        self._in_use_errors = 0
        self._lingering: list[_Lingering] = []
        self._ours_until = 0.0
        self._heartbeat_at = 0.0
        if stored := facts.get(OpenSession, bot.label):
            # The wall clock may have been set back since.
            latest = agenda.now + HEARTBEAT + SESSION_TIMEOUT
            self._lingering = [_Lingering(min(stored.held_until - agenda.unix_offset, latest))]
            self._ours_until = min(stored.ours_until - agenda.unix_offset, latest)
            self.retry_at = min(self.frees_at, agenda.now + SPACING)

    @property
    def connected(self) -> bool:
        return self.bot.connected

    @property
    def established(self) -> bool:
        return self.bot.phase not in {Phase.OFFLINE, Phase.CONNECTING}

    def places(self, agenda: Agenda) -> int:
        """How many of the server's sessions may be this account's."""
        self._lingering = [each for each in self._lingering if not agenda.reached(each.until)]
        return max(self.connected + len(self._lingering), self.bot.released and not self.bot.gone)

    @property
    def frees_at(self) -> float:
        return min(self._lingering).until if self._lingering else inf

    def begin(self, agenda: Agenda) -> None:
        self.started_at = agenda.now
        self._beat(agenda)

    def review(self, agenda: Agenda) -> Ending | None:
        """Take in the latest snapshot. Returns the ending of a connection, once."""
        snapshot = self.bot.snapshot
        if self.established:
            # The server gives an account to one session. A login that never got that far is not gone.
            self._lingering = [each for each in self._lingering if not each.has_the_account]
            self.setback, self._in_use_errors = None, 0
        if snapshot.phase is Phase.IN_WORLD and agenda.now - snapshot.since >= STABLE_AFTER:
            self._failures = 0
        if snapshot.phase is not Phase.OFFLINE and agenda.reached(self._heartbeat_at):
            self._beat(agenda)
        ending = snapshot.ending
        if ending is None or ending is self._ending:
            return None
        self._ending = ending
        self._note(ending)
        self._store(max(self._lingering).until, self._ours_until, agenda)
        return ending

    def _note(self, ending: Ending) -> None:
        retry, text = ending.refusal.retry, ending.refusal.text
        self.setback = None if retry is Retry.WHEN_WANTED else text
        # An attempt that got no answer has been silent for as long as the spacing already.
        self.retry_at = ending.at + (0 if ending.leftover is Leftover.HALF_OPEN else SPACING)
        held, ours = _LINGERS[ending.leftover]
        self._lingering.append(_Lingering(ending.at + held, ending.leftover is not Leftover.HALF_OPEN))
        if retry is Retry.IF_OUR_OWN:
            self._note_in_use(ending)
            return
        self._in_use_errors = 0
        self._ours_until = max(self._ours_until, ending.at + ours)
        if retry is Retry.NEVER:
            self.bot.hold = Hold(Waiting.FAILED, text, ending.refusal.cause)
        elif retry is Retry.LATER:
            self.retry_at = ending.at + backoff(LATER, self._failures, LONGEST_WAIT, self._rng)
            self._failures += 1
        elif retry in {Retry.SOON, Retry.UNREACHABLE}:
            self._failures += 1
            if self._failures > QUICK_ATTEMPTS:
                doublings = self._failures - QUICK_ATTEMPTS
                self.retry_at = ending.at + backoff(SPACING, doublings, SESSION_TIMEOUT, self._rng)

    def _note_in_use(self, ending: Ending) -> None:
        """A second login ends both sessions. One kick of a person cannot be avoided; a second can."""
        if ending.phase is not Phase.CONNECTING or self.started_at >= self._ours_until:
            self.bot.hold = _IN_USE
            self._ours_until = 0.0
            return
        self.setback = "the account is in use, perhaps by an earlier session of the farm"
        # The session in the way, which may be a half-open one, now takes as long to close as this login.
        self._lingering = [
            each._replace(until=max(each.until, ending.at + SPACING)) for each in self._lingering
        ]
        self._in_use_errors += 1
        if self._in_use_errors > 1:
            # The first try did not evict it, so this server keeps it until it times out.
            self.retry_at = max(self.retry_at, self._ours_until)
            self._lingering.append(_Lingering(self._ours_until))

    def _beat(self, agenda: Agenda) -> None:
        # On a common beat, so that one pass and one commit serve every account.
        self._heartbeat_at = (agenda.now // HEARTBEAT + 1) * HEARTBEAT
        agenda.reached(self._heartbeat_at)
        until = self._heartbeat_at + SESSION_TIMEOUT
        self._store(until, until, agenda)

    def _store(self, held_until: float, ours_until: float, agenda: Agenda) -> None:
        offset = agenda.unix_offset
        self._facts.remember(OpenSession(self.bot.label, held_until + offset, ours_until + offset))
