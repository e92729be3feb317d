"""A fellowship that the planner knows nothing of: a script or a behaviour founds and fills it."""

from abc import abstractmethod

from farm.config.values import GameName
from farm.model.names import same_name
from farm.planning.account import PlannedAccount
from farm.requests.arguments import Words
from farm.requests.runner import (
    OneAccount,
    RequestRunner,
    Task,
    done,
    failed,
    request,
)
from farm.runtime.signals import Outcome
from farm.runtime.social import fellowship, invitations


class _Unmanaged(OneAccount):
    name: Words

    @abstractmethod
    def act(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome: ...

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        if bot.desired and bot.desired.fellowship:
            return failed(f"the configured fellowship {bot.desired.fellowship} wants this account")
        return self.act(runner, bot)

    def member(self, bot: PlannedAccount) -> int | None:
        """The guid of the fellow who is named."""
        members = bot.fellowship.members if bot.fellowship else {}
        return next((guid for guid, each in members.items() if same_name(each.name, self.name)), None)


@request("unmanaged.create")
class CreateUnmanaged(_Unmanaged):
    """Found a fellowship that is not in the config."""

    name: GameName

    def act(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        # The planner knows its fellowships by name.
        if any(name.casefold() == self.name.casefold() for name in runner.planner.lineups):
            return failed(f"{self.name} is the name of a configured fellowship; choose another")
        return runner.do(bot, fellowship.CreateFellowship(self.name))


@request("unmanaged.recruit")
class RecruitUnmanaged(_Unmanaged):
    """Invite a character, and store no override. In a configured fellowship it fills a spare seat."""

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        wanted_by = bot.desired.fellowship if bot.desired else None
        recruiter = runner.planner.observe(wanted_by).head if wanted_by else bot
        return self.act(runner, recruiter) if recruiter else failed("no bot has the lead")

    def act(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        if self.member(bot):
            return done(f"{self.name} is a member already")
        person = runner.planner.acquaintances.find(bot.server.name, self.name)
        if person is None:
            return failed(
                f"no bot has seen {self.name} or had a tell from them, and the game recruits only by guid"
            )
        return runner.do(bot, invitations.Recruit(person.guid, person.name))


@request("unmanaged.dismiss")
class DismissUnmanaged(_Unmanaged):
    """Dismiss a member of a fellowship that is not in the config."""

    def act(self, runner: RequestRunner, bot: PlannedAccount) -> Task | Outcome:
        guid = self.member(bot)
        return runner.do(bot, fellowship.Dismiss(guid)) if guid else failed(f"{self.name} is not a member")
