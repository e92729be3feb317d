"""What `farm demo` sets up: its config, its routes, and the practice world in which its fellowships hunt."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from farm.config.model import Creation
from farm.model.views import MAX_FELLOWS
from farm.planning.logins.characters import name_for
from farm.play.steps import Point, Route
from farm.routes.text import write_route
from farm.sim.world.builds import BuildName
from farm.sim.world.creatures import Camp
from farm.sim.world.fixtures import Vendor
from farm.sim.world.geography import shifted, starting_place
from farm.sim.world.state import World
from farm.wire.position import Position

CONFIG_NAME = "farm.toml"
STATE_NAME = "demo.state"

_PASSWORD = "only-for-practice"  # noqa: S105
_PREFIX = "Farmhand"
_VENDOR = "Wyn the Pedlar"
_COLOURS = ("red", "green", "blue", "gold")
_MONSTERS = ("Mirefang Prowler", "Thistle Lurker", "Cinder Whelp", "Barrow Skulker")
"""One kind for each fellowship that hunts. Any others only stand, or a large demo would swamp a core."""
_BUILDS: tuple[BuildName, ...] = (
    *("mage", "healer", "soldier"),
    *("archer", "mage", "soldier"),
    *("archer", "mage", "soldier"),
)
_LEVEL = 60
_CAMP_METRES = 50
_SUPPLIES = {"Pyreal": 50_000}

_HEADING = (
    "# Written by `farm demo`, which replaces it on each run unless it has been edited. Checksum {:08x}\n"
)
_FARM = """
[farm]
state_dir = "{state}"
routes = "{state}/routes"
metrics = "{metrics}"

[servers.practice]
host = "127.0.0.1"
port = {port}
owned = true

[accounts."hand{{{first}..{last}}}"]
password = "{password}"
create = {{ prefix = "{prefix}" }}
options = {{ AllowGive = false }}  # a batched option, so each account logs a flush
"""
_FELLOWSHIP = """
[fellowships.{name}]
leader = "{first}"
members = ["{first}..{last}"]
"""
_HUNT = 'hunt = {{ route = "{name}-camp", loot = "all" }}\n'
_BUFF = 'buff = {{ lines = ["armor"] }}  # one line, so that the hunt starts soon\n'
_RESTOCK = 'restock = {{ vendor = "{vendor}", route = "{name}-town", items = {{ {items} }} }}\n'
_DUTIES = {
    "mage": _BUFF + _RESTOCK,
    "healer": _BUFF + 'heal = true\nfollow = "{leader}"\n',
    "archer": _RESTOCK,
}
_STOCK = {"mage": {"Prismatic Taper": 500, "Gold Scarab": 50}, "archer": {"Arrow": 500}}


class _Band(NamedTuple):
    """One fellowship. It has `monsters` if it hunts."""

    name: str
    labels: Sequence[str]
    town: Position
    monsters: str | None

    @property
    def camp(self) -> Position:
        return shifted(self.town, 0, _CAMP_METRES, 0)


def _bands(accounts: int) -> Iterator[_Band]:
    digits = max(2, len(str(accounts)))
    labels = [f"hand{number:0{digits}}" for number in range(1, accounts + 1)]
    names = (colour if lap == 1 else f"{colour}-{lap}" for lap in count(1) for colour in _COLOURS)
    monsters = iter(_MONSTERS)
    for start in range(0, accounts, MAX_FELLOWS):
        town = shifted(starting_place(start, MAX_FELLOWS), 1, 1, 0)
        yield _Band(next(names), labels[start : start + MAX_FELLOWS], town, next(monsters, None))


def build_world(accounts: int) -> World:
    """Give each fellowship that hunts its characters, a vendor and a camp. The farm creates the others."""
    world, rng = World(), Random(0)
    for band in _bands(accounts):
        if band.monsters is None:
            break
        for label, build in zip(band.labels, _BUILDS, strict=False):
            name = name_for(Creation(prefix=_PREFIX), rng)
            account = world.add_account(label, _PASSWORD)
            world.add_character(account, name, level=_LEVEL, build=build, items=_SUPPLIES)
        goods = tuple(name for stock in _STOCK.values() for name in stock)
        world.add_fixture(Vendor(position=shifted(band.town, -2, -2, 0), name=_VENDOR, sells=goods))
        # Coins weigh nothing and share a slot, so that no pack fills however long the demo runs.
        world.camps.append(
            Camp(
                position=band.camp,
                name=band.monsters,
                count=4,
                level=40,
                health=500,
                respawn=20,
                loot={"Pyreal": 500},
            )
        )
    return world


def foreign_file(folder: Path) -> Path | None:
    """Anything in the demo's way that it did not write itself."""
    config, state = folder / CONFIG_NAME, folder / STATE_NAME
    if not config.exists():
        return state if (state / "history.db").exists() else None
    heading, newline, body = config.read_text(encoding="utf-8", errors="replace").partition("\n")
    return None if heading + newline == _HEADING.format(zlib.crc32(body.encode())) else config


def write_config(folder: Path, *, accounts: int, port: int, metrics: str) -> Path:
    """Write the demo's config and routes: one range of accounts, in fellowships of nine."""
    bands = list(_bands(accounts))
    first, last = (label.removeprefix("hand") for label in (bands[0].labels[0], bands[-1].labels[-1]))
    body = _FARM.format(
        state=STATE_NAME,
        metrics=metrics,
        port=port,
        first=first,
        last=last,
        password=_PASSWORD,
        prefix=_PREFIX,
    )
    for band in bands:
        body += _FELLOWSHIP.format(name=band.name, first=band.labels[0], last=band.labels[-1])
        if band.monsters:
            body += "".join(_duties(band))
            _write_routes(folder / STATE_NAME / "routes", band)
    path = folder / CONFIG_NAME
    path.write_text(_HEADING.format(zlib.crc32(body.encode())) + body, encoding="utf-8")
    path.chmod(0o600)
    return path


def _duties(band: _Band) -> Iterator[str]:
    yield _HUNT.format(name=band.name)
    for label, build in zip(band.labels, _BUILDS, strict=False):
        if keys := _DUTIES.get(build):
            items = ", ".join(f'"{name}" = {amount}' for name, amount in _STOCK.get(build, {}).items())
            yield f"\n[accounts.{label}]  # {build}\n"
            yield keys.format(name=band.name, leader=band.labels[0], vendor=_VENDOR, items=items)


def _write_routes(folder: Path, band: _Band) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, places in (("camp", (band.town, band.camp)), ("town", (band.camp, band.town))):
        route = Route(f"{band.name}-{name}", "once", tuple(map(Point, places)))
        (folder / f"{route.name}.route").write_text(write_route(route), encoding="utf-8")
