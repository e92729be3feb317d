"""Reads events back, and finds the accounts and fellowships to ask about, in the config or gone from it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Engine, Select, func, select

from farm.config.problems import quoted, suggestion
from farm.config.targets import Character, Directory, TargetError
from farm.history.tables import FACT_TABLES, events
from farm.model.events import Event, event_from
from farm.model.facts import KnownCharacter

PAGE_SIZE = 1000
_FIRST_PAGE_BACKWARDS = 100

_PART = re.compile(r"(?P<pool>.+)-(?P<number>[0-9]+)")


class StoredEvent(NamedTuple):
    """An entry as it was stored."""

    id: int
    time: float
    kind: str
    account: str | None
    generation: int | None
    character: str | None
    fellowship: str | None
    data: dict[str, Any]

    def as_json(self) -> dict[str, object]:
        """The object that `--json` prints."""
        return self._asdict() | {"time": iso_time(self.time)}


@dataclass(frozen=True)
class Filter:
    """Which events to read. What is left out does not narrow the choice."""

    accounts: Collection[str] = ()
    kinds: Collection[str] = ()
    fellowships: Collection[str] = ()
    since: float | None = None
    """Unix time, as is `until`. Both are inclusive."""
    until: float | None = None


def iso_time(time: float) -> str:
    """A Unix time as UTC in ISO 8601."""
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_events(engine: Engine, wanted: Filter, last: int | None = None) -> Iterator[StoredEvent]:
    """The matching events that exist at the start, or the `last` so many of them, oldest first.

    Each page is a transaction of its own. One held open behind a pager would let the WAL grow without end.
    """
    with engine.connect() as connection:
        low, high = _id_range(connection, wanted)
        if last is not None:
            newest = _ids(wanted, low, high).order_by(events.c.id.desc()).limit(last).subquery()
            low = connection.scalar(select(func.min(newest.c.id))) or high + 1
    while page := _page(engine, _ids(wanted, low, high).order_by(events.c.id).limit(PAGE_SIZE)):
        yield from page
        if len(page) < PAGE_SIZE:
            return
        low = page[-1].id + 1


def read_events_backwards(engine: Engine, wanted: Filter) -> Iterator[StoredEvent]:
    """The matching events, newest first, for a reader that is likely to stop early."""
    with engine.connect() as connection:
        low, high = _id_range(connection, wanted)
    size = _FIRST_PAGE_BACKWARDS
    while page := _page(engine, _ids(wanted, low, high).order_by(events.c.id.desc()).limit(size)):
        yield from reversed(page)
        high, size = page[0].id - 1, PAGE_SIZE


def recorded_accounts(engine: Engine) -> list[str]:
    """Every account that has an event, whether or not it is still in the config."""
    return _distinct(engine, events.c.account)


def recorded_fellowships(engine: Engine) -> list[str]:
    """Every fellowship that has an event, whether or not it is still in the config."""
    return _distinct(engine, events.c.fellowship)


def recorded_characters(engine: Engine) -> list[Character]:
    """The characters of every roster, as it was last seen."""
    known = FACT_TABLES[KnownCharacter].c
    with engine.connect() as connection:
        return [Character(*row) for row in connection.execute(select(known.account, known.name))]


def _distinct(engine: Engine, column: Column[str]) -> list[str]:
    with engine.connect() as connection:
        return list(connection.scalars(distinct_values(column)))


def distinct_values(column: Column[str]) -> Select[Any]:
    """A column's distinct values, found by hopping along its index. DISTINCT would read all of it."""
    found = select(func.min(column).label("value")).where(column > "").cte(recursive=True)
    following = select(func.min(column)).where(column > found.c.value).scalar_subquery()
    found = found.union_all(select(following).where(found.c.value.is_not(None)))
    return select(found.c.value).where(found.c.value.is_not(None))


def _page(engine: Engine, ids: Select[Any]) -> list[StoredEvent]:
    """Read the events with these ids. Finding the ids first, mostly in an index, spares other rows."""
    query = select(events).where(events.c.id.in_(ids.correlate(None))).order_by(events.c.id)
    with engine.connect() as connection:
        return [StoredEvent(*row) for row in connection.execute(query)]


def _ids(wanted: Filter, low: int, high: int) -> Select[Any]:
    lists = {"account": wanted.accounts, "kind": wanted.kinds, "fellowship": wanted.fellowships}
    chosen: dict[str, Collection[str] | Select[Any]] = {name: each for name, each in lists.items() if each}
    if chosen.keys() == {"account", "fellowship"}:
        # Given a short list, SQLite would read the whole fellowship instead of using the index on both.
        chosen["fellowship"] = select(func.json_each(json.dumps([*wanted.fellowships])).table_valued("value"))
    return select(events.c.id).where(
        events.c.id.between(low, high),
        *(events.c[name].in_(values) for name, values in chosen.items()),
        # The sum keeps SQLite off the index on time, which is not in the order of the ids.
        *_within(wanted, events.c.time + 0),
    )


def _within(wanted: Filter, time: ColumnElement[float]) -> Iterator[ColumnElement[bool]]:
    if wanted.since is not None:
        yield time >= wanted.since
    if wanted.until is not None:
        yield time <= wanted.until


def _id_range(connection: Connection, wanted: Filter) -> tuple[int, int]:
    def end(extreme: ColumnElement[int]) -> int:
        return connection.scalar(select(extreme).where(*_within(wanted, events.c.time))) or 0

    newest = connection.scalar(select(func.max(events.c.id))) or 0
    # The sums make SQLite search the index on time, instead of walking every id from one end.
    low = 1 if wanted.since is None else end(func.min(events.c.id + 0)) or newest + 1
    return low, newest if wanted.until is None else end(func.max(events.c.id + 0))


@dataclass(frozen=True)
class Subjects:
    """The config's directory, with the names that are known from elsewhere."""

    directory: Directory
    known_accounts: Iterable[str]
    known_fellowships: Iterable[str]

    def accounts(self, target: str, *, by_name: bool = True) -> list[str]:
        """The labels that the target picks. Raises `TargetError`."""
        tags = {**dict.fromkeys(self.known_accounts, ()), **self.directory.tags}
        characters = self.directory.characters if by_name else tuple
        return replace(self.directory, tags=tags, characters=characters).resolve(target)

    def fellowships(self, name: str) -> list[str]:
        """The fellowship of that name, in any case, or the parts of that pool. Raises `TargetError`."""
        wanted = name.strip().casefold()
        known = list(dict.fromkeys(self.known_fellowships))
        found = [each for each in known if wanted in {each.casefold(), self._pool_of(each)}]
        found = found or [each for each in self.directory.fellowships if each.casefold() == wanted]
        if not found:
            way_out = suggestion(name, [*self.directory.fellowships, *known])
            raise TargetError(f"{quoted(name)} matches no fellowship{way_out}")
        return sorted(found, key=lambda each: (len(each), each))

    def _pool_of(self, name: str) -> str | None:
        part = None if name in self.directory.fellowships else _PART.fullmatch(name)
        return part["pool"].casefold() if part else None


def summarize(row: StoredEvent) -> str:
    """Return the words of the row's kind, or `key=value` if its data does not fit that kind."""
    with suppress(AttributeError, IndexError, TypeError, ValueError):
        return event_from({"kind": row.kind, "fellowship": row.fellowship, "data": row.data}).summary()
    return Event(data=row.data).summary()
