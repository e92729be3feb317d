"""Carries out `up`, `down`, `release`, `resume` and `reload`."""

from collections.abc import Callable, Iterable

from pydantic import ConfigDict, Field, SkipValidation

from farm.config.model import Config, Member, Online
from farm.control.protocol import FAILED, RequestError
from farm.model.facts import OriginalOption, Switch
from farm.model.holds import BY_REQUEST, LASTING_FAILURES, RELEASED_BY_REQUEST, Hold
from farm.model.phase import Phase
from farm.model.status import Waiting
from farm.planning.account import PlannedAccount
from farm.planning.logins.ledger import SESSION_TIMEOUT, SPACING
from farm.requests.declaring import TARGET, Lifetime, Seconds, request
from farm.requests.runner import Outcomes, RequestRunner, Task, Tasks, Until, Verb, done, failed, predicament
from farm.runtime.signals import Outcome


@request("up", TARGET)
def up(runner: RequestRunner, bot: PlannedAccount, wait: Seconds | None = None) -> Task | Outcome:
    """Keep accounts online, and retry any that has failed."""
    if bot.released:
        return failed("it is released, and somebody may be playing it; `farm resume` takes it back")
    bot.hold = None
    runner.planner.facts.remember(Switch(bot.label, up=True))
    note = _outlasting(runner.planner.config, bot)
    return _settle(runner, bot, "wanted online" + note, wait, lambda bot: predicament(bot) + note)


def _outlasting(config: Config, bot: PlannedAccount) -> str:
    """Warn that an `up` does not end with a window, where the account would otherwise log off then."""
    seats = [each.schedule for each in config.fellowships.values() if _has(each.members, bot)]
    timed = (
        seats or bot.config.schedule or any(_has(each.members, bot) for each in config.populations.values())
    )
    if bot.config.online is Online.ALWAYS or None in seats or not timed:
        return ""
    return "; this outlasts the schedule's window, until `farm down` or `farm resume`"


def _has(members: Iterable[Member], bot: PlannedAccount) -> bool:
    return any(member.label == bot.label for member in members)


@request("down", TARGET)
def down(runner: RequestRunner, bot: PlannedAccount, wait: Seconds | None = None) -> Task:
    """Keep accounts offline."""
    runner.planner.facts.remember(Switch(bot.label, up=False))
    return _settle(runner, bot, "wanted offline", wait)


@request("release", TARGET)
def release(
    runner: RequestRunner, bot: PlannedAccount, wait: Seconds | None = None, duration: Lifetime | None = None
) -> Task:
    """Hand accounts over to a person, for `duration` or until `resume`."""
    if bot.hold and bot.hold.state is Waiting.FAILED and bot.hold.cause in LASTING_FAILURES:
        detail = f"the farm leaves it alone already ({predicament(bot)})"
    else:
        until = None if duration is None else runner.unix_time + duration
        bot.hold = Hold(Waiting.RELEASED, RELEASED_BY_REQUEST, BY_REQUEST, until)
        busy = "" if bot.phase is Phase.OFFLINE else "; it is free once it has logged off, in about 10 s"
        detail = "released" + busy + _unrestored(runner, bot, restoring=bot.name)
    return _settle(runner, bot, detail, wait, lambda bot: "released and offline" + _unrestored(runner, bot))


@request("resume", TARGET)
def resume(runner: RequestRunner, bot: PlannedAccount, wait: Seconds | None = None) -> Task:
    """End a release or, if there is none, an `up` or a `down`."""
    if bot.released:
        bot.hold = None
        return _settle(runner, bot, "taken back", wait)
    facts = runner.planner.facts
    facts.forget(facts.get(Switch, bot.label))
    return _settle(runner, bot, "follows the config", wait)


def _settle(
    runner: RequestRunner,
    bot: PlannedAccount,
    stored: str,
    wait: float | None,
    met: Callable[[PlannedAccount], str] = predicament,
) -> Task:
    """Answer once what is wanted is stored or, with `wait`, once it is met or that many seconds are over."""
    if failure := (yield from runner.commit()):
        return failure
    if wait is None:
        return done(stored)
    yield Until(lambda: _is_met(bot) or (bot.wanted and bot.hold), wait)
    if not _is_met(bot):
        return failed(f"stored, but {predicament(bot)}")
    if bot.phase is Phase.OFFLINE and (ending := bot.snapshot.ending):
        if ending.stranded and runner.now < ending.at + SESSION_TIMEOUT:
            return failed(
                "disconnected, but the server never confirmed the logoff; "
                "the character may stay in the world for a minute, or for 15 if its logoff is stuck"
            )
        # Whoever logs in next would be turned away while the server is closing the session.
        yield Until(lambda: runner.now >= ending.at + SPACING, ending.at + SPACING - runner.now)
    return done(met(bot))


def _is_met(bot: PlannedAccount) -> bool:
    if bot.desired is None or bot.released:
        return bot.phase is Phase.OFFLINE and bot.current
    return bot.phase is Phase.SELECTING if bot.desired.asks else bot.as_wanted


def _unrestored(runner: RequestRunner, bot: PlannedAccount, restoring: str = "") -> str:
    """Name the characters that keep the farm's options: a login to put them back could kick somebody."""
    originals = runner.planner.facts.all(OriginalOption, bot.label)
    names = sorted({each.character for each in originals} - {restoring})
    return f"; the farm's options stay on {', '.join(names)}, not being in the world" if names else ""


class Reload(Verb):
    """Hands the planner a new config. Control has read the file, since nothing may block here."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    config: SkipValidation[Config] = Field(repr=False)
    warnings: tuple[str, ...] = ()

    def tasks(self, runner: RequestRunner) -> Tasks:
        return {None: self._reload(runner)}

    def _reload(self, runner: RequestRunner) -> Task:
        changes = runner.planner.reconfigure(self.config, runner.unix_time)
        late = yield from runner.commit()
        return done("reloaded", **vars(changes), warnings=[*self.warnings, *([late.detail] if late else [])])

    def result(self, runner: RequestRunner, outcomes: Outcomes) -> object:
        outcome = outcomes[None]
        if not outcome.ok:
            raise RequestError(FAILED, outcome.detail)
        return outcome.data
