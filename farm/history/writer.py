"""Writing a batch of events and changed facts as one transaction.

Rows travel as one JSON array that SQLite takes apart. `executemany` gives up the GIL after every row, and
beside a busy dispatcher it then spends nearly all of its time waiting to get it back.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Select, Table, delete, func, insert, select, text, tuple_

from farm.history.database import explained
from farm.history.tables import FACT_TABLES, events
from farm.model.entry import Entry
from farm.model.facts import Change, Forget, Remember

MAX_ROWS_PER_STATEMENT = 2000
"""Encoding holds the GIL, so a backlog is written in pieces that take a few milliseconds each."""

_ENTRY_COLUMNS = events.columns.keys()


def last_event_id(engine: Engine) -> int:
    """The highest id ever given, even if its event has been pruned. Raises `HistoryError`."""
    query = text("SELECT seq FROM sqlite_sequence WHERE name = :name").bindparams(name=events.name)
    with explained(Path(str(engine.url.database))), engine.connect() as connection:
        return connection.scalar(query) or 0


def write_batch(engine: Engine, entries: Sequence[Entry], changes: Collection[Change]) -> None:
    """Commit the entries and changes, all or none. There may be one change for each fact's key."""
    with engine.begin() as connection:
        for start in range(0, len(entries), MAX_ROWS_PER_STATEMENT):
            _insert(connection, events, _ENTRY_COLUMNS, entries[start : start + MAX_ROWS_PER_STATEMENT])
        for fact_type in {type(change.fact) for change in changes}:
            own = [change for change in changes if type(change.fact) is fact_type]
            _apply(connection, FACT_TABLES[fact_type], own)


def _apply(connection: Connection, table: Table, changes: Sequence[Change]) -> None:
    if forgotten := [change.fact for change in changes if isinstance(change, Forget)]:
        keys = _rows(table.primary_key.columns.keys(), forgotten)
        connection.execute(delete(table).where(tuple_(*table.primary_key).in_(keys)))
    if remembered := [change.fact for change in changes if isinstance(change, Remember)]:
        _insert(connection, table, table.columns.keys(), remembered)


def _insert(connection: Connection, table: Table, columns: Sequence[str], records: Iterable[object]) -> None:
    connection.execute(insert(table).prefix_with("OR REPLACE").from_select(columns, _rows(columns, records)))


def _rows(columns: Sequence[str], records: Iterable[object]) -> Select[Any]:
    """A query that gives a row for each record, from the attributes that `columns` names."""
    rows = [[getattr(record, column) for column in columns] for record in records]
    # `default` is for the mappings that are not dicts.
    each = func.json_each(json.dumps(rows, allow_nan=False, default=dict)).table_valued("value")
    return select(*(func.json_extract(each.c.value, f"$[{place}]") for place in range(len(columns))))
