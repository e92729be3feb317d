"""Works out what is wanted now: which fellowships, with whom, and which accounts online as what."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import chain, count, repeat
from math import inf
from zoneinfo import ZoneInfo

from farm.config.limits import ACCOUNTS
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
from farm.planning.populations import Rotation

# Deadlines are on the steady clock, which does not see the wall clock being set.
CHECK_THE_CLOCK_EVERY = 60.0
# The two clocks are added and subtracted, so a deadline can fall a hair short of its boundary.
_ROUNDING_SLACK = 0.001

# On top of one `login_interval` for each member.
LOG_IN_AHEAD = 60.0

Seat = tuple[Lineup, Member]


class Schedules:
    """Tells when a schedule's window is open. What has no schedule is always open."""

    def __init__(self) -> None:
        self._known: dict[Schedule, tuple[float, bool, float]] = {}

    def is_open(self, schedule: Schedule | None, agenda: Agenda) -> bool:
        is_open, boundary = self._at(schedule, agenda.unix_time)
        _wake_at(boundary, agenda)
        return is_open

    def opens_within(self, schedule: Schedule | None, seconds: float, agenda: Agenda) -> bool:
        return agenda.reached(self.opens_at(schedule, agenda) - seconds - agenda.unix_offset)

    def opens_at(self, schedule: Schedule | None, agenda: Agenda) -> float:
        """The Unix time at which a window opens, or `inf` while one is open."""
        is_open, boundary = self._at(schedule, agenda.unix_time)
        return inf if is_open else boundary

    def next_boundary(self, schedule: Schedule | None, unix_time: float) -> float | None:
        """The Unix time at which a window next opens or closes."""
        _, boundary = self._at(schedule, unix_time)
        return boundary if boundary < inf else None

    def _at(self, schedule: Schedule | None, unix_time: float) -> tuple[bool, float]:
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
        self._rotations: dict[str, Rotation] = {}
        self._rests: dict[str, Reason] = {}
        """For each account that a timetable keeps offline, which one does and until when."""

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
            bot.desired = self._desired(bot, seats.get(label), upcoming.get(label), agenda)
        turns = dict(self._fill_populations(config, agenda))
        self._rests = dict(self._explain_rests(config, declared, turns, agenda))

    def _fill_populations(self, config: Config, agenda: Agenda) -> Iterator[tuple[str, tuple[str, float]]]:
        """Want as many more members as each population lacks. Yield when the others' turns come."""
        known, self._rotations = self._rotations, {}
        places = count(1)
        for name, population in config.populations.items():
            same = name in known and known[name].config is population
            self._rotations[name] = known[name] if same else Rotation(population)
            turn = self._rotations[name].at(agenda.unix_time + _ROUNDING_SLACK)
            _wake_at(turn.until, agenda)
            queue = [(self._bots[member.label], member) for member in turn.queue]
            able = [(bot, member) for bot, member in queue if not bot.hold and self._available(bot, member)]
            free = [(bot, member) for bot, member in able if not bot.wanted]
            needed = turn.number - (len(able) - len(free))
            lacking, surplus = max(0, needed), max(0, -needed)
            # Those who are early for a fellowship's window are online anyway.
            free.sort(key=lambda each: not (each[0].desired and each[0].desired.early))
            for bot, member in free[:lacking]:
                early = bot.desired if bot.desired and bot.desired.early else None
                selector = early.selector if early else self.selector(bot, member)
                bot.desired = Desired(selector, bot.config.options, turn=next(places))
            logins = chain(turn.logins[surplus:], repeat(inf))
            yield from ((bot.label, (name, next(logins))) for bot, _ in free[lacking:])

    def _explain_rests(
        self, config: Config, declared: list[Lineup], turns: Mapping[str, tuple[str, float]], agenda: Agenda
    ) -> Iterator[tuple[str, Reason]]:
        called: dict[str, float] = {}
        for lineup in declared:
            if (opens := self.schedules.opens_at(lineup.config.schedule, agenda)) < inf:
                called |= {label: min(opens, called.get(label, inf)) for label in lineup.labels}
        for label, bot in self._bots.items():
            if bot.desired is None and (bot.config.schedule or label in turns or label in called):
                population, turn = turns.get(label, (None, inf))
                until = min(
                    turn, called.get(label, inf), self.schedules.opens_at(bot.config.schedule, agenda)
                )
                yield label, _rest(population, bool(bot.config.schedule), until, config.timezone or "UTC")

    def _line_up(self, fellowship: FellowshipConfig, config: Config, agenda: Agenda) -> Lineup:
        return line_up(
            fellowship,
            self._overrides.in_force(fellowship.name, agenda),
            self._bots,
            server=config.accounts[fellowship.members[0].label].server,
            due=self.schedules.is_open(fellowship.schedule, agenda),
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
            if not lineup.active and self.schedules.opens_within(lineup.config.schedule, ahead, agenda):
                yield from ((member.label, member) for member in lineup.members)

    def _available(self, bot: PlannedAccount, member: Member) -> bool:
        return self._allowed(bot) and self.selector(bot, member).kind != "ask"

    def why_offline(self, bot: PlannedAccount) -> Reason | None:
        """Why the account is kept offline, by the user or by a timetable."""
        if bot.retiring or self._allowed(bot):
            return self._rests.get(bot.label)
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

    def _desired(
        self, bot: PlannedAccount, seat: Seat | None, upcoming: Member | None, agenda: Agenda
    ) -> Desired | None:
        account = bot.config
        if self._allowed(bot):
            if seat:
                lineup, member = seat
                return Desired(
                    self.selector(bot, member), {**account.options, **lineup.config.options}, lineup.name
                )
            due = account.schedule and self.schedules.is_open(account.schedule, agenda)
            if due or account.online is Online.ALWAYS or self._holds.switch(bot):
                return Desired(self.selector(bot, None), account.options)
            if upcoming:
                return Desired(self.selector(bot, upcoming), account.options, early=True)
        return _visit(bot)


def _wake_at(boundary: float, agenda: Agenda) -> None:
    if boundary < inf:
        agenda.reached(min(boundary - agenda.unix_offset, agenda.now + CHECK_THE_CLOCK_EVERY))


@lru_cache(maxsize=ACCOUNTS.most)
def _rest(population: str | None, scheduled: bool, until: float, timezone: str) -> Reason:  # noqa: FBT001
    """Say which timetable keeps an account offline. A turn's time is an estimate, as others may drop out."""
    when = f"{datetime.fromtimestamp(until, ZoneInfo(timezone)):%a %d %b %H:%M}" if until < inf else None
    if population:
        return Step(f"not its turn in population {population}" + (f" until about {when}" if when else ""))
    cause = "outside its schedule" if scheduled else "no fellowship wants it"
    return Step(f"{cause} until {when}" if when else cause)


def _visit(bot: PlannedAccount) -> Desired | None:
    return Desired(Selector("ask"), {}, visit=True) if bot.roster_requests and not bot.retiring else None


def _wins(lineup: Lineup, member: Member, claims: Mapping[str, Seat]) -> bool:
    return member.label not in claims or claims[member.label][0].pool == lineup.pool
