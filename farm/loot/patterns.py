"""A profile's regular expressions. They are a stranger's, so their size and their time are bounded."""

import re
from collections.abc import Callable
from math import inf, prod

import regex

from farm.config import limits

TIMEOUT = 0.01
"""The seconds that one search may take."""
_MOST_REMEMBERED = 200_000

_PLAIN = re.compile(r"(\^?)([^\\.^$*+?{\[|()]*)(\$?)")
_ESCAPE_OR_BRACE = re.compile(r"\\[pP]\{\w+\}|\\k<(\w+)>|\\.|\{[0-9]+(?:,[0-9]*)?\}|\{")
# Braces that hold no count are text in .NET, and its \Z allows a last line feed.
_TRANSLATIONS = {"{": r"\{", r"\Z": r"(?=\n?\Z)", r"\z": r"\Z"}
_SUBTRACTION = re.compile(r"\[[^\[\]]{2,}+(?<=-)\[")
_NOT_DOT_NET = re.compile(r"\(\?(?![imsx-]+[:)])[\w&|+-]")
_REPEAT = re.compile(r"(?<=(.))(?:\+|\{([0-9]+)[,}])")

_SHORT_ESCAPE = re.compile(r"\\[bdswBDSW\W]")
_SET = re.compile(r"\[\^?+[^\[\]]++\]")
_OBSCURE = re.compile(r"[\\\[\]]|\(\*|\(\?[^:=!<]|\{(?![0-9]+,?[0-9]*\})")
_INNERMOST_GROUP = re.compile(r"\([^()]*+\)")
_DEEPEST = 3
_NOT_LITERAL = re.compile(r".?(?:[*?+]|\{[0-9,]*\})+|[.^$]")


class OutOfTimeError(Exception):
    """The turn is over. What has been searched is remembered, so asking again gets further."""


class Patterns:
    """Compiles a profile's patterns, and remembers what they have found."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.turn_ends_at = inf
        """After this, by `clock`, a new search raises `OutOfTimeError`."""
        self._tests: dict[str, Callable[[str], bool | None]] = {}
        self._found: list[dict[str, bool | None]] = []
        """For each pattern, by the text."""
        self._remembered = 0
        self._size = limits.Tally(limits.PATTERNS)

    def compile(self, source: str) -> Callable[[str], bool | None]:
        """Give the test of a text, whose answer is None if it takes too long.

        Raises `ValueError` or `LimitError`.
        """
        if source not in self._tests:
            limits.PATTERN.check(len(source))
            plain = _PLAIN.fullmatch(source)
            self._tests[source] = _comparison(*plain.groups()) if plain else self._search(source)
        return self._tests[source]

    def _search(self, source: str) -> Callable[[str], bool | None]:
        self._size.add(_unrolled_size(source))
        pattern, found = _compiled(source), dict[str, bool | None]()
        self._found.append(found)
        needed = _needed_words(source)

        def search(text: str) -> bool | None:
            if needed not in text:
                return False
            if text not in found:
                if self.clock() > self.turn_ends_at:
                    raise OutOfTimeError
                if self._remembered >= _MOST_REMEMBERED:
                    self._forget()
                self._remembered += 1
                found[text] = _search_in_time(pattern, text)
            return found[text]

        return search

    def _forget(self) -> None:
        self._remembered = 0
        for found in self._found:
            found.clear()


def _comparison(start: str, words: str, end: str) -> Callable[[str], bool]:
    """Most patterns are plain words, which need neither compiling nor a timeout."""
    endings = words, f"{words}\n"
    if start:
        return endings.__contains__ if end else lambda text: text.startswith(words)
    return (lambda text: text.endswith(endings)) if end else lambda text: words in text


def _needed_words(source: str) -> str:
    """Text that every match holds, which spares most searches. It is empty unless that is plain to see."""
    outer = _SET.sub(".", _SHORT_ESCAPE.sub(".", source))
    if _OBSCURE.search(outer):
        return ""
    for _ in range(_DEEPEST):
        outer = _INNERMOST_GROUP.sub(".", outer)
    if not set(outer).isdisjoint("(|)"):
        return ""
    return max(_NOT_LITERAL.split(outer), key=len)


def _search_in_time(pattern: regex.Pattern[str], text: str) -> bool | None:
    # Twice, since the timeout also runs while the system gives the processor to others.
    for _ in (1, 2):
        try:
            # The last three are concurrent, partial and timeout. As keywords they double a search's time.
            return pattern.search(text, None, None, False, False, TIMEOUT) is not None  # noqa: FBT003
        except (TimeoutError, MemoryError):
            continue
    return None


def _unrolled_size(source: str) -> int:
    """At least the pattern's size once compiled: the library writes repeats out, with no timeout."""
    of_groups, of_one = [1], [1]
    for before, least in _REPEAT.findall(source):
        may_nest = before in ")}+*?" or before.isspace()
        (of_groups if may_nest else of_one).append(int(least.lstrip("0")[:9] or 1) + 1)
    return len(source) * prod(of_groups) * max(of_one)


def _compiled(source: str) -> regex.Pattern[str]:
    bare = re.sub(r"\\.", "_", source)
    if _SUBTRACTION.search(bare):
        raise ValueError("the pattern subtracts one [set] from another; list the characters instead")
    if _NOT_DOT_NET.search(bare):
        raise ValueError("the pattern has a kind of (?...) group that the farm does not know")
    translated = _ESCAPE_OR_BRACE.sub(
        lambda token: f"(?P={token[1]})" if token[1] else _TRANSLATIONS.get(token[0], token[0]), source
    )
    try:
        return regex.compile(translated, regex.VERSION0, cache_pattern=False)
    except regex.error as error:
        raise ValueError(f"the pattern does not compile: {str(error).partition(' at position')[0]}") from None
    except (RecursionError, OverflowError):
        raise ValueError("the pattern does not compile: it is too deep or too large") from None
