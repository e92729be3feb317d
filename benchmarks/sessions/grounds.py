"""Where the benchmark's fellowships hunt: the practice world, and the config and routes that go with it."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.sessions.traffic import PASSWORD, login_of, name_of
from farm.model.views import MAX_FELLOWS
from farm.play.steps import Point, Route
from farm.routes.text import write_route
from farm.sim.world.builds import BuildName
from farm.sim.world.creatures import Camp
from farm.sim.world.geography import shifted, starting_place
from farm.sim.world.state import World
from farm.wire.position import Position

HEAL_BELOW = 0.6

_BUILDS: tuple[BuildName, ...] = (
    *("mage", "healer", "soldier"),
    *("archer", "mage", "soldier"),
    *("archer", "mage", "soldier"),
)
_LEVEL = 60
_SKILLS = {"healer": {"mana_conversion": 400}}
"""Or it would spend its time recharging, and seldom be idle."""
_CORNERS = ((1, 1), (1, 51), (51, 51), (51, 1))
"""Of the route, in metres east and north. The fellowship starts at the first, and the others have camps."""
_BUFF = 'buff = { lines = ["armor"] }'
_HEAL = f'heal = {{ below = "{HEAL_BELOW:.0%}" }}'


def _leaders(accounts: int) -> range:
    return range(1, accounts + 1, MAX_FELLOWS)


def _members(leader: int) -> Iterator[tuple[int, BuildName]]:
    return enumerate(_BUILDS, leader)


def _corners(leader: int) -> list[Position]:
    return [shifted(starting_place(leader - 1, MAX_FELLOWS), *corner, 0) for corner in _CORNERS]


def healers(accounts: int) -> list[str]:
    """Their characters' names."""
    return [name_of(n) for leader in _leaders(accounts) for n, build in _members(leader) if build == "healer"]


def build_world(accounts: int) -> World:
    """Whole fellowships, each out of the others' sight."""
    world = World()
    for leader in _leaders(accounts):
        for number, build in _members(leader):
            account = world.add_account(login_of(number), PASSWORD)
            world.add_character(
                account, name_of(number), level=_LEVEL, build=build, skills=_SKILLS.get(build)
            )
        world.camps += (
            Camp(position=place, name="Mirefang Prowler", count=3, level=40, health=800, respawn=20)
            for place in _corners(leader)[1:]
        )
    return world


def write_config(folder: Path, port: int, accounts: int) -> Path:
    """Everybody hunts along the route and loots. The healer follows the leader, and every caster buffs."""
    text = f"""
        [farm]
        metrics = "127.0.0.1:0"
        routes = "."
        [servers.bench]
        host = "127.0.0.1"
        port = {port}
        allow_combat = true
        [defaults]
        password = "{PASSWORD}"
    """
    for leader in _leaders(accounts):
        route = Route(f"round-{leader}", "circular", tuple(map(Point, _corners(leader))))
        (folder / f"{route.name}.route").write_text(write_route(route), encoding="utf-8")
        text += f"""
            [fellowships.f{leader}]
            leader = "{login_of(leader)}"
            members = ["{login_of(leader)}..{login_of(leader + MAX_FELLOWS - 1)}"]
            hunt = {{ route = "{route.name}", loot = "all" }}
        """
        duties = {"mage": [_BUFF], "healer": [_BUFF, _HEAL, f'follow = "{login_of(leader)}"']}
        for number, build in _members(leader):
            text += "\n".join([f"[accounts.{login_of(number)}]", *duties.get(build, ()), ""])
    path = folder / "farm.toml"
    path.write_text(text, encoding="utf-8")
    return path
