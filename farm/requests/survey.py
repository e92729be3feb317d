"""Looks at every account's roster, without entering the world or making anything."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from farm.config.model import Selector
from farm.model.holds import LASTING_FAILURES
from farm.model.views import RosterEntry
from farm.planning.account import PlannedAccount
from farm.planning.logins.characters import SelectorError, empty_roster_warning, pick
from farm.planning.planner import Planner
from farm.requests.characters import ROSTER_TIMEOUT
from farm.requests.declaring import request
from farm.requests.runner import RequestRunner, Task, Tasks, Until, predicament
from farm.runtime.login.selection import SelectionState, display_order
from farm.runtime.signals import Outcome

# Enough for a few probes, so that one lost datagram does not condemn a server.
OUTAGE_TIMEOUT = 20.0

_DOWN = "down; `farm resume` lifts that"
_NO_PLACE = "the server's max_sessions leaves no place for it"


class Verdict(StrEnum):
    """How an account came out of the check."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    """What was learnt about one account. `characters` is None if its roster was not seen."""

    verdict: Verdict
    detail: str
    characters: Sequence[RosterEntry] | None = None
    picks: Sequence[str] = ()
    warning: str | None = None

    def outcome(self) -> Outcome:
        data = {key: value for key, value in vars(self).items() if key != "detail"}
        if self.characters is not None:
            data["characters"] = [dict(vars(each)) for each in display_order(self.characters)]
        return Outcome(ok=self.verdict is not Verdict.FAILED, detail=self.detail, data=data)


@dataclass
class Round:
    """What the tasks of one command share, by server, when it logs many accounts in."""

    began_at: float
    taken: Counter[str]
    """The places that the farm, or people, will go on needing."""
    answered_at: dict[str, float] = field(default_factory=dict)

    @classmethod
    def begin(cls, runner: RequestRunner) -> "Round":
        taken = Counter(
            bot.server.name
            for bot in runner.planner.bots.values()
            if bot.released or (bot.admitted and bot.desired and not bot.desired.visit)
        )
        return cls(runner.now, taken)

    def reach_roster(self, runner: RequestRunner, bot: PlannedAccount) -> Generator[Until, bool, bool]:
        """Wait for an account that has a `roster_requests`, and return whether it got there."""
        while not (yield Until(lambda: roster_of(bot) is not None or bot.hold, OUTAGE_TIMEOUT / 4)):
            if self._is_hopeless(runner, bot):
                return False
        self.answered_at[bot.server.name] = runner.now
        return roster_of(bot) is not None

    def has_place(self, bot: PlannedAccount) -> bool:
        if bot.desired and not bot.desired.visit:
            return bot.admitted
        return bot.server.room is None or self.taken[bot.server.name] < bot.server.room

    def _is_hopeless(self, runner: RequestRunner, bot: PlannedAccount) -> bool:
        """Whether to give up. A queue may be long, so what counts is the time since it last moved."""
        server = bot.server
        waited = runner.now - self.answered_at.get(server.name, self.began_at) - server.login_interval
        return waited >= (OUTAGE_TIMEOUT if runner.planner.outage(server.name) else ROSTER_TIMEOUT)


@request("characters.check")
def check(runner: RequestRunner, target: str = "all") -> Tasks:
    """Log each account in as far as its roster, and judge what is there.

    The planner does the logging in, and so keeps to the cap and the pace.
    """
    this_round = Round.begin(runner)
    return {bot.label: _check(runner, bot, this_round) for bot in runner.bots(target)}


def _check(runner: RequestRunner, bot: PlannedAccount, this_round: Round) -> Task:
    planner = runner.planner
    if finding := _without_a_login(planner, bot, this_round):
        return finding.outcome()
    bot.roster_requests += 1
    runner.wants_plan = True
    try:
        if not ((yield from this_round.reach_roster(runner, bot)) or bot.hold):
            cause = bot.reason.text if bot.reason else bot.state
            return Finding(Verdict.FAILED, f"did not reach the roster: {cause}").outcome()
    finally:
        bot.roster_requests -= 1
        runner.wants_plan = True
    roster = roster_of(bot)
    finding = Finding(Verdict.FAILED, _held(planner, bot)) if roster is None else _judge(planner, bot, roster)
    return finding.outcome()


def roster_of(bot: PlannedAccount) -> Sequence[RosterEntry] | None:
    """The account's characters, while it is connected."""
    return bot.snapshot[SelectionState].characters


def why_no_login(planner: Planner, bot: PlannedAccount, this_round: Round) -> str | None:
    """Why a command must leave the account alone, if it must."""
    if bot.hold:
        return _held(planner, bot)
    if bot.retiring:
        return "a reload has removed or replaced the account"
    if planner.holds.switch(bot) is False:
        return _DOWN
    return None if this_round.has_place(bot) else _NO_PLACE


def _without_a_login(planner: Planner, bot: PlannedAccount, this_round: Round) -> Finding | None:
    if bot.hold:
        for_good = bot.released or bot.hold.cause in LASTING_FAILURES
        return Finding(Verdict.SKIPPED if for_good else Verdict.FAILED, _held(planner, bot))
    if planner.holds.switch(bot) is False:
        return Finding(Verdict.SKIPPED, _DOWN)
    if (roster := roster_of(bot)) is not None:
        seen = _judge(planner, bot, roster)
        detail = f"the running farm has it online; {seen.detail}"
        return Finding(Verdict.SKIPPED, detail, roster, seen.picks, seen.warning)
    return None if this_round.has_place(bot) else Finding(Verdict.SKIPPED, _NO_PLACE)


def _held(planner: Planner, bot: PlannedAccount) -> str:
    if bot.hold is None:
        return predicament(bot)
    if bot.released:
        return f"released: {bot.hold.reason}; `farm resume` takes it back"
    if bot.hold.cause in LASTING_FAILURES:
        return f"{bot.hold.reason}; {'--retry-failed' if planner.idle else '`farm up`'} tries again"
    return bot.hold.reason


def _judge(planner: Planner, bot: PlannedAccount, roster: Sequence[RosterEntry]) -> Finding:
    if not roster and bot.config.create:
        warning = empty_roster_warning(bot.lost_characters) if bot.lost_characters else None
        return Finding(Verdict.PASSED, "a character will be created", roster, warning=warning)
    if not roster:
        return Finding(
            Verdict.FAILED, "nobody to play", roster, warning=empty_roster_warning(bot.lost_characters)
        )
    try:
        picks = [pick(planner.facts, bot, selector, roster).name for selector in _selectors(planner, bot)]
    except SelectorError as error:
        return Finding(Verdict.FAILED, str(error), roster)
    picks = list(dict.fromkeys(picks))
    detail = f"plays {' or '.join(picks)}" if picks else "waits for `farm characters select`"
    return Finding(Verdict.PASSED, detail, roster, picks)


def _selectors(planner: Planner, bot: PlannedAccount) -> list[Selector]:
    """The selectors of its seats, and its own unless some fellowship always has it."""
    seats = [
        (fellowship, member)
        for fellowship in planner.config.fellowships.values()
        for member in fellowship.members
        if member.label == bot.label
    ]
    selectors = [planner.desired.selector(bot, member) for _, member in seats]
    if all(fellowship.schedule for fellowship, _ in seats):
        selectors.append(planner.desired.selector(bot, None))
    return [selector for selector in selectors if selector.kind != "ask"]
