"""`open_sessions` gets one row for each login, with what the server sees of it; behaviours get stores."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """SQLite cannot change a primary key, so the table is made anew. An old row has only its label."""
    op.rename_table("open_sessions", "old_open_sessions")
    op.create_table(
        "open_sessions",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("began", sa.Float, primary_key=True),
        sa.Column("held_until", sa.Float, nullable=False),
        sa.Column("ours_until", sa.Float, nullable=False),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("port", sa.Integer, nullable=False),
        sa.Column("address", sa.Text),
        sa.Column("local_port", sa.Integer),
        sa.Column("lingers", sa.Float, nullable=False),
        sa.Column("has_the_account", sa.Boolean, nullable=False),
    )
    op.execute(
        "INSERT INTO open_sessions "
        "SELECT account, 0.0, held_until, ours_until, '', '', 0, NULL, NULL, 3.0, 1 FROM old_open_sessions"
    )
    op.drop_table("old_open_sessions")
    op.create_table(
        "behaviour_stores",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("behaviour", sa.Text, primary_key=True),
        sa.Column("content", sa.Text, nullable=False),
    )
