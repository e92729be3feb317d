import json

import pytest

from farm.config.files import read_text
from farm.config.lines import DamagedError
from farm.play.steps import Pause, Point, RecallTo, Stop, Visit
from farm.routes.importing import convert, recall_in
from farm.routes.nav import parse_nav
from farm.routes.text import parse_route
from farm.runtime.world.geography import global_metres
from tests.captures import DATA

SAMPLES = DATA / "imports" / "vtank-nav"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
CAUSES = {
    "ends_early": "cut short|is empty",
    "bad_number": "must be a plain number",
    "bad_count": "count of waypoints is negative",
    "bad_header": "not a Virindi Tank route",
    "unknown_route_type": "unknown route type",
    "unknown_waypoint_type": "unknown waypoint type",
}


def sample(name):
    return parse_nav(read_text(SAMPLES / name))


def waypoint(kind, east=0, *further):
    """One that lies so many metres east of the map's centre."""
    return [kind, east / 240, 0, 0, 0, *further]


def nav(*waypoints, kind=4):
    values = ["uTank2 NAV 1.2", kind, len(waypoints), *(value for each in waypoints for value in each)]
    return parse_nav("".join(f"{value}\r\n" for value in values))


def steps_of(read, **flags):
    return parse_route("any", convert(read, "any", **flags).text).steps


def test_every_sample_has_its_expected_result():
    found = {path.relative_to(SAMPLES).as_posix() for path in SAMPLES.rglob("*.nav")}
    assert found == EXPECTED["files"].keys() | EXPECTED["invalid"].keys()


@pytest.mark.parametrize("name", EXPECTED["files"])
def test_a_sample_reads_as_expected(name):
    read, expected = sample(name), EXPECTED["files"][name]
    assert (read.kind, read.name, read.guid, read.left_over_from_line) == (
        expected["type"],
        expected.get("name", ""),
        expected.get("guid", 0),
        expected.get("left_over_from_line"),
    )
    for index, (found, wanted) in enumerate(zip(read.waypoints, expected["waypoints"], strict=True)):
        for key, value in wanted.items():
            match key:
                case "type":
                    assert found.type.name.lower() == value
                case "metres" | "object_metres":
                    assert getattr(found, key) == pytest.approx(value, abs=0.002)
                case "outdoor_cell":
                    assert steps_of(read)[index].position.cell == int(value, 16)
                case "in_landblock":
                    east, north = divmod(int(value["landblock"], 16), 256)
                    within = found.metres[0] - 192 * east, found.metres[1] - 192 * north
                    assert within == pytest.approx((value["x"], value["y"]), abs=0.002)
                case "chat":
                    place = recall_in(found.text)
                    assert (f"recall {place}" if place else "disabled") == value
                case _:
                    assert getattr(found, key) == value


@pytest.mark.parametrize("name", EXPECTED["invalid"])
def test_an_invalid_sample_is_refused_with_its_line(name):
    expected = EXPECTED["invalid"][name]
    with pytest.raises(DamagedError, match=f"^line {expected['line']}: .*({CAUSES[expected['error']]})"):
        sample(name)


@pytest.mark.parametrize("number", ["1_000", "inf", "1e999", "1,000.5", "1,2,3", "\u0661", "0x10", "", "- 1"])
def test_a_number_that_virindi_tank_would_not_write_is_refused(number):
    with pytest.raises(DamagedError, match=r"^line 5: the east coordinate must be"):
        nav([0, number, 0, 0, 0])


def test_only_cr_and_lf_end_a_line_and_the_last_needs_neither():
    text = "a\x0b\x0c\x1c\x85\u2028b"
    assert parse_nav(f"uTank2 NAV 1.2\r 4 \n1\r\n4\n0\n0\n0\n0\n{text}").waypoints[0].text == text


def test_a_name_reads_as_the_game_has_it():
    assert nav(waypoint(5, 0, 1, "Rene\u0301e\xa0Ford ")).waypoints[0].name == "Renée Ford"


