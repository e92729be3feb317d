"""Reading events back."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine, func, select

from farm.history.tables import events

PAGE_SIZE = 1000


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
        time = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")
        return self._asdict() | {"time": time.replace("+00:00", "Z")}


@dataclass(frozen=True)
class Filter:
    """Which events to read. What is left out does not narrow the choice."""

    accounts: Collection[str] = ()
    kinds: Collection[str] = ()
    since: float | None = None
    """Unix time."""


def read_events(engine: Engine, wanted: Filter) -> Iterator[Event]:
    """The matching events that exist at the start, oldest first.

    Each page is a transaction of its own. One held open behind a pager would let the WAL grow without end.
    """
    with engine.connect() as connection:
        first, last = _id_range(connection, wanted.since)
    query = select(events).where(events.c.id <= last).order_by(events.c.id).limit(PAGE_SIZE)
    if wanted.accounts:
        query = query.where(events.c.account.in_(wanted.accounts))
    if wanted.kinds:
        query = query.where(events.c.kind.in_(wanted.kinds))
    if wanted.since is not None:
        query = query.where(events.c.time >= wanted.since)
    while first <= last:
        with engine.connect() as connection:
            page = [Event(*row) for row in connection.execute(query.where(events.c.id >= first))]
        yield from page
        if len(page) < PAGE_SIZE:
            return
        first = page[-1].id + 1


def recorded_accounts(engine: Engine) -> list[str]:
    """Every account that has an event, whether or not it is still in the config."""
    with engine.connect() as connection:
        return list(connection.scalars(select(events.c.account).where(events.c.account > "").distinct()))


def _id_range(connection: Connection, since: float | None) -> tuple[int, int]:
    last = connection.scalar(select(func.max(events.c.id))) or 0
    if since is None:
        return 1, last
    # The sum makes SQLite search the index on time, instead of walking every id from the first.
    first = connection.scalar(select(func.min(events.c.id + 0)).where(events.c.time >= since))
    return first or last + 1, last
