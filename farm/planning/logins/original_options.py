"""The options that a character had before the farm changed them, so that `farm release` can put them back."""

from collections.abc import Mapping

from farm.model.facts import OriginalOption
from farm.planning.account import PlannedAccount
from farm.planning.fact_cache import FactCache
from farm.runtime.social.options import OptionsState
from farm.wire.option_table import Option, option_named


def note_changes(facts: FactCache, label: str, character: str, changed: Mapping[Option, bool]) -> None:
    """An option that is back at its original value needs no record any more."""
    for option, on in changed.items():
        original = facts.get(OriginalOption, label, character, option.title)
        if original is None:
            facts.remember(OriginalOption(label, character, option.title, not on))
        elif original.was_on == on:
            facts.forget(original)


def originals_of(facts: FactCache, bot: PlannedAccount) -> dict[Option, bool]:
    """For the character that plays, changes that still wait for a flush included."""
    state = bot.snapshot[OptionsState]
    unsaved = {option: was for option in Option if (was := state.sent.has(option)) != state.words.has(option)}
    stored = {
        option: each.was_on
        for each in facts.all(OriginalOption, bot.label)
        if each.character == bot.name and (option := option_named(each.option))
    }
    return unsaved | stored
