"""Reading back what the farm stored before it last stopped."""

from pathlib import Path

from sqlalchemy import Engine, select

from farm.history.database import explained
from farm.history.tables import FACT_TABLES
from farm.planning.facts import Fact


def load_facts(engine: Engine) -> list[Fact]:
    """Every stored fact, by type and then by key. Raises `HistoryError`."""
    with explained(Path(str(engine.url.database))), engine.connect() as connection:
        return [
            fact_type(**row)
            for fact_type, table in FACT_TABLES.items()
            for row in connection.execute(select(table).order_by(*table.primary_key)).mappings()
        ]
