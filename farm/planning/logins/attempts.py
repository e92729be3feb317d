"""Follows one account's logins: when it may try again, and whether a session in its way is the farm's."""

from collections.abc import Sequence
from math import inf
from random import Random

from farm.model.holds import Hold
from farm.model.phase import Phase
from farm.model.status import Waiting
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.logins.ledger import SESSION_TIMEOUT, SPACING, Ledger, Login
from farm.runtime.login.lifecycle import Connect, Ending, Leftover
from farm.runtime.login.refusals import Retry

STABLE_AFTER = 60.0
# On a bad link one account can need ten attempts or more, so the first ten are not slowed down.
QUICK_ATTEMPTS = 10
LATER = 30.0
LONGEST_WAIT = 300.0
_MOST_DOUBLINGS = 16
_JITTER = 0.25

_STILL_THERE = "the server still has an earlier session of the farm"
_IN_USE = Hold(Waiting.RELEASED, "someone else is logged in to this account")


def backoff(first: float, doublings: int, longest: float, rng: Random) -> float:
    """A growing wait, with jitter so that those who failed together do not return together."""
    return min(first * 2.0 ** min(doublings, _MOST_DOUBLINGS), longest) * rng.uniform(1.0, 1.0 + _JITTER)


class Attempts:
    """One account's login attempts. Its methods are given the ledger's records of the account."""

    def __init__(
        self, bot: PlannedAccount, ledger: Ledger, rng: Random, earlier: Sequence[Login], now: float
    ) -> None:
        self.bot = bot
        self.retry_at = min(max((each.held_until for each in earlier), default=0.0), now + SPACING)
        self.cleared_at = self.started_at = 0.0
        """When the latest login was found safe to send, and when its turn came."""
        self._reused = False
        self.setback: str | None = None
        self._ledger = ledger
        self._rng = rng
        self._login: Login | None = None
        self._ending: Ending | None = None
        self._failures = 0
        self._in_use_errors = 0

    @property
    def established(self) -> bool:
        return self.bot.phase not in {Phase.OFFLINE, Phase.CONNECTING}

    def begin(self, reused: Login | None, agenda: Agenda) -> None:
        self.started_at, self._reused = agenda.now, reused is not None
        self._login = self._ledger.open(self.bot, agenda, reused)
        port = reused.origin.port if reused and reused.origin else 0
        agenda.order(self.bot, Connect(port, self.bot.server.allow_combat, self.bot.config.appraises_unasked))

    def review(self, logins: Sequence[Login], agenda: Agenda) -> Ending | None:
        """Take in the latest snapshot. Returns the ending of a connection, once."""
        snapshot, login = self.bot.snapshot, self._login
        others = [each for each in logins if each is not login]
        if login and snapshot.origin and self.bot.current:
            self._ledger.locate(login, snapshot.origin, self.bot.server.host, agenda)
        if self.established:
            self.setback, self._in_use_errors = None, 0
            # The server gives an account to one session. A login that never got that far is not gone.
            for other in others:
                if other.has_the_account and not other.taken_from and other.holds(agenda.now):
                    other.held_until = other.ours_until = -inf
                    self._ledger.store(other, agenda)
        if snapshot.phase is Phase.IN_WORLD and agenda.now - snapshot.since >= STABLE_AFTER:
            self._failures = 0
        ending = snapshot.ending
        if ending is None or ending is self._ending:
            return None
        self._ending, self._login = ending, None
        if login:
            self._ledger.close(login, ending)
        self._note(ending, login, others)
        for each in logins:
            self._ledger.store(each, agenda)
        return ending

    def _note(self, ending: Ending, login: Login | None, others: Sequence[Login]) -> None:
        retry = ending.refusal.retry
        text = _STILL_THERE if self._reused and ending.unanswered_but_heard else ending.refusal.text
        self.setback = None if retry is Retry.WHEN_WANTED else text
        # An attempt that got no answer has been silent for as long as the spacing already.
        self.retry_at = ending.at + (0 if ending.leftover is Leftover.HALF_OPEN else SPACING)
        if retry is Retry.IF_OUR_OWN:
            if login:
                login.ours_until = -inf
            self._note_in_use(ending, others)
            return
        self._in_use_errors = 0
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

    def _note_in_use(self, ending: Ending, others: Sequence[Login]) -> None:
        """A second login ends both sessions. One kick of a person cannot be avoided; a second can."""
        ours = max(others, key=lambda each: each.ours_until, default=None)
        if ending.phase is not Phase.CONNECTING or ours is None or self.cleared_at >= ours.ours_until:
            self.bot.hold = _IN_USE
            for other in others:
                other.ours_until = -inf
            return
        self.setback = "the account is in use, perhaps by an earlier session of the farm"
        # The session in the way, which may be a half-open one, now takes as long to close as this login.
        for other in others:
            if other.holds(self.started_at):
                other.held_until = max(other.held_until, ending.at + SPACING)
        self._in_use_errors += 1
        if self._in_use_errors > 1:
            # The first try did not evict it, so this server keeps it until it times out.
            self.retry_at = ours.held_until = max(self.retry_at, ours.ours_until, ours.held_until)
