"""Who logs in to one server, and when. Every retry has its home here."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from random import Random

from farm.config.model import ServerConfig
from farm.model.phase import PLAYING, Phase
from farm.model.status import AccountState, Reason, Waiting
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.last_fight import finishes_a_fight
from farm.planning.logins.attempts import Attempts, backoff
from farm.planning.logins.holds import originals_of
from farm.planning.logins.ledger import SPACING, Ledger, Login
from farm.runtime.login.lifecycle import Disconnect, Ending, Leftover
from farm.runtime.login.refusals import Retry
from farm.runtime.social.options import SetOptions

LONGEST_OUTAGE_WAIT = 60.0
CHANGE_PORT_AFTER = 180.0
CHANGE_PORT_AT_THE_CAP_AFTER = 600.0
"""A new port then breaks the cap if the server is only stalled, so it is the last resort."""
_LISTEN_EVERY = 1.0
# A login from the port of a half-open session only ends that session.
_MOST_REUSES = 2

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
    silent: bool = False
    """Whether nothing is heard of the server. It may then be stalled, with every login in its socket."""

    def has_worn_out(self, login: Login, now: float, after: float = CHANGE_PORT_AFTER) -> bool:
        """Whether its port has been probed from for so long that the fault may lie with the port."""
        since = max(login.reused_since, self.since)
        return now - since > max(after, login.opened_at - self.since)


class Admission:
    """Keeps to the server's session cap and pace of logins, and shares one backoff among its accounts.

    A server has one session for each port that it hears from, and ignores a login from a port that has one.
    So a login from an earlier login's port takes no further place, and cannot mistake that one for a person.
    """

    def __init__(
        self, server: ServerConfig, ledger: Ledger, facts: FactCache, rng: Random, now: float
    ) -> None:
        self.server = server
        self._ledger = ledger
        self._facts = facts
        self._rng = rng
        self._attempts: dict[PlannedAccount, Attempts] = {}
        # After a crash the server is as good as silent until it is heard: it may have stalled meanwhile.
        unseen = any(login.stalled for login in ledger.at(server))
        self._outage = _Outage(_LINGERING, now, now, silent=True) if unseen else None
        self._heard_at = now
        self._next_login_at = 0.0
        self._line: deque[tuple[Attempts, Login | None]] = deque()
        """Those whom only the pace holds back, each with the login whose port it is to reuse."""

    def room(self, bots: Iterable[PlannedAccount]) -> float:
        """How many accounts can be admitted. A person who has taken one over needs its place."""
        return self._cap - sum(bot.released for bot in bots)

    @property
    def outage(self) -> str | None:
        """Why the server takes no logins, as of the last attempt."""
        return self._outage.text if self._outage and self._outage.probes else None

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
        self._attempts = {bot: each for bot, each in self._attempts.items() if not bot.gone}
        logins = _by_name(self._ledger.at(self.server))
        endings = [
            (attempts, ending)
            for bot, attempts in self._attempts.items()
            if (ending := attempts.review(logins[bot.config.login.lower()], agenda))
        ]
        established = [each for each in self._attempts.values() if each.established]
        heard = [ending.heard_at for _, ending in endings] + [each.bot.link.heard_at for each in established]
        silent_since, self._heard_at = self._heard_at, max(filter(None, [self._heard_at, *heard]))
        # An attempt that ends late may tell of something that it heard before the server fell silent.
        if self._outage and self._outage.silent and self._heard_at > max(silent_since, agenda.now - SPACING):
            self._ledger.prolong(self.server, silent_since, agenda)
            self._outage = None
        for attempts, ending in endings:
            self._note(attempts, ending, others_are_well=bool(established))
        if (outage := self._outage) and outage.silent:
            self._ledger.prolong(self.server, self._heard_at, agenda)
            agenda.reached(agenda.now + _LISTEN_EVERY if established else inf)
        elif outage and any(each.started_at >= outage.since for each in established):
            self._outage = None

    def _note(self, attempts: Attempts, ending: Ending, *, others_are_well: bool) -> None:
        retry, silent = ending.refusal.retry, self._heard_at <= ending.at - SPACING
        if retry is Retry.UNREACHABLE:
            if ending.unanswered_but_heard or (
                ending.phase is Phase.CONNECTING and others_are_well and not silent
            ):
                return
        elif retry is not Retry.WHOLE_SERVER:
            if silent and ending.leftover is Leftover.SESSION and ending.heard_at is not None:
                # It ended for another reason, but a stalled server will keep it for longer.
                self._outage = self._outage or _Outage(_LINGERING, ending.at, ending.at)
                self._outage.silent = True
            return
        is_new = self._outage is None
        outage = self._outage = self._outage or _Outage(ending.refusal.text, ending.at, ending.at)
        outage.silent |= silent
        if is_new or attempts.started_at >= outage.since:
            outage.text = ending.refusal.text
            outage.probe_at = ending.at + backoff(SPACING / 2, outage.probes, LONGEST_OUTAGE_WAIT, self._rng)
            outage.probes += 1

    def plan(self, bots: Sequence[PlannedAccount], agenda: Agenda) -> None:
        """Admit accounts and begin their logins. `bots` is in order of precedence."""
        holding = [login for login in self._ledger.at(self.server) if login.holds(agenda.now)]
        logins = _by_name(holding)
        own = {bot: logins[bot.config.login.lower()] for bot in bots}
        self._admit(own, agenda)

        free = self._cap - len(holding) - sum(bot.released and not own[bot] for bot in bots)
        frees_at = min((login.held_until for login in holding if not login.connected), default=inf)
        agenda.reached(frees_at)
        admitted = {bot.config.login.lower() for bot in bots if bot.admitted}
        spare = [each for each in holding if each.origin and not (each.connected or each.name in admitted)]
        waiting = {bot: own[bot] for bot in bots if not bot.connected}
        prober = self._prober(waiting, agenda.now)
        # No probe can reuse the port of a login that a crash cut short before the port was stored.
        portless_until = max((each.ours_until for each in holding if not each.origin), default=-inf)
        probing = any(bot.connected and not each.established for bot, each in self._attempts.items())
        for bot, earlier in waiting.items():
            reused = self._to_reuse(
                earlier, agenda.now, has_place=free > 0, alone=len(earlier) == len(holding)
            )
            # From another's port a login may meet the account's own session, which only a probe has to risk.
            may_borrow = not earlier or (bot is prober and not any(each.origin for each in earlier))
            if bot.admitted and free <= 0 and may_borrow:
                reused = next((each for each in spare if bot is prober or _may_reuse(each, agenda.now)), None)
            # A place that seemed free before a stall was noticed may have been given out again.
            goes_anyway = (reused and free >= 0) or (
                bot is prober and (reused or free > 0 or agenda.reached(portless_until))
            )
            bot.waiting, bot.reason = self._obstacle(
                self._attempts[bot],
                [] if goes_anyway else earlier,
                agenda,
                free_at=agenda.now if free > 0 or goes_anyway else frees_at,
                may_probe=not probing and prober in {None, bot},
            )
            if bot.waiting is Waiting.QUEUED and bot.reason is None:
                self._attempts[bot].cleared_at = agenda.now
                self._line.append((self._attempts[bot], reused))
                free, probing = free - (reused is None), True
                if reused in spare:
                    spare.remove(reused)
        self.carry_on(agenda)

    def _admit(self, bots: Mapping[PlannedAccount, list[Login]], agenda: Agenda) -> None:
        """Decide who is within the cap, and send the others away."""
        room = self.room(bots)
        for bot, logins in bots.items():
            if bot not in self._attempts:
                self._attempts[bot] = Attempts(bot, self._ledger, self._rng, logins, agenda.now)
            bot.admitted = bot.desired is not None and bot.hold is None and room > 0
            room -= bot.admitted
            if not bot.admitted and bot.current and bot.phase not in {Phase.OFFLINE, Phase.LOGGING_OFF}:
                if bot.desired is None and finishes_a_fight(bot, agenda):
                    continue
                if bot.released and bot.phase in PLAYING and (originals := originals_of(self._facts, bot)):
                    agenda.depart(bot, SetOptions(originals))
                agenda.depart(bot, Disconnect())

    def carry_on(self, agenda: Agenda) -> list[PlannedAccount]:
        """Log in and return whoever is next. Only between two `plan`s, if no connection has ended."""
        begun = []
        while agenda.now >= self.next_login_at:
            attempts, reused = self._line.popleft()
            attempts.begin(reused, agenda)
            self._next_login_at = agenda.now + self.server.login_interval
            begun.append(attempts.bot)
        return begun

    def _prober(self, waiting: Mapping[PlannedAccount, list[Login]], now: float) -> PlannedAccount | None:
        """Choose the one account that tries a silent server: if possible, one with just one port to reuse."""
        if not (outage := self._outage) or not outage.silent:
            return None

        def unfitness(bot: PlannedAccount) -> tuple[bool, bool, int]:
            logins = waiting[bot]
            portless = not (logins and logins[-1].origin)
            return portless, not portless and outage.has_worn_out(logins[-1], now), len(logins)

        return min((bot for bot in waiting if bot.admitted), key=unfitness, default=None)

    def _to_reuse(self, logins: Sequence[Login], now: float, *, has_place: bool, alone: bool) -> Login | None:
        """Choose the earlier login from whose port the account's next one should go, if any.

        Silence that one account `alone` has met may lie with its port, so it takes another if that is safe.
        """
        latest = next((each for each in reversed(logins) if each.origin and not each.connected), None)
        if latest is None:
            return None
        doubtful = any(login.is_doubtful(now) for login in logins)
        if (outage := self._outage) and outage.silent:
            after = CHANGE_PORT_AFTER if has_place else CHANGE_PORT_AT_THE_CAP_AFTER
            fresh = outage.has_worn_out(latest, now, after) or (has_place and alone and not doubtful)
            return None if fresh else latest
        return latest if len(logins) == 1 and _may_reuse(latest, now) else None

    def _obstacle(
        self, attempts: Attempts, logins: Sequence[Login], agenda: Agenda, *, free_at: float, may_probe: bool
    ) -> tuple[AccountState, Reason | None]:
        bot, outage, now = attempts.bot, self._outage, agenda.now
        if not bot.admitted:
            return _why_not_admitted(bot)
        if outage and not (may_probe and agenda.reached(outage.probe_at)):
            return Waiting.BACKOFF, Reason(outage.text, outage.probe_at)
        # A login that met a doubtful session could not tell it from a person.
        retry_at = max([attempts.retry_at, *(each.held_until for each in logins if each.is_doubtful(now))])
        if any(login.connected for login in logins):
            return Waiting.QUEUED, Reason(_LINGERING)
        if not agenda.reached(retry_at):
            state = Waiting.BACKOFF if attempts.setback else Waiting.QUEUED
            return state, Reason(attempts.setback or _LINGERING, retry_at)
        if free_at > now:
            return Waiting.BACKOFF, Reason(
                outage.text if outage else _NO_PLACE, free_at if free_at < inf else None
            )
        return Waiting.QUEUED, None


def _may_reuse(login: Login, now: float) -> bool:
    return login.is_doubtful(now) and login.reuses < _MOST_REUSES


def _by_name(logins: Iterable[Login]) -> Mapping[str, list[Login]]:
    by_name = defaultdict(list)
    for login in logins:
        by_name[login.name].append(login)
    return by_name


def _why_not_admitted(bot: PlannedAccount) -> tuple[AccountState, Reason | None]:
    if bot.hold:
        return bot.hold.state, Reason(bot.hold.reason)
    if bot.desired is None or bot.desired.early:
        return Phase.OFFLINE, None
    return Waiting.QUEUED, Reason(f"more accounts are wanted than {bot.config.server}'s max_sessions allows")
