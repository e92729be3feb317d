"""Showing an allegiance, swearing and breaking."""

from abc import abstractmethod

from farm.model.commands.allegiance import BreakOath, RequestInfo, Swear
from farm.model.facts import BrokenOath
from farm.model.names import name_key, same_name
from farm.planning.account import PlannedAccount
from farm.requests.arguments import Words, name_of
from farm.requests.runner import (
    OneAccount,
    PerAccount,
    RequestRunner,
    Task,
    done,
    failed,
    predicament,
    request,
)
from farm.runtime.signals import Outcome
from farm.runtime.social import allegiance


@request("allegiance.show")
class ShowAllegiance(PerAccount):
    """Report each character's rank, monarch, patron and vassals."""

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        state = bot.snapshot[allegiance.AllegianceState]
        if not state.seeded:
            return failed(f"the server has not said yet ({predicament(bot)})")
        return done(bot.name, **allegiance.describe(state))


class _AboutSomebody(OneAccount):
    who: Words

    @abstractmethod
    def about(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task: ...

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        name = name_of(runner.planner, self.who)
        return self.about(runner, bot, name) if name else failed(f"{self.who} has not played yet")


@request("allegiance.info")
class AskAboutMember(_AboutSomebody):
    """Ask the server about another member of the allegiance."""

    def about(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task:
        return runner.do(bot, RequestInfo(name))


@request("allegiance.break")
class BreakWith(_AboutSomebody):
    """Break with the patron or with a vassal."""

    def about(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task:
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


def _oaths_between(bot: PlannedAccount, name: str) -> list[BrokenOath]:
    one, other = name_key(bot.name), name_key(name)
    return [BrokenOath(bot.server.name, one, other), BrokenOath(bot.server.name, other, one)]


@request("allegiance.swear")
class SwearTo(_AboutSomebody):
    """Walk up to a patron in view, and swear. A patron that the farm plays accepts."""

    def about(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task:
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
