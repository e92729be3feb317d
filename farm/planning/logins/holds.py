"""Keeps an account offline or online against its config, and the options that `farm release` puts back.

Most of it survives a restart.
"""

from farm.model.facts import AssignedSelector, KnownCharacter, OriginalOption, StoredHold, Switch
from farm.model.holds import LASTING_FAILURES, Hold
from farm.model.status import Waiting
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.runtime.social.options import OptionSent, OptionsState
from farm.wire.option_table import Option, option_named


class Holds:
    """Stores the holds. Anyone may set `PlannedAccount.hold`; each pass brings the store in line."""

    def __init__(self, facts: FactCache) -> None:
        self._facts = facts

    def restore(self, bot: PlannedAccount) -> None:
        stored = self._facts.get(StoredHold, bot.label)
        if stored is None:
            return
        # Another host or server name may be the same server, where a login would kick the person again
        # or defy the staff.
        same_login = stored.source.endswith(f":{bot.server.port}/{bot.config.login.lower()}")
        if stored.source == bot.identity or (same_login and stored.cause != "wrong_password"):
            bot.hold = Hold(Waiting(stored.state), stored.reason, stored.cause, stored.until)

    def review(self, bot: PlannedAccount, agenda: Agenda) -> None:
        hold = bot.hold
        if hold and hold.until is not None and agenda.reached(hold.until - agenda.unix_offset):
            bot.hold = None
        if bot.released:
            bot.temporary_friends.clear()  # a person may now make any of them a real friend
        self.store(bot)

    def store(self, bot: PlannedAccount) -> None:
        hold = bot.hold
        if hold and (bot.released or hold.cause in LASTING_FAILURES):
            stored = StoredHold(bot.label, bot.identity, hold.state, hold.reason, hold.cause, hold.until)
            self._facts.remember(stored)
        else:
            self._facts.forget(self._facts.get(StoredHold, bot.label))

    def switch(self, bot: PlannedAccount) -> bool | None:
        """True after `farm up`, False after `farm down`, and otherwise None."""
        stored = self._facts.get(Switch, bot.label)
        return stored.up if stored else None

    def last_character(self, bot: PlannedAccount) -> str | None:
        """The name of the character that the farm played last."""
        stored = self._facts.get(AssignedSelector, bot.label)
        guid = bot.assigned[1] if bot.assigned else stored.guid if stored else 0
        known = self._facts.get(KnownCharacter, bot.label, guid)
        return known.name if known else None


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
