"""Showing an allegiance, swearing and breaking."""

from abc import abstractmethod

from farm.planning.bot import Bot
from farm.planning.facts import BrokenOath
from farm.runtime import allegiance
from farm.runtime.names import name_key, same_name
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
        # Noted first, or the planner could swear it again before the outcome is in.
        memory, oaths = desk.planner.memory, _oaths_between(bot, name)
        new = [oath for oath in oaths if memory.get(BrokenOath, *oath.key) is None]
        for oath in new:
            memory.remember(oath)
        outcome = yield from desk.do(bot, allegiance.BreakOath(name))
        if not outcome.ok:
            for oath in new:
                memory.forget(oath)
        return (yield from desk.commit()) or outcome


def _oaths_between(bot: Bot, name: str) -> list[BrokenOath]:
    one, other = name_key(bot.name), name_key(name)
    return [BrokenOath(bot.server.name, one, other), BrokenOath(bot.server.name, other, one)]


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
            outcome = yield from desk.do(bot, allegiance.Swear(name))
        finally:
            for patron in patrons:
                patron.expected_vassals.remove(vassal)
        if outcome.ok:
            for oath in _oaths_between(bot, name):
                desk.planner.memory.forget(oath)
        return (yield from desk.commit()) or outcome
