"""`standing_duties` keeps what `farm follow`, `farm route run` and `farm halt` have ordered."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    """Add the table."""
    op.create_table(
        "standing_duties",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("duty", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("given_at", sa.Float, nullable=False),
    )