def test_each_type_of_waypoint_becomes_its_step():
    steps = steps_of(sample("every-waypoint.nav"))
    assert [getattr(step, "kind", type(step)) for step in steps] == [
        *(Point, Point, Pause, Stop, "npc"),
        *(Point, Stop) * 3,
        *("portal", Point, Point, "portal", RecallTo),
    ]
    assert steps[2] == Pause(2.5)
    assert steps[3] == Stop('waypoint 4 (line 20) opens the vendor "Pedlar Wynn", which a route cannot do')
    assert steps[11].name == "Mossy Cellar"
    assert global_metres(steps[11].position) == pytest.approx((20476, 27944, 20.437), abs=0.002)
    assert steps[14] == Visit("portal", "", steps[13].position)


def test_only_a_recall_spell_is_cast():
    lifestone_recall, flame_bolt = 1635, 27
    steps = steps_of(nav(waypoint(2, 0, lifestone_recall), waypoint(2, 0, flame_bolt)))
    assert steps[0] == RecallTo(lifestone_recall)
    assert steps[1].reason.endswith("casts spell 27, which is no recall that the farm knows")


def test_chat_is_a_recall_or_a_comment_and_a_plugins_command_stops_the_route():
    read = sample("chat-commands.nav")
    recalls = tuple(map(RecallTo, ["lifestone", "marketplace", "mansion", "hometown", "mansion"]))
    stops = [(8, 46, "/mt"), (9, 52, "/ub"), (10, 58, "/vt")]
    reason = 'waypoint {} (line {}) is the command "{}", which is never sent'
    assert steps_of(read) == recalls + tuple(Stop(reason.format(*each)) for each in stops)
    assert steps_of(read, skip_commands=True) == recalls
    imported = convert(read, "any")
    assert "\n# Not sent: /f Ready, all?\n" in imported.text
    assert sum("never sent" in warning for warning in imported.warnings) == 9


@pytest.mark.parametrize("chat", ["@passwd turnip swede", "/mt send @passwd turnip", "/passwd=turnip"])
def test_a_password_in_chat_reaches_neither_the_file_nor_a_warning(chat):
    assert "turnip" not in repr(convert(nav(waypoint(4, 0, chat)), "any"))


PORTAL = waypoint(6, 0, "Arch", 14, "True", 0, 0, 0)


@pytest.mark.parametrize(
    "one_way",
    [PORTAL, waypoint(1, 0, 5), waypoint(2, 0, 48), waypoint(4, 0, "@LS"), waypoint(9, 0, 0, "true", 5)],
)
def test_a_linear_route_that_cannot_be_reversed_is_run_once(one_way):
    assert convert(nav(waypoint(0), waypoint(3, 0, 5), kind=2), "any").kind == "linear"
    imported = convert(nav(waypoint(0), one_way, kind=2), "any")
    assert imported.kind == parse_route("any", imported.text).kind == "once"
    assert any("backwards" in warning for warning in imported.warnings)


def test_a_leg_of_over_500_metres_is_refused_unless_a_teleport_comes_before_it():
    with pytest.raises(DamagedError, match=r"^line 9: the leg to this waypoint is 501 m long"):
        convert(nav(waypoint(0), waypoint(0, 501)), "any")
    with pytest.raises(DamagedError, match=r"^line 4: the leg to this waypoint is 800 m long"):
        convert(nav(waypoint(0), waypoint(0, 400), waypoint(0, 800), kind=1), "any")
    assert len(steps_of(nav(waypoint(0), PORTAL, waypoint(0, 9000)))) == 3


def test_legs_of_over_25_metres_are_listed():
    warnings = convert(nav(waypoint(0), waypoint(0, 24), waypoint(0, 54)), "any").warnings
    assert warnings[1].startswith("1 leg of over 25 m")
    assert warnings[1].endswith(": 30 m to line 14")


def test_where_the_author_stood_is_no_place_to_go_to():
    unplaced = waypoint(6, 9000, "Arch", 14, "False", 0, 0, 0)
    assert [*map(type, steps_of(nav(waypoint(0), waypoint(3, 9000, 100), unplaced)))] == [Point, Pause, Stop]
