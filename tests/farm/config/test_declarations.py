from dataclasses import fields
from pathlib import Path
from typing import Annotated

import pytest

from farm.config.buffing import BuffTable
from farm.config.hunting import HuntTable
from farm.config.json_schema import config_schema
from farm.config.model import BehaviourConfig, Creation, HealTable, Online, Selector
from farm.config.problems import Findings
from farm.config.restocking import RestockTable
from farm.config.schema import (
    AccountTable,
    AllegianceTable,
    FarmTable,
    FellowshipTable,
    NotifyTable,
    PopulationTable,
    ServerTable,
)
from farm.config.tables import Table, read_section
from farm.config.values import Duration

# For each plain key, a value that is not its default: as it is written, and as the config holds it.
EXAMPLES = {
    "metrics": ('"localhost:1"', ("localhost", 1)),
    "keep_history": ('"2d"', 172_800),
    "timezone": ('"UTC"', "UTC"),
    "routes": ('"ways"', "ways"),
    "port": ("9050", 9050),
    "max_sessions": ("3", 3),
    "reserve": ("1", 1),
    "owned": ("true", True),
    "character": ("{ slot = 2 }", Selector("slot", 2)),
    "create": ('{ prefix = "Hand" }', Creation(prefix="Hand")),
    "tags": ('["red"]', frozenset({"red"})),
    "online": ('"manual"', Online.MANUAL),
    "on_login": ('["@pop"]', ("@pop",)),
    "behaviours": ('["farm.api:Behaviour"]', (BehaviourConfig("farm.api:Behaviour"),)),
    "follow": ('"My Main"', "My Main"),
    "route": ('"meadow"', "meadow"),
    "run_hops": ("true", True),
    "buff": ('{ skip = ["banes"] }', BuffTable(skip=["banes"])),
    "leave_academy": ("true", True),
    "restock": (
        '{ vendor = " Wyn ", items = { Arrow = 500 }, below = "10%", route = "out", back = "home" }',
        RestockTable(vendor="Wyn", items={"Arrow": 500}, below="10%", route="out", back="home"),
    ),
    "heal": ('{ below = "45 %", others = "None" }', HealTable(below="45%", others="none")),
    "hunt": ('{ spare = [" Cow"], radius = 12.5 }', HuntTable(spare=["Cow"], radius=12.5)),
    "spend": ('"auto"', "auto"),
    "share_xp": ("false", False),
    "share_loot": ("true", True),
    "open": ("true", True),
    "invite_guests": ('"online"', "online"),
    "guests": ('["My Main"]', ("My Main",)),
    "priority": ("4", 4),
    "min_members": ("1", 1),
    "reclaim_after": ('"1h"', 3600),
    "split": ('"by-level"', True),
}
PLACES = {
    FarmTable: ("farm", "", lambda config: config),
    ServerTable: ("servers.home", 'host = "127.0.0.1"', lambda config: config.servers["home"]),
    AccountTable: ("accounts.orla", "", lambda config: config.accounts["orla"]),
    FellowshipTable: ("fellowships.red", 'members = ["orla"]', lambda config: config.fellowships["red"]),
}
PLAIN_KEYS = [(table, key.name) for table in PLACES for key in fields(table)]
REFERENCE = Path(__file__).parents[3] / "docs" / "reference" / "configuration.md"
SHAPES = config_schema()["$defs"]


@pytest.mark.parametrize(("table", "key"), PLAIN_KEYS)
def test_a_plain_key_reaches_the_config_and_a_reload_sees_the_change(load, table, key):
    (heading, body, part), (written, held) = PLACES[table], EXAMPLES[key]
    before, after = (part(load({heading: text})) for text in (body, f"{body}\n{key} = {written}"))
    assert (getattr(before, key), getattr(after, key)) == (table.model_fields[key].default, held)
    assert before != after
    assert before == part(load({heading: body}))


@pytest.mark.parametrize("table", PLACES)
def test_writing_the_defaults_that_editors_are_shown_changes_nothing(table):
    shapes = SHAPES[table.__name__]["properties"]
    written = {key: shape["default"] for key, shape in shapes.items() if "default" in shape}
    assert written
    assert dict(table.model_validate(written)) == dict(table())


@pytest.mark.parametrize("table", [*PLACES, AllegianceTable, PopulationTable, NotifyTable])
def test_every_key_is_in_the_json_schema_and_the_reference(table):
    assert SHAPES[table.__name__]["properties"].keys() == table.model_fields.keys()
    heading = f"`[{table.__name__.removesuffix('Table').lower()}"
    [section] = (each for each in REFERENCE.read_text("utf-8").split("\n## ") if each.startswith(heading))
    assert [key for key in table.model_fields if f"\n| `{key}` |" not in section] == []


class Rest(Table, frozen=True):
    after: Annotated[Duration, "How long to wait."] = 1.0


class Resting(Table, frozen=True):
    rest: Annotated[Rest | None, "Sits down when idle."] = None


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ({"aftr": 1}, ("x.rest.aftr", 'unknown key; did you mean "after"?')),
        ({"after": True}, ("x.rest.after", 'must be a number of seconds, or text such as "90s"')),
        ("often", ("x.rest", "must be a table, as { key = value }")),
    ],
)
def test_a_table_within_a_table_needs_only_its_declaration_for_good_messages(written, problem):
    findings = Findings()
    read_section(Resting, {"rest": written}, findings.at("x"))
    assert [(each.key, each.message) for each in findings.problems] == [problem]
