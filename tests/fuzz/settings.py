"""Targets for what a user writes: the config, its small languages, and world files."""

import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from farm.config.durations import parse_duration
from farm.config.load import load_without_passwords
from farm.config.problems import ConfigError
from farm.config.schedule import EXAMPLE, Schedule, WindowError, parse_window
from farm.config.targets import Directory, TargetError
from farm.sim.world_file import WorldFileError, parse_world
from tests.captures import DATA
from tests.fuzz.meadow import DUTIES, WORLD
from tests.fuzz.targets import Target, refusing

_DIRECTORY = Directory({"orla": ("red",), "h01": (), "h02": ("red",)}, {"red": ["orla", "h01"]})
_NIGHT_OF_A_CLOCK_CHANGE = 1_774_744_200
_SMALL_CONFIG = b"""
farm = { timezone = "UTC", metrics = false }
servers.home = { host = "localhost" }
defaults = { online = "on-demand" }
accounts."h{1..3}" = { login = "x{n}", character = { match = "Hand *" }, tags = ["a"] }
accounts.orla = { login = "orla", character = { slot = 0 }, create = { name = "Orla" } }
fellowships.red = { members = ["h*", "orla/Orla"], schedule = [{ from = "8pm", until = "1am" }] }
allegiances.house = { monarch = "orla", vassals = { orla = ["h1"], h1 = ["h2..h3"] } }
"""
_TOWN = b"""
farm = { timezone = "UTC", log_file = "farm.log", game_data = "client_portal.dat" }
notify = { urls_env = "HOOKS", on = ["problems", "report"], after = "1m", report_at = "08:00" }
servers.home = { host = "localhost", allow_combat = false }
accounts."h{1..4}" = { create = { prefix = "Hand", build = "archer" }, leave_academy = "out" }
populations.town = { members = ["h*"], online = { "08:00" = 1, "18:00" = 3 }, spread = "5m", rotate = "1h" }
"""
_WORLD = b"""
[[accounts]]
login = "orla"
password = "secret"
staff = true
characters = [
  { name = "Pell", patron = "Orla", recalls = false, position = { cell = 0x7D640019, x = 81, y = 12 } },
  { name = "Orla", level = 50, played = true, lifestone = { cell = 0x016C01BC, x = 49, y = -31.5, z = 1 } },
  { name = "Ivo", build = "mage", skills = { healing = 99 }, spells = [2, "Heal Self I"] },
  { name = "Kell", items = { Sack = 1, Arrow = 1200, "Scroll of Heal Self I" = 1 }, wielded = ["Wand"] },
  { name = "Tam", special_items = [{ item = "Ring", inscription = "Mine", wield_level = 5, spells = [2] }] },
]
"""
_GROUND = b"""
slopes = [{ cell = 0x7D640019, west = 0, south = 0, east = 24, north = 24, z = 3, rise_east = 0.5 }]
cells = [{ cell = 0x01C70100, west = 5, south = -15, east = 15, north = -5 }]
walls = [{ cell = 0x01C70100, start = [5, -15], end = [5, -5] }]
doors = [{ position = { cell = 0x01C70100, x = 15, y = -10, heading = 90 }, closes_after = "4s" }]
portals = [{ position = { cell = 1, x = 1, y = 1 }, destination = { cell = 2, x = 1, y = 9 }, max_level = 5 }]
lifestones = [{ position = { cell = 1, x = 1, y = 5 } }]
[[vendors]]
name = "Wyn"
position = { cell = 0xA9B40019, x = 86, y = 9 }
sells = ["Prismatic Taper", "wand"]
sell_rate = 1.5
[[npcs]]
name = "Warden"
position = { cell = 1, x = 1, y = 5 }
token = { name = "Pass", class_id = 7, destination = { cell = 2, x = 1, y = 9 }, xp = 10 }
"""


def _typed(data):
    """As Python takes a command line."""
    return data.decode(errors="surrogateescape")


@refusing(ConfigError)
def _config(data):
    """Without passwords and behaviours, which would read the files and run the code that the input names."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "farm.toml")
        path.write_bytes(data)
        load_without_passwords(path)


def _config_seeds():
    lines = (DATA / "example.toml").read_bytes().splitlines()
    yield from (b"\n".join(line.partition(b"#")[0].rstrip() for line in lines), _SMALL_CONFIG, _TOWN)
    yield from (b'servers.home = { host = "localhost" }' + each.encode() for each in DUTIES)


@refusing(ValueError)
def _duration(data):
    try:
        seconds = parse_duration(_typed(data))
    except ValueError as error:
        assert "duration" in str(error)  # noqa: PT017 - to tell it from a ValueError of Python's own
        raise
    assert 0 <= seconds < 2**31


@refusing(TargetError)
def _target(data):
    assert set() < set(_DIRECTORY.resolve(_typed(data))) <= set(_DIRECTORY.tags)


def _schedule(data):
    try:
        written = tomllib.loads(f"window = {data.decode()}")["window"]
    except (ValueError, RecursionError):
        return False
    return _window(written)


@refusing(WindowError)
def _window(written):
    _, changes_at = Schedule("Europe/Stockholm", (parse_window(written),)).at(_NIGHT_OF_A_CLOCK_CHANGE)
    assert changes_at > _NIGHT_OF_A_CLOCK_CHANGE


@refusing(WorldFileError)
def _world(data):
    parse_world(data.decode(errors="replace"))


CONFIG = Target(_config, _config_seeds, text=True)
DURATIONS = Target(_duration, lambda: [b"90", b"1h 30m", b".5s", b"2w 1.5d 20ms"], text=True)
TARGETS = Target(_target, lambda: [b"orla, h01..h02", b"tag:red,fellowship:red", b"h[0-9]*,all"], text=True)
SCHEDULES = Target(
    _schedule, lambda: [EXAMPLE.encode(), b'{ from = "2:30 am", until = 02:45:00 }'], text=True
)
WORLDS = Target(_world, lambda: [_WORLD, _GROUND, WORLD.encode()], text=True)
