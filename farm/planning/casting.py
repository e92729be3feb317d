"""Giving each account its character: choosing it, making it, entering with it, and setting its options."""

from collections.abc import Sequence
from random import Random

from farm.config.model import Creation, Selector
from farm.planning.agenda import Agenda
from farm.planning.attempts import QUICK_ATTEMPTS
from farm.planning.bot import Bot, Wish
from farm.planning.chronicle import Chronicle
from farm.planning.facts import AssignedSelector
from farm.planning.memory import Memory
from farm.planning.naming import name_for
from farm.planning.selectors import SelectorError, emptiness, resolve
from farm.planning.status import Reason
from farm.runtime.chat import ChatState, RunOnLogin
from farm.runtime.lifecycle import PATIENCE, Disconnect, LogOff
from farm.runtime.options import ConfigureOptions, OptionsState
from farm.runtime.phase import PLAYING, Phase
from farm.runtime.refusals import Refusal, Retry
from farm.runtime.selection import (
    NAME_REFUSED,
    Character,
    CreateCharacter,
    EnterWorld,
    SelectionState,
)

ENTER_AGAIN_AFTER = 3.0
# A character whose logoff is stuck is refused for 15 minutes.
LONGEST_ENTRY_WAIT = 30.0
STUCK_AFTER = 30.0
MAX_NAMES = 20
NO_CHARACTER = "no_character"
CREATING = "creating a character"

_ASKING = "waiting for `farm characters select`"
_ON_AN_ERRAND = "at the roster for a command"

# ACE puts the character last played first, so these would mean another one at the next login.
_DEPEND_ON_ORDER = {"default", "slot", "match"}


def pick(memory: Memory, bot: Bot, selector: Selector, roster: Sequence[Character]) -> Character:
    """The character that the selector was once resolved to, or else means now. Raises `SelectorError`."""
    stored = memory.get(AssignedSelector, bot.label)
    if stored and stored.source == bot.source and selector.kind in _DEPEND_ON_ORDER:
        for character in roster:
            if character.guid == stored.guid and not character.deleting:
                return character
    return resolve(selector, roster)


class Casting:
    """Brings an account that has reached the roster into the world, as its wish says."""

    def __init__(self, memory: Memory, chronicle: Chronicle, rng: Random) -> None:
        self._memory = memory
        self._chronicle = chronicle
        self._rng = rng

    def plan(self, bot: Bot, agenda: Agenda) -> None:
        selection = bot.snapshot[SelectionState]
        if bot.wish is None or not bot.admitted or selection.characters is None:
            return
        setback = selection.entry_setback
        bot.reason = Reason(setback.refusal.text) if setback else _warning(bot, selection.characters)
        bot.reason = _mishap(bot, agenda) or bot.reason
        if not bot.current:
            return
        if not selection.characters and bot.config.create and not bot.errands:
            self._create(bot, bot.config.create, selection, agenda)
        elif bot.errands or bot.wish.asks:
            asking = _ASKING if selection.characters else emptiness(bot.vanished)
            bot.reason = Reason(_ON_AN_ERRAND if bot.errands else asking)
            if bot.phase in PLAYING:
                agenda.depart(bot, LogOff())
        else:
            self._cast(bot, bot.wish, selection, agenda)

    def _cast(self, bot: Bot, wish: Wish, selection: SelectionState, agenda: Agenda) -> None:
        try:
            character = self._assign(bot, wish.selector, selection, agenda)
        except SelectorError as error:
            bot.assigned = None
            agenda.depart(bot, Disconnect(Refusal(NO_CHARACTER, Retry.NEVER, str(error))))
            return
        if bot.phase is Phase.SELECTING:
            self._enter(bot, character, selection, agenda)
        elif bot.phase in PLAYING:
            self._play(bot, wish, character, agenda)

    def _create(self, bot: Bot, creation: Creation, selection: SelectionState, agenda: Agenda) -> None:
        bot.reason = _warning(bot, ()) or Reason(CREATING)
        if selection.creating:
            return
        if setback := selection.creation_setback:
            another_name = setback.refusal.cause == NAME_REFUSED and creation.prefix
            if not another_name or bot.names_tried >= MAX_NAMES:
                agenda.order(bot, Disconnect(setback.refusal))
                return
        elif selection.slots == 0:
            agenda.order(
                bot, Disconnect(Refusal(NO_CHARACTER, Retry.NEVER, "the server allows no characters"))
            )
            return
        bot.names_tried = bot.names_tried + 1 if setback else 1
        agenda.order(bot, CreateCharacter(name_for(creation, self._rng)))

    def _assign(self, bot: Bot, selector: Selector, selection: SelectionState, agenda: Agenda) -> Character:
        character = pick(self._memory, bot, selector, selection.characters or ())
        if selector == bot.config.character:
            self._memory.remember(AssignedSelector(bot.label, bot.source, character.guid))
        if bot.assigned != (selector, character.guid):
            bot.assigned = (selector, character.guid)
            self._chronicle.selector_assigned(bot, selector, character, agenda.unix_time)
        return character

    @staticmethod
    def _enter(bot: Bot, character: Character, selection: SelectionState, agenda: Agenda) -> None:
        setback = selection.entry_setback
        if setback and setback.refusal.retry is not Retry.AT_ROSTER:
            agenda.order(bot, Disconnect(setback.refusal))
        elif setback is None or agenda.reached(setback.at + _entry_wait(selection.entries)):
            agenda.order(bot, EnterWorld(character.guid))

    @staticmethod
    def _play(bot: Bot, wish: Wish, character: Character, agenda: Agenda) -> None:
        if bot.guid != character.guid:
            agenda.depart(bot, LogOff())
        elif bot.snapshot[OptionsState].configured != wish.options:
            agenda.order(bot, ConfigureOptions(wish.options))
        elif (
            bot.config.on_login and bot.phase is Phase.IN_WORLD and not bot.snapshot[ChatState].on_login_begun
        ):
            agenda.order(bot, RunOnLogin(bot.config.on_login))


def _mishap(bot: Bot, agenda: Agenda) -> Reason | None:
    snapshot = bot.snapshot
    if bot.phase is Phase.PORTAL and agenda.reached(snapshot.since + STUCK_AFTER):
        patience, stuck = PATIENCE[Phase.PORTAL]
        return Reason(stuck.text, snapshot.since + patience)
    return Reason(snapshot.reason) if bot.phase is Phase.LOGGING_OFF and snapshot.reason else None


def _entry_wait(refused: int) -> float:
    return min(ENTER_AGAIN_AFTER * max(1, refused - QUICK_ATTEMPTS), LONGEST_ENTRY_WAIT)


def _warning(bot: Bot, roster: Sequence[Character]) -> Reason | None:
    """It stays for the rest of the run, since a new character is in the world a moment later."""
    if bot.vanished and not any(character.name in bot.vanished for character in roster):
        return Reason(emptiness(bot.vanished))
    return None
