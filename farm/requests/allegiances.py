"""Shows allegiances, and swears and breaks oaths."""

from farm.model.commands.allegiance import BreakOath, RequestInfo, Swear
from farm.model.facts import BrokenOath
from farm.model.names import name_key, same_name
from farm.planning.account import PlannedAccount
from farm.requests.declaring import PLAYED_ACCOUNT, PLAYED_TARGET, Words, request
from farm.requests.runner import RequestRunner, Task, done, failed, predicament
from farm.runtime.signals import Outcome
from farm.runtime.social import allegiance


@request("allegiance.show", PLAYED_TARGET)
def show(runner: RequestRunner, bot: PlannedAccount) -> Outcome:
    """Report each character's rank, monarch, patron and vassals."""
    state = bot.snapshot[allegiance.AllegianceState]
    if not state.seeded:
        return failed(f"the server has not said yet ({predicament(bot)})")
    return done(bot.name, **allegiance.describe(state))


@request("allegiance.info", PLAYED_ACCOUNT)
def ask_about(runner: RequestRunner, bot: PlannedAccount, who: Words) -> Task | Outcome:
    """Ask the server about another member of the allegiance."""
    name = runner.name_of(who)
    return runner.do(bot, RequestInfo(name)) if name else _never_played(who)


@request("allegiance.swear", PLAYED_ACCOUNT)
def swear(runner: RequestRunner, bot: PlannedAccount, who: Words) -> Task:
    """Walk up to a patron in view, and swear. A patron that the farm plays accepts."""
    if not (name := runner.name_of(who)):
        return _never_played(who)
    bots, vassal = runner.planner.bots.values(), bot.name
    patrons = [
        each for each in bots if each.config.server == bot.config.server and same_name(each.name, name)
    ]
    for patron in patrons:
        patron.expected_vassals.append(vassal)
    try:
        outcome = yield from runner.do(bot, Swear(name))
    finally:
        for patron in patrons:
            patron.expected_vassals.remove(vassal)
    if outcome.ok:
        for oath in _oaths_between(bot, name):
            runner.planner.facts.forget(oath)
    return (yield from runner.commit()) or outcome


@request("allegiance.break", PLAYED_ACCOUNT)
def break_with(runner: RequestRunner, bot: PlannedAccount, who: Words) -> Task:
    """Break with the patron or with a vassal."""
    if not (name := runner.name_of(who)):
        return _never_played(who)
    # Noted first, or the planner could swear it again before the outcome is in.
    facts, oaths = runner.planner.facts, _oaths_between(bot, name)
    new = [oath for oath in oaths if facts.get(BrokenOath, *oath.key) is None]
    for oath in new:
        facts.remember(oath)
    outcome = yield from runner.do(bot, BreakOath(name))
    if not outcome.ok:
        for oath in new:
            facts.forget(oath)
    return (yield from runner.commit()) or outcome


def _never_played(who: str) -> Outcome:
    return failed(f"{who} has not played yet")


def _oaths_between(bot: PlannedAccount, name: str) -> list[BrokenOath]:
    one, other = name_key(bot.name), name_key(name)
    return [BrokenOath(bot.server.name, one, other), BrokenOath(bot.server.name, other, one)]
