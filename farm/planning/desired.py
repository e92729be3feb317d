"""Works out what is wanted now: which fellowships, with whom, and which accounts online as what."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import inf

from farm.config.model import Config, FellowshipConfig, Member, Online, Selector
from farm.config.schedule import Schedule
from farm.model.facts import ChosenCharacter, KnownCharacter
from farm.model.status import Reason, Step
from farm.planning.account import Desired, PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.fellowships.lineup import Lineup, by_precedence, line_up
from farm.planning.fellowships.overrides import Overrides
from farm.planning.fellowships.splitting import Pool
from farm.planning.logins.holds import Holds

# Deadlines are on the steady clock, which does not see the wall clock being set.
CHECK_THE_CLOCK_EVERY = 60.0
# The two clocks are added and subtracted, so a deadline can fall a hair short of its boundary.
_ROUNDING_SLACK = 0.001

# On top of one `login_interval` for each member.
LOG_IN_AHEAD = 60.0

Seat = tuple[Lineup, Member]


class Schedules:
    """Tells when each fellowship's window is open. One with no schedule is always open."""

    def __init__(self) -> None:
        self._known: dict[Schedule, tuple[float, bool, float]] = {}

    def is_open(self, fellowship: FellowshipConfig, agenda: Agenda) -> bool:
        is_open, boundary = self._at(fellowship, agenda.unix_time)
        if boundary < inf:
            agenda.reached(min(boundary - agenda.unix_offset, agenda.now + CHECK_THE_CLOCK_EVERY))
        return is_open

    def opens_within(self, fellowship: FellowshipConfig, seconds: float, agenda: Agenda) -> bool:
        is_open, boundary = self._at(fellowship, agenda.unix_time)
        return not is_open and agenda.reached(boundary - seconds - agenda.unix_offset)

    def next_boundary(self, fellowship: FellowshipConfig, unix_time: float) -> float | None:
        """The Unix time at which its window next opens or closes."""
        _, boundary = self._at(fellowship, unix_time)
        return boundary if boundary < inf else None

    def _at(self, fellowship: FellowshipConfig, unix_time: float) -> tuple[bool, float]:
        schedule = fellowship.schedule
        if schedule is None:
            return True, inf
        unix_time += _ROUNDING_SLACK
        known = self._known.get(schedule)
        if known is None or not known[0] <= unix_time < known[2]:
            known = self._known[schedule] = (unix_time, *schedule.at(unix_time))
        return known[1:]


