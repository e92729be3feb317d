"""Carries out `follow`, `hunt`, `stay`, `halt` and `auto`, which put a duty in place of the config's."""

from farm.config.duties import fault_in_leader, is_meant, worded_circle
from farm.config.problems import suggestion
from farm.config.values import game_name
from farm.control.protocol import BAD_REQUEST, RequestError
from farm.model.facts import StandingDuty
from farm.model.holds import Standing
from farm.model.phase import PLAYING
from farm.planning.account import PlannedAccount
from farm.play.role import StopPlaying
from farm.requests.declaring import TARGET, Words, request
from farm.requests.runner import COMMIT_TIMEOUT, RequestRunner, Task, Tasks, Until, done, failed, predicament
from farm.runtime.actions.harm import COMBAT_FORBIDDEN
from farm.runtime.signals import Outcome


def set_duty(runner: RequestRunner, bot: PlannedAccount, duty: Standing, subject: str, detail: str) -> Task:
    """Store a standing duty, and answer with `detail` once the planner has acted on it."""
    runner.planner.facts.remember(StandingDuty(bot.label, duty.value, subject, runner.unix_time))
    if duty is not Standing.STAY and bot.phase not in PLAYING:
        detail += f", once it is in the world ({predicament(bot)})"
    return (yield from runner.commit()) or done(detail)


@request("follow")
def follow(runner: RequestRunner, target: str, who: Words) -> Tasks:
    """Have accounts follow `who`, a label or a character's name, until `auto` or another such command."""
    bots, who = runner.bots(target), leader_named(runner, who)
    lines = {server: _line_ahead(runner, server, who) for server in {bot.server.name for bot in bots}}
    return {
        bot.label: _follow(runner, bot, who, lines[bot.server.name], alone=len(bots) == 1) for bot in bots
    }


def leader_named(runner: RequestRunner, written: str) -> str:
    """Check that the argument `who` is a label, or can be a character's name. Raises `RequestError`."""
    accounts, who = runner.planner.config.accounts, written.strip()
    if who in accounts:
        return who
    if fault := fault_in_leader(who, "", accounts):
        raise RequestError(BAD_REQUEST, f"who: {fault}{suggestion(who, accounts)}")
    try:
        return game_name(who)
    except ValueError as error:
        raise RequestError(BAD_REQUEST, f"who: {error}") from None


def _line_ahead(runner: RequestRunner, server: str, who: str) -> list[str]:
    """The labels of `who`, of whom that one follows, and so on, for as long as they are the farm's."""
    roles, line = runner.planner.roles, list[str]()
    leader = roles.account_of(server, who)
    while leader and leader.label not in line:
        line.append(leader.label)
        ahead = roles.duties(leader).follow
        leader = roles.account_of(server, ahead) if ahead else None
    return line


def _follow(
    runner: RequestRunner, bot: PlannedAccount, who: str, line: list[str], *, alone: bool
) -> Task | Outcome:
    if is_meant(who, bot.config, runner.name_of(bot.label)):
        return failed("it cannot follow itself") if alone else done("leads, and keeps its own duties")
    if fault := fault_in_leader(who, bot.server.name, runner.planner.config.accounts):
        return failed(fault)
    if bot.label in line:
        ring = line[: line.index(bot.label) + 1]
        return failed(f"then {worded_circle(ring)}; first use `farm stay {ring[0]}`")
    return set_duty(runner, bot, Standing.FOLLOW, who, f"follows {who}")


@request("hunt", TARGET)
def hunt(runner: RequestRunner, bot: PlannedAccount) -> Task:
    """Have accounts hunt, behind any leader that they have, until `auto` or another such command."""
    if not bot.server.allow_combat:
        return failed(COMBAT_FORBIDDEN)
    leader = runner.planner.roles.duties(bot).follow or ""
    runner.planner.roles.hunt_afresh(bot)
    return (
        yield from set_duty(
            runner, bot, Standing.HUNT, leader, f"hunts behind {leader}" if leader else "hunts"
        )
    )


@request("stay", TARGET)
def stay(runner: RequestRunner, bot: PlannedAccount) -> Task:
    """Have accounts go nowhere, until `auto` or another such command."""
    return set_duty(runner, bot, Standing.STAY, _leader(runner, bot), "stays")


@request("halt", TARGET)
def halt(runner: RequestRunner, bot: PlannedAccount) -> Task:
    """Stop all play at once, until `auto` or another such command."""
    planner, status = runner.planner, runner.planner.status
    planner.facts.remember(
        StandingDuty(bot.label, Standing.HALT.value, _leader(runner, bot), runner.unix_time)
    )
    runner.wants_plan = True
    # The new role must come first, or the old one's duties would start again. Neither waits for the database.
    yield Until(lambda: planner.status is not status, COMMIT_TIMEOUT)
    if bot.phase in PLAYING:
        stopped = yield from runner.do(bot, StopPlaying())
        if not stopped.ok and bot.phase in PLAYING:
            return failed(f"it has no duty now, but a command may still be running: {stopped.detail}")
    return (yield from runner.commit()) or done("halted")


@request("auto", TARGET)
def auto(runner: RequestRunner, bot: PlannedAccount) -> Task:
    """Give accounts the config's duties again."""
    facts = runner.planner.facts
    facts.forget(facts.get(StandingDuty, bot.label))
    return (yield from runner.commit()) or done("has the config's duties")


def _leader(runner: RequestRunner, bot: PlannedAccount) -> str:
    """Whom the account follows, or did until it was stopped."""
    stored = runner.planner.facts.get(StandingDuty, bot.label)
    stopped = stored and stored.duty in {Standing.STAY, Standing.HALT}
    return stored.subject if stored and stopped else runner.planner.roles.duties(bot).follow or ""
