"""Carries out `up`, `down`, `release`, `resume` and `reload`."""

from abc import abstractmethod
from collections.abc import Mapping

from pydantic import ConfigDict, Field, SkipValidation

from farm.config.model import Config
from farm.control.protocol import FAILED, RequestError
from farm.model.facts import OriginalOption, Switch
from farm.model.phase import Phase
from farm.model.status import Waiting
from farm.planning.account import Hold, PlannedAccount
from farm.planning.logins.attempts import SPACING
from farm.planning.logins.holds import BY_REQUEST, LASTING_FAILURES
from farm.requests.arguments import Lifetime, Seconds
from farm.requests.runner import (
    PerAccount,
    RequestRunner,
    Task,
    Tasks,
    Until,
    Verb,
    done,
    failed,
    predicament,
    request,
)
from farm.runtime.signals import Outcome


class _Change(PerAccount):
    """Changes what is wanted of accounts. It is answered once that is stored or, with `wait`, met."""

    wait: Seconds | None = None

    @abstractmethod
    def apply(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        """Change what is wanted, and say so."""

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task:
        outcome = self.apply(runner, bot)
        if not outcome.ok:
            return outcome
        if failure := (yield from runner.commit()):
            return failure
        if self.wait is None:
            return outcome
        yield Until(lambda: _is_met(bot) or (bot.wanted and bot.hold), self.wait)
        if not _is_met(bot):
            return failed(f"stored, but {predicament(bot)}")
        if bot.phase is Phase.OFFLINE and (ending := bot.snapshot.ending):
            # Whoever logs in next would be turned away while the server is closing the session.
            yield Until(lambda: runner.now >= ending.at + SPACING, ending.at + SPACING - runner.now)
        return self.met(runner, bot)

    def met(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        return done(predicament(bot))


def _is_met(bot: PlannedAccount) -> bool:
    if bot.desired is None or bot.released:
        return bot.phase is Phase.OFFLINE and bot.current
    return bot.phase is Phase.SELECTING if bot.desired.asks else bot.as_wanted


@request("up")
class Up(_Change):
    """Keep accounts online, and retry any that has failed."""

    def apply(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        if bot.released:
            return failed("it is released, and somebody may be playing it; `farm resume` takes it back")
        bot.hold = None
        runner.planner.facts.remember(Switch(bot.label, up=True))
        return done("wanted online")


@request("down")
class Down(_Change):
    """Keep accounts offline."""

    def apply(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        runner.planner.facts.remember(Switch(bot.label, up=False))
        return done("wanted offline")


@request("release")
class Release(_Change):
    """Hand accounts over to a person, for `duration` or until `resume`."""

    duration: Lifetime | None = None

    def apply(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        until = None if self.duration is None else runner.unix_time + self.duration
        if bot.hold and bot.hold.state is Waiting.FAILED and bot.hold.cause in LASTING_FAILURES:
            return done(f"the farm leaves it alone already ({predicament(bot)})")
        bot.hold = Hold(Waiting.RELEASED, "released by request", BY_REQUEST, until)
        busy = "" if bot.phase is Phase.OFFLINE else "; it is free once it has logged off, in about 10 s"
        return done("released" + busy + _unrestored(runner, bot, restoring=bot.name))

    def met(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        return done("released and offline" + _unrestored(runner, bot))


def _unrestored(runner: RequestRunner, bot: PlannedAccount, restoring: str = "") -> str:
    """Options can be put back only on a character in the world, and a login could kick somebody."""
    originals = runner.planner.facts.all(OriginalOption, bot.label)
    names = sorted({each.character for each in originals} - {restoring})
    return f"; the farm's options stay on {', '.join(names)}, not being in the world" if names else ""


@request("resume")
class Resume(_Change):
    """End a release or, if there is none, an `up` or a `down`."""

    def apply(self, runner: RequestRunner, bot: PlannedAccount) -> Outcome:
        if bot.released:
            bot.hold = None
            return done("taken back")
        facts = runner.planner.facts
        facts.forget(facts.get(Switch, bot.label))
        return done("follows the config")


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

    def result(self, runner: RequestRunner, outcomes: Mapping[str | None, Outcome]) -> object:
        outcome = outcomes[None]
        if not outcome.ok:
            raise RequestError(FAILED, outcome.detail)
        return outcome.data
