"""The schema as the code uses it: the events, and a table for each fact.

A change here or to a fact needs a revision in migrations/; a test compares the two.
"""

from dataclasses import fields
from typing import Any, get_args

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, MetaData, Table, Text

from farm.model.facts import Fact

REVISION = "0003"
"""The newest revision in migrations/. Revisions are numbered in order."""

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
