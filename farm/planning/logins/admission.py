"""Who logs in to one server, and when. Every retry has its home here."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from random import Random

from farm.config.model import ServerConfig
from farm.model.phase import PLAYING, Phase
from farm.model.status import AccountState, Reason, Waiting
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.logins.attempts import SPACING, Attempts, backoff
from farm.planning.logins.holds import originals_of
from farm.runtime.login.lifecycle import Connect, Disconnect, Ending
from farm.runtime.login.refusals import Retry
from farm.runtime.social.options import SetOptions

LONGEST_OUTAGE_WAIT = 60.0

_LINGERING = "the server is still closing the previous session"
_NO_PLACE = "earlier sessions may still fill the server's max_sessions"
PRECAUTIONS = frozenset({_LINGERING, _NO_PLACE})
"""The reasons for a wait that is the farm's own choice, and follows from no refusal."""


@dataclass
class _Outage:
    """A time when the server is full or down. One account at a time probes it, and the rest wait."""

    text: str
    since: float
    probe_at: float
    probes: int = 0


class Admission:
    """Keeps to the server's session cap and pace of logins, and shares one backoff among its accounts."""

    def __init__(self, server: ServerConfig, facts: FactCache, rng: Random) -> None:
        self.server = server
        self._facts = facts
        self._rng = rng
        self._attempts: dict[PlannedAccount, Attempts] = {}
        self._outage: _Outage | None = None
        self._next_login_at = 0.0
        self._line: deque[Attempts] = deque()
        """Those whom only the pace holds back."""

    def room(self, bots: Iterable[PlannedAccount]) -> float:
        """How many accounts can be admitted. A person who has taken one over needs its place."""
        return self._cap - sum(bot.released for bot in bots)

    @property
    def has_outage(self) -> bool:
        return self._outage is not None

    @property
    def next_login_at(self) -> float:
        """When `carry_on` has something to do."""
        return self._next_login_at if self._line else inf

    @property
    def _cap(self) -> float:
        return inf if self.server.max_sessions is None else self.server.max_sessions - self.server.reserve

    def review(self, agenda: Agenda) -> None:
        """Take in how connections have ended. No `plan` follows for a server that has lost its accounts."""
        self._line.clear()
        self._attempts = {
            bot: each for bot, each in self._attempts.items() if not bot.gone or each.places(agenda)
        }
        for attempts in self._attempts.values():
            if ending := attempts.review(agenda):
                self._note(attempts, ending)
            elif self._outage and attempts.established and attempts.started_at >= self._outage.since:
                self._outage = None

    def _note(self, attempts: Attempts, ending: Ending) -> None:
        retry = ending.refusal.retry
        if retry is Retry.UNREACHABLE:
            if ending.phase is Phase.CONNECTING and any(
                other.established for other in self._attempts.values()
            ):
                return
        elif retry is not Retry.WHOLE_SERVER:
            return
        outage = self._outage
        if outage is None:
            outage = self._outage = _Outage(ending.refusal.text, ending.at, ending.at)
        elif attempts.started_at < outage.since:
            return
        outage.text = ending.refusal.text
        outage.probe_at = ending.at + backoff(SPACING / 2, outage.probes, LONGEST_OUTAGE_WAIT, self._rng)
        outage.probes += 1

    def plan(self, bots: Sequence[PlannedAccount], agenda: Agenda) -> None:
        """Admit accounts and begin their logins. `bots` is in order of precedence."""
        room = self.room(bots)
        for bot in bots:
            if bot not in self._attempts:
                self._attempts[bot] = Attempts(bot, self._facts, self._rng, agenda)
            bot.admitted = bot.desired is not None and bot.hold is None and room > 0
            room -= bot.admitted
            if not bot.admitted and bot.current and bot.phase not in {Phase.OFFLINE, Phase.LOGGING_OFF}:
                if bot.released and bot.phase in PLAYING and (originals := originals_of(self._facts, bot)):
                    agenda.depart(bot, SetOptions(originals))
                agenda.depart(bot, Disconnect())

        free = self._cap - sum(attempts.places(agenda) for attempts in self._attempts.values())
        frees_at = min((attempts.frees_at for attempts in self._attempts.values()), default=inf)
        probing = any(attempts.connected and not attempts.established for attempts in self._attempts.values())
        for bot in bots:
            attempts = self._attempts[bot]
            if attempts.connected:
                continue
            bot.waiting, bot.reason = self._obstacle(
                attempts, agenda, free_at=agenda.now if free > 0 else frees_at, probing=probing
            )
            if bot.waiting is not Waiting.QUEUED or bot.reason is not None:
                continue
            if agenda.now >= self._next_login_at:
                self._log_in(attempts, agenda)
                free, probing = free - 1, True
            elif len(self._line) < (1 if self._outage else free):
                self._line.append(attempts)

    def carry_on(self, agenda: Agenda) -> list[PlannedAccount]:
        """Log in and return whoever is next. Only between two `plan`s, if no connection has ended."""
        begun = []
        while agenda.now >= self.next_login_at:
            attempts = self._line.popleft()
            self._log_in(attempts, agenda)
            begun.append(attempts.bot)
        return begun

    def _log_in(self, attempts: Attempts, agenda: Agenda) -> None:
        attempts.begin(agenda)
        agenda.order(attempts.bot, Connect())
        self._next_login_at = agenda.now + self.server.login_interval

    def _obstacle(
        self, attempts: Attempts, agenda: Agenda, *, free_at: float, probing: bool
    ) -> tuple[AccountState, Reason | None]:
        bot, outage = attempts.bot, self._outage
        if not bot.admitted:
            return _why_not_admitted(bot)
        if outage and (probing or not agenda.reached(outage.probe_at)):
            return Waiting.BACKOFF, Reason(outage.text, outage.probe_at)
        if not agenda.reached(attempts.retry_at):
            state = Waiting.BACKOFF if attempts.setback else Waiting.QUEUED
            return state, Reason(attempts.setback or _LINGERING, attempts.retry_at)
        if free_at > agenda.now:
            return Waiting.BACKOFF, Reason(_NO_PLACE, free_at if free_at < inf else None)
        return Waiting.QUEUED, None


def _why_not_admitted(bot: PlannedAccount) -> tuple[AccountState, Reason | None]:
    if bot.hold:
        return bot.hold.state, Reason(bot.hold.reason)
    if bot.desired is None or bot.desired.early:
        return Phase.OFFLINE, None
    return Waiting.QUEUED, Reason(f"more accounts are wanted than {bot.config.server}'s max_sessions allows")
