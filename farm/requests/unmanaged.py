"""A fellowship that the planner knows nothing of: a script or a behaviour founds and fills it."""

from abc import abstractmethod

from farm.config.values import GameName
from farm.model.names import same_name
from farm.planning.account import PlannedAccount
from farm.requests.arguments import Words
from farm.requests.runner import RequestRunner, Task, Tasks, Verb, done, failed
from farm.runtime.signals import Outcome
from farm.runtime.social import fellowship, invitations


class _Unmanaged(Verb):
    account: str
    name: Words

    @abstractmethod
    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome: ...

    def tasks(self, runner: RequestRunner) -> Tasks:
        bot = runner.bot(self.account)
        if bot.desired and bot.desired.fellowship:
            return {
                bot.label: failed(f"the configured fellowship {bot.desired.fellowship} wants this account")
            }
        return {bot.label: self.run(runner, bot)}

    def member(self, bot: PlannedAccount) -> int | None:
        """The guid of the fellow who is named."""
        members = bot.fellowship.members if bot.fellowship else {}
        return next((guid for guid, each in members.items() if same_name(each.name, self.name)), None)


class Create(_Unmanaged):
    """`unmanaged.create`."""

    name: GameName

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        # The planner knows its fellowships by name.
        if any(name.casefold() == self.name.casefold() for name in runner.planner.lineups):
            return failed(f"{self.name} is the name of a configured fellowship; choose another")
        return runner.do(bot, fellowship.CreateFellowship(self.name))


class Recruit(_Unmanaged):
    """`unmanaged.recruit`. In a configured fellowship it fills a spare seat, and leaves no override."""

    def tasks(self, runner: RequestRunner) -> Tasks:
        bot = runner.bot(self.account)
        wanted_by = bot.desired.fellowship if bot.desired else None
        recruiter = runner.planner.observe(wanted_by).head if wanted_by else bot
        return {bot.label: self.run(runner, recruiter) if recruiter else failed("no bot has the lead")}

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        if self.member(bot):
            return done(f"{self.name} is a member already")
        person = runner.planner.acquaintances.find(bot.server.name, self.name)
        if person is None:
            return failed(
                f"no bot has seen {self.name} or had a tell from them, and the game recruits only by guid"
            )
        return runner.do(bot, invitations.Recruit(person.guid, person.name))


class Dismiss(_Unmanaged):
    """`unmanaged.dismiss`."""

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        guid = self.member(bot)
        return runner.do(bot, fellowship.Dismiss(guid)) if guid else failed(f"{self.name} is not a member")
