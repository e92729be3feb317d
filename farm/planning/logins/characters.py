"""Gives each account its character: chooses it, makes it, enters with it, and sets its options."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from random import Random
from typing import Any

from farm.config.model import Creation, Selector
from farm.model.commands.chat import RunOnLogin
from farm.model.facts import AssignedSelector
from farm.model.names import name_key, same_name
from farm.model.phase import PLAYING, Phase
from farm.model.status import Reason
from farm.model.views import RosterEntry
from farm.planning.account import Desired, PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.history_log import HistoryLog
from farm.planning.logins.attempts import QUICK_ATTEMPTS
from farm.runtime.login.lifecycle import PHASE_TIMEOUTS, Disconnect, LogOff
from farm.runtime.login.refusals import Refusal, Retry
from farm.runtime.login.selection import NAME_REFUSED, CreateCharacter, EnterWorld, SelectionState
from farm.runtime.social.chat import ChatState
from farm.runtime.social.options import ConfigureOptions, OptionsState

_MATCHES: dict[str, Callable[[RosterEntry, Any], bool]] = {
    "name": lambda character, name: same_name(character.name, name),
    "guid": lambda character, guid: character.guid == guid,
    "slot": lambda character, slot: character.slot == slot,
    "match": lambda character, pattern: fnmatchcase(name_key(character.name), name_key(pattern)),
}
_WORDED = {
    "default": "the default",
    "name": '"{}"',
    "guid": "guid 0x{:08X}",
    "slot": "slot {}",
    "match": 'the pattern "{}"',
}

_MISTYPED = "check its login, as ACE makes a new account for one that is mistyped"

_ONSETS = "bdfghklmnprstvw"
_VOWELS = "aeiou"
_CODAS = "lmnrs"

ENTER_AGAIN_AFTER = 3.0
# A character whose logoff is stuck is refused for 15 minutes.
LONGEST_ENTRY_WAIT = 30.0
STUCK_AFTER = 30.0
MAX_NAMES = 20
NO_CHARACTER = "no_character"
CREATING = "creating a character"

_ASKING = "waiting for `farm characters select`"
_AT_THE_ROSTER = "at the roster for a command"

# ACE puts the character last played first, so these would mean another one at the next login.
_DEPEND_ON_ORDER = {"default", "slot", "match"}


class SelectorError(Exception):
    """The selector does not pick exactly one character that can play. The text lists the roster."""


def empty_roster_warning(lost: Sequence[str] = ()) -> str:
    """The warning for an empty roster that should have characters, such as those that were `lost`."""
    if lost:
        return f"the account had {', '.join(lost)}, and was found with no characters; {_MISTYPED}"
    return f"the account has no characters; {_MISTYPED}, or set `create`"


def resolve(selector: Selector, roster: Sequence[RosterEntry]) -> RosterEntry:
    """The one character that `selector` means."""
    if not roster:
        raise SelectorError(empty_roster_warning())
    if selector.kind == "default":
        matching = roster
        playable = [character for character in roster if not character.deleting][:1]
    else:
        matching = [character for character in roster if _MATCHES[selector.kind](character, selector.value)]
        playable = [character for character in matching if not character.deleting]
    if len(playable) == 1:
        return playable[0]
    if playable:
        problem = f"matches {len(playable)} characters"
    else:
        problem = "matches only what is being deleted" if matching else "matches no character"
    names = ", ".join(
        character.name + (" (being deleted)" if character.deleting else "") for character in roster
    )
    raise SelectorError(f"{_WORDED[selector.kind].format(selector.value)} {problem}; the roster is {names}")


def name_for(creation: Creation, rng: Random) -> str:
    """The configured name, or the prefix and a word of seven letters, one of two million."""
    if creation.name is not None:
        return creation.name
    word = "".join(rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(3)) + rng.choice(_CODAS)
    return f"{creation.prefix} {word.capitalize()}"


def pick(
    facts: FactCache, bot: PlannedAccount, selector: Selector, roster: Sequence[RosterEntry]
) -> RosterEntry:
    """The character that the selector was once resolved to, or else means now. Raises `SelectorError`."""
    stored = facts.get(AssignedSelector, bot.label)
    if stored and stored.source == bot.source and selector.kind in _DEPEND_ON_ORDER:
        for character in roster:
            if character.guid == stored.guid and not character.deleting:
                return character
    return resolve(selector, roster)


class CharacterPlanner:
    """Brings an account from the roster into the world, with the desired character and options."""

    def __init__(self, facts: FactCache, history_log: HistoryLog, rng: Random) -> None:
        self._facts = facts
        self._history_log = history_log
        self._rng = rng

    def plan(self, bot: PlannedAccount, agenda: Agenda) -> None:
        selection = bot.snapshot[SelectionState]
        if bot.desired is None or not bot.admitted or selection.characters is None:
            return
        setback = selection.entry_setback
        bot.reason = Reason(setback.refusal.text) if setback else _warning(bot, selection.characters)
        bot.reason = _mishap(bot, agenda) or bot.reason
        if not bot.current:
            return
        if not selection.characters and bot.config.create and not bot.roster_requests:
            self._create(bot, bot.config.create, selection, agenda)
        elif bot.visiting and bot.roster_requests == 1:
            bot.reason = bot.reason or Reason(f"visiting {bot.visiting.name} for its items")
            if bot.phase is Phase.SELECTING:
                self._enter(bot, bot.visiting, selection, agenda)
            elif bot.phase in PLAYING and bot.guid != bot.visiting.guid:
                agenda.depart(bot, LogOff())
        elif bot.roster_requests or bot.desired.asks:
            asking = _ASKING if selection.characters else empty_roster_warning(bot.lost_characters)
            bot.reason = Reason(_AT_THE_ROSTER if bot.roster_requests else asking)
            if bot.phase in PLAYING:
                agenda.depart(bot, LogOff())
        else:
            self._bring_in(bot, bot.desired, selection, agenda)

    def _bring_in(
        self, bot: PlannedAccount, desired: Desired, selection: SelectionState, agenda: Agenda
    ) -> None:
        try:
            character = self._assign(bot, desired.selector, selection, agenda)
        except SelectorError as error:
            bot.assigned = None
            agenda.depart(bot, Disconnect(Refusal(NO_CHARACTER, Retry.NEVER, str(error))))
            return
        if bot.phase is Phase.SELECTING:
            self._enter(bot, character, selection, agenda)
        elif bot.phase in PLAYING:
            self._play(bot, desired, character, agenda)

    def _create(
        self, bot: PlannedAccount, creation: Creation, selection: SelectionState, agenda: Agenda
    ) -> None:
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
        agenda.order(bot, CreateCharacter(name_for(creation, self._rng), creation.build))

    def _assign(
        self, bot: PlannedAccount, selector: Selector, selection: SelectionState, agenda: Agenda
    ) -> RosterEntry:
        character = pick(self._facts, bot, selector, selection.characters or ())
        if selector == bot.config.character:
            self._facts.remember(AssignedSelector(bot.label, bot.source, character.guid))
        if bot.assigned != (selector, character.guid):
            bot.assigned = (selector, character.guid)
            self._history_log.selector_assigned(bot, selector, character, agenda.unix_time)
        return character

    @staticmethod
    def _enter(
        bot: PlannedAccount, character: RosterEntry, selection: SelectionState, agenda: Agenda
    ) -> None:
        setback = selection.entry_setback
        if setback and setback.refusal.retry is not Retry.AT_ROSTER:
            agenda.order(bot, Disconnect(setback.refusal))
        elif setback is None or agenda.reached(setback.at + _entry_wait(selection.entries)):
            agenda.order(bot, EnterWorld(character.guid))

    @staticmethod
    def _play(bot: PlannedAccount, desired: Desired, character: RosterEntry, agenda: Agenda) -> None:
        if bot.guid != character.guid:
            agenda.depart(bot, LogOff())
        elif bot.snapshot[OptionsState].configured != desired.options:
            agenda.order(bot, ConfigureOptions(desired.options))
        elif (
            bot.config.on_login and bot.phase is Phase.IN_WORLD and not bot.snapshot[ChatState].on_login_begun
        ):
            agenda.order(bot, RunOnLogin(bot.config.on_login))


def _mishap(bot: PlannedAccount, agenda: Agenda) -> Reason | None:
    snapshot = bot.snapshot
    if bot.phase is Phase.PORTAL and agenda.reached(snapshot.since + STUCK_AFTER):
        timeout, stuck = PHASE_TIMEOUTS[Phase.PORTAL]
        return Reason(stuck.text, snapshot.since + timeout)
    return Reason(snapshot.reason) if bot.phase is Phase.LOGGING_OFF and snapshot.reason else None


def _entry_wait(refused: int) -> float:
    return min(ENTER_AGAIN_AFTER * max(1, refused - QUICK_ATTEMPTS), LONGEST_ENTRY_WAIT)


def _warning(bot: PlannedAccount, roster: Sequence[RosterEntry]) -> Reason | None:
    """The warning of lost characters. It lasts the whole run, as a new one enters a moment later."""
    if bot.lost_characters and not any(character.name in bot.lost_characters for character in roster):
        return Reason(empty_roster_warning(bot.lost_characters))
    return None
