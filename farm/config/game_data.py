"""Reads the file that `farm.game_data` names, and lays its values over the shipped spells."""

import math
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from farm.config.files import UnreadableError
from farm.model.advancement import Prices
from farm.model.game_data import GameData
from farm.model.spells import SCARABS, Spell, SpellTable, SpellTarget, shipped_spells
from farm.wire.buffer import MalformedError
from farm.wire.portal_dat import Effect, PortalTables, SpellFlag, SpellRecord, read_portal

_SCHOOLS = {1: "war", 2: "life", 3: "item", 4: "creature", 5: "void"}
_KINDS = {
    Effect.ENCHANT: "enchant",
    Effect.PROJECTILE: "projectile",
    Effect.BOOST: "boost",
    Effect.TRANSFER: "transfer",
    Effect.RECALL: "recall",
}
"""The effects for which the farm can judge the cast of a spell that it does not ship."""
_SCARABS = {scarab.class_id: name for name, scarab in SCARABS.items()}
_CREATURE = 0x10
_ONLY_THE_SERVER_KNOWS: dict[str, Any] = {
    "modifies": "",
    **dict.fromkeys(("mod_type", "mod_key", "value", "value2", "cap", "scroll"), 0),
}


def load_game_data(path: Path) -> GameData:
    """Read a `client_portal.dat`. Raises `UnreadableError`."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise UnreadableError("not a file; name client_portal.dat in the game's folder")
        with path.open("rb") as file:
            return read_game_data(file)
    except FileNotFoundError:
        raise UnreadableError("no such file; it is in the game's folder, beside acclient.exe") from None
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}; check its path and permissions") from None


def read_game_data(file: BinaryIO) -> GameData:
    """Read such a file that is open. Raises `UnreadableError`."""
    try:
        tables = read_portal(file)
    except MalformedError as error:
        raise UnreadableError(str(error)) from None
    xp, classes = tables.experience, tables.component_classes
    spells = {spell.id: spell for spell in (*shipped_spells(), *_spells(tables))}
    return GameData(
        spells=SpellTable(spells.values()),
        spell_names={number: _text(record.name) for number, record in tables.spells.items()},
        component_names={
            classes[number]: _text(each.name)
            for number, each in tables.components.items()
            if number in classes
        },
        prices=Prices(
            {
                "attribute": xp.attribute,
                "vital": xp.vital,
                "trained": xp.trained,
                "specialized": xp.specialized,
            }
        ),
    )


def _text(written: bytes) -> str:
    return written.decode("cp1252", "replace")


def _spells(tables: PortalTables) -> Iterator[Spell]:
    for number, record in tables.spells.items():
        shipped = shipped_spells().get(number)
        if record.school not in _SCHOOLS or not (shipped or record.effect in _KINDS):
            continue
        values = _values(record, tables)
        if shipped is None:
            values |= _ONLY_THE_SERVER_KNOWS | {"kind": _KINDS[Effect(record.effect)]}
            yield Spell(id=number, line="", level=0, target=_target(record), **values)
        elif shipped.target in {"self", "other", "item"} and _target(record) == "enemy":
            # The server has made it harmful, so it must not be chosen as a buff, or get past the guard.
            yield replace(shipped, line="", target="enemy", **values)
        else:
            yield replace(shipped, **values)


def _values(record: SpellRecord, tables: PortalTables) -> dict[str, Any]:
    """The columns of the spell table that the file has too."""
    first = next(iter(record.formula), 0)
    return {
        "name": _text(record.name),
        "school": _SCHOOLS[record.school],
        "scarab": _SCARABS.get(tables.component_classes.get(first, 0), ""),
        **{key: getattr(record, key) for key in ("category", "power", "mana", "mana_per_item")},
        **{key: _number(record, key) for key in ("duration", "range", "range_per_rank", "burn")},
    }


def _number(record: SpellRecord, key: str) -> float:
    """A float without the noise of its 32 bits."""
    if not math.isfinite(value := getattr(record, key)):
        raise UnreadableError(
            f"damaged: the {key.replace('_', ' ')} of spell {record.id} is no number; "
            "copy it again from the game's folder"
        )
    return float(f"{value:.7g}")


def _target(record: SpellRecord) -> SpellTarget:
    """A projectile counts as harmful, and so does whatever goes at another and is not marked as helpful."""
    if record.effect == Effect.PROJECTILE:
        return "enemy"
    if record.flags & SpellFlag.SELF:
        return "self"
    if not record.flags & SpellFlag.HELPFUL:
        return "enemy"
    return "other" if record.target_type & _CREATURE else "item"
