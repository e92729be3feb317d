"""Writes events and changed facts in batches, and prunes old events, but never facts, a little at a time.

Rows travel as one JSON array that SQLite takes apart. `executemany` gives up the GIL after every row, and
beside a busy dispatcher it then spends nearly all of its time waiting to get it back.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import (
    Connection,
    Engine,
    Executable,
    Select,
    Table,
    bindparam,
    delete,
    func,
    insert,
    literal_column,
    select,
    tuple_,
)

from farm.history.tables import FACT_TABLES, events
from farm.model.entry import Entry
from farm.model.facts import Change, Forget, Remember

MAX_ROWS_PER_STATEMENT = 2000
"""Encoding holds the GIL, so a backlog is written in pieces that take a few milliseconds each."""

ROUND_INTERVAL = 3600.0
EVENTS_PER_STEP = 500

# A wall clock that jumps ahead makes everything look old, so one round reaches only so far past the oldest
# event. At the shortest `keep_history`, a day, that is still two hours for each hour that passes.
_LONGEST_REACH = 86_400.0
_LARGEST_SHARE = 1 / 12


def write_batch(engine: Engine, entries: Sequence[Entry], changes: Collection[Change]) -> None:
    """Commit the entries and changes, all or none. There may be one change for each fact's key."""
    with engine.begin() as connection:
        for start in range(0, len(entries), MAX_ROWS_PER_STATEMENT):
            replace_rows(connection, events, entries[start : start + MAX_ROWS_PER_STATEMENT])
        for fact_type in {type(change.fact) for change in changes}:
            own = [change for change in changes if type(change.fact) is fact_type]
            _apply(connection, FACT_TABLES[fact_type], own)


def _apply(connection: Connection, table: Table, changes: Sequence[Change]) -> None:
    if forgotten := [change.fact for change in changes if isinstance(change, Forget)]:
        connection.execute(_deleting(table), as_rows(table.primary_key.columns.keys(), forgotten))
    if remembered := [change.fact for change in changes if isinstance(change, Remember)]:
        replace_rows(connection, table, remembered)


def replace_rows(connection: Connection, table: Table, records: Iterable[object]) -> None:
    """Store each record, whose attributes are named as the columns are."""
    connection.execute(_replacing(table), as_rows(table.columns.keys(), records))


# Building a statement costs more than running it.
@cache
def _replacing(table: Table) -> Executable:
    columns = table.columns.keys()
    return insert(table).prefix_with("OR REPLACE").from_select(columns, given_rows(len(columns)))


@cache
def _deleting(table: Table) -> Executable:
    return delete(table).where(tuple_(*table.primary_key).in_(given_rows(len(table.primary_key))))


def given_rows(width: int) -> Select[Any]:
    """A query that gives the rows in the statement's parameter, which `as_rows` makes."""
    each = func.json_each(bindparam("rows")).table_valued("value")
    return select(
        *(func.json_extract(each.c.value, literal_column(f"'$[{place}]'")) for place in range(width))
    )


def as_rows(columns: Sequence[str], records: Iterable[object]) -> dict[str, str]:
    """A row for each record, from the attributes that `columns` names."""
    rows = [[getattr(record, column) for column in columns] for record in records]
    # `default` is for the mappings that are not dicts.
    return {"rows": json.dumps(rows, allow_nan=False, default=dict)}


@dataclass(frozen=True)
class Round:
    """What one round of pruning removes."""

    before: float
    """The events before this Unix time."""
    spared: float
    """The seconds of history that are past their time as well, but are left to later rounds."""


def plan_round(engine: Engine, keep: float, now: float) -> Round | None:
    """The next round, or None if no event is older than `keep` seconds."""
    with engine.connect() as connection:
        oldest = connection.scalar(select(func.min(events.c.time)))
    due = now - keep
    if oldest is None or oldest >= due:
        return None
    before = min(due, oldest + min(_LONGEST_REACH, keep * _LARGEST_SHARE))
    return Round(before, spared=due - before)


def prune_step(engine: Engine, before: float) -> bool:
    """Remove some of the events before that time, oldest first. False once there are no more."""
    oldest = select(events.c.id).where(events.c.time < before).order_by(events.c.time).limit(EVENTS_PER_STEP)
    with engine.begin() as connection:
        return connection.execute(delete(events).where(events.c.id.in_(oldest))).rowcount == EVENTS_PER_STEP
