"""Carries out `give` and `drop`."""

from typing import Annotated

from pydantic import Field

from farm.planning.account import PlannedAccount
from farm.play.parting import DropCarried, GiveCarried
from farm.play.using import is_called
from farm.requests.declaring import PLAYED_ACCOUNT, PLAYED_TARGET, Words, request
from farm.requests.runner import RequestRunner, Task, failed, predicament
from farm.runtime.actions.carry import MergeSoon

_Count = Annotated[int, Field(ge=1, lt=2**31, strict=True)]


def _account_meant(runner: RequestRunner, server: str, who: str) -> PlannedAccount | None:
    bots = runner.planner.bots
    here = (each for each in bots.values() if each.playing and each.server.name == server)
    named = (each for each in here if is_called(each.name, each.guid, who))
    return bots.get(who) or next(named, None)


@request("drop", PLAYED_ACCOUNT)
def drop(runner: RequestRunner, bot: PlannedAccount, item: Words, count: _Count | None = None) -> Task:
    """Drop a carried item, or `count` of it, on the ground."""
    return runner.do_on_record(bot, DropCarried(item, count))


@request("give", PLAYED_TARGET)
def give(
    runner: RequestRunner, bot: PlannedAccount, who: Words, item: Words, count: _Count | None = None
) -> Task:
    """Give a carried item, or `count` of it, to somebody in view."""
    own = _account_meant(runner, bot.server.name, who)
    if own is bot:
        return failed(f"{who} is the giver itself")
    if own is None:
        return (yield from runner.do_on_record(bot, GiveCarried(who, item, count)))
    if own.server.name != bot.server.name:
        return failed(f"{who} is on another server")
    if not own.playing:
        return failed(
            f"{who} is not in the world ({predicament(own)}); if a person plays it, give the character's name"
        )
    outcome = yield from runner.do_on_record(bot, GiveCarried(own.receiver, item, count))
    if outcome.data.get("count"):
        yield from runner.do(own, MergeSoon())
    return outcome
