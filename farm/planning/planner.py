"""The reconciler: from the config, the latest snapshots and the time, to the next commands.

It keeps no "step 3 of 5". The same pass forms a fellowship, repairs it, and resumes after a restart.
"""

from collections.abc import Iterable
from random import Random

from farm.config.model import AccountConfig, Config, FellowshipConfig, Member, Online, Selector
from farm.planning.admission import Admission
from farm.planning.agenda import Agenda
from farm.planning.bot import Bot, Wish
from farm.planning.casting import Casting
from farm.planning.chronicle import Chronicle
from farm.planning.facts import Fact
from farm.planning.formation import Formation
from farm.planning.memory import Memory
from farm.planning.status import FarmStatus
from farm.runtime.phase import Phase


class Planner:
    """After each `plan`, take the entries from `chronicle` and the changes from `memory`."""

    def __init__(self, config: Config, facts: Iterable[Fact], rng: Random) -> None:
        self.config = config
        self.memory = Memory(facts)
        self.bots = {label: Bot(account) for label, account in config.accounts.items()}
        self.chronicle = Chronicle(self.memory)
        self.status = FarmStatus()
        self.stopping = False
        self._casting = Casting(self.memory, self.chronicle, rng)
        self._admissions = [Admission(server, self.memory, rng) for server in config.servers.values()]
        self._seats = {
            member.label: (fellowship, member)
            for fellowship in config.fellowships.values()
            for member in fellowship.members
        }

    def plan(self, now: float, unix_time: float) -> Agenda:
        agenda = Agenda(now, unix_time - now)
        for bot in self.bots.values():
            bot.wish = None if self.stopping else _wish(bot.config, self._seats.get(bot.label))
            if self.stopping:
                # The accounts leave of their own accord now, and no order is delivered.
                bot.obeyed = bot.ordered
            if bot.phase is not Phase.OFFLINE:
                bot.reason = None
        # Whole fellowships first, then the other accounts in the file's order.
        ranked = [self.bots[label] for label in {**self._seats, **self.bots}]
        for admission in self._admissions:
            bots = [bot for bot in ranked if bot.config.server == admission.server.name]
            admission.review(bots, agenda)
            admission.plan(bots, agenda)
        for bot in ranked:
            self._casting.plan(bot, agenda)
        fellowships = tuple(
            Formation(fellowship, [self.bots[member.label] for member in fellowship.members], agenda).plan()
            for fellowship in self.config.fellowships.values()
        )
        self.chronicle.review(self.bots.values(), unix_time)
        self.status = FarmStatus(
            tuple(bot.status() for bot in self.bots.values()), fellowships, self.stopping
        )
        return agenda


def _wish(account: AccountConfig, seat: tuple[FellowshipConfig, Member] | None) -> Wish | None:
    if seat is None:
        return Wish(account.character, account.options) if account.online is Online.ALWAYS else None
    fellowship, member = seat
    selector = Selector("name", member.character) if member.character else account.character
    return Wish(selector, {**account.options, **fellowship.options}, fellowship.name)
