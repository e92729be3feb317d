"""Looking at every account's roster, without entering the world or making anything."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from farm.config.model import Selector
from farm.planning.bot import Bot
from farm.planning.casting import pick
from farm.planning.holds import LASTING_FAILURES
from farm.planning.planner import Planner
from farm.planning.selectors import SelectorError, emptiness
from farm.runtime.selection import Character, SelectionState, display_order
from farm.runtime.signals import Outcome
from farm.steering.characters import ROSTER_TIMEOUT
from farm.steering.desk import Desk, Task, Tasks, Until, Verb, predicament

# Enough for a few probes, so that one lost datagram does not condemn a server.
OUTAGE_PATIENCE = 20.0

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
    characters: Sequence[Character] | None = None
    picks: Sequence[str] = ()
    warning: str | None = None

    def outcome(self) -> Outcome:
        data = {key: value for key, value in vars(self).items() if key != "detail"}
        if self.characters is not None:
            data["characters"] = [dict(vars(each)) for each in display_order(self.characters)]
        return Outcome(ok=self.verdict is not Verdict.FAILED, detail=self.detail, data=data)


@dataclass
class _Round:
    """What the tasks of one check share, by server."""

    began_at: float
    taken: Counter[str]
    """The places that the farm, or people, will go on needing."""
    answered_at: dict[str, float] = field(default_factory=dict)

    def has_place(self, bot: Bot) -> bool:
        if bot.wish and not bot.wish.visit:
            return bot.admitted
        return bot.server.room is None or self.taken[bot.server.name] < bot.server.room

    def is_hopeless(self, desk: Desk, bot: Bot) -> bool:
        """A queue may be long, so what counts is the time since it last moved."""
        server = bot.server
        waited = desk.now - self.answered_at.get(server.name, self.began_at) - server.login_interval
        return waited >= (OUTAGE_PATIENCE if desk.planner.has_outage(server.name) else ROSTER_TIMEOUT)


class Check(Verb):
    """`characters.check`. The planner does the logging in, and so keeps to the cap and the pace."""

    target: str = "all"

    def tasks(self, desk: Desk) -> Tasks:
        taken = Counter(
            bot.server.name
            for bot in desk.planner.bots.values()
            if bot.released or (bot.admitted and bot.wish and not bot.wish.visit)
        )
        this_round = _Round(desk.now, taken)
        return {bot.label: _check(desk, bot, this_round) for bot in desk.bots(self.target)}


def _check(desk: Desk, bot: Bot, this_round: _Round) -> Task:
    planner = desk.planner
    if finding := _without_a_login(planner, bot, this_round):
        return finding.outcome()
    bot.errands += 1
    desk.wants_plan = True
    try:
        while not (yield Until(lambda: _roster(bot) is not None or bot.hold, OUTAGE_PATIENCE / 4)):
            if this_round.is_hopeless(desk, bot):
                cause = bot.reason.text if bot.reason else bot.state
                return Finding(Verdict.FAILED, f"did not reach the roster: {cause}").outcome()
    finally:
        bot.errands -= 1
        desk.wants_plan = True
    this_round.answered_at[bot.server.name] = desk.now
    roster = _roster(bot)
    finding = Finding(Verdict.FAILED, _held(planner, bot)) if roster is None else _judge(planner, bot, roster)
    return finding.outcome()


def _roster(bot: Bot) -> Sequence[Character] | None:
    return bot.snapshot[SelectionState].characters


def _without_a_login(planner: Planner, bot: Bot, this_round: _Round) -> Finding | None:
    if bot.hold:
        for_good = bot.released or bot.hold.cause in LASTING_FAILURES
        return Finding(Verdict.SKIPPED if for_good else Verdict.FAILED, _held(planner, bot))
    if planner.holds.switch(bot) is False:
        return Finding(Verdict.SKIPPED, "down; `farm resume` lifts that")
    if (roster := _roster(bot)) is not None:
        seen = _judge(planner, bot, roster)
        detail = f"the running farm has it online; {seen.detail}"
        return Finding(Verdict.SKIPPED, detail, roster, seen.picks, seen.warning)
    return None if this_round.has_place(bot) else Finding(Verdict.SKIPPED, _NO_PLACE)


def _held(planner: Planner, bot: Bot) -> str:
    if bot.hold is None:
        return predicament(bot)
    if bot.released:
        return f"released: {bot.hold.reason}; `farm resume` takes it back"
    if bot.hold.cause in LASTING_FAILURES:
        return f"{bot.hold.reason}; {'--retry-failed' if planner.idle else '`farm up`'} tries again"
    return bot.hold.reason


def _judge(planner: Planner, bot: Bot, roster: Sequence[Character]) -> Finding:
    if not roster and bot.config.create:
        warning = emptiness(bot.vanished) if bot.vanished else None
        return Finding(Verdict.PASSED, "a character will be created", roster, warning=warning)
    if not roster:
        return Finding(Verdict.FAILED, "nobody to play", roster, warning=emptiness(bot.vanished))
    try:
        picks = [pick(planner.memory, bot, selector, roster).name for selector in _selectors(planner, bot)]
    except SelectorError as error:
        return Finding(Verdict.FAILED, str(error), roster)
    picks = list(dict.fromkeys(picks))
    detail = f"plays {' or '.join(picks)}" if picks else "waits for `farm characters select`"
    return Finding(Verdict.PASSED, detail, roster, picks)


def _selectors(planner: Planner, bot: Bot) -> list[Selector]:
    """Those of its seats, and its own unless some fellowship always has it."""
    seats = [
        (fellowship, member)
        for fellowship in planner.config.fellowships.values()
        for member in fellowship.members
        if member.label == bot.label
    ]
    selectors = [planner.wishes.selector(bot, member) for _, member in seats]
    if all(fellowship.schedule for fellowship, _ in seats):
        selectors.append(planner.wishes.selector(bot, None))
    return [selector for selector in selectors if selector.kind != "ask"]
