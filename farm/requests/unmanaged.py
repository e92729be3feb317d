"""Founds and fills a fellowship that the planner knows nothing of, for a script or a behaviour."""

from farm.config.values import GameName
from farm.model.names import same_name
from farm.planning.account import PlannedAccount
from farm.requests.declaring import PLAYED_ACCOUNT, Words, request
from farm.requests.fellowships import unseen
from farm.requests.runner import RequestRunner, Task, done, failed
from farm.runtime.signals import Outcome
from farm.runtime.social import fellowship, invitations


@request("unmanaged.create", PLAYED_ACCOUNT)
def create(runner: RequestRunner, bot: PlannedAccount, name: GameName) -> Task | Outcome:
    """Found a fellowship that is not in the config."""
    if failure := _wanted_elsewhere(bot):
        return failure
    # The planner knows its fellowships by name.
    if name.casefold() in map(str.casefold, runner.planner.lineups):
        return failed(f"{name} is the name of a configured fellowship; choose another")
    return runner.do(bot, fellowship.CreateFellowship(name))


@request("unmanaged.recruit", PLAYED_ACCOUNT)
def recruit(runner: RequestRunner, bot: PlannedAccount, name: Words) -> Task | Outcome:
    """Invite a character, and store no override. In a configured fellowship it fills a spare seat."""
    wanted_by = bot.desired.fellowship if bot.desired else None
    recruiter = runner.planner.observe(wanted_by).head if wanted_by else bot
    if recruiter is None:
        return failed("no bot has the lead")
    if _guid_of(recruiter, name):
        return done(f"{name} is a member already")
    person = runner.planner.acquaintances.find(recruiter.server.name, name)
    return runner.do(recruiter, invitations.Recruit(person.guid, person.name)) if person else unseen(name)


@request("unmanaged.dismiss", PLAYED_ACCOUNT)
def dismiss(runner: RequestRunner, bot: PlannedAccount, name: Words) -> Task | Outcome:
    """Dismiss a member of a fellowship that is not in the config."""
    if failure := _wanted_elsewhere(bot):
        return failure
    guid = _guid_of(bot, name)
    return runner.do(bot, fellowship.Dismiss(guid)) if guid else failed(f"{name} is not a member")


def _wanted_elsewhere(bot: PlannedAccount) -> Outcome | None:
    wanted_by = bot.desired.fellowship if bot.desired else None
    return failed(f"the configured fellowship {wanted_by} wants this account") if wanted_by else None


def _guid_of(bot: PlannedAccount, fellow: str) -> int | None:
    members = bot.fellowship.members if bot.fellowship else {}
    return next((guid for guid, each in members.items() if same_name(each.name, fellow)), None)
