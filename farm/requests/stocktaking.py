"""Visits every character of some accounts, to bring their stored items up to date."""

from collections.abc import Generator, Sequence
from contextlib import suppress

from farm.model.facts import AssignedSelector
from farm.model.phase import Phase
from farm.model.views import RosterEntry
from farm.planning.account import PlannedAccount
from farm.planning.logins.characters import SelectorError, pick
from farm.requests.characters import ROSTER_TIMEOUT
from farm.requests.declaring import request
from farm.requests.runner import RequestRunner, Task, Tasks, Until, failed, predicament
from farm.requests.survey import Round, roster_of, why_no_login
from farm.runtime.login.selection import display_order
from farm.runtime.signals import Outcome
from farm.runtime.world.appraiser import AppraiseCarried


@request("items.refresh")
def refresh(runner: RequestRunner, target: str) -> Tasks:
    """Enter the world with each character of these accounts in turn, and store and appraise its items.

    The planner does the logging in, and so keeps to the cap and the pace.
    """
    this_round = Round.begin(runner)
    return {bot.label: _refresh(runner, bot, this_round) for bot in runner.bots(target)}


def _refresh(runner: RequestRunner, bot: PlannedAccount, this_round: Round) -> Task:
    seen: dict[RosterEntry, Outcome] = {}
    if obstacle := why_no_login(runner.planner, bot, this_round):
        return failed(f"left alone: {obstacle}")
    playing = [each for each in roster_of(bot) or () if bot.playing and each.guid == bot.guid]
    for character in playing:
        yield Until(lambda: bot.phase is not Phase.PORTAL, ROSTER_TIMEOUT)
        seen[character] = yield from runner.do(bot, AppraiseCarried())
    if not playing or _unseen(bot, seen):
        if bot.roster_requests:
            return failed("another command has it at the roster; try again when that has ended")
        if obstacle := (yield from _tour(runner, bot, this_round, seen)):
            return _outcome(seen, obstacle)
    return (yield from runner.commit()) or _outcome(seen)


def _unseen(bot: PlannedAccount, seen: dict[RosterEntry, Outcome]) -> Sequence[RosterEntry]:
    guids = {character.guid for character in seen}
    return [each for each in display_order(roster_of(bot) or ()) if not (each.deleting or each.guid in guids)]


def _tour(
    runner: RequestRunner, bot: PlannedAccount, this_round: Round, seen: dict[RosterEntry, Outcome]
) -> Generator[Until, bool, str | None]:
    """Visit those not yet `seen`, and add them. Returns what ended it early."""
    bot.roster_requests += 1
    runner.wants_plan = True
    try:
        if not (yield from this_round.reach_roster(runner, bot)):
            return why_no_login(runner.planner, bot, this_round) or f"no login ({predicament(bot)})"
        _pin_the_usual_character(runner, bot)
        for character in _unseen(bot, seen):
            seen[character] = yield from _visit(runner, bot, character)
            this_round.answered_at[bot.server.name] = runner.now
            if obstacle := why_no_login(runner.planner, bot, this_round):
                return obstacle
        return None
    finally:
        bot.roster_requests -= 1
        bot.visited = bot.visiting = None
        runner.wants_plan = True


def _pin_the_usual_character(runner: RequestRunner, bot: PlannedAccount) -> None:
    """ACE puts the character last played first, so the visits would change what the config means."""
    facts = runner.planner.facts
    with suppress(SelectorError):
        if bot.config.character.kind != "ask":
            usual = pick(facts, bot, bot.config.character, roster_of(bot) or ())
            facts.remember(AssignedSelector(bot.label, bot.source, usual.guid))


def _visit(runner: RequestRunner, bot: PlannedAccount, character: RosterEntry) -> Task:
    def arrived() -> bool:
        return bot.guid == character.guid and bot.phase is Phase.IN_WORLD

    def stopped() -> bool:
        return bool(bot.hold) or bot.retiring or runner.planner.holds.switch(bot) is False

    bot.visited = bot.visiting = character
    runner.wants_plan = True
    yield Until(lambda: arrived() or stopped(), ROSTER_TIMEOUT)
    if arrived():
        outcome = yield from runner.do(bot, AppraiseCarried(), to_visited=True)
    else:
        outcome = failed(f"did not enter the world ({predicament(bot)})")
    bot.visiting, runner.wants_plan = None, True
    yield Until(lambda: bot.current and bot.guid != character.guid, ROSTER_TIMEOUT)
    return outcome


def _outcome(seen: dict[RosterEntry, Outcome], obstacle: str | None = None) -> Outcome:
    parts = [f"{character.name}: {outcome.detail}" for character, outcome in seen.items()]
    characters = [
        {"name": character.name, "ok": outcome.ok, "items": outcome.data.get("count")}
        for character, outcome in seen.items()
    ]
    detail = "; ".join([*parts, *([obstacle] if obstacle else [])]) or "it has no characters"
    ok = not obstacle and all(outcome.ok for outcome in seen.values())
    return Outcome(ok, detail, {"characters": characters})
