"""The reconciler: from the config, the latest snapshots and the time, to the next commands.

It keeps no "step 3 of 5". The same pass forms a fellowship, repairs it, and resumes after a restart.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf
from random import Random

from farm.config.model import Config
from farm.loot.profile import Profile
from farm.model.events import Tell
from farm.model.facts import Fact, StandingDuty
from farm.model.holds import account_holds, concerned, duty_hold, override_hold
from farm.model.names import same_name
from farm.model.phase import Phase
from farm.model.status import AccountStatus, AllegianceStatus, FarmStatus, FellowshipStatus, HoldStatus
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.allegiances import AllegiancePlanner
from farm.planning.desired import DesiredFarm
from farm.planning.fact_cache import FactCache
from farm.planning.fellowships.formation import Formation, FormationMemory
from farm.planning.fellowships.guests import Acquaintances, Guests, Person, is_request
from farm.planning.fellowships.lineup import Lineup
from farm.planning.fellowships.observed import ObservedFellowship
from farm.planning.fellowships.overrides import Overrides
from farm.planning.file_cache import FileCache
from farm.planning.history_log import HistoryLog
from farm.planning.item_log import ItemLog
from farm.planning.logins.admission import Admission
from farm.planning.logins.characters import CharacterPlanner
from farm.planning.logins.holds import Holds, note_change
from farm.planning.logins.ledger import Ledger
from farm.planning.logins.ranking import rank
from farm.planning.logins.reload import Changes, Reloader
from farm.planning.roles import RolePlanner
from farm.play.steps import Route
from farm.runtime.login.selection import RosterSeen
from farm.runtime.signals import Stamped
from farm.runtime.social.options import OptionSent
from farm.runtime.world.objects import PlayerSeen


class Planner:
    """Plans the whole farm. After each pass, take what `history_log`, `item_log` and `facts` have."""

    def __init__(self, config: Config, facts: Iterable[Fact], rng: Random, *, idle: bool = False) -> None:
        self.config = config
        self.idle = idle
        """It then wants nobody in the world, and logs in only for commands at the roster."""
        self.facts = FactCache(facts)
        self.history_log = HistoryLog(self.facts)
        self.item_log = ItemLog(self.facts)
        self.overrides = Overrides(self.facts, self.history_log)
        self.ledger = Ledger(self.facts)
        self.holds = Holds(self.facts)
        self.acquaintances = Acquaintances(self.facts)
        self._reloader = Reloader(config, self.holds)
        self.bots = self._reloader.bots
        self.desired = DesiredFarm(self.bots, self.facts, self.overrides, self.holds)
        self.routes = FileCache[Route]("route", str.casefold)
        self.profiles = FileCache[Profile]("loot profile")
        self.roles = RolePlanner(self.bots, self.facts, self.holds, self.routes, self.profiles)
        self.lineups: dict[str, Lineup] = {}
        """Those that are declared, and any that are gone from the config but not yet disbanded."""
        self.status = FarmStatus()
        self.stopping = False
        self._rng = rng
        self._characters = CharacterPlanner(self.facts, self.history_log, rng)
        self._allegiances = AllegiancePlanner(self.bots, self.facts)
        self._admissions: dict[str, Admission] = {}
        self._memories: dict[str, FormationMemory] = defaultdict(FormationMemory)
        self._guests: dict[str, Guests] = {}
        """By pool, since a guest can go from one of its fellowships to another."""
        self._hosting: list[Lineup] = []
        """Those that keep seats for guests."""
        self._overridden: dict[str, list[HoldStatus]] = {}
        """For each label, the overrides that concern it."""
        self._seen_in: dict[str, dict[PlannedAccount, None]] = {}
        """For each name, the bots that have been in a fellowship of that name since the last `plan` began."""
        self._last_seen_in: dict[PlannedAccount, str] = {}
        self._accounts: dict[str, AccountStatus] = {}
        self._fellowships: dict[str, FellowshipStatus] = {}
        self._visited: set[tuple[str, str]] = set()
        self._told_by_guest = False
        """Whether a guest has sent a tell since the last `plan` began."""

    def reconfigure(self, config: Config, unix_time: float) -> Changes:
        """Take another config. The next pass acts on the difference."""
        for name in self.lineups:
            self.overrides.drop_orphans(name, self.config.accounts.keys() - config.accounts.keys(), unix_time)
        self.config = config
        self.routes.read_again()
        self.profiles.read_again()
        return self._reloader.reconfigure(config)

    def hear(self, bot: PlannedAccount, stamped: Stamped, now: float, unix_time: float) -> None:
        """Take in one of an account's events."""
        self.history_log.event(bot, stamped, unix_time)
        match stamped.event:
            case PlayerSeen(guid, name):
                self._meet(bot, Person(name, guid))
            case Tell(name, guid, text, from_player=True):
                for lineup in self._meet(bot, Person(name, guid)):
                    self._told_by_guest = True
                    if is_request(text) and bot.desired and bot.desired.fellowship == lineup.name:
                        self._guests[lineup.pool].asked(Person(name, guid), lineup.name, now)
            case RosterSeen(characters):
                self.item_log.roster_seen(bot, characters)
            case OptionSent() as sent:
                note_change(self.facts, bot.label, stamped.character or "", sent)

    def plan(self, agenda: Agenda) -> Iterator[None]:
        """A pass over the whole farm. Where it yields, others may run, if they leave the planner alone."""
        self._told_by_guest = False
        yield from self._decide_who_plays(agenda)
        self.roles.plan(self.config, self.desired.lineups, agenda)
        yield
        for bot in self.bots.values():
            if bot.state is Phase.OFFLINE:
                bot.reason = self.desired.why_offline(bot)
            self._characters.plan(bot, agenda)
            self.roles.assign(bot, agenda)
            yield
        self._line_up()
        self._fellowships, self._accounts = {}, {}
        for name in self.lineups:
            self._fellowships[name] = self._form(name, agenda)
            yield
        allegiances = self._allegiances.plan(self.config.allegiances, agenda)
        agenda.close()
        for label, bot in self.bots.items():
            self._accounts[label] = self._status_of(bot)
            yield
        self._visited = {(label, bot.visited.name) for label, bot in self.bots.items() if bot.visited}
        self._post_status(allegiances)
        yield
        self.history_log.review(
            self.bots.values(), self._seen_in, self._fellowships.values(), agenda.unix_time
        )
        yield

    def follow_up(self, changed: Iterable[PlannedAccount], agenda: Agenda) -> None:
        """A pass over these bots and their fellowships alone, and the logins that are next in line.

        It takes what is wanted, and who has a place, from the last `plan`. So it does not do after a
        user's command, or for a connection that has ended; and a `plan` has to follow before long.
        """
        begun = [bot for admission in self._admissions.values() for bot in admission.carry_on(agenda)]
        bots = dict.fromkeys([*changed, *begun])
        names: dict[str | None, None] = {}
        for bot in bots:
            if bot.phase is not Phase.OFFLINE:
                bot.reason = None
                self._characters.plan(bot, agenda)
                self.roles.assign(bot, agenda)
            before = self._last_seen_in.get(bot)
            names |= dict.fromkeys(
                [before, self._locate(bot), bot.desired.fellowship if bot.desired else None]
            )
        formed = {name: self._form(name, agenda) for name in names if name and name in self.lineups}
        agenda.close()
        self._fellowships |= formed
        self._accounts |= {bot.label: self._status_of(bot) for bot in bots}
        self._post_status(self.status.allegiances)
        seen_in = {name: self._seen_in[name] for name in names if name and name in self._seen_in}
        self.history_log.review(bots, seen_in, formed.values(), agenda.unix_time)

    @property
    def next_login_at(self) -> float:
        """When the next login is due. Unlike an agenda's `wake_at`, it needs only a `follow_up`."""
        return min((admission.next_login_at for admission in self._admissions.values()), default=inf)

    @property
    def has_news(self) -> bool:
        """Whether events have left something to log, to store or to do."""
        return self.history_log.has_entries or self.facts.has_changes or self._told_by_guest

    def is_outdated(self, bot: PlannedAccount) -> bool:
        """Whether the status shows another duty or action than the account last reported."""
        return bot.label in self._accounts and self._accounts[bot.label].play != bot.play

    def outage(self, server: str) -> str | None:
        """Why the server takes no logins, as of the last attempt."""
        return self._admissions[server].outage if server in self._admissions else None

    def observe(self, fellowship: str) -> ObservedFellowship:
        return ObservedFellowship(self.lineups[fellowship], self.bots, self.bots.values())

    def _meet(self, bot: PlannedAccount, person: Person) -> list[Lineup]:
        """Remember the person, and return the fellowships that keep a seat for them."""
        hosts = [
            lineup
            for lineup in self._hosting
            if lineup.server == bot.server.name
            and any(same_name(name, person.name) for name in lineup.guests)
        ]
        self.acquaintances.meet(bot.server.name, person, guest=bool(hosts))
        return hosts

    def _decide_who_plays(self, agenda: Agenda) -> Iterator[None]:
        self.ledger.review(self.config, agenda)
        yield
        for admission in self._admissions.values():
            admission.review(agenda)
        self._reloader.let_go()
        for bot in self.bots.values():
            self.holds.review(bot, agenda)
            self.item_log.review(bot, self.config.game_data, agenda.unix_time, in_a_pass=True)
            yield
        if self.idle:
            self.desired.want_nothing()
        else:
            self.desired.plan(self.config, agenda)
        for bot in self.bots.values():
            if self.stopping:
                # The accounts leave of their own accord now, and no order is delivered.
                bot.desired, bot.obeyed = None, bot.ordered
            if bot.phase is not Phase.OFFLINE:
                bot.reason = None
        yield
        self._admit(agenda)
        yield

    def _admit(self, agenda: Agenda) -> None:
        by_server: dict[str, list[PlannedAccount]] = defaultdict(list)
        for bot in self.bots.values():
            if not bot.succeeding:
                by_server[bot.server.name].append(bot)
        for name, bots in by_server.items():
            if name not in self._admissions:
                self._admissions[name] = Admission(
                    bots[0].server, self.ledger, self.facts, self._rng, agenda.now
                )
            admission = self._admissions[name]
            admission.server = self.config.servers.get(name, admission.server)
            admission.plan(rank(bots, self.desired.lineups.values(), admission.room(bots)), agenda)

    def _line_up(self) -> None:
        # A name that nobody has any more stays for one pass, so that history hears of its end.
        self._seen_in = {name: {} for name in self._last_seen_in.values()}
        self._last_seen_in = {}
        for bot in self.bots.values():
            self._locate(bot)
        gone = {
            name: replace(lineup, active=False, members=(), guests=(), overrides=(), undecided=None)
            for name, lineup in self.lineups.items()
            if name not in self.desired.lineups
            and any(bot.label in lineup.declared for bot in self._seen_in.get(name, ()))
        }
        self.lineups = self.desired.lineups | gone
        self._hosting = [lineup for lineup in self.lineups.values() if lineup.guests]
        self._overridden = defaultdict(list)
        for lineup in self.lineups.values():
            for override in lineup.overrides:
                for who in concerned(override, lineup.labels):
                    self._overridden[who].append(override_hold(override))
        self._guests = {each.pool: self._guests.get(each.pool) or Guests() for each in self.lineups.values()}
        self._memories = defaultdict(FormationMemory, {name: self._memories[name] for name in self.lineups})
        for name, memory in self._memories.items():
            if memory.borrowed:
                self.lineups[name] = replace(self.lineups[name], borrowed=frozenset(memory.borrowed))

    def _locate(self, bot: PlannedAccount) -> str | None:
        if (view := bot.fellowship) is None:
            return None
        self._last_seen_in[bot] = view.name
        self._seen_in.setdefault(view.name, {})[bot] = None
        return view.name

    def _form(self, name: str, agenda: Agenda) -> FellowshipStatus:
        observed = ObservedFellowship(self.lineups[name], self.bots, self._seen_in.get(name, ()))
        return Formation(observed, self._memories[name], self._guests[observed.lineup.pool], agenda).plan()

    def _status_of(self, bot: PlannedAccount) -> AccountStatus:
        own = account_holds(switch=self.holds.switch(bot), hold=bot.hold)
        duty = map(duty_hold, self.facts.all(StandingDuty, bot.label))
        return bot.status((*own, *duty, *self._overridden.get(bot.label, ())))

    def _post_status(self, allegiances: tuple[AllegianceStatus, ...]) -> None:
        accounts, fellowships = tuple(self._accounts.values()), tuple(self._fellowships.values())
        outages = {name: self.outage(name) for name in self.config.servers}
        self.status = FarmStatus(
            accounts,
            fellowships,
            allegiances,
            self.stopping,
            outages,
            self._reloader.replacing,
            self.config.timezone,
            self._visited,
        )
