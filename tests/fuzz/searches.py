"""A target for the expression of `farm items find`. Whatever is accepted, SQLite must be able to run."""

from functools import cache

from sqlalchemy import create_engine, select, true

from farm.history.items.expression import QueryError, parse
from farm.history.tables import FACT_TABLES, items, metadata
from farm.model.facts import Holder
from tests.fuzz.targets import Target, refusing

_SAMPLES = (
    b"armour >= 300 and wield_level <= 100",
    b"not (wielded or attuned = true) and (spells ~ \"acid bane\" or name = 'Iron Dagger')",
    b"kind != armor or melee_defence > 12.5% or guid = 0x80000001 and character ~ Orla",
)


@cache
def _database():
    engine = create_engine("sqlite://")
    metadata.create_all(engine)
    return engine


@refusing(QueryError)
def _search(data):
    condition = parse(data.decode(errors="surrogateescape"))
    with _database().connect() as connection:
        connection.execute(select(items.c.guid).join(FACT_TABLES[Holder], true()).where(condition))


WHERE = Target(_search, lambda: _SAMPLES, text=True)
