"""Searches the stored items of every character. It needs no running farm."""

from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, and_, func, inspect, not_, or_, select, tuple_

from farm.history.database import reading
from farm.history.items.expression import Condition, QueryError, contains, parse
from farm.history.tables import FACT_TABLES, items
from farm.model.facts import Holder
from farm.model.names import search_key
from farm.model.stored_items import FoundItem

MOST_CHARACTERS = 200

_holders = FACT_TABLES[Holder]
_HELD = _holders.join(items, and_(items.c.server == _holders.c.server, items.c.holder == _holders.c.guid))
_ORDER = items.primary_key.columns
_FIELDS = [field.name for field in fields(FoundItem)]
_SPELLINGS = {"armor": "armour", "jewelry": "jewellery"}


class Found(NamedTuple):
    """The answer to a search."""

    items: list[FoundItem]
    """By name."""
    matches: int = 0
    """How many there are, whatever the limit."""
    unappraised: int = 0
    """How many of all the items could not be searched by their spells and properties."""

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "items": [vars(item) for item in self.items]}


def find_items(state_dir: Path, text: str, where: str | None, now: float, limit: int | None = None) -> Found:
    """The items that have each word of `text` in their name, kind or spells, and for which `where` holds.

    Raises `QueryError` or `HistoryError`.
    """
    conditions = _having(text)
    try:
        conditions += [] if where is None else [parse(where)]
    except QueryError as error:
        raise QueryError(f"where: {error}") from None
    with reading(state_dir) as engine, engine.connect() as connection:
        # A reader upgrades nothing, so the table may be lacking.
        if not inspect(connection).has_table(items.name):
            return Found([])
        rows = _first(connection, conditions, limit)
        matches = len(rows)
        if rows and matches == limit:
            # Going on from the last row makes one pass over the table in all. Sorting there would make two.
            last = rows[-1]
            matches += _count(
                connection, *conditions, tuple_(*_ORDER) > (last.server, last.holder, last.guid)
            )
        found = [_found(row, now) for row in sorted(rows, key=attrgetter("name", "character"))]
        return Found(found, matches, _count(connection, not_(items.c.appraised)))


def _having(text: str) -> list[Condition]:
    if len(text) > MOST_CHARACTERS:
        raise QueryError(f"the text is longer than {MOST_CHARACTERS} characters")
    return [
        or_(
            contains(items.c.name_key, word),
            contains(items.c.kind, _SPELLINGS.get(word, word)),
            contains(items.c.spells_key, word),
        )
        for word in search_key(text).split()
    ]


def _first(connection: Connection, conditions: list[Condition], limit: int | None) -> Sequence[Row[Any]]:
    holder = _holders.c.account, _holders.c.name.label("character"), _holders.c.seen_at
    query = select(items, *holder).select_from(_HELD).where(*conditions)
    return connection.execute(query.order_by(*_ORDER).limit(limit)).all()


def _found(row: Row[Any], now: float) -> FoundItem:
    columns: dict[str, Any] = row._asdict() | {
        "spells": None if row.spells is None else tuple(row.spells),
        "age_seconds": max(0, round(now - row.seen_at)),
    }
    return FoundItem(**{name: columns[name] for name in _FIELDS})


def _count(connection: Connection, *conditions: Condition) -> int:
    return connection.scalar(select(func.count()).select_from(_HELD).where(*conditions)) or 0
