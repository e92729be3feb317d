"""Carries out `spend`."""

from dataclasses import replace

from farm.config.weights import WrittenWeights
from farm.planning.account import PlannedAccount
from farm.play.spending import Spend
from farm.requests.declaring import PLAYED_TARGET, request
from farm.requests.runner import RequestRunner, Task, failed


@request("spend", PLAYED_TARGET)
def spend(
    runner: RequestRunner,
    bot: PlannedAccount,
    weights: WrittenWeights | None = None,
    *,
    dry_run: bool = False,
) -> Task:
    """Spend all unspent XP. `weights` is an object of name: number, or `"auto"`; by default the config's."""
    chosen = weights or bot.config.spend
    if not (chosen or dry_run):
        return failed("spending cannot be undone, so say how: give auto, or weights such as Focus=3")
    outcome = yield from runner.do(bot, Spend(chosen or "auto", dry_run))
    return replace(outcome, detail=f"with auto, {outcome.detail}") if outcome.ok and not chosen else outcome
