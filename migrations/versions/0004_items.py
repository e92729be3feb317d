"""`holders` and `items` keep what each character had when it was last seen, for `farm items find`."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_DESCRIBED = {
    sa.Text: "name name_key kind material",
    sa.Integer: "class_id count value burden uses",
    sa.Float: "workmanship",
    sa.Boolean: "wielded appraised",
}
_APPRAISED = {
    sa.Text: "spells_key damage_type wield_skill",
    sa.Integer: "armour damage wield_level wield_requirement lore spellcraft ratings set_id tinkers",
    sa.Float: "damage_bonus attack melee_defence mana_conversion",
    sa.Boolean: "imbued attuned bonded retained enchanted",
    sa.JSON: "spells",
}


def upgrade() -> None:
    """Add the tables."""
    op.create_table(
        "holders",
        sa.Column("server", sa.Text, primary_key=True),
        sa.Column("guid", sa.Integer, primary_key=True),
        sa.Column("account", sa.Text, nullable=False),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("seen_at", sa.Float, nullable=False),
    )
    op.create_table(
        "items",
        sa.Column("server", sa.Text, primary_key=True),
        sa.Column("holder", sa.Integer, primary_key=True),
        sa.Column("guid", sa.Integer, primary_key=True),
        *(
            sa.Column(name, kind, nullable=False)
            for kind, names in _DESCRIBED.items()
            for name in names.split()
        ),
        *(sa.Column(name, kind) for kind, names in _APPRAISED.items() for name in names.split()),
        sa.Column("inscription", sa.Text),
        sa.Column("inscription_key", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_items_server_guid", "items", ["server", "guid"])
    op.create_index("ix_items_appraised", "items", ["appraised"])
