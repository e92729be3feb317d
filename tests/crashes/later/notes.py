"""A revision for tests, after the newest. It outgrows SQLite's cache, so it reaches the disk uncommitted."""

import sqlalchemy as sa
from alembic import op

from tests.crashes.upgrading import CURRENT, LATER

revision = LATER
down_revision = CURRENT


def upgrade():
    op.create_table("notes", sa.Column("event", sa.Integer, primary_key=True), sa.Column("text", sa.Text))
    op.execute("INSERT INTO notes SELECT id, hex(zeroblob(20000)) FROM events")
    op.add_column("events", sa.Column("noted", sa.Boolean))
    op.execute("UPDATE events SET noted = 1")
    op.create_index("ix_events_noted", "events", ["noted"])