class DesiredFarm:
    """Sets every bot's `desired` and rebuilds `lineups`, in the file's order, at each pass."""

    def __init__(
        self, bots: Mapping[str, PlannedAccount], facts: FactCache, overrides: Overrides, holds: Holds
    ) -> None:
        self.lineups: dict[str, Lineup] = {}
        self.schedules = Schedules()
        self._bots = bots
        self._facts = facts
        self._overrides = overrides
        self._holds = holds
        self._pools: dict[str, Pool] = {}

    def want_nothing(self) -> None:
        """In place of `plan`: no fellowship, and nobody online but for a visit to the roster."""
        for bot in self._bots.values():
            bot.desired = _visit(bot)

    def plan(self, config: Config, agenda: Agenda) -> None:
        declared = [self._line_up(each, config, agenda) for each in config.fellowships.values()]
        claims: dict[str, Seat] = {}
        for lineup in by_precedence(declared):
            if lineup.active:
                claims = {member.label: (lineup, member) for member in lineup.members} | claims
        self._pools = {
            each.name: self._pools.get(each.name) or Pool() for each in declared if each.config.split
        }
        self.lineups = {
            part.name: self._with_released_as_guests(part, claims)
            for lineup in declared
            for part in (self._split(lineup, claims, config, agenda) if lineup.config.split else [lineup])
        }
        seats = {
            member.label: (lineup, member)
            for lineup in self.lineups.values()
            for member in lineup.members
            if lineup.active and _wins(lineup, member, claims)
        }
        upcoming = dict(self._upcoming(declared, config, agenda))
        for label, bot in self._bots.items():
            bot.desired = self._desired(bot, seats.get(label), upcoming.get(label))

    def _line_up(self, fellowship: FellowshipConfig, config: Config, agenda: Agenda) -> Lineup:
        return line_up(
            fellowship,
            self._overrides.in_force(fellowship.name, agenda),
            self._bots,
            server=config.accounts[fellowship.members[0].label].server,
            due=self.schedules.is_open(fellowship, agenda),
        )

    def _split(
        self, whole: Lineup, claims: Mapping[str, Seat], config: Config, agenda: Agenda
    ) -> list[Lineup]:
        pool = self._pools[whole.name]
        if whole.active:
            seats = [(self._bots[member.label], member) for member in whole.members]
            mine = [
                (bot, member)
                for bot, member in seats
                if _wins(whole, member, claims) and self._available(bot, member)
            ]
            pool.divide(
                {bot: self._level(bot, member) for bot, member in mine}, len(whole.config.guests), agenda
            )
        parts = [self._line_up(part, config, agenda) for part in pool.parts(whole.config)]
        if not parts:
            return [replace(whole, undecided=Step("waiting to learn the members' levels"))]
        return [
            replace(
                part,
                pool=whole.name,
                active=whole.active and not part.disbanded,
                overrides=whole.overrides + part.overrides,
            )
            for part in parts
        ]

    def _level(self, bot: PlannedAccount, member: Member) -> int | None:
        """The level of the character that the pool wants, even while it is offline."""
        selector = self.selector(bot, member)
        if bot.assigned is None or bot.assigned[0] != selector:
            return None
        known = self._facts.get(KnownCharacter, bot.label, bot.assigned[1])
        return bot.level if bot.guid == bot.assigned[1] and bot.level else known.level if known else None

    def _with_released_as_guests(self, lineup: Lineup, claims: Mapping[str, Seat]) -> Lineup:
        """Add the released members as guests: whoever has taken over an account keeps its seat."""
        names = [
            member.character or self._holds.last_character(self._bots[member.label])
            for member in lineup.members
            if self._bots[member.label].released and _wins(lineup, member, claims)
        ]
        return replace(lineup, guests=(*lineup.guests, *filter(None, names))) if names else lineup

    def _upcoming(
        self, declared: list[Lineup], config: Config, agenda: Agenda
    ) -> Iterator[tuple[str, Member]]:
        """The members of fellowships whose window is about to open. A later one outranks an earlier."""
        for lineup in reversed(by_precedence(declared)):
            ahead = LOG_IN_AHEAD + len(lineup.members) * config.servers[lineup.server].login_interval
            if not lineup.active and self.schedules.opens_within(lineup.config, ahead, agenda):
                yield from ((member.label, member) for member in lineup.members)

    def _available(self, bot: PlannedAccount, member: Member) -> bool:
        return self._allowed(bot) and self.selector(bot, member).kind != "ask"

    def why_offline(self, bot: PlannedAccount) -> Reason | None:
        """Why the account is kept offline, where only the user can change that."""
        if bot.retiring or self._allowed(bot):
            return None
        by_request = self._holds.switch(bot) is not None
        return Reason("by `farm down`" if by_request else "it is manual; `farm up` brings it online")

    def _allowed(self, bot: PlannedAccount) -> bool:
        switch = self._holds.switch(bot)
        return not bot.retiring and (bot.config.online is not Online.MANUAL if switch is None else switch)

    def selector(self, bot: PlannedAccount, member: Member | None) -> Selector:
        """What the account plays in that seat, or outside any fellowship."""
        if member and member.character:
            return Selector("name", member.character)
        chosen = self._facts.get(ChosenCharacter, bot.label)
        return (
            Selector("name", chosen.name) if chosen and chosen.source == bot.source else bot.config.character
        )

    def _desired(self, bot: PlannedAccount, seat: Seat | None, upcoming: Member | None) -> Desired | None:
        account = bot.config
        if self._allowed(bot):
            if seat:
                lineup, member = seat
                return Desired(
                    self.selector(bot, member), {**account.options, **lineup.config.options}, lineup.name
                )
            if account.online is Online.ALWAYS or self._holds.switch(bot):
                return Desired(self.selector(bot, None), account.options)
            if upcoming:
                return Desired(self.selector(bot, upcoming), account.options, early=True)
        return _visit(bot)


def _visit(bot: PlannedAccount) -> Desired | None:
    return Desired(Selector("ask"), {}, visit=True) if bot.roster_requests and not bot.retiring else None


def _wins(lineup: Lineup, member: Member, claims: Mapping[str, Seat]) -> bool:
    return member.label not in claims or claims[member.label][0].pool == lineup.pool
