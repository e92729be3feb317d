"""Targets: the words that pick accounts, in the config and on the command line."""

import fnmatch
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from farm.config.labels import EVERYONE, numbers_between
from farm.config.problems import quoted, suggestion

# A running farm resolves targets between its sessions' turns, so none may take long.
MAX_PATTERNS = 100
MAX_GLOB_LENGTH = 200

_GLOB = re.compile(r"[*?\[]")
_PATTERN = re.compile(r"[*?\[:]|\.\.")
_DIGITS = re.compile(r"([0-9]+)")


class TargetError(ValueError):
    """A target that is malformed or matches nobody."""


@dataclass(frozen=True)
class Directory:
    """Who there is to pick from. `farm.config.load.load_directory` reads one from a config."""

    tags: Mapping[str, Collection[str]]
    """Every account's label, in the file's order, with its tags."""
    fellowships: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Every fellowship's name, with the labels of its members."""

    def resolve(self, target: str) -> list[str]:
        """The labels that `target` picks, each once, in the order asked for. Raises `TargetError`.

        Case does not matter. Of several parts joined by commas, each must match somebody.
        """
        parts = dict.fromkeys(part.strip() for part in target.split(","))
        if sum(bool(_PATTERN.search(part)) for part in parts) > MAX_PATTERNS:
            raise TargetError(f"a target holds at most {MAX_PATTERNS} globs, ranges, tags and fellowships")
        return list(dict.fromkeys(label for part in parts for label in self._pick(part)))

    def _pick(self, part: str) -> Sequence[str]:
        if not part:
            raise TargetError(
                "a target is empty; give a label, a glob, a range, tag:NAME, fellowship:NAME or all"
            )
        if labels := self._matches(unicodedata.normalize("NFC", part).casefold()):
            return labels
        way_out = suggestion(_without_accents(part), self._spellings())
        raise TargetError(f"{quoted(part)} matches no account{way_out}")

    def _matches(self, part: str) -> Sequence[str]:
        match [word.strip() for word in part.split(":", 1)]:
            case ["tag", tag]:
                return [label for label, tags in self.tags.items() if tag in map(str.casefold, tags)]
            case ["fellowship", name]:
                named = (labels for known, labels in self.fellowships.items() if known.casefold() == name)
                return next(named, ())
        if part == EVERYONE:
            return list(self.tags)
        if _GLOB.search(part):
            if len(part) > MAX_GLOB_LENGTH:
                raise TargetError(f"{quoted(part)}: a glob is at most {MAX_GLOB_LENGTH} characters long")
            return fnmatch.filter(self.tags, part)
        return [label for label in (_range(part) if ".." in part else [part]) if label in self.tags]

    def _spellings(self) -> list[str]:
        tags = sorted({tag for tags in self.tags.values() for tag in tags})
        return [*self.tags, *(f"tag:{tag}" for tag in tags), *(f"fellowship:{n}" for n in self.fellowships)]


def _without_accents(word: str) -> str:
    """Labels have none, so the login `Zoë` is looked for as `Zoe`."""
    return "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))


def _range(part: str) -> list[str]:
    """The labels from one end of `hand01..hand09` to the other. The ends differ in one number only."""
    first, last = (_DIGITS.split(end.strip()) for end in part.split("..", 1))
    if first == last:
        return ["".join(first)]
    # Splitting on a group leaves the numbers at the odd places.
    for place in range(1, min(len(first), len(last)), 2):
        before, after = first[:place], first[place + 1 :]
        if last == [*before, last[place], *after]:
            try:
                numbers = numbers_between(first[place], last[place])
            except ValueError as error:
                raise TargetError(f"{quoted(part)}: {error}") from None
            return ["".join([*before, number, *after]) for number in numbers]
    raise TargetError(f"{quoted(part)} is not a range; write both labels in full, as in hand01..hand09")
