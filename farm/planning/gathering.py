"""One fellowship as its members see it.

They learn of a change at different times, so their views can disagree for a while. Whatever cannot be
undone, such as a quit, should be ordered only when all the views concerned agree on it.
"""

from collections.abc import Mapping

from farm.planning.bot import Bot
from farm.planning.lineup import Lineup
from farm.runtime.fellowship import Fellowship
from farm.runtime.names import same_name
from farm.runtime.phase import PLAYING


class Gathering:
    """Who is wanted, who is in it, and who holds the lead."""

    def __init__(self, lineup: Lineup, bots: Mapping[str, Bot]) -> None:
        self.lineup = lineup
        self._bots = bots
        self.server = bots[lineup.config.members[0].label].config.server
        self.seats = [bots[label] for label in lineup.labels if lineup.active and bots[label].wanted]
        self.leader = next((bot for bot in self.seats if bot.label == lineup.leader), None)
        """The bot that is to lead."""
        concerned = (bots[label] for label in (*lineup.labels, *lineup.barred) if label in bots)
        self.views = {
            bot: view
            for bot in concerned
            if bot.phase in PLAYING and (view := bot.fellowship) and view.name == lineup.name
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

    def has(self, bot: Bot) -> bool:
        """Whether the bot and the fellowship agree that it is a member."""
        return bot in self.views and self.view is not None and bot.guid in self.view.members

    def stays(self, bot: Bot) -> bool:
        return bot in self.seats and bot.playing and self.has(bot)

    @property
    def wanted_leader(self) -> int | None:
        """The guid of the member who should have the lead now, if it matters."""
        who = self.lineup.leader
        if who in self._bots and not (self.leader and self.stays(self.leader)):
            return None
        return self.guid_of(who)

    def guid_of(self, who: str | None) -> int | None:
        """The member with this label or name, if it is one."""
        if who is None or self.view is None:
            return None
        if who in self._bots:
            guid = self._bots[who].guid
            return guid if guid in self.view.members else None
        return next((guid for guid, fellow in self.view.members.items() if same_name(fellow.name, who)), None)
