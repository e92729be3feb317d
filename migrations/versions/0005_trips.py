"""`trips` keeps where a restocking character is to come back to, and `open_deeds` what awaits an answer."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Add the tables."""
    op.create_table(
        "trips",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("cell", sa.Integer, nullable=False),
        *(sa.Column(axis, sa.Float, nullable=False) for axis in "xyz"),
        sa.Column("homeward", sa.Boolean, nullable=False),
    )
    op.create_table(
        "open_deeds",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("time", sa.Float, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("generation", sa.Integer, nullable=False),
        sa.Column("character", sa.Text),
        sa.Column("fellowship", sa.Text),
        sa.Column("data", sa.Text, nullable=False),
    )
