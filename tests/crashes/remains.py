"""What a state folder holds, read with plain sqlite3."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from farm.history.queries import iso_time

_EVENT_FIELDS = ("id", "time", "kind", "account", "generation", "character", "fellowship", "data")


@dataclass
class Remains:
    integrity: str = "ok"
    schema: frozenset = frozenset()
    revision: str | None = None
    events: dict = field(default_factory=dict)
    """By id, in the form that `farm events --json` gives."""
    desired: dict = field(default_factory=dict)
    """By account: `up`, `down`, `release`, or the name of the chosen character."""
    stores: dict = field(default_factory=dict)
    """What behaviours have stored, by account."""


def examine(path):
    """This reads a copy, so that it is the next farm that has to recover the file itself."""
    with TemporaryDirectory() as folder:
        for each in path.parent.glob(f"{path.name}*"):
            shutil.copy(each, folder)
        with closing(sqlite3.connect(Path(folder, path.name))) as database:
            return _read(database)


def _read(database):
    (integrity,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    schema = frozenset(database.execute("SELECT name, sql FROM sqlite_master"))
    if not schema:
        return Remains(integrity)
    (revision,) = database.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    rows = database.execute(f"SELECT {', '.join(_EVENT_FIELDS)} FROM events")  # noqa: S608
    events = {row[0]: _event(dict(zip(_EVENT_FIELDS, row, strict=True))) for row in rows}
    desired = database.execute(
        "SELECT account, iif(up, 'up', 'down') FROM switches UNION ALL "
        "SELECT account, name FROM chosen_characters UNION ALL "
        "SELECT account, iif(cause = 'requested', 'release', reason) FROM holds"
    )
    has_stores = "behaviour_stores" in dict(schema)
    rows = database.execute("SELECT account, content FROM behaviour_stores") if has_stores else ()
    stores = {account: json.loads(content) for account, content in rows}
    return Remains(integrity, schema, revision, events, dict(desired), stores)


def _event(row):
    return row | {"time": iso_time(row["time"]), "data": json.loads(row["data"])}
