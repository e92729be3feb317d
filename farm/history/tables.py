"""The schema as the code uses it. A change here needs a revision in migrations/; a test compares the two."""

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, MetaData, Table, Text

from farm.model.facts import (
    AssignedSelector,
    BrokenOath,
    ChosenCharacter,
    Fact,
    KnownCharacter,
    KnownGuest,
    OpenSession,
    OriginalOption,
    Override,
    StoredHold,
    Switch,
)

REVISION = "0001"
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

# Each table has a column for every field of its fact, and the fact's key as its primary key.
FACT_TABLES: dict[type[Fact], Table] = {
    KnownCharacter: Table(
        "known_characters",
        metadata,
        Column("account", Text, primary_key=True),
        Column("guid", Integer, primary_key=True),
        Column("name", Text, nullable=False),
        Column("deleting", Boolean, nullable=False),
        Column("level", Integer),
    ),
    AssignedSelector: Table(
        "assigned_selectors",
        metadata,
        Column("account", Text, primary_key=True),
        Column("source", Text, nullable=False),
        Column("guid", Integer, nullable=False),
    ),
    ChosenCharacter: Table(
        "chosen_characters",
        metadata,
        Column("account", Text, primary_key=True),
        Column("source", Text, nullable=False),
        Column("name", Text, nullable=False),
    ),
    Override: Table(
        "overrides",
        metadata,
        Column("fellowship", Text, primary_key=True),
        Column("topic", Text, primary_key=True),
        Column("who", Text, primary_key=True),
        Column("value", Text, nullable=False),
        Column("until", Float),
    ),
    Switch: Table(
        "switches",
        metadata,
        Column("account", Text, primary_key=True),
        Column("up", Boolean, nullable=False),
    ),
    StoredHold: Table(
        "holds",
        metadata,
        Column("account", Text, primary_key=True),
        Column("source", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("cause", Text, nullable=False),
        Column("until", Float),
    ),
    OriginalOption: Table(
        "original_options",
        metadata,
        Column("account", Text, primary_key=True),
        Column("character", Text, primary_key=True),
        Column("option", Text, primary_key=True),
        Column("was_on", Boolean, nullable=False),
    ),
    KnownGuest: Table(
        "guests",
        metadata,
        Column("server", Text, primary_key=True),
        Column("name_key", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("guid", Integer, nullable=False),
    ),
    BrokenOath: Table(
        "broken_oaths",
        metadata,
        Column("server", Text, primary_key=True),
        Column("vassal", Text, primary_key=True),
        Column("patron", Text, primary_key=True),
    ),
    OpenSession: Table(
        "open_sessions",
        metadata,
        Column("account", Text, primary_key=True),
        Column("held_until", Float, nullable=False),
        Column("ours_until", Float, nullable=False),
    ),
}
