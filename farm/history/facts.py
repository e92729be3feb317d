"""Reading back what the farm stored before it last stopped."""

from pathlib import Path

from sqlalchemy import Engine, select

from farm.history.database import DAMAGED, HistoryError, explained
from farm.history.tables import FACT_TABLES
from farm.model.facts import Fact, StoredHold
from farm.model.status import Waiting


def load_facts(engine: Engine) -> list[Fact]:
    """Every stored fact, by type and then by key. Raises `HistoryError`."""
    path = Path(str(engine.url.database))
    with explained(path), engine.connect() as connection:
        facts = [
            fact_type(**row)
            for fact_type, table in FACT_TABLES.items()
            for row in connection.execute(select(table).order_by(*table.primary_key)).mappings()
        ]
    for fact in facts:
        if not _is_sound(fact):
            raise HistoryError(f"{path}: in the table {FACT_TABLES[type(fact)].name}, {DAMAGED}")
    return facts


def _is_sound(fact: Fact) -> bool:
    """Whether a fact's values have the right types. SQLite has no checksums, and checks no types."""
    if isinstance(fact, StoredHold) and fact.state not in set(Waiting):
        return False
    return all(
        isinstance(value := getattr(fact, column.name), column.type.python_type) or value is None
        for column in FACT_TABLES[type(fact)].columns
    )
