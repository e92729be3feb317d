"""The reconciler: from the config, the latest snapshots and the time, to the next commands.

It keeps no "step 3 of 5". The same pass forms a fellowship, repairs it, and resumes after a restart.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from farm.config.model import Config
from farm.planning.acquaintances import Acquaintances, Person
from farm.planning.admission import Admission
from farm.planning.agenda import Agenda
from farm.planning.bot import Bot
from farm.planning.casting import Casting
from farm.planning.chronicle import Chronicle
from farm.planning.crew import Changes, Crew
from farm.planning.facts import Fact
from farm.planning.formation import Formation, Notes
from farm.planning.gathering import Gathering
from farm.planning.guests import is_request
from farm.planning.holds import Holds
from farm.planning.lineup import Lineup
from farm.planning.memory import Memory
from farm.planning.oaths import OATH_TICKET, Oaths
from farm.planning.originals import note_changes
from farm.planning.overrides import Overrides
from farm.planning.ranking import rank
from farm.planning.status import FarmStatus, FellowshipStatus
from farm.planning.wishes import Wishes
from farm.runtime.chat import TellReceived
from farm.runtime.names import same_name
from farm.runtime.nearby import PlayerSeen
from farm.runtime.options import OptionSet, OptionsFlushed
from farm.runtime.phase import Phase
from farm.runtime.signals import Finished, Stamped


class Planner:
    """After each `plan`, take the entries from `chronicle` and the changes from `memory`."""

    def __init__(self, config: Config, facts: Iterable[Fact], rng: Random, *, idle: bool = False) -> None:
        self.config = config
        self.idle = idle
        """It then wants nobody in the world, and logs in only for commands at the roster."""
        self.memory = Memory(facts)
        self.chronicle = Chronicle(self.memory)
        self.overrides = Overrides(self.memory, self.chronicle)
        self.holds = Holds(self.memory)
        self.acquaintances = Acquaintances(self.memory)
        self._crew = Crew(config, self.memory, self.holds)
        self.bots = self._crew.bots
        self.wishes = Wishes(self.bots, self.memory, self.overrides, self.holds)
        self.lineups: dict[str, Lineup] = {}
        """Those that are declared, and any that are gone from the config but not yet disbanded."""
        self.status = FarmStatus()
        self.stopping = False
        self._rng = rng
        self._casting = Casting(self.memory, self.chronicle, rng)
        self._oaths = Oaths(self.bots, self.memory)
        self._admissions: dict[str, Admission] = {}
        self._notes: dict[str, Notes] = defaultdict(Notes)

    def reconfigure(self, config: Config, unix_time: float) -> Changes:
        """Take another config. The next pass acts on the difference."""
        for name in self.lineups:
            self.overrides.drop_orphans(name, self.config.accounts.keys() - config.accounts.keys(), unix_time)
        self.config = config
        return self._crew.reconfigure(config)

    def hear(self, bot: Bot, stamped: Stamped, now: float, unix_time: float) -> None:
        """Take in one of an account's events."""
        self.chronicle.event(bot, stamped, unix_time)
        match stamped.event:
            case PlayerSeen(guid, name):
                self._meet(bot, Person(name, guid))
            case TellReceived(name, guid, text, from_player=True):
                for lineup in self._meet(bot, Person(name, guid)):
                    if is_request(text) and bot.wish and bot.wish.fellowship == lineup.name:
                        self._notes[lineup.name].guests.asked(Person(name, guid), now)
            case OptionSet(option, on):
                note_changes(self.memory, bot.label, stamped.character or "", {option: on})
            case OptionsFlushed(_, changed):
                note_changes(self.memory, bot.label, stamped.character or "", changed)
            case Finished(ticket, outcome) if ticket == OATH_TICKET:
                bot.oath_failure = None if outcome.ok else (now, outcome.detail)

    def plan(self, now: float, unix_time: float) -> Agenda:
        agenda = Agenda(now, unix_time - now)
        for admission in self._admissions.values():
            admission.review(agenda)
        self._crew.let_go()
        for bot in self.bots.values():
            self.holds.review(bot, agenda)
        if self.idle:
            self.wishes.want_nothing()
        else:
            self.wishes.plan(self.config, agenda)
        for bot in self.bots.values():
            if self.stopping:
                # The accounts leave of their own accord now, and no order is delivered.
                bot.wish, bot.obeyed = None, bot.ordered
            if bot.phase is not Phase.OFFLINE:
                bot.reason = None
        self._admit(agenda)
        for bot in self.bots.values():
            if bot.state is Phase.OFFLINE:
                bot.reason = self.wishes.why_offline(bot)
            self._casting.plan(bot, agenda)
        fellowships = self._form(agenda)
        allegiances = self._oaths.plan(self.config.allegiances, agenda)
        agenda.close()
        accounts = tuple(bot.status() for bot in self.bots.values())
        self.status = FarmStatus(accounts, fellowships, allegiances, self.stopping)
        self.chronicle.review(self.bots.values(), fellowships, unix_time)
        return agenda

    @property
    def has_news(self) -> bool:
        """Whether events have left something to log or to store."""
        return self.chronicle.has_entries or self.memory.has_changes

    def has_outage(self, server: str) -> bool:
        """Whether the server was full or down at the last attempt."""
        return server in self._admissions and self._admissions[server].has_outage

    def gathering(self, fellowship: str) -> Gathering:
        return Gathering(self.lineups[fellowship], self.bots, self.bots.values())

    def _meet(self, bot: Bot, person: Person) -> list[Lineup]:
        """Returns the fellowships that keep a seat for the person."""
        hosts = [
            lineup
            for lineup in self.lineups.values()
            if lineup.server == bot.server.name
            and any(same_name(name, person.name) for name in lineup.guests)
        ]
        self.acquaintances.meet(bot.server.name, person, guest=bool(hosts))
        return hosts

    def _admit(self, agenda: Agenda) -> None:
        by_server: dict[str, list[Bot]] = defaultdict(list)
        for bot in self.bots.values():
            if not bot.succeeding:
                by_server[bot.server.name].append(bot)
        for name, bots in by_server.items():
            if name not in self._admissions:
                self._admissions[name] = Admission(bots[0].server, self.memory, self._rng)
            admission = self._admissions[name]
            admission.server = self.config.servers.get(name, admission.server)
            admission.plan(rank(bots, self.wishes.lineups.values(), admission.room(bots)), agenda)

    def _form(self, agenda: Agenda) -> tuple[FellowshipStatus, ...]:
        found: dict[str, list[Bot]] = defaultdict(list)
        for bot in self.bots.values():
            if view := bot.fellowship:
                found[view.name].append(bot)
        gone = {
            name: replace(lineup, active=False, members=(), guests=(), overrides=(), undecided=None)
            for name, lineup in self.lineups.items()
            if name not in self.wishes.lineups and any(bot.label in lineup.declared for bot in found[name])
        }
        self.lineups = self.wishes.lineups | gone
        self._notes = defaultdict(Notes, {name: self._notes[name] for name in self.lineups})
        for name, notes in self._notes.items():
            if notes.borrowed:
                self.lineups[name] = replace(self.lineups[name], borrowed=frozenset(notes.borrowed))
        return tuple(
            Formation(Gathering(lineup, self.bots, found[name]), self._notes[name], agenda).plan()
            for name, lineup in self.lineups.items()
        )
