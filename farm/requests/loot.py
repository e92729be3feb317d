"""Carries out `loot check`. The profile is read off the dispatcher."""

from concurrent.futures import Future
from functools import partial

from farm.control.protocol import BAD_REQUEST, RequestError
from farm.loot.profile import Profile
from farm.loot.reading import profile_at
from farm.planning.account import PlannedAccount
from farm.play.looting import CheckLoot
from farm.requests.declaring import request
from farm.requests.files import absolute_path, result_of
from farm.requests.runner import RequestRunner, Task, Tasks
from farm.runtime.world.appraiser import AppraiseCarried


@request("loot.check")
def check(runner: RequestRunner, target: str, file: str) -> Tasks:
    """Say which rule of the loot profile at the absolute path `file` takes each carried item."""
    bots = runner.bots(target, as_played=True)
    reading = runner.work_on_files(partial(profile_at, absolute_path(file)))
    return {bot.label: _check(runner, bot, reading) for bot in bots}


def _check(runner: RequestRunner, bot: PlannedAccount, reading: Future[Profile | str]) -> Task:
    if isinstance(profile := (yield from result_of(reading)), str):
        raise RequestError(BAD_REQUEST, profile)
    if profile.needs_appraisals and not (appraised := (yield from runner.do(bot, AppraiseCarried()))).ok:
        return appraised
    return (yield from runner.do(bot, CheckLoot(profile)))
