"""One fellowship as its members see it.

They learn of a change at different times, so their views can disagree for a while. Whatever cannot be
undone, such as a quit, should be ordered only when all the views concerned agree on it.
"""

from collections.abc import Iterable, Mapping

from farm.model.names import same_name
from farm.model.phase import PLAYING
from farm.planning.account import PlannedAccount
from farm.planning.fellowships.lineup import Lineup
from farm.runtime.social.fellowship import Fellowship


class ObservedFellowship:
    """Who is wanted, who is in it, and who leads. `suspects` includes every bot that may be in it."""

    def __init__(
        self, lineup: Lineup, bots: Mapping[str, PlannedAccount], suspects: Iterable[PlannedAccount]
    ) -> None:
        self.lineup = lineup
        self.bots = bots
        claimed = (bots[label] for label in lineup.labels)
        self.seats = [
            bot for bot in claimed if bot.wanted and bot.desired and bot.desired.fellowship == lineup.name
        ]
        self.leader = next((bot for bot in self.seats if bot.label == lineup.leader), None)
        """The bot that is to lead."""
        self.views = {
            bot: view
            for bot in suspects
            if bot.phase in PLAYING
            and (view := bot.fellowship)
            and (bot.server.name, view.name) == (lineup.server, lineup.name)
            and (lineup.active or bot.label in lineup.declared)
        }
        self.head = max(
            (bot for bot, view in self.views.items() if view.leader == bot.guid),
            key=lambda bot: (len(self.views[bot].members), bot is self.leader),
            default=None,
        )
        """The bot that holds the lead. Of rivals under one name, the larger fellowship wins."""
        self.view: Fellowship | None = (
            self.views[self.head] if self.head else next(iter(self.views.values()), None)
        )
        self.head_is_current = self.head is not None and self.head.current
        """As the pass began, since its own orders change that."""

    def has(self, bot: PlannedAccount) -> bool:
        """Whether the bot and the fellowship agree that it is a member."""
        return bot in self.views and self.view is not None and bot.guid in self.view.members

    def stays(self, bot: PlannedAccount) -> bool:
        return bot in self.seats and bot.playing and self.has(bot)

    @property
    def wanted_leader(self) -> int | None:
        """The guid of the member who should have the lead now, if it matters."""
        who = self.lineup.leader
        if who in self.bots and not (self.leader and self.stays(self.leader)):
            return None
        return self.guid_of(who)

    @property
    def undeclared(self) -> list[int]:
        """The guids of the members for whom no seat is kept."""
        kept = {bot.assigned[1] for bot in self.seats if bot.assigned}
        kept |= {guid for name in self.lineup.guests if (guid := self.guid_of(name))}
        return [guid for guid in self.view.members if guid not in kept] if self.view else []

    def guid_of(self, who: str | None) -> int | None:
        """The member with this label or name, if it is one."""
        if who is None or self.view is None:
            return None
        if who in self.bots:
            guid = self.bots[who].guid
            return guid if guid in self.view.members else None
        return next((guid for guid, fellow in self.view.members.items() if same_name(fellow.name, who)), None)
