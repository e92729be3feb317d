"""Expands account labels and their ranges, and resolves targets: the words that pick accounts."""

import fnmatch
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby, islice
from typing import NamedTuple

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
from farm.config.problems import MOST_SUGGESTIONS, listed, quoted, suggestion
from farm.model.names import name_key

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

_GLOB = re.compile(r"[*?\[]")
_WILDCARD = re.compile(r"[*?]|\[.*")
_PATTERN = re.compile(r"[*?\[:]|\.\.|^!")
_DIGITS = re.compile(r"([0-9]+)")


class TargetError(ValueError):
    """A target that is malformed or matches nobody."""


class Character(NamedTuple):
    """A character that the config names, or that the farm has seen."""

    label: str
    name: str


class Part(NamedTuple):
    """What one of a target's comma-separated parts means."""

    labels: Sequence[str]
    character: str | None = None
    """Set if the account was picked by this name."""
    left_out: bool = False


def remaining(parts: Sequence[Part]) -> list[Part]:
    """The parts that add accounts, less those that a later `!X` takes out. Raises `TargetError`."""
    if parts and parts[0].left_out:
        raise TargetError("`!` takes accounts out of those before it, and there are none; begin with all")
    kept, gone = [], set[str]()
    for part in reversed(parts):
        if part.left_out:
            gone.update(part.labels)
        elif labels := [label for label in part.labels if label not in gone]:
            kept.append(part._replace(labels=labels))
    if parts and not kept:
        raise TargetError("`!` takes out every account that was picked; leave one in")
    return kept[::-1]


def labels_in(parts: Sequence[Part]) -> list[str]:
    """The labels that remain, each once. Raises `TargetError`."""
    return list(dict.fromkeys(label for part in remaining(parts) for label in part.labels))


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
    characters: Callable[[], Iterable[Character]] = tuple
    """Called only once a part matches no label."""
    servers: Mapping[str, str] = field(default_factory=dict)
    """The server of each account in the config."""
    unknown_name: str = ""
    """The end of the message for what looks like a character's name, and is near to none."""
    _ways_out: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    def resolve(self, target: str) -> list[str]:
        """The labels that `target` picks, each once, in the order asked for. Raises `TargetError`.

        Case does not matter. Of several parts joined by commas, each must match somebody.
        """
        return labels_in(self.parts(target))

    def parts(self, target: str) -> list[Part]:
        """What each part of `target` means, for `remaining`. Raises `TargetError`."""
        runs = groupby(map(str.strip, target.split(",")), key=lambda part: part.startswith("!"))
        parts = [part for _, run in runs for part in dict.fromkeys(run)]
        if sum(bool(_PATTERN.search(part)) for part in parts) > MAX_PATTERNS:
            raise TargetError(f"a target holds at most {MAX_PATTERNS} globs, ranges, tags and fellowships")
        return [
            self._pick(part[1:].strip())._replace(left_out=True) if part.startswith("!") else self._pick(part)
            for part in parts
        ]

    def knowing(self, seen: Callable[[], Iterable[Character]]) -> "Directory":
        """Make a copy that also has the characters that the farm has seen."""
        return replace(self, characters=lambda: chain(seen(), self.characters()))

    def parts_quickly(self, target: str) -> list[Part]:
        """As `parts`, but also refuse a target whose work would hold up a running farm."""
        try:
            ORDER_WILDCARDS.check(len(_GLOB.findall(target)))
            return replace(self, tallies=Tallies(ORDER_PICKS)).parts(target)
        except LimitError as error:
            raise TargetError(f"the target {error}") from None

    def _pick(self, part: str) -> Part:
        if not part:
            raise TargetError(
                "a target is empty; give a label, a glob, a range, tag:NAME, fellowship:NAME or all"
            )
        if len(part) > MAX_PATTERN_LENGTH:
            raise TargetError(
                f"{quoted(part)}: a glob or name is at most {MAX_PATTERN_LENGTH} characters long"
            )
        folded = unicodedata.normalize("NFC", part).casefold()
        if labels := self._matches(folded):
            return Part(labels)
        if bearers := self._named.get(name_key(folded)):
            return self._only_bearer(part, bearers)
        if part not in self._ways_out and len(self._ways_out) < MOST_SUGGESTIONS:
            self._ways_out[part] = suggestion(_without_accents(part), self._spellings())
        like_a_name = (" " in part or part[0].isupper()) and not _PATTERN.search(part)
        way_out = self._ways_out.get(part) or (self.unknown_name if like_a_name else "")
        raise TargetError(f"{quoted(part)} matches no account{way_out}")

    def _only_bearer(self, part: str, bearers: Mapping[str, str]) -> Part:
        # History also knows a character under the label that its account had before.
        labels = [label for label in self._counted(list(bearers)) if label in self.servers] or list(bearers)
        if len(labels) > 1:
            homes = [f"{each} on {self.servers[each]}" if each in self.servers else each for each in labels]
            raise TargetError(
                f"{quoted(part)} is a character of several accounts: {listed(homes)}; give a label"
            )
        return Part(labels, bearers[labels[0]])

    @cached_property
    def _named(self) -> Mapping[str, Mapping[str, str]]:
        """For each name, the accounts that have it, with its spelling."""
        bearers = defaultdict[str, dict[str, str]](dict)
        for label, name in self.characters():
            if label in self.tags:
                bearers[name_key(name)].setdefault(label, name)
        return bearers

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
        names = islice((name for bearers in self._named.values() for name in bearers.values()), MAX_ACCOUNTS)
        groups = *(f"tag:{tag}" for tag in tags), *(f"fellowship:{name}" for name in self.fellowships)
        return [*names, *self.tags, *groups]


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
