"""Reads the expression of `items find --where`, such as `armour >= 300 and not (wielded or attuned)`.

The result is built from the table's own columns and bound values, so none of the text reaches SQLite as SQL.
"""

import operator
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple, NoReturn

from sqlalchemy import Boolean, ColumnElement, Float, Integer, and_, func, not_, or_

from farm.history.items.summary import KINDS
from farm.history.tables import FACT_TABLES, items
from farm.model.facts import Holder
from farm.model.names import search_key
from farm.model.stored_items import StoredItem

MOST_CHARACTERS = 1000
MOST_NESTING = 10

Condition = ColumnElement[bool]

_holders = FACT_TABLES[Holder]
PROPERTIES: Mapping[str, ColumnElement[Any]] = {
    **{name: items.c.get(f"{name}_key", items.c[name]) for name in StoredItem.__annotations__},
    "server": _holders.c.server,
    "account": _holders.c.account,
    "character": _holders.c.name,
}
_SPELLINGS = {"armor": "armour", "melee_defense": "melee_defence", "spell": "spells", "jewelry": "jewellery"}

_EQUALITY = {"=": operator.eq, "==": operator.eq, "!=": operator.ne}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?%?|0x[0-9a-f]{1,8}")
_KEYWORDS = ("and", "or", "not")
# A word may have an apostrophe inside it, as many names do.
_TOKEN = re.compile(
    r"""\s*(?: "(?P<double>[^"]*)" | '(?P<single>[^']*)'
             | (?P<bare> [<>=!~]+ | [()] | [^\s"'<>=!~()] [^\s"<>=!~()]* ) )""",
    re.VERBOSE,
)


class QueryError(ValueError):
    """A search that cannot be understood. The text says where and why."""


class _Token(NamedTuple):
    text: str
    quoted: bool = False

    def __str__(self) -> str:
        return f'"{self.text}"' if self.text or self.quoted else "the end"


_END = _Token("")


def parse(text: str) -> Condition:
    """The condition on the join of items and holders. Raises `QueryError`."""
    if len(text) > MOST_CHARACTERS:
        raise QueryError(f"the expression is longer than {MOST_CHARACTERS} characters")
    return _Parser(search_key(text)).whole()


def contains(column: ColumnElement[Any], text: str) -> Condition:
    """Whether the column has the text in it. No character is a wildcard."""
    return func.instr(column, text) > 0


def _tokens(text: str) -> Iterator[_Token]:
    place = 0
    while place < len(text):
        if (found := _TOKEN.match(text, place)) is None:
            raise QueryError(f"the quotation mark in {text[place:].strip()} is not closed")
        place = found.end()
        yield _Token(found[str(found.lastgroup)], quoted=found.lastgroup != "bare")


class _Parser:
    """`not` binds tighter than `and`, and that tighter than `or`."""

    def __init__(self, text: str) -> None:
        self._tokens = deque(_tokens(text))

    def whole(self) -> Condition:
        condition = self._any(0)
        if self._tokens:
            self._expected('"and" or "or"', "; put a value of several words in quotes")
        return condition

    @property
    def _next(self) -> _Token:
        return self._tokens[0] if self._tokens else _END

    def _take(self, *words: str) -> str | None:
        return self._tokens.popleft().text if self._next.text in words and not self._next.quoted else None

    def _expected(self, what: str, advice: str = "") -> NoReturn:
        raise QueryError(f"expected {what}, but found {self._next}{advice}")

    def _series(self, word: str, part: Callable[[int], Condition], depth: int) -> list[Condition]:
        parts = [part(depth)]
        while self._take(word):
            parts.append(part(depth))
        return parts

    def _any(self, depth: int) -> Condition:
        return or_(*self._series("or", self._all, depth))

    def _all(self, depth: int) -> Condition:
        return and_(*self._series("and", self._one, depth))

    def _one(self, depth: int) -> Condition:
        if depth > MOST_NESTING:
            raise QueryError(f"the expression is nested more than {MOST_NESTING} deep")
        if self._take("not"):
            return not_(self._one(depth + 1))
        if not self._take("("):
            return self._comparison()
        inner = self._any(depth + 1)
        if not self._take(")"):
            self._expected('")"')
        return inner

    def _comparison(self) -> Condition:
        name = _known(self._word("a property"), PROPERTIES, "property")
        column = PROPERTIES[name]
        if isinstance(column.type, Boolean):
            return self._truth(column)
        if isinstance(column.type, Integer | Float):
            return self._number(name, column)
        return self._text(name, column)

    def _word(self, what: str) -> str:
        text, quoted = self._next
        if not quoted and (text in _KEYWORDS or text[:1] in "<>=!~()"):
            self._expected(what)
        return self._tokens.popleft().text

    def _truth(self, column: ColumnElement[Any]) -> Condition:
        if not (sign := self._take(*_EQUALITY)):
            return column
        value = self._take("true", "false") or self._expected("true or false")
        return column if _EQUALITY[sign](value, "true") else not_(column)

    def _number(self, name: str, column: ColumnElement[Any]) -> Condition:
        signs = _EQUALITY | _ORDER
        sign = self._take(*signs) or self._expected(f"=, !=, <, <=, > or >= after {name}")
        if not _NUMBER.fullmatch(self._next.text):
            self._expected(f"a number such as 1500 or 2.5 after {name} {sign}")
        text = self._tokens.popleft().text
        condition: Condition = signs[sign](column, int(text, 16) if "x" in text else float(text.rstrip("%")))
        return condition

    def _text(self, name: str, column: ColumnElement[Any]) -> Condition:
        sign = self._take(*_EQUALITY, "~") or self._expected(f"=, != or ~ after {name}")
        value = self._word(f"a value after {name} {sign}")
        if name == "kind" and sign != "~":
            value = _known(value, KINDS, "kind")
        key = column if column is items.c.get(f"{name}_key") else func.lower(column)
        if sign == "~":
            return contains(key, value)
        equal = contains(key, f"\n{value}\n") if name == "spells" else key == value
        return not_(equal) if sign == "!=" else equal


def _known(word: str, known: Collection[str], what: str) -> str:
    if (word := _SPELLINGS.get(word, word)) in known:
        return word
    near = get_close_matches(word, known, n=1)
    advice = f'did you mean "{near[0]}"?' if near else f"choose from {', '.join(known)}"
    raise QueryError(f'unknown {what} "{word}"; {advice}')
