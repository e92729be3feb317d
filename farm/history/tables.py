"""The schema as the code uses it: the events, the items, and a table for each fact.

A change here or to a fact needs a revision in migrations/; a test compares the two.
"""

from dataclasses import fields
from itertools import starmap
from pathlib import Path
from typing import Any, get_args, get_type_hints

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, MetaData, Table, Text

from farm.model.facts import Fact
from farm.model.stored_items import StoredItem

REVISION = "0005"
"""The newest revision in migrations/. Revisions are numbered in order."""
SCHEMA = Path(__file__).with_name("schema.sql")
"""Makes a new database. After a new revision, `python -m farm.history.migrate` writes it again."""

metadata = MetaData()

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Float, nullable=False, index=True),
    Column("kind", Text, nullable=False, index=True),
    Column("account", Text, index=True),
    Column("generation", Integer),
    Column("character", Text),
    Column("fellowship", Text, index=True),
    Column("data", JSON, nullable=False),
    Index("ix_events_account_kind", "account", "kind"),
    Index("ix_events_fellowship_kind", "fellowship", "kind"),
    Index("ix_events_account_fellowship", "account", "fellowship"),
    # Without this, SQLite would give out the ids of deleted events again.
    sqlite_autoincrement=True,
)

_COLUMN_TYPES: dict[object, type] = {str: Text, int: Integer, float: Float, bool: Boolean}


def _table_of(fact: type[Fact]) -> Table:
    columns: list[Column[Any]] = []
    for place, field in enumerate(fields(fact)):
        kind, *or_none = get_args(field.type) or [field.type]
        in_key = place < fact.key_size
        columns.append(Column(field.name, _COLUMN_TYPES[kind], primary_key=in_key, nullable=bool(or_none)))
    return Table(fact.table, metadata, *columns)


FACT_TABLES = {fact: _table_of(fact) for fact in Fact.__subclasses__()}


def _item_column(name: str, declared: object) -> Column[Any]:
    kind, *or_none = get_args(declared) or [declared]
    return Column(name, _COLUMN_TYPES.get(kind, JSON), primary_key=name == "guid", nullable=bool(or_none))


items = Table(
    "items",
    metadata,
    Column("server", Text, primary_key=True),
    Column("holder", Integer, primary_key=True),
    *starmap(_item_column, get_type_hints(StoredItem).items()),
    # SQLite knows the case only of ASCII letters, so a search reads these.
    Column("name_key", Text, nullable=False),
    Column("spells_key", Text),
    Column("inscription_key", Text),
    Index("ix_items_server_guid", "server", "guid"),
    Index("ix_items_appraised", "appraised"),
    sqlite_with_rowid=False,
)
APPRAISED_COLUMNS = {"appraised", *(column.name for column in items.columns if column.nullable)}
