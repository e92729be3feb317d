"""Collects what is wrong with a config. Each problem names the place, the cause and the way out."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_LONGEST_QUOTE = 80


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
    """Collects problems, so that one run reports them all. One that is found again is kept once."""

    def __init__(self) -> None:
        self._problems: dict[Problem, None] = {}

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(self._problems)

    def at(self, *parts: str) -> "Place":
        return Place(self, parts)

    def error(self, key: str, message: str) -> None:
        self._problems[Problem(key, message)] = None

    def warn(self, key: str, message: str) -> None:
        self._problems[Problem(key, message, Severity.WARNING)] = None

    def raise_errors(self, path: Path) -> None:
        """Raise `ConfigError` unless all that was found is warnings."""
        if any(problem.severity is Severity.ERROR for problem in self._problems):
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
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word[:_LONGEST_QUOTE].casefold(), by_folded, n=1, cutoff=0.7)
    return f"; did you mean {quoted(by_folded[nearest[0]])}?" if nearest else ""
