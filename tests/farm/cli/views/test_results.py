import io
from datetime import UTC, datetime

from rich.console import Console

from farm.cli.views.results import (
    render_allegiance_info,
    render_allegiances,
    render_fellowships,
    render_look,
    render_options,
    render_rosters,
)
from tests.statuses import fellowship

VITALS = {
    "health": {"current": 5, "maximum": 10},
    "stamina": {"current": 20, "maximum": 20},
    "mana": {"current": 0, "maximum": 30},
}
HOSTILE = "[red]\x1b[2J"


def rows(renderable):
    console = Console(file=io.StringIO(), width=200, color_system=None)
    console.print(renderable)
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


def sight(label, coordinates="42.1N, 33.6E"):
    return {
        "account": label,
        "level": 12,
        "xp": 1234567,
        "deaths": 0,
        "vitals": VITALS,
        "place": {"cell": 0x01D90108, "x": 0, "y": 0, "z": 0, "coordinates": coordinates},
        "nearby": [{"guid": 0x50000002, "name": HOSTILE, "kind": "player", "distance": 2.26}],
    }


def character(name, **changes):
    marks = dict.fromkeys(("deleting", "playing", "selected"), False)
    return {"name": name, "guid": 0x50000001, "slot": None, "level": None, "actions": [], **marks} | changes


def test_look_lists_what_is_near_a_single_account_as_text():
    lines = rows(render_look([sight("orla")]))
    assert "orla 12 1,234,567 0 5/10 20/20 0/30 42.1N, 33.6E 1" in lines
    assert lines[-1] == "[red]\\x1b[2J player 2.3 m 0x50000002"


def test_look_gives_several_accounts_a_row_each_and_a_dungeon_its_cell():
    lines = rows(render_look([sight("orla"), sight("pell", coordinates=None)]))
    assert lines[-1] == "pell 12 1,234,567 0 5/10 20/20 0/30 cell 0x01D90108 1"


def test_look_leaves_out_what_the_server_has_not_said_yet():
    unknown = sight("orla") | {"xp": None, "vitals": None, "place": None, "nearby": []}
    assert rows(render_look([unknown]))[-1] == "orla 12 0 0"


def test_options_show_the_usual_value_who_differs_and_who_has_not_saved():
    results = [
        {"account": label, "options": {"ShowHelm": True, "AllowGive": give}, "unsaved": unsaved}
        for label, give, unsaved in [("orla", False, ["AllowGive"]), ("pell", True, []), ("ash", True, [])]
    ]
    assert rows(render_options(results))[2:] == ["AllowGive on; off for orla orla", "ShowHelm on"]


def test_a_roster_keeps_the_farms_order_and_an_empty_one_is_shown():
    roster = [
        character("Zed", slot=0, level=3, playing=True, selected=True),
        character("Abe", deleting=True, actions=["restore"]),
    ]
    results = [
        {"account": "orla", "characters": roster, "detail": "2 of 11 slots"},
        {"account": "pell", "characters": [], "detail": "as last seen"},
    ]
    assert rows(render_rosters(results))[2:] == [
        "orla Zed 3 0 0x50000001 playing 2 of 11 slots",
        "orla Abe 0x50000001 being deleted restore",
        "pell (none) as last seen",
    ]


def test_a_fellowship_shows_its_members_and_its_overrides_in_local_time():
    until = datetime(2030, 1, 2, 3, 4, 5).astimezone().astimezone(UTC).isoformat()
    red = fellowship(
        fellows=[
            {"guid": 1, "name": "Orla", "level": 50, "leader": True, "vitals": VITALS, "share_loot": True}
        ],
        overrides=[{"what": "dismiss pell", "until": until}, {"what": "leader orla", "until": None}],
    )
    lines = rows(render_fellowships([red]))
    zone = datetime.fromisoformat(until).astimezone().tzname()
    assert f"red formed 1/1 Orla even override: dismiss pell, until 2030-01-02 03:04:05 {zone}" in lines
    assert "override: leader orla, until `fellowship auto`" in lines
    assert lines[-1] == "red Orla leader 50 5/10 20/20 0/30 yes"


def test_an_allegiance_shows_each_tie_with_its_level_where_that_is_known():
    ash, bo = {"name": "Ash", "level": 90, "rank": 3}, {"name": "Bo", "level": None, "rank": 1}
    ties = {"monarch": ash, "patron": ash, "vassals": [bo, bo | {"name": HOSTILE}]}
    own = {"account": "orla", "detail": "Orla", "name": "House", "total_members": 4, "rank": 2, **ties}
    alone = {"account": "pell", "detail": "Pell", "monarch": None}
    assert rows(render_allegiances([own, alone]))[2:] == [
        "orla Orla House 4 2 Ash (90) Ash (90) Bo",
        "[red]\\x1b[2J",
        "pell Pell (none)",
    ]
    about = {"subject": bo, "monarch": ash, "patron": None, "vassals": []}
    assert rows(render_allegiance_info([about]))[2:] == ["Bo 1 Ash (90)"]
