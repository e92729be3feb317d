"""What keeps an account offline, or online, against its config. Most of it survives a restart."""

from farm.planning.agenda import Agenda
from farm.planning.bot import Bot, Hold
from farm.planning.facts import AssignedSelector, KnownCharacter, StoredHold, Switch
from farm.planning.memory import Memory
from farm.planning.status import Waiting

BY_REQUEST = "requested"

# Trying these again could lock the account, or defy the server's staff. Other failures get a new chance
# at each start, as the config or the roster may have been mended.
LASTING_FAILURES = {"wrong_password", "banned", "booted"}


class Holds:
    """`Bot.hold` may be set by anyone. Each pass brings the stored holds in line with it."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def restore(self, bot: Bot) -> None:
        stored = self._memory.get(StoredHold, bot.label)
        if stored and stored.source == bot.identity:
            bot.hold = Hold(Waiting(stored.state), stored.reason, stored.cause, stored.until)

    def review(self, bot: Bot, agenda: Agenda) -> None:
        hold = bot.hold
        if hold and hold.until is not None and agenda.reached(hold.until - agenda.unix_offset):
            hold = bot.hold = None
        if hold and (bot.released or hold.cause in LASTING_FAILURES):
            stored = StoredHold(bot.label, bot.identity, hold.state, hold.reason, hold.cause, hold.until)
            self._memory.remember(stored)
        else:
            self._memory.forget(self._memory.get(StoredHold, bot.label))

    def switch(self, bot: Bot) -> bool | None:
        """True after `farm up`, False after `farm down`, and otherwise None."""
        stored = self._memory.get(Switch, bot.label)
        return stored.up if stored else None

    def last_character(self, bot: Bot) -> str | None:
        """The name of the character that the farm played last."""
        stored = self._memory.get(AssignedSelector, bot.label)
        guid = bot.assigned[1] if bot.assigned else stored.guid if stored else 0
        known = self._memory.get(KnownCharacter, bot.label, guid)
        return known.name if known else None
