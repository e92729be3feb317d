"""The log of events with its two views, and the first tables of facts."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_OPTION_FLUSHES = """
CREATE VIEW option_flushes AS
SELECT id, strftime('%Y-%m-%dT%H:%M:%fZ', time, 'unixepoch') AS time, account, generation, character,
       json_extract(data, '$.trigger') AS "trigger",
       json_extract(data, '$.word1') AS word1,
       json_extract(data, '$.word2') AS word2,
       json_extract(data, '$.changed') AS changed
FROM events WHERE kind = 'option_flush'
"""

_ROSTER_CHANGES = """
CREATE VIEW roster_changes AS
SELECT id, strftime('%Y-%m-%dT%H:%M:%fZ', time, 'unixepoch') AS time, kind, account, generation, character,
       fellowship,
       json_extract(data, '$.leader') AS leader,
       coalesce(
           json_extract(data, '$.members'),
           (SELECT json_group_array(json_extract(value, '$.name')) FROM json_each(data, '$.characters'))
       ) AS members,
       coalesce(json_extract(data, '$.added'), json_extract(data, '$.joined')) AS added,
       coalesce(json_extract(data, '$.removed'), json_extract(data, '$.left')) AS removed
FROM events WHERE kind IN ('roster_changed', 'fellowship_changed')
"""


def upgrade() -> None:
    """Make the schema in an empty database."""
    op.create_table(
        "events",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("time", sa.Float, nullable=False, index=True),
        sa.Column("kind", sa.Text, nullable=False, index=True),
        sa.Column("account", sa.Text, index=True),
        sa.Column("generation", sa.Integer),
        sa.Column("character", sa.Text),
        sa.Column("fellowship", sa.Text, index=True),
        sa.Column("data", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_account_kind", "events", ["account", "kind"])
    op.create_index("ix_events_fellowship_kind", "events", ["fellowship", "kind"])
    op.create_index("ix_events_account_fellowship", "events", ["account", "fellowship"])
    op.execute(_OPTION_FLUSHES)
    op.execute(_ROSTER_CHANGES)
    op.create_table(
        "known_characters",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("guid", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("deleting", sa.Boolean, nullable=False),
        sa.Column("level", sa.Integer),
    )
    op.create_table(
        "assigned_selectors",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("guid", sa.Integer, nullable=False),
    )
    op.create_table(
        "chosen_characters",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
    )
    op.create_table(
        "overrides",
        sa.Column("fellowship", sa.Text, primary_key=True),
        sa.Column("topic", sa.Text, primary_key=True),
        sa.Column("who", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("until", sa.Float),
    )
    op.create_table(
        "switches",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("up", sa.Boolean, nullable=False),
    )
    op.create_table(
        "holds",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("until", sa.Float),
    )
    op.create_table(
        "original_options",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("character", sa.Text, primary_key=True),
        sa.Column("option", sa.Text, primary_key=True),
        sa.Column("was_on", sa.Boolean, nullable=False),
    )
    op.create_table(
        "guests",
        sa.Column("server", sa.Text, primary_key=True),
        sa.Column("name_key", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("guid", sa.Integer, nullable=False),
    )
    op.create_table(
        "broken_oaths",
        sa.Column("server", sa.Text, primary_key=True),
        sa.Column("vassal", sa.Text, primary_key=True),
        sa.Column("patron", sa.Text, primary_key=True),
    )
    op.create_table(
        "open_sessions",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("held_until", sa.Float, nullable=False),
        sa.Column("ours_until", sa.Float, nullable=False),
    )
