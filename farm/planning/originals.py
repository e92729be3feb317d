"""The options that a character had before the farm changed them, so that `farm release` can put them back."""

from collections.abc import Mapping

from farm.planning.bot import Bot
from farm.planning.facts import OriginalOption
from farm.planning.memory import Memory
from farm.runtime.options import OptionsState
from farm.wire.option_table import Option, option_named


def note_changes(memory: Memory, label: str, character: str, changed: Mapping[Option, bool]) -> None:
    """An option that is back at its original value needs no record any more."""
    for option, on in changed.items():
        original = memory.get(OriginalOption, label, character, option.title)
        if original is None:
            memory.remember(OriginalOption(label, character, option.title, not on))
        elif original.was_on == on:
            memory.forget(original)


def originals_of(memory: Memory, bot: Bot) -> dict[Option, bool]:
    """For the character that plays, changes that still wait for a flush included."""
    state = bot.snapshot[OptionsState]
    unsaved = {option: was for option in Option if (was := state.sent.has(option)) != state.words.has(option)}
    stored = {
        option: each.was_on
        for each in memory.all(OriginalOption, bot.label)
        if each.character == bot.name and (option := option_named(each.option))
    }
    return unsaved | stored
