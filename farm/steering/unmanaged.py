"""A fellowship that the planner knows nothing of: a script or a behaviour founds and fills it."""

from abc import abstractmethod

from farm.config.values import GameName
from farm.planning.bot import Bot
from farm.runtime import fellowship, invitations
from farm.runtime.names import same_name
from farm.runtime.signals import Outcome
from farm.steering.arguments import Words
from farm.steering.desk import Desk, Task, Tasks, Verb, done, failed


class _Unmanaged(Verb):
    account: str
    name: Words

    @abstractmethod
    def run(self, desk: Desk, bot: Bot) -> Task | Outcome: ...

    def tasks(self, desk: Desk) -> Tasks:
        bot = desk.bot(self.account)
        if bot.wish and bot.wish.fellowship:
            return {bot.label: failed(f"the configured fellowship {bot.wish.fellowship} wants this account")}
        return {bot.label: self.run(desk, bot)}

    def member(self, bot: Bot) -> int | None:
        """The guid of the fellow who is named."""
        members = bot.fellowship.members if bot.fellowship else {}
        return next((guid for guid, each in members.items() if same_name(each.name, self.name)), None)


class Create(_Unmanaged):
    """`unmanaged.create`."""

    name: GameName

    def run(self, desk: Desk, bot: Bot) -> Task | Outcome:
        # The planner knows its fellowships by name.
        if any(name.casefold() == self.name.casefold() for name in desk.planner.lineups):
            return failed(f"{self.name} is the name of a configured fellowship; choose another")
        return desk.do(bot, fellowship.CreateFellowship(self.name))


class Recruit(_Unmanaged):
    """`unmanaged.recruit`. In a configured fellowship it fills a spare seat, and leaves no override."""

    def tasks(self, desk: Desk) -> Tasks:
        bot = desk.bot(self.account)
        wanted_by = bot.wish.fellowship if bot.wish else None
        recruiter = desk.planner.gathering(wanted_by).head if wanted_by else bot
        return {bot.label: self.run(desk, recruiter) if recruiter else failed("no bot has the lead")}

    def run(self, desk: Desk, bot: Bot) -> Task | Outcome:
        if self.member(bot):
            return done(f"{self.name} is a member already")
        person = desk.planner.acquaintances.find(bot.server.name, self.name)
        if person is None:
            return failed(
                f"no bot has seen {self.name} or had a tell from them, and the game recruits only by guid"
            )
        return desk.do(bot, invitations.Recruit(person.guid, person.name))


class Dismiss(_Unmanaged):
    """`unmanaged.dismiss`."""

    def run(self, desk: Desk, bot: Bot) -> Task | Outcome:
        guid = self.member(bot)
        return desk.do(bot, fellowship.Dismiss(guid)) if guid else failed(f"{self.name} is not a member")
