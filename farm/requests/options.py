"""Reads and sets character options."""

from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator

from farm.config.accounts import EXCLUSIVE_OPTIONS
from farm.config.values import Options
from farm.planning.account import PlannedAccount
from farm.requests.declaring import PLAYED_TARGET, request
from farm.requests.runner import RequestRunner, Task, done, failed, predicament
from farm.runtime.signals import Outcome
from farm.runtime.social.options import OptionsState, SetOptions
from farm.wire.option_table import Option


@request("options.get", PLAYED_TARGET)
def get_options(runner: RequestRunner, bot: PlannedAccount) -> Outcome:
    """Report every option, and those that are not saved yet."""
    state = bot.snapshot[OptionsState]
    if state.module is None:
        return failed(f"not in the world ({predicament(bot)})")
    return done(
        bot.name,
        options={option.title: state.words.has(option) for option in Option},
        unsaved=[option.title for option in Option if state.words.has(option) != state.sent.has(option)],
        **state.words._asdict(),
    )


def _possible(options: dict[Option, bool]) -> dict[Option, bool]:
    if not options:
        raise ValueError("name at least one option")
    if all(map(options.get, EXCLUSIVE_OPTIONS)):
        raise ValueError(f"{' and '.join(option.title for option in EXCLUSIVE_OPTIONS)} cannot both be on")
    return options


_Changes = Annotated[Options, AfterValidator(_possible)]


@request("options.set", PLAYED_TARGET)
def set_options(runner: RequestRunner, bot: PlannedAccount, options: _Changes) -> Task:
    """Turn options on or off. `options` is an object of name: boolean."""
    changes = {option: options[option] for option in Option if option in options}
    outcome = yield from runner.do(bot, SetOptions(changes))
    configured = bot.desired.options if bot.desired else {}
    contrary = [option.title for option, on in changes.items() if configured.get(option, on) != on]
    if outcome.ok and contrary:
        note = f"the farm sets {', '.join(contrary)}, so this lasts until the next login"
        return replace(outcome, detail=f"{outcome.detail}; {note}")
    return outcome
