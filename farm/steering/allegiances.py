"""Showing an allegiance, swearing and breaking."""

from abc import abstractmethod

from farm.planning.bot import Bot
from farm.runtime import allegiance
from farm.runtime.names import same_name
from farm.runtime.signals import Outcome
from farm.steering.arguments import Words
from farm.steering.desk import Desk, Task, Tasks, Verb, done, failed, predicament
from farm.steering.who import name_of


class Show(Verb):
    """`allegiance.show`."""

    target: str

    def tasks(self, desk: Desk) -> Tasks:
        return {bot.label: _allegiance_of(bot) for bot in desk.bots(self.target)}


def _allegiance_of(bot: Bot) -> Outcome:
    state = bot.snapshot[allegiance.AllegianceState]
    if not state.seeded:
        return failed(f"the server has not said yet ({predicament(bot)})")
    return done(bot.name, **allegiance.describe(state))


class _AboutSomebody(Verb):
    account: str
    who: Words

    @abstractmethod
    def run(self, desk: Desk, bot: Bot, name: str) -> Task: ...

    def tasks(self, desk: Desk) -> Tasks:
        bot = desk.bot(self.account)
        name = name_of(desk, self.who)
        return {bot.label: self.run(desk, bot, name) if name else failed(f"{self.who} has not played yet")}


class Info(_AboutSomebody):
    """`allegiance.info`."""

    def run(self, desk: Desk, bot: Bot, name: str) -> Task:
        return desk.do(bot, allegiance.RequestInfo(name))


class Break(_AboutSomebody):
    """`allegiance.break`."""

    def run(self, desk: Desk, bot: Bot, name: str) -> Task:
        return desk.do(bot, allegiance.BreakOath(name))


class Swear(_AboutSomebody):
    """`allegiance.swear`. A patron that is one of the farm's own accepts."""

    def run(self, desk: Desk, bot: Bot, name: str) -> Task:
        bots, vassal = desk.planner.bots.values(), bot.name
        patrons = [
            each for each in bots if each.config.server == bot.config.server and same_name(each.name, name)
        ]
        for patron in patrons:
            patron.expected_vassals.append(vassal)
        try:
            return (yield from desk.do(bot, allegiance.Swear(name)))
        finally:
            for patron in patrons:
                patron.expected_vassals.remove(vassal)
