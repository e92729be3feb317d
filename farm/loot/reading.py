"""Reads a `.utl` file, as Virindi Tank's classic looter writes it. See docs/reference/loot.md."""

import re
import time
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path

from farm.config import limits
from farm.config.files import UnreadableError, beside, filled, read_text
from farm.config.limits import LimitError
from farm.config.lines import DamagedError, lines_of, number_in
from farm.loot.patterns import Patterns
from farm.loot.profile import LootAction, Profile, Rule
from farm.loot.requirements import TYPES, Requirement, Search, unjudgeable

EVERYTHING = "all"
"""The name of the built-in profile that keeps every item."""

_KEEPS_EVERYTHING = "1\nEverything\n0;1\n"
_ACTIONS: Mapping[int, LootAction] = {
    0: "leave",
    1: "keep",
    2: "salvage",
    3: "sell",
    4: "read",
    10: "keep_up_to",
    **dict.fromkeys(range(5, 10), "leave"),
}
_WHOLE = re.compile(r"[+-]?[0-9]{1,10}")
_LARGEST_DECIMAL = 1e308
_LINE_END = 2


def profile_named(config: Path, name: str) -> Profile | str:
    """Return the profile that the config at that path names, or why it cannot be had."""
    return parse_profile(_KEEPS_EVERYTHING) if name == EVERYTHING else profile_at(beside(config, name))


def profile_at(path: Path) -> Profile | str:
    """Return a file's profile, or why it cannot be had."""
    try:
        # Reading a pipe could hold up all other work on files, for ever.
        if path.is_fifo() or path.is_char_device():
            return f"{path}: not an ordinary file"
        return parse_profile(read_text(path))
    except UnreadableError as error:
        return f"{path}: {error}"
    except OSError as error:
        return f"{path}: cannot be read: {error.strerror}"


def parse_profile(text: str, clock: Callable[[], float] = time.perf_counter) -> Profile:
    """Read a profile, whose judging is timed by `clock`. Raises `UnreadableError`."""
    # Text that was copied from a web page can have no-break spaces, and no name in the game does.
    text = filled(text).replace("\N{NO-BREAK SPACE}", " ")
    reader = _Reader(lines_of(text, limits.PROFILE_LINES), Patterns(clock))
    try:
        rules = reader.rules()
    except (ValueError, LimitError) as error:
        raise DamagedError(reader.line, str(error)) from None
    return Profile(sha256(text.encode(errors="replace")).digest(), rules, reader.patterns)


def _whole(written: str, what: str) -> int:
    if not _WHOLE.fullmatch(written.strip()):
        raise ValueError(f"{what} must be a whole number")
    return int(written)


class _Reader:
    """Takes the lines in order. A fault is a `ValueError` or a `LimitError`, at `line`."""

    def __init__(self, lines: list[str], patterns: Patterns) -> None:
        self.line = 0
        self.patterns = patterns
        self._lines = lines
        self._version = 0
        self._part = "the heading"
        self._requirements = limits.Tally(limits.REQUIREMENTS)
        self._values: Mapping[str, Callable[[], object]] = {
            "whole": lambda: _whole(self._text(), f"this value of {self._part}"),
            "decimal": self._decimal,
            "pattern": lambda: patterns.compile(self._text()),
            "exclusion": self._exclusion,
            "text": self._text,
        }

    def rules(self) -> list[Rule]:
        count = self._heading()
        limits.RULES.check(count)
        rules = [self._rule(number) for number in range(1, count + 1)]
        last_line = next(at for at in range(len(self._lines), 0, -1) if self._lines[at - 1].strip())
        while self.line < last_line:
            self._part = f"what follows rule {count}"
            name = self._text()
            length = self._count(f"rule {count} is the last by the file's count, so the length of a block")
            if name == "SalvageCombine":
                break  # Virindi Tank ignores this one's length, so files that people have edited get it wrong
            self._skip(length)
        return rules

    def _heading(self) -> int:
        if (first := self._text()) != first.rstrip():
            raise ValueError("the line ends in a space; remove all added spaces, as they change patterns")
        if first == "UTL":
            self._version = self._count("the version")
            if self._version > 1:
                raise ValueError(f"version {self._version} is not known; the farm reads 0 and 1")
            return self._count("the number of rules")
        if not (first.isdecimal() and _WHOLE.fullmatch(first)):
            raise ValueError("not a loot profile, which begins with UTL or with its number of rules")
        return int(first)

    def _rule(self, number: int) -> Rule:
        self._part = f"rule {number}"
        name = self._text()
        limits.TEXT.check(len(name))
        if self._version:
            self._text()  # an expression, which Virindi Tank ignores too
        written = self._text()
        limits.RULE_REQUIREMENTS.check(written.count(";") - 1)
        what = f"each of the priority, action and types of rule {number}, between semicolons,"
        _priority, *numbers = (_whole(each, what) for each in written.split(";"))
        if not numbers or numbers[0] not in _ACTIONS:
            raise ValueError(f"rule {number} needs an action from 0 to 10, after its priority")
        action, types = _ACTIONS[numbers[0]], numbers[1:]
        self._requirements.add(len(types))
        up_to = _whole(self._text(), f"the count of rule {number}") if action == "keep_up_to" else None
        # All must hold, so their order is free, and a search can come last.
        requirements = sorted(map(self._requirement, types), key=lambda each: each.searches)
        return Rule(number, name, action, up_to, requirements)

    def _requirement(self, kind: int) -> Requirement:
        length = self._count(f"the length of a requirement of {self._part}") if self._version else None
        if kind in TYPES:
            lines, make = TYPES[kind]
            return make(*(self._values[each]() for each in lines.split()))
        if length is None:
            raise ValueError(f"type {kind} is not known, and version 0 does not say how long it is")
        self._skip(length)
        return unjudgeable(f"requirements of type {kind} are not known")

    def _skip(self, length: int) -> None:
        """A length is in UTF-16 units, with two for a line's end, even where git has made that one."""
        while length > 0:
            length -= len(self._text().encode("utf-16-le", errors="replace")) // 2 + _LINE_END

    def _text(self) -> str:
        self.line += 1
        if self.line > len(self._lines):
            raise ValueError(f"the file ends inside {self._part}")
        return self._lines[self.line - 1]

    def _count(self, what: str) -> int:
        if (count := _whole(self._text(), what)) < 0:
            raise ValueError(f"{what} cannot be negative")
        return count

    def _decimal(self) -> float:
        what = f"this value of {self._part}"
        return number_in(self._text().strip(), what, -_LARGEST_DECIMAL, _LARGEST_DECIMAL)

    def _exclusion(self) -> Search | None:
        return self.patterns.compile(source) if (source := self._text()).strip() else None
