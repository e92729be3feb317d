"""Writes characters' items, in proportion to what has changed."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, Executable, Select, bindparam, delete, func, select, true, tuple_
from sqlalchemy.dialects import sqlite

from farm.history.items.summary import summary_of
from farm.history.tables import APPRAISED_COLUMNS, items
from farm.history.writer import as_rows, given_rows, replace_rows
from farm.model.names import search_key
from farm.model.stored_items import StoredItem
from farm.runtime.world.holdings import Holdings

Written = Mapping[tuple[str, int], Holdings]
"""What the database has of each character that is in the world, by `Holdings.key`."""

_ALL_COLUMNS = items.columns.keys()
_DESCRIBED_COLUMNS = [name for name in _ALL_COLUMNS if name not in APPRAISED_COLUMNS]
_IDENTITY = "guid", "class_id", "name"


def _among(parameter: str) -> Select[Any]:
    """The numbers in a parameter that is a JSON array."""
    return select(func.json_each(bindparam(parameter)).table_valued("value").c.value)


_ON_SERVER = delete(items).where(items.c.server == bindparam("on"))
_OWN = _ON_SERVER.where(items.c.holder == bindparam("of"))
_DELETE_LOST = _OWN.where(items.c.guid.not_in(_among("guids")))
_DELETE_ELSEWHERE = _ON_SERVER.where(
    items.c.guid.in_(_among("guids")), items.c.holder.not_in(_among("present"))
)
_DELETE_REUSED = _OWN.where(
    items.c.guid.in_(_among("guids")), tuple_(*items.c[_IDENTITY]).not_in(given_rows(len(_IDENTITY)))
)


def write_holdings(connection: Connection, news: Collection[Holdings], written: Written) -> Written:
    """Bring these characters' rows up to date. Returns what will have been written once that is committed."""
    after = {
        key: each for key, each in {**written, **{each.key: each for each in news}}.items() if each.in_world
    }
    for now in news:
        before = written.get(now.key)
        if before is None or not before.items.keys() <= now.items.keys():
            connection.execute(_DELETE_LOST, _about(now.server, now.holder, now.items))
        if gained := now.items.keys() - (before.items.keys() if before else ()):
            # A person may have moved them. A character that is in the world will itself say what it has lost.
            present = [now.holder, *(holder for server, holder in after if server == now.server)]
            connection.execute(
                _DELETE_ELSEWHERE, _about(now.server, now.holder, gained) | {"present": json.dumps(present)}
            )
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
        replace_rows(connection, items, appraised)
    if described := [row for row in rows if not row.appraised]:
        # The server gives a freed guid to another item.
        about = _about(server, holder, (row.guid for row in described))
        connection.execute(_DELETE_REUSED, about | as_rows(_IDENTITY, described))
        connection.execute(_describing(), as_rows(_ALL_COLUMNS, described))


@cache
def _describing() -> Executable:
    # Without a WHERE, SQLite would take ON CONFLICT for a join's.
    adding = sqlite.insert(items).from_select(_ALL_COLUMNS, given_rows(len(_ALL_COLUMNS)).where(true()))
    newer = {name: adding.excluded[name] for name in _DESCRIBED_COLUMNS if not items.c[name].primary_key}
    return adding.on_conflict_do_update(items.primary_key, set_=newer)


def _about(server: str, holder: int, guids: Iterable[int]) -> dict[str, object]:
    return {"on": server, "of": holder, "guids": json.dumps(list(guids))}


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
