"""The options that a character had before the farm changed them, so that `farm release` can put them back."""

from farm.model.facts import OriginalOption
from farm.planning.account import PlannedAccount
from farm.planning.fact_cache import FactCache
from farm.runtime.social.options import OptionSent, OptionsState
from farm.wire.option_table import Option, option_named


def note_change(facts: FactCache, label: str, character: str, sent: OptionSent) -> None:
    """Record what an option was at first, or drop the record once it is so again."""
    original = facts.get(OriginalOption, label, character, sent.option.title)
    original = original or OriginalOption(label, character, sent.option.title, sent.was_on)
    if original.was_on == sent.on:
        facts.forget(original)
    else:
        facts.remember(original)


def originals_of(facts: FactCache, bot: PlannedAccount) -> dict[Option, bool]:
    """Return what to put back on the character that plays. That includes changes that wait for a flush."""
    state = bot.snapshot[OptionsState]
    unsaved = {option: was for option in Option if (was := state.sent.has(option)) != state.words.has(option)}
    stored = {
        option: each.was_on
        for each in facts.all(OriginalOption, bot.label)
        if each.character == bot.name and (option := option_named(each.option))
    }
    return unsaved | stored
