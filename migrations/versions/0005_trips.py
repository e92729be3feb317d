"""`trips` keeps the place to which a character that is restocking is to come back."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Add the table."""
    op.create_table(
        "trips",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("cell", sa.Integer, nullable=False),
        *(sa.Column(axis, sa.Float, nullable=False) for axis in "xyz"),
        sa.Column("homeward", sa.Boolean, nullable=False),
    )
