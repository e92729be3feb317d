"""What is wanted at this moment: which fellowships, with whom, and which accounts online as what."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from farm.config.model import Config, FellowshipConfig, Member, Online, Selector
from farm.planning.agenda import Agenda
from farm.planning.bot import Bot, Wish
from farm.planning.facts import ChosenCharacter, KnownCharacter
from farm.planning.holds import Holds
from farm.planning.lineup import Lineup, line_up
from farm.planning.memory import Memory
from farm.planning.overrides import Overrides
from farm.planning.pools import Pool
from farm.planning.status import Reason, Step
from farm.planning.timekeeper import Timekeeper

# On top of one `login_interval` for each member.
LOG_IN_AHEAD = 60.0

Seat = tuple[Lineup, Member]


class Wishes:
    """Each pass sets every bot's `wish` and rebuilds `lineups`, which is in the file's order."""

    def __init__(self, bots: Mapping[str, Bot], memory: Memory, overrides: Overrides, holds: Holds) -> None:
        self.lineups: dict[str, Lineup] = {}
        self.timekeeper = Timekeeper()
        self._bots = bots
        self._memory = memory
        self._overrides = overrides
        self._holds = holds
        self._pools: dict[str, Pool] = {}

    def want_nothing(self) -> None:
        """In place of `plan`: no fellowship, and nobody online but for a visit to the roster."""
        for bot in self._bots.values():
            bot.wish = _visit(bot)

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
            bot.wish = self._wish(bot, seats.get(label), upcoming.get(label))

    def _line_up(self, fellowship: FellowshipConfig, config: Config, agenda: Agenda) -> Lineup:
        return line_up(
            fellowship,
            self._overrides.in_force(fellowship.name, agenda),
            self._bots,
            server=config.accounts[fellowship.members[0].label].server,
            due=self.timekeeper.is_open(fellowship, agenda),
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
            pool.divide({bot: self._level(bot, member) for bot, member in mine}, agenda)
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

    def _level(self, bot: Bot, member: Member) -> int | None:
        """That of the character which the pool wants, even while it is offline."""
        selector = self.selector(bot, member)
        if bot.assigned is None or bot.assigned[0] != selector:
            return None
        known = self._memory.get(KnownCharacter, bot.label, bot.assigned[1])
        return bot.level if bot.guid == bot.assigned[1] and bot.level else known.level if known else None

    def _with_released_as_guests(self, lineup: Lineup, claims: Mapping[str, Seat]) -> Lineup:
        """Whoever has taken over a member's account keeps its seat."""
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
            if not lineup.active and self.timekeeper.opens_within(lineup.config, ahead, agenda):
                yield from ((member.label, member) for member in lineup.members)

    def _available(self, bot: Bot, member: Member) -> bool:
        return self._allowed(bot) and self.selector(bot, member).kind != "ask"

    def why_offline(self, bot: Bot) -> Reason | None:
        """Where only the user can change it."""
        if bot.retiring or self._allowed(bot):
            return None
        by_request = self._holds.switch(bot) is not None
        return Reason("by `farm down`" if by_request else "it is manual; `farm up` brings it online")

    def _allowed(self, bot: Bot) -> bool:
        switch = self._holds.switch(bot)
        return not bot.retiring and (bot.config.online is not Online.MANUAL if switch is None else switch)

    def selector(self, bot: Bot, member: Member | None) -> Selector:
        """What the account plays in that seat, or outside any fellowship."""
        if member and member.character:
            return Selector("name", member.character)
        chosen = self._memory.get(ChosenCharacter, bot.label)
        return (
            Selector("name", chosen.name) if chosen and chosen.source == bot.source else bot.config.character
        )

    def _wish(self, bot: Bot, seat: Seat | None, upcoming: Member | None) -> Wish | None:
        account = bot.config
        if self._allowed(bot):
            if seat:
                lineup, member = seat
                return Wish(
                    self.selector(bot, member), {**account.options, **lineup.config.options}, lineup.name
                )
            if account.online is Online.ALWAYS or self._holds.switch(bot):
                return Wish(self.selector(bot, None), account.options)
            if upcoming:
                return Wish(self.selector(bot, upcoming), account.options, early=True)
        return _visit(bot)


def _visit(bot: Bot) -> Wish | None:
    return Wish(Selector("ask"), {}, visit=True) if bot.errands and not bot.retiring else None


def _wins(lineup: Lineup, member: Member, claims: Mapping[str, Seat]) -> bool:
    return member.label not in claims or claims[member.label][0].pool == lineup.pool


def by_precedence(lineups: Iterable[Lineup]) -> list[Lineup]:
    """Who wins an account that several want: the higher priority, and then the earlier in the file."""
    return sorted(lineups, key=lambda lineup: -lineup.config.priority)
