"""Reading events back."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Engine, Select, func, select

from farm.history.tables import events

PAGE_SIZE = 1000
_FIRST_PAGE_BACKWARDS = 100


class Event(NamedTuple):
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


def read_events(engine: Engine, wanted: Filter, last: int | None = None) -> Iterator[Event]:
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


def read_events_backwards(engine: Engine, wanted: Filter) -> Iterator[Event]:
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


def _distinct(engine: Engine, column: Column[str]) -> list[str]:
    """A column's distinct values, found by hopping along its index. DISTINCT would read all of it."""
    found = select(func.min(column).label("value")).where(column > "").cte(recursive=True)
    following = select(func.min(column)).where(column > found.c.value).scalar_subquery()
    found = found.union_all(select(following).where(found.c.value.is_not(None)))
    with engine.connect() as connection:
        return list(connection.scalars(select(found.c.value).where(found.c.value.is_not(None))))


def _page(engine: Engine, ids: Select[Any]) -> list[Event]:
    """Read the events with these ids. Finding the ids first, mostly in an index, spares other rows."""
    query = select(events).where(events.c.id.in_(ids.correlate(None))).order_by(events.c.id)
    with engine.connect() as connection:
        return [Event(*row) for row in connection.execute(query)]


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
