"""Steering accounts: up, down, release and resume; and taking another config."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated

from pydantic import ConfigDict, Field, SkipValidation

from farm.config.model import Config
from farm.control.protocol import FAILED, RequestError
from farm.planning.attempts import SPACING
from farm.planning.bot import Bot, Hold
from farm.planning.facts import OriginalOption, Switch
from farm.planning.holds import BY_REQUEST, LASTING_FAILURES
from farm.planning.status import Waiting
from farm.runtime.phase import Phase
from farm.runtime.signals import Outcome
from farm.steering.arguments import Seconds
from farm.steering.desk import Desk, Task, Tasks, Until, Verb, done, failed, predicament


class _Steer(Verb):
    """Answered once the wish is stored or, with `wait`, once it is met or that many seconds have passed."""

    target: str
    wait: Seconds | None = None

    @abstractmethod
    def apply(self, desk: Desk, bot: Bot) -> Outcome:
        """Change what is wanted, and say so."""

    def tasks(self, desk: Desk) -> Tasks:
        return {bot.label: self._steer(desk, bot) for bot in desk.bots(self.target)}

    def _steer(self, desk: Desk, bot: Bot) -> Task:
        outcome = self.apply(desk, bot)
        if not outcome.ok:
            return outcome
        if failure := (yield from desk.commit()):
            return failure
        if self.wait is None:
            return outcome
        yield Until(lambda: _is_met(bot) or (bot.wanted and bot.hold), self.wait)
        if not _is_met(bot):
            return failed(f"stored, but {predicament(bot)}")
        if bot.phase is Phase.OFFLINE and (ending := bot.snapshot.ending):
            # Whoever logs in next would be turned away while the server is closing the session.
            yield Until(lambda: desk.now >= ending.at + SPACING, ending.at + SPACING - desk.now)
        return self.met(desk, bot)

    def met(self, desk: Desk, bot: Bot) -> Outcome:  # noqa: ARG002
        return done(predicament(bot))


def _is_met(bot: Bot) -> bool:
    if bot.wish is None or bot.released:
        return bot.phase is Phase.OFFLINE and bot.current
    return bot.phase is Phase.SELECTING if bot.wish.asks else bot.as_wanted


class Up(_Steer):
    """`up`."""

    def apply(self, desk: Desk, bot: Bot) -> Outcome:
        if bot.released:
            return failed("it is released, and somebody may be playing it; `farm resume` takes it back")
        bot.hold = None
        desk.planner.memory.remember(Switch(bot.label, up=True))
        return done("wanted online")


class Down(_Steer):
    """`down`."""

    def apply(self, desk: Desk, bot: Bot) -> Outcome:
        desk.planner.memory.remember(Switch(bot.label, up=False))
        return done("wanted offline")


class Release(_Steer):
    """`release`."""

    duration: Annotated[Seconds, Field(gt=0)] | None = None

    def apply(self, desk: Desk, bot: Bot) -> Outcome:
        until = None if self.duration is None else desk.unix_time + self.duration
        if bot.hold and bot.hold.state is Waiting.FAILED and bot.hold.cause in LASTING_FAILURES:
            return done(f"the farm leaves it alone already ({predicament(bot)})")
        bot.hold = Hold(Waiting.RELEASED, "released by request", BY_REQUEST, until)
        busy = "" if bot.phase is Phase.OFFLINE else "; it is free once it has logged off, in about 10 s"
        return done("released" + busy + _unrestored(desk, bot, restoring=bot.name))

    def met(self, desk: Desk, bot: Bot) -> Outcome:
        return done("released and offline" + _unrestored(desk, bot))


def _unrestored(desk: Desk, bot: Bot, restoring: str = "") -> str:
    """Options can be put back only on a character in the world, and a login could kick somebody."""
    originals = desk.planner.memory.all(OriginalOption, bot.label)
    names = sorted({each.character for each in originals} - {restoring})
    return f"; the farm's options stay on {', '.join(names)}, not being in the world" if names else ""


class Resume(_Steer):
    """`resume`."""

    def apply(self, desk: Desk, bot: Bot) -> Outcome:
        if bot.released:
            bot.hold = None
            return done("taken back")
        memory = desk.planner.memory
        memory.forget(memory.get(Switch, bot.label))
        return done("follows the config")


class Reload(Verb):
    """`reload`. Control has read the file, since nothing may block here."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    config: SkipValidation[Config] = Field(repr=False)
    warnings: tuple[str, ...] = ()

    def tasks(self, desk: Desk) -> Tasks:
        return {None: self._reload(desk)}

    def _reload(self, desk: Desk) -> Task:
        changes = desk.planner.reconfigure(self.config, desk.unix_time)
        late = yield from desk.commit()
        return done("reloaded", **vars(changes), warnings=[*self.warnings, *([late.detail] if late else [])])

    def result(self, desk: Desk, outcomes: Mapping[str | None, Outcome]) -> object:  # noqa: ARG002
        outcome = outcomes[None]
        if not outcome.ok:
            raise RequestError(FAILED, outcome.detail)
        return outcome.data
