"""Expands account labels and their ranges, and resolves targets: the words that pick accounts."""

import fnmatch
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

from farm.config.limits import (
    ACCOUNTS,
    ORDER_PICKS,
    ORDER_WILDCARDS,
    PICKS,
    SEARCHES,
    Limit,
    LimitError,
    Tally,
)
from farm.config.problems import quoted, suggestion

MAX_ACCOUNTS = ACCOUNTS.most
MAX_LABEL_LENGTH = 50
EVERYONE = "all"

_LABEL = re.compile(r"[a-z0-9_-]+")
_RANGE = re.compile(r"([^{}]*)\{([0-9]+)\.\.([0-9]+)\}([^{}]*)")


def numbers_between(first: str, last: str) -> list[str]:
    """Every number from `first` to `last`, padded with zeros to the width of `first`. Raises `ValueError`."""
    if max(len(first), len(last)) > MAX_LABEL_LENGTH or int(last) - int(first) >= MAX_ACCOUNTS:
        raise ValueError(f"a range holds at most {MAX_ACCOUNTS:,} accounts; narrow it")
    if int(first) > int(last):
        raise ValueError("the range runs backwards; put the lower number first")
    numbers = [str(number).zfill(len(first)) for number in range(int(first), int(last) + 1)]
    if numbers[-1] != last:
        raise ValueError("the ends of the range are padded differently; write 01 to 09, or 1 to 9")
    return numbers


def labels_of(table: str) -> dict[str, str | None]:
    """The labels that an `[accounts.*]` table stands for, with a range's numbers. Raises `ValueError`."""
    if match := _RANGE.fullmatch(table):
        before, first, last, after = match.groups()
        _check_label(before + last + after)
        return {before + number + after: number for number in numbers_between(first, last)}
    if "{" in table or ".." in table:
        raise ValueError('not a range; write one as [accounts."hand{01..27}"]')
    _check_label(table)
    return {table: None}


def _check_label(label: str) -> None:
    if label == EVERYONE:
        raise ValueError(f"{quoted(EVERYONE)} means every account, so it cannot be a label; choose another")
    if not _LABEL.fullmatch(label) or len(label) > MAX_LABEL_LENGTH:
        raise ValueError(
            f"a label is 1 to {MAX_LABEL_LENGTH} of a-z, 0-9, _ and -; "
            'give the name that the server knows as login = "..."'
        )


# A running farm resolves targets between its sessions' turns, so none may take long.
MAX_PATTERNS = 100
MAX_PATTERN_LENGTH = 200
_MOST_SUGGESTIONS = 10

_GLOB = re.compile(r"[*?\[]")
_WILDCARD = re.compile(r"[*?]|\[.*")
_PATTERN = re.compile(r"[*?\[:]|\.\.")
_DIGITS = re.compile(r"([0-9]+)")


class TargetError(ValueError):
    """A target that is malformed or matches nobody."""


class Tallies:
    """Counts the work that a config's many targets cause between them. One target alone has its own bound."""

    def __init__(self, picks: Limit = PICKS) -> None:
        self.searches = Tally(SEARCHES)
        self.picks = Tally(picks)


@dataclass(frozen=True)
class Directory:
    """Who there is to pick from. `farm.config.load.load_directory` reads one from a config."""

    tags: Mapping[str, Collection[str]]
    """Every account's label, in the file's order, with its tags."""
    fellowships: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Every fellowship's name, with the labels of its members."""
    tallies: Tallies | None = None
    """With these, `resolve` can also raise `LimitError`."""
    _ways_out: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    def resolve(self, target: str) -> list[str]:
        """The labels that `target` picks, each once, in the order asked for. Raises `TargetError`.

        Case does not matter. Of several parts joined by commas, each must match somebody.
        """
        parts = dict.fromkeys(part.strip() for part in target.split(","))
        if sum(bool(_PATTERN.search(part)) for part in parts) > MAX_PATTERNS:
            raise TargetError(f"a target holds at most {MAX_PATTERNS} globs, ranges, tags and fellowships")
        return list(dict.fromkeys(label for part in parts for label in self._pick(part)))

    def resolve_quickly(self, target: str) -> list[str]:
        """As `resolve`, but also refuse a target whose work would hold up a running farm."""
        try:
            ORDER_WILDCARDS.check(len(_GLOB.findall(target)))
            return replace(self, tallies=Tallies(ORDER_PICKS)).resolve(target)
        except LimitError as error:
            raise TargetError(f"the target {error}") from None

    def _pick(self, part: str) -> Sequence[str]:
        if not part:
            raise TargetError(
                "a target is empty; give a label, a glob, a range, tag:NAME, fellowship:NAME or all"
            )
        if len(part) > MAX_PATTERN_LENGTH:
            raise TargetError(
                f"{quoted(part)}: a glob or name is at most {MAX_PATTERN_LENGTH} characters long"
            )
        if labels := self._matches(unicodedata.normalize("NFC", part).casefold()):
            return labels
        if part not in self._ways_out and len(self._ways_out) < _MOST_SUGGESTIONS:
            self._ways_out[part] = suggestion(_without_accents(part), self._spellings())
        raise TargetError(f"{quoted(part)} matches no account{self._ways_out.get(part, '')}")

    def _matches(self, part: str) -> Sequence[str]:
        match [word.strip() for word in part.split(":", 1)]:
            case ["tag", tag]:
                return self._counted(self._tagged.get(tag, ()))
            case ["fellowship", name]:
                named = (labels for known, labels in self.fellowships.items() if known.casefold() == name)
                return self._counted(next(named, ()), searches=1)
        if part == EVERYONE:
            return self._counted(list(self.tags))
        if _GLOB.search(part):
            literal = max(_WILDCARD.split(part), key=len)
            likely = self._counted([label for label in self.tags if literal in label], searches=1)
            # Labels are ASCII, and a class that spans Unicode is slow to compile.
            return fnmatch.filter(likely, part) if part.isascii() else ()
        tried = self._counted(_range(part) if ".." in part else [part])
        return [label for label in tried if label in self.tags]

    def _counted(self, labels: Sequence[str], searches: int = 0) -> Sequence[str]:
        if self.tallies:
            self.tallies.searches.add(searches)
            self.tallies.picks.add(len(labels))
        return labels

    @cached_property
    def _tagged(self) -> Mapping[str, Sequence[str]]:
        labels = defaultdict(list)
        for label, tags in self.tags.items():
            for tag in tags:
                labels[tag.casefold()].append(label)
        return labels

    def _spellings(self) -> list[str]:
        tags = sorted(islice(dict.fromkeys(chain.from_iterable(self.tags.values())), MAX_ACCOUNTS))
        return [*self.tags, *(f"tag:{tag}" for tag in tags), *(f"fellowship:{n}" for n in self.fellowships)]


def _without_accents(word: str) -> str:
    """Drop the accents, which no label has, so that the login `Zoë` is looked for as `Zoe`."""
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
