"""Gives each character its role: its duties, its rank, and what it shares with others who have the same.

To add a duty, give `Duties` its key and `Role` its field, and fill that in `RolePlanner._role`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from farm.config.buffing import BuffTable
from farm.config.duties import NO_DUTIES, WAYS, circles, duties_of, fault_in_leader, is_meant, worded_circle
from farm.config.hunting import HuntTable
from farm.config.model import Config, Duties, HealTable
from farm.config.restocking import RestockTable
from farm.loot.profile import Profile
from farm.model.facts import StandingDuty
from farm.model.holds import Standing
from farm.model.names import name_key, same_name
from farm.model.views import Play
from farm.planning.account import NO_ROLE, PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.errands import Errands
from farm.planning.fact_cache import FactCache
from farm.planning.fellowships.lineup import Lineup
from farm.planning.file_cache import FileCache
from farm.planning.last_fight import finishes_a_fight
from farm.planning.logins.holds import Holds
from farm.play.arbiter import PlayState
from farm.play.buff_board import BuffBoard
from farm.play.doors import DoorTurns
from farm.play.errands import up_to_vendor
from farm.play.excursion import Excursion
from farm.play.hunt_memory import HuntMemory
from farm.play.party import Party
from farm.play.patients import Patients
from farm.play.role import AssignRole, Buffing, Following, Healing, Hunting, Restocking, Role, Routing
from farm.play.steps import Bookmark, Route
from farm.play.trail import Trail
from farm.routes.recording import Recording
from farm.runtime.actions.harm import COMBAT_FORBIDDEN
from farm.runtime.login.lifecycle import AllowCombat

_Character = tuple[str, str]
"""A server's name, and the key of a character's name."""


class _Run(NamedTuple):
    """One character's run of a route. Another run begins when `of` changes."""

    of: object
    bookmark: Bookmark
    first_rank: int


