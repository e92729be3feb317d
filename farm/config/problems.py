"""Collects what is wrong with a config. Each problem names the place, the cause and the way out."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from heapq import nlargest
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from farm.config.limits import LimitError

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_LONGEST_QUOTE = 80
_SHORTLIST = 10

MOST_SUGGESTIONS = 10
MOST_ERRORS = 100
TOO_MANY_ERRORS = f"only the first {MOST_ERRORS} errors are shown; mend them, and try again"


class Severity(StrEnum):
    """An error refuses the config; a warning does not."""

    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Problem:
    """One fault. `key` is its dotted place in the file, or empty where the file as a whole is meant."""

    key: str
    message: str
    severity: Severity = Severity.ERROR

    def line(self, path: Path) -> str:
        """The problem as it is printed."""
        warning = "warning" if self.severity is Severity.WARNING else ""
        return ": ".join(filter(None, (str(path), warning, self.key, self.message)))


class ConfigError(Exception):
    """A config that cannot be used, with everything that was found, warnings included."""

    def __init__(self, path: Path, problems: Iterable[Problem]) -> None:
        self.path = path
        self.problems = tuple(problems)
        self.lines = tuple(problem.line(path) for problem in self.problems)
        super().__init__("\n".join(self.lines))


class Findings:
    """Collects the problems of the file at `path`, so that one run reports them all, and each once.

    The error after the first `MOST_ERRORS` raises `ConfigError`, since wording an error can be costly.
    """

    def __init__(self, path: Path = Path()) -> None:
        self.errors = 0
        self._path = path
        self._problems: dict[Problem, None] = {}

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(self._problems)

    def at(self, *parts: str) -> "Place":
        return Place(self, parts)

    def error(self, key: str, message: str) -> None:
        if (problem := Problem(key, message)) not in self._problems:
            if self.errors == MOST_ERRORS:
                self.stop("", TOO_MANY_ERRORS)
            self.errors += 1
            self._problems[problem] = None

    def stop(self, key: str, message: str) -> NoReturn:
        """Report an error after which nothing more is checked, by raising `ConfigError`."""
        raise ConfigError(self._path, (*self._problems, Problem(key, message))) from None

    def warn(self, key: str, message: str) -> None:
        self._problems[Problem(key, message, Severity.WARNING)] = None

    def raise_errors(self, path: Path) -> None:
        """Raise `ConfigError` unless all that was found is warnings."""
        if self.errors:
            raise ConfigError(path, self._problems)


@dataclass(frozen=True)
class Place:
    """A table or a key in the file, which reports its own problems."""

    findings: Findings
    parts: tuple[str, ...]

    def key(self, *below: str) -> str:
        return dotted(*self.parts, *below)

    def at(self, *below: str) -> "Place":
        return Place(self.findings, (*self.parts, *below))

    def error(self, message: str) -> None:
        self.findings.error(self.key(), message)

    def warn(self, message: str) -> None:
        self.findings.warn(self.key(), message)

    @contextmanager
    def within_limits(self) -> Iterator[None]:
        """Refuse the config, in the name of this place, if the block passes a limit."""
        try:
            yield
        except LimitError as error:
            self.findings.stop(self.key(), f"the config {error}")


def dotted(*parts: str) -> str:
    """A key as TOML spells it, such as `accounts."hand{01..27}".tags`."""
    return ".".join(part if _BARE_KEY.fullmatch(part) else quoted(part) for part in parts)


def quoted(text: str) -> str:
    """`text` in double quotes, cut short if it is long."""
    shown = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."
    return json.dumps(shown, ensure_ascii=False)


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message that offers the choice nearest to `word`, or nothing if none is near."""
    wanted = word[:_LONGEST_QUOTE].casefold()
    by_folded = {choice.casefold(): choice for choice in choices if len(choice) <= 2 * len(wanted)}
    # difflib can take a millisecond for each choice, so it sees only those that share most pairs of letters.
    pairs = set(pairwise(f" {wanted} "))
    shortlist = nlargest(_SHORTLIST, by_folded, key=lambda each: -len(pairs ^ set(pairwise(f" {each} "))))
    nearest = get_close_matches(wanted, shortlist, n=1, cutoff=0.7)
    return f"; did you mean {quoted(by_folded[nearest[0]])}?" if nearest else ""
