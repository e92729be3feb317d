"""Makes this process a later version of acfarm, with one more revision of the schema."""

import os
from pathlib import Path

from farm.history import database, migrate
from farm.history.tables import REVISION

CURRENT = REVISION
LATER = f"{int(REVISION) + 1:04}"


def add_later_revision(assign=setattr):
    """A test passes `monkeypatch.setattr`."""
    config = migrate.alembic_config()
    folders = Path(config.get_main_option("script_location"), "versions"), Path(__file__).with_name("later")
    config.set_main_option("path_separator", "os")
    config.set_main_option("version_locations", os.pathsep.join(map(str, folders)).replace("%", "%%"))
    assign(migrate, "alembic_config", lambda: config)
    assign(database, "REVISION", LATER)