class RolePlanner:
    """Works out every role in a whole pass, and sends one wherever a character has another."""

    def __init__(
        self,
        bots: Mapping[str, PlannedAccount],
        facts: FactCache,
        holds: Holds,
        routes: FileCache[Route],
        profiles: FileCache[Profile],
    ) -> None:
        self.recordings: dict[str, Recording] = {}
        """By the casefolded name of the route."""
        self._routes, self._profiles = routes, profiles
        self._bots = bots
        self._facts = facts
        self._holds = holds
        self._lineups: Mapping[str, Lineup] = {}
        self._trails: dict[_Character, Trail] = {}
        self._doors = defaultdict[str, DoorTurns](DoorTurns)
        self._patients = defaultdict[str, Patients](Patients)
        self._boards = defaultdict[str, BuffBoard](BuffBoard)
        """Each by the server's name."""
        self._runs: dict[PlannedAccount, _Run] = {}
        self._parties: dict[tuple[str, str | None], Party] = {}
        """By the server and the fellowship, or by the label of one who hunts alone."""
        self._excursions: dict[PlannedAccount, Excursion] = {}
        self._memories: dict[PlannedAccount, HuntMemory] = {}
        self._errands = Errands(facts)
        self._ranks = Counter[object]()

    def trail(self, server: str, leader: str) -> Trail:
        """The one trail of that character. It is forgotten in the first pass in which no role has it."""
        key = server, name_key(leader)
        if key not in self._trails:
            self._trails[key] = Trail(leader)
        return self._trails[key]

    def duties(self, bot: PlannedAccount) -> Duties:
        """What the config asks of the account now, as changed by the user's last command."""
        lineup = self._lineups.get(bot.desired.fellowship or "") if bot.desired else None
        duties = duties_of(bot.config, lineup.config if lineup else None, self._character(bot))
        ways: dict[str, Any] = dict.fromkeys(WAYS)
        match self._facts.get(StandingDuty, bot.label):
            case StandingDuty(duty=Standing.HALT):
                return NO_DUTIES
            case StandingDuty(duty=Standing.STAY):
                return replace(duties, leave_academy=False, hunt=None, **ways)
            case StandingDuty(duty=Standing.HUNT, subject=leader):
                ways = ways | {"follow": leader} if leader else {}
                return replace(duties, hunt=duties.hunt or HuntTable(), **ways)
            case StandingDuty(duty=way, subject=subject) if way in WAYS:
                itself = way == Standing.FOLLOW and is_meant(subject, bot.config, self._character(bot))
                ways[way] = None if itself else subject
                return replace(duties, **ways)
        return duties

    def account_of(self, server: str, who: str) -> PlannedAccount | None:
        """The account that a label or a character's name means, or None for somebody else."""
        return self._bots.get(who) or self._bearers().get((server, name_key(who)))

    def plan(self, config: Config, lineups: Mapping[str, Lineup], agenda: Agenda) -> None:
        """Set each account's `role` and `obstacle`."""
        self._lineups = lineups
        self._ranks.clear()
        wanted = {bot: self.duties(bot) for bot in self._bots.values() if bot.wanted}
        followers = {bot: duties.follow for bot, duties in wanted.items() if duties.follow}
        faults = dict(self._faults(followers, config)) if followers else {}
        for bot in self._bots.values():
            duties, bot.obstacle = wanted.get(bot, NO_DUTIES), None
            if bot in faults:
                duties, bot.obstacle = replace(duties, follow=None), Play("follow", None, faults[bot])
            if duties.hunt and not bot.server.allow_combat:
                duties, bot.obstacle = replace(duties, hunt=None), Play("hunt", None, COMBAT_FORBIDDEN)
            if not duties.hunt and self._has_lost_its_seat(bot) and finishes_a_fight(bot, agenda):
                continue
            bot.role = NO_ROLE if duties == NO_DUTIES else self._role(bot, duties)
            if config.game_data:
                bot.role = replace(bot.role, game_data=config.game_data)
        self._have_mules_merge(wanted)
        self._errands.store(wanted)
        self._share_trails()
        self._share_boards({bot: duties.buff for bot, duties in wanted.items() if duties.buff})
        self._runs = {bot: kept for bot, kept in self._runs.items() if not bot.gone}
        self._parties = {key: party for key, party in self._parties.items() if party in self._ranks}
        # A hunter that is offline between two windows comes back to where it was.
        hunters = {bot for bot in self._memories if not bot.gone and (bot.role.hunt or bot not in wanted)}
        self._excursions = {bot: kept for bot, kept in self._excursions.items() if bot in hunters}
        self._memories = {bot: kept for bot, kept in self._memories.items() if bot in hunters}

    @staticmethod
    def assign(bot: PlannedAccount, agenda: Agenda) -> None:
        """Send the role and a changed `allow_combat`, even ahead of the last report: a halt must not wait."""
        role = bot.role
        if bot.playing and bot.snapshot.allow_combat != bot.server.allow_combat:
            agenda.supersede(bot, AllowCombat(bot.server.allow_combat))
        if not bot.playing or bot.snapshot[PlayState].role == role:
            return
        # A character that has only just entered may turn out to be the leader. The next whole pass sees that.
        if not (role.follow and same_name(role.follow.leader, bot.name)):
            agenda.supersede(bot, AssignRole(role))

    def _have_mules_merge(self, wanted: Mapping[PlannedAccount, Duties]) -> None:
        """Each gift takes a slot of its own, so small stacks would fill a mule within hours."""
        named = {(bot.server.name, each.hunt.mule) for bot, each in wanted.items() if each.hunt}
        for mule in (self.account_of(server, who) for server, who in named if who):
            standing = mule and self._facts.get(StandingDuty, mule.label)
            if mule and not (mule.role.merge or (standing and standing.duty == Standing.HALT)):
                mule.role = replace(mule.role, merge=True)

    def _has_lost_its_seat(self, bot: PlannedAccount) -> bool:
        """Whether a hunter stays in the world after its fellowship's window has closed."""
        hunt, standing = bot.role.hunt, self._facts.get(StandingDuty, bot.label)
        unseated = hunt and hunt.seat and bot.desired and not bot.desired.fellowship
        return bool(unseated and bot.server.allow_combat and not standing)

    def _role(self, bot: PlannedAccount, duties: Duties) -> Role:
        route = duties.route or self._hunting_route(bot, duties)
        return Role(
            follow=self._following(bot, duties.follow, duties) if duties.follow else None,
            route=self._routing(bot, route, duties) if route else None,
            leave_academy=self._way_out(duties),
            heal=self._healing(bot, duties.heal) if duties.heal else None,
            hunt=self._hunting(bot, duties.hunt) if duties.hunt else None,
            restock=self._restocking(bot, duties.restock, duties) if duties.restock else None,
            spend=duties.spend,
            merge=True,
            doors=self._doors[bot.server.name],
        )

    def _hunting_route(self, bot: PlannedAccount, duties: Duties) -> str | None:
        """A follower runs it only from a death until it has found its leader's trail again."""
        if duties.hunt and duties.follow and not (bot in self._memories and self._memories[bot].astray):
            self._runs.pop(bot, None)
            return None
        return duties.hunt.route if duties.hunt else None

    def _healing(self, bot: PlannedAccount, heal: HealTable) -> Healing:
        return Healing(heal.below, heal.others == "fellowship", self._patients[bot.server.name])

    def _hunting(self, bot: PlannedAccount, hunt: HuntTable) -> Hunting:
        seat = bot.desired.fellowship if bot.desired else None
        party = self._parties.setdefault((bot.server.name, seat) if seat else (bot.label, None), Party())
        loot = self._profiles.get(hunt.loot) if hunt.loot else None
        excursion = self._excursions.setdefault(bot, Excursion())
        memory = self._memories.setdefault(bot, HuntMemory())
        memory.leaving_since = None
        mule = self.account_of(bot.server.name, hunt.mule) if hunt.mule else None
        to = hunt.mule if mule is None else None if mule is bot else mule.receiver
        return Hunting(hunt, party, excursion, self._rank(party), loot, seat, to, memory)

    def hunt_afresh(self, bot: PlannedAccount) -> None:
        """A user has asked for the hunt again, so no earlier death counts against it."""
        if hunt := bot.role.hunt:
            hunt.party.stopped, hunt.memory.deaths, hunt.memory.astray = None, [], False

    def _restocking(self, bot: PlannedAccount, table: RestockTable, duties: Duties) -> Restocking | None:
        out, back = (self._routes.get(name) if name else None for name in (table.route, table.back))
        if (table.route and not out) or (table.back and not back):
            return None  # they are being read
        out = out and up_to_vendor(out, table.vendor)
        return Restocking(table, out, back, self._errands.of(bot, table, (out, back)), duties.run_hops)

    def _way_out(self, duties: Duties) -> bool | Route | str:
        """A route that cannot be read is no obstacle here, since it matters only inside the Academy."""
        way = duties.leave_academy
        return way if isinstance(way, bool) else self._routes.get(way) or False

    def _following(self, bot: PlannedAccount, who: str, duties: Duties) -> Following | None:
        if (trail := self._trail_of(bot.server.name, who)) is None:
            bot.obstacle = Play("follow", None, f"{who} has not been in the world yet")
            return None
        return Following(trail, self._rank(trail), duties.run_hops)

    def _routing(self, bot: PlannedAccount, name: str, duties: Duties) -> Routing | None:
        if not isinstance(route := self._routes.get(name), Route):
            bot.obstacle = Play("route", None, route)  # with no problem while it is being read
            return None
        standing = self._facts.get(StandingDuty, bot.label)
        ordered = standing if standing and standing.duty == Standing.ROUTE else None
        run = route, ordered, bot.desired and bot.desired.selector
        rank = self._rank((bot.server.name, name.casefold()))
        if bot not in self._runs or self._runs[bot].of != run:
            self._runs[bot] = _Run(run, Bookmark(), rank)
        _, bookmark, first_rank = self._runs[bot]
        if ordered and bookmark.finished:
            # Otherwise a restart would run it again.
            self._facts.remember(replace(ordered, duty=Standing.STAY.value, subject=""))
        # Whoever has finished no longer counts, but still stands at its place in the file.
        return Routing(route, bookmark, first_rank if ordered else rank, duties.run_hops)

    def _rank(self, task: object) -> int:
        """The next place, in the config's order, among the accounts that share a task."""
        self._ranks[task] += 1
        return self._ranks[task] - 1

    def _faults(
        self, followers: Mapping[PlannedAccount, str], config: Config
    ) -> Iterator[tuple[PlannedAccount, str]]:
        """Yield who cannot follow, and why. Commands can bring about what a config may not say."""
        bearers, leaders = self._bearers(), {}
        for bot, who in followers.items():
            if fault := fault_in_leader(who, bot.server.name, config.accounts):
                yield bot, fault
            elif leader := self._bots.get(who) or bearers.get((bot.server.name, name_key(who))):
                leaders[bot.label] = leader.label
        for ring in circles(leaders):
            yield from ((self._bots[label], worded_circle(ring)) for label in ring)

    def _share_trails(self) -> None:
        """Add the trails that are fed but not followed, and forget those that nobody has."""
        listeners = [
            (self._bots[each.label], each.trail)
            for each in self.recordings.values()
            if each.label in self._bots
        ]
        # Whoever has been stopped goes on listening, so that it knows the way when it is called.
        listeners += [
            (bot, trail)
            for order in self._facts.every(StandingDuty)
            if order.duty not in WAYS and order.subject and (bot := self._bots.get(order.account))
            if bot.wanted and (trail := self._trail_of(bot.server.name, order.subject))
        ]
        used = {trail for _, trail in listeners}.union(self._ranks)
        self._trails = {key: trail for key, trail in self._trails.items() if trail in used}
        if self._trails:
            bearers = self._bearers()
            listeners += [(bearers[key], trail) for key, trail in self._trails.items() if key in bearers]
        for bot, trail in listeners:
            if trail not in bot.role.listens:
                bot.role = replace(bot.role, listens=(*bot.role.listens, trail))

    def _share_boards(self, buffers: Mapping[PlannedAccount, BuffTable]) -> None:
        """Give the board to each buffer, and to whoever is in a buffer's fellowship or is to be."""
        serving = defaultdict[tuple[str, str], list[BuffTable]](list)
        for bot, settings in buffers.items():
            for fellowship in _fellowships(bot) if settings.others == "fellowship" else ():
                serving[fellowship].append(settings)
        for bot in self._bots.values() if buffers else ():
            own = buffers.get(bot)
            given = [own, *(each for name in _fellowships(bot) for each in serving.get(name, ()))]
            if bot.wanted and any(given):
                seat = bot.desired.fellowship if own and bot.desired else None
                buffing = Buffing(self._boards[bot.server.name], frozenset(filter(None, given)), own, seat)
                bot.role = replace(bot.role, buff=buffing)

    def _trail_of(self, server: str, who: str) -> Trail | None:
        name = self._character(self._bots[who]) if who in self._bots else who
        return self.trail(server, name) if name else None

    def _bearers(self) -> dict[_Character, PlannedAccount]:
        return {
            (bot.server.name, name_key(name)): bot
            for bot in self._bots.values()
            if (name := self._character(bot))
        }

    def _character(self, bot: PlannedAccount) -> str | None:
        return bot.snapshot.name or self._holds.last_character(bot) or bot.config.own_character


def _fellowships(bot: PlannedAccount) -> set[tuple[str, str]]:
    """The one that it is in and the one that it is to be in, each with its server."""
    names = bot.fellowship.name if bot.fellowship else None, bot.desired.fellowship if bot.desired else None
    return {(bot.server.name, name) for name in names if name}
