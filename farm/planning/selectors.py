"""Which character of a roster a selector means."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from farm.config.model import Selector
from farm.runtime.names import name_key, same_name
from farm.runtime.selection import Character

_MATCHES: dict[str, Callable[[Character, Any], bool]] = {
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


class SelectorError(Exception):
    """The selector does not pick exactly one character that can play. The text lists the roster."""


def emptiness(vanished: Sequence[str] = ()) -> str:
    """The warning for an empty roster that should have characters, such as those that have `vanished`."""
    if vanished:
        return f"the account had {', '.join(vanished)}, and was found with no characters; {_MISTYPED}"
    return f"the account has no characters; {_MISTYPED}, or set `create`"


def resolve(selector: Selector, roster: Sequence[Character]) -> Character:
    """The one character that `selector` means."""
    if not roster:
        raise SelectorError(emptiness())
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
