"""Showing an allegiance, swearing and breaking."""

from abc import abstractmethod

from farm.model.commands import allegiance as commands
from farm.model.facts import BrokenOath
from farm.model.names import name_key, same_name
from farm.planning.account import PlannedAccount
from farm.requests.arguments import Words
from farm.requests.runner import RequestRunner, Task, Tasks, Verb, done, failed, predicament
from farm.requests.who import name_of
from farm.runtime.signals import Outcome
from farm.runtime.social import allegiance


class Show(Verb):
    """`allegiance.show`."""

    target: str

    def tasks(self, runner: RequestRunner) -> Tasks:
        return {bot.label: _allegiance_of(bot) for bot in runner.bots(self.target)}


def _allegiance_of(bot: PlannedAccount) -> Outcome:
    state = bot.snapshot[allegiance.AllegianceState]
    if not state.seeded:
        return failed(f"the server has not said yet ({predicament(bot)})")
    return done(bot.name, **allegiance.describe(state))


class _AboutSomebody(Verb):
    account: str
    who: Words

    @abstractmethod
    def run(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task: ...

    def tasks(self, runner: RequestRunner) -> Tasks:
        bot = runner.bot(self.account)
        name = name_of(runner, self.who)
        return {bot.label: self.run(runner, bot, name) if name else failed(f"{self.who} has not played yet")}


class Info(_AboutSomebody):
    """`allegiance.info`."""

    def run(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task:
        return runner.do(bot, commands.RequestInfo(name))


class Break(_AboutSomebody):
    """`allegiance.break`."""

    def run(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task:
        # Noted first, or the planner could swear it again before the outcome is in.
        facts, oaths = runner.planner.facts, _oaths_between(bot, name)
        new = [oath for oath in oaths if facts.get(BrokenOath, *oath.key) is None]
        for oath in new:
            facts.remember(oath)
        outcome = yield from runner.do(bot, commands.BreakOath(name))
        if not outcome.ok:
            for oath in new:
                facts.forget(oath)
        return (yield from runner.commit()) or outcome


def _oaths_between(bot: PlannedAccount, name: str) -> list[BrokenOath]:
    one, other = name_key(bot.name), name_key(name)
    return [BrokenOath(bot.server.name, one, other), BrokenOath(bot.server.name, other, one)]


class Swear(_AboutSomebody):
    """`allegiance.swear`. A patron that is one of the farm's own accepts."""

    def run(self, runner: RequestRunner, bot: PlannedAccount, name: str) -> Task:
        bots, vassal = runner.planner.bots.values(), bot.name
        patrons = [
            each for each in bots if each.config.server == bot.config.server and same_name(each.name, name)
        ]
        for patron in patrons:
            patron.expected_vassals.append(vassal)
        try:
            outcome = yield from runner.do(bot, commands.Swear(name))
        finally:
            for patron in patrons:
                patron.expected_vassals.remove(vassal)
        if outcome.ok:
            for oath in _oaths_between(bot, name):
                runner.planner.facts.forget(oath)
        return (yield from runner.commit()) or outcome
