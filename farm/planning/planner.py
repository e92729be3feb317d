"""The reconciler: from the config, the latest snapshots and the time, to the next commands.

It keeps no "step 3 of 5". The same pass forms a fellowship, repairs it, and resumes after a restart.
"""

from collections.abc import Iterable
from random import Random

from farm.config.model import Config, Member, Online, Selector
from farm.planning.acquaintances import Acquaintances, Person
from farm.planning.admission import Admission
from farm.planning.agenda import Agenda
from farm.planning.bot import Bot, Wish
from farm.planning.casting import Casting
from farm.planning.chronicle import Chronicle
from farm.planning.facts import ChosenCharacter, Fact
from farm.planning.formation import Formation
from farm.planning.gathering import Gathering
from farm.planning.lineup import Lineup, line_up
from farm.planning.memory import Memory
from farm.planning.oaths import answer_oath
from farm.planning.overrides import Overrides
from farm.planning.status import FarmStatus
from farm.runtime.chat import TellReceived
from farm.runtime.nearby import PlayerSeen
from farm.runtime.phase import Phase
from farm.runtime.signals import Stamped


class Planner:
    """After each `plan`, take the entries from `chronicle` and the changes from `memory`."""

    def __init__(self, config: Config, facts: Iterable[Fact], rng: Random) -> None:
        self.config = config
        self.memory = Memory(facts)
        self.bots = {label: Bot(account) for label, account in config.accounts.items()}
        self.chronicle = Chronicle(self.memory)
        self.overrides = Overrides(self.memory, self.chronicle)
        self.acquaintances = Acquaintances()
        self.lineups: dict[str, Lineup] = {}
        self.status = FarmStatus()
        self.stopping = False
        self._casting = Casting(self.memory, self.chronicle, rng)
        self._admissions = [Admission(server, self.memory, rng) for server in config.servers.values()]

    def hear(self, bot: Bot, stamped: Stamped, unix_time: float) -> None:
        """Take in one of an account's events."""
        self.chronicle.event(bot, stamped, unix_time)
        match stamped.event:
            case PlayerSeen(guid, name) | TellReceived(name, guid, from_player=True):
                self.acquaintances.meet(bot.config.server, Person(name, guid))

    def plan(self, now: float, unix_time: float) -> Agenda:
        agenda = Agenda(now, unix_time - now)
        self.lineups = {
            name: line_up(config, self.overrides.in_force(name, agenda), self.bots)
            for name, config in self.config.fellowships.items()
        }
        seats = {
            member.label: (lineup, member)
            for lineup in self.lineups.values()
            if lineup.active
            for member in lineup.members
        }
        for bot in self.bots.values():
            bot.wish = None if self.stopping else self._wish(bot, seats.get(bot.label))
            if self.stopping:
                # The accounts leave of their own accord now, and no order is delivered.
                bot.obeyed = bot.ordered
            if bot.phase is not Phase.OFFLINE:
                bot.reason = None
        # Whole fellowships first, then the other accounts in the file's order.
        ranked = [self.bots[label] for label in {**seats, **self.bots}]
        for admission in self._admissions:
            bots = [bot for bot in ranked if bot.config.server == admission.server.name]
            admission.review(bots, agenda)
            admission.plan(bots, agenda)
        for bot in ranked:
            self._casting.plan(bot, agenda)
            answer_oath(bot, agenda)
        fellowships = tuple(Formation(self.gathering(name), agenda).plan() for name in self.lineups)
        agenda.close()
        self.chronicle.review(self.bots.values(), unix_time)
        self.status = FarmStatus(
            tuple(bot.status() for bot in self.bots.values()), fellowships, self.stopping
        )
        return agenda

    def gathering(self, fellowship: str) -> Gathering:
        return Gathering(self.lineups[fellowship], self.bots)

    def _wish(self, bot: Bot, seat: tuple[Lineup, Member] | None) -> Wish | None:
        account, chosen = bot.config, self.memory.get(ChosenCharacter, bot.label)
        selector = (
            Selector("name", chosen.name) if chosen and chosen.source == bot.source else account.character
        )
        if seat:
            lineup, member = seat
            selector = Selector("name", member.character) if member.character else selector
            return Wish(selector, {**account.options, **lineup.config.options}, lineup.name)
        if account.online is Online.ALWAYS:
            return Wish(selector, account.options)
        return Wish(Selector("ask"), {}) if bot.errands else None
