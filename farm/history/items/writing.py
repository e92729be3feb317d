"""Writes characters' items, in proportion to what has changed."""

import json
from collections.abc import Collection, Iterable, Mapping
from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, Select, delete, func, insert, select, true, tuple_
from sqlalchemy.dialects import sqlite

from farm.history.items.summary import summary_of
from farm.history.tables import APPRAISED_COLUMNS, items
from farm.history.writer import rows_of
from farm.model.names import search_key
from farm.model.stored_items import StoredItem
from farm.runtime.world.holdings import Holdings

Written = Mapping[tuple[str, int], Holdings]
"""What the database has of each character that is in the world, by `Holdings.key`."""

_ALL_COLUMNS = items.columns.keys()
_DESCRIBED_COLUMNS = [name for name in _ALL_COLUMNS if name not in APPRAISED_COLUMNS]


def write_holdings(connection: Connection, news: Collection[Holdings], written: Written) -> Written:
    """Bring these characters' rows up to date. Returns what will have been written once that is committed."""
    after = {
        key: each for key, each in {**written, **{each.key: each for each in news}}.items() if each.in_world
    }
    for now in news:
        before = written.get(now.key)
        own = items.c.server == now.server, items.c.holder == now.holder
        if before is None or not before.items.keys() <= now.items.keys():
            connection.execute(delete(items).where(*own, items.c.guid.not_in(_among(now.items))))
        if gained := now.items.keys() - (before.items.keys() if before else ()):
            # A person may have moved them. A character that is in the world will itself say what it has lost.
            present = [now.holder, *(holder for server, holder in after if server == now.server)]
            elsewhere = items.c.guid.in_(_among(gained)), items.c.holder.not_in(_among(present))
            connection.execute(delete(items).where(items.c.server == now.server, *elsewhere))
        changed = [
            summary_of(item, now.appraisals.get(guid), now.game_data)
            for guid, item in now.items.items()
            if before is None
            or item is not before.items.get(guid)
            or now.appraisals.get(guid) is not before.appraisals.get(guid)
        ]
        write_items(connection, now.server, now.holder, changed)
    return after


def write_items(connection: Connection, server: str, holder: int, changed: Iterable[StoredItem]) -> None:
    """Add or replace these rows. One with no appraisal keeps the stored one, if it is still the same item."""
    rows = [_row(server, holder, item) for item in changed]
    if appraised := [row for row in rows if row.appraised]:
        replacing = insert(items).prefix_with("OR REPLACE")
        connection.execute(replacing.from_select(_ALL_COLUMNS, rows_of(_ALL_COLUMNS, appraised)))
    if described := [row for row in rows if not row.appraised]:
        # The server gives a freed guid to another item.
        identity = "guid", "class_id", "name"
        reused = (
            items.c.guid.in_(_among(row.guid for row in described)),
            tuple_(*items.c[identity]).not_in(rows_of(identity, described)),
        )
        connection.execute(delete(items).where(items.c.server == server, items.c.holder == holder, *reused))
        # Without a WHERE, SQLite would take ON CONFLICT for a join's.
        adding = sqlite.insert(items).from_select(
            _ALL_COLUMNS, rows_of(_ALL_COLUMNS, described).where(true())
        )
        newer = {name: adding.excluded[name] for name in _DESCRIBED_COLUMNS if not items.c[name].primary_key}
        connection.execute(adding.on_conflict_do_update(items.primary_key, set_=newer))


def _row(server: str, holder: int, item: StoredItem) -> SimpleNamespace:
    spells, inscription = item.spells, item.inscription
    return SimpleNamespace(
        **vars(item),
        server=server,
        holder=holder,
        name_key=search_key(item.name),
        spells_key=None if spells is None else "".join(f"\n{search_key(spell)}\n" for spell in spells),
        inscription_key=None if inscription is None else search_key(inscription),
    )


def _among(numbers: Iterable[int]) -> Select[Any]:
    return select(func.json_each(json.dumps(list(numbers))).table_valued("value").c.value)
