"""A small world with something for every duty, and a farm that plays in it."""

import json
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from structlog.testing import capture_logs

from farm.sim.world_file import parse_world
from tests.loot import SAMPLES
from tests.virtual import PASSWORD, Rig, config_from


def _cell(x, y):
    return 0x6A910001 + 8 * (x // 24) + y // 24


def _at(x, y):
    return f"{{ cell = {_cell(x, y)}, x = {x}, y = {y} }}"


def _place(x, y):
    return f"0x{_cell(x, y):08X} {x} {y} 0"


def _account(name, keys):
    places = f"position = {_at(10, 10)}, lifestone = {_at(12, 12)}"
    return f"""
[[accounts]]
login = "{name.lower()}"
password = "{PASSWORD}"
characters = [{{ name = "{name}", level = 60, {places}, {keys} }}]"""


_ITEMS = (
    '{ Apple = 5, Pyreal = 900, "Scroll of Heal Self I" = 1, "Mana Potion" = 2, "Handy Healing Kit" = 1 }'
)
WORLD = f"""
doors = [{{ position = {_at(10, 18)}, closes_after = "4s" }}]
portals = [{{ name = "Gate", position = {_at(20, 30)}, destination = {_at(4, 4)} }}]
lifestones = [{{ position = {_at(12, 12)} }}]
npcs = [{{ name = "Warden", position = {_at(9, 24)}, says = "Hail.", takes_anything = true }}]
vendors = [{{ name = "Wyn", position = {_at(8, 9)}, sells = ["Prismatic Taper", "Apple"] }}]
pets = [{{ name = "Cat", position = {_at(15, 6)} }}]
[[camps]]
name = "Drudge"
position = {_at(22, 10)}
count = 2
radius = 3
health = 30
damage = 25
sight = 8
respawn = "10s"
loot = {{ Ring = 1, Apple = 3 }}
{_account("Orla", f'build = "mage", skills = {{ healing = 200 }}, items = {_ITEMS}')}
{_account("Pell", 'build = "healer", special_items = [{ item = "Ring", spells = [2] }]')}
{_account("Sol", 'build = "soldier"')}
{_account("Ash", 'build = "archer"')}
{_account("Ivo", "played = false")}
"""
_CIRCLE = f"""kind circular
point {_place(10, 12)}
point {_place(10, 23)}
npc "Warden" at {_place(9, 24)}
jump speed 4 upward 4 to {_place(13, 25)}
pause 0.5
point {_place(19, 29)}
portal "Gate" at {_place(20, 30)} to {_place(4, 4)}
point {_place(4, 4)}
point {_place(10, 11)}
"""
_ROUTES = {
    "way": _CIRCLE,
    "shop": f"kind once\npoint {_place(10, 10)}\npoint {_place(4, 14)}\npoint {_place(7, 9)}",
}
PAIR = """
[accounts.orla]
tags = ["red"]
[accounts.pell]
options = { AllowGive = true }
[fellowships.red]
members = ["orla", "pell"]
"""
DUTIES = (
    """
[accounts.sol]
[accounts.ash]
[accounts.pell]
heal = { below = "90%" }
options = { AllowGive = true }
[fellowships.red]
members = ["sol", "ash", "pell"]
hunt = { radius = 25, only = ["Drudge"], spare = ["Cow"], loot = "all", mule = "pell" }
""",
    """
[accounts.orla]
heal = true
hunt = { loot = "hunter.utl", route = "way" }
spend = "auto"
""",
    """
[accounts.orla]
buff = { lines = ["strength", "protections", "banes"], skip = ["armor"], renew = "10m" }
[accounts.sol]
spend = { Strength = 3, Run = 1 }
[fellowships.red]
members = ["orla", "sol"]
""",
    """
[accounts.pell]
route = "way"
[accounts.sol]
follow = "pell"
""",
    """
[accounts.orla]
restock = { vendor = "Wyn", items = { Apple = 30 }, below = "50%", route = "shop" }
[accounts.ivo]
leave_academy = true
""",
)
"""Configs that between them have every duty."""
ORDERS = (
    ("cast", {"spell": "strength", "on": "Pell"}),
    ("buy", {"vendor": "Wyn", "item": "Apple", "count": 2}),
    ("sell", {"vendor": "Wyn", "item": "Apple", "count": 1}),
    ("give", {"who": "Pell", "item": "Apple", "count": 1}),
    ("use", {"what": "Scroll of Heal Self I"}),
    ("unwield", {"item": "Wand"}),
    ("wield", {"item": "Wand"}),
    ("items.refresh", {}),
    ("loot.check", {"file": str(SAMPLES / "hunter.utl")}),
    ("spend", {"weights": {"Focus": 3}}),
    ("attack", {"what": "Drudge"}),
    ("buff", {"on": "Pell", "lines": "armor"}),
    ("drop", {"item": "Apple", "count": 1}),
    ("use", {"what": "Mana Potion"}),
    ("use", {"what": "Handy Healing Kit", "on": "Pell"}),
    ("cast", {"spell": "lifestone_tie", "on": "Life Stone"}),
    ("cast", {"spell": "lifestone_recall"}),
    ("recall", {"place": "lifestone"}),
)
"""Requests that set the mage to work."""


def addressed(order, label):
    command, arguments = order
    return command, {"account" if command == "drop" else "target": label, **arguments}


@contextmanager
def watched(rig):
    """Afterwards no actor, owner or command of the rig may have failed."""
    with capture_logs() as logs:
        try:
            # Chat and server text are built only for a listener.
            rig.feed.listen(lambda _: None)
            yield rig
            rig.run_for(2.5)
            json.dumps(rig.status, allow_nan=False)
            json.dumps([entry.data for entry in rig.journal.entries], allow_nan=False)
        finally:
            rig.discard()
            for line in logs:
                if cause := line.get("exc_info"):
                    raise AssertionError(line) from cause if isinstance(cause, Exception) else None
    assert rig.failures == []


@contextmanager
def running_farm(accounts=PAIR):
    """Gives a watched rig, once all are in the world."""
    with TemporaryDirectory() as name, watched(Rig()) as rig:
        folder = Path(name)
        for route, steps in _ROUTES.items():
            (folder / f"{route}.route").write_text(f"acfarm route 1\nverified yes\n{steps}", encoding="utf-8")
        copyfile(SAMPLES / "hunter.utl", folder / "hunter.utl")
        rig.world = parse_world(WORLD)
        rig.start_server()
        rig.server.operator.enrol("Ivo")
        rig.launch(replace(config_from(accounts), routes=name, path=folder / "farm.toml"))
        rig.run_for(0)
        rig.run_until_ready()
        yield rig
