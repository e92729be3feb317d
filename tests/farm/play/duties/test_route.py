"""Routes, through the whole farm and the practice server."""

from dataclasses import replace
from itertools import groupby

import pytest
from structlog.testing import capture_logs

from farm.control.protocol import BAD_REQUEST, RequestError, result_of
from farm.routes.folder import RouteFolder
from farm.sim.world.fixtures import Lifestone, Npc, Portal
from farm.wire.position import Position
from tests.following.course import SHORT
from tests.following.judge import Judge, legal_speed, missed_targets
from tests.following.outing import LEADER, RUN, Outing
from tests.following.person import Go, Rest
from tests.following.wiretap import Wiretap
from tests.virtual import Rig, config_from

EAST, NORTH = 0x6A, 0x91
SQUARE = ((10, 10), (40, 10), (40, 40), (10, 40), (10, 13))


def at(x, y):
    return Position(cell=EAST << 24 | NORTH << 16 | 8 * int(x // 24) + int(y // 24) + 1, origin=(x, y, 0))


def place(x, y):
    return f"0x{at(x, y).cell:08X} {x} {y} 0"


def point(x, y):
    return f"point {place(x, y)}"


def coordinates(x, y):
    return [(192 * EAST + x) / 240 - 101.95, (192 * NORTH + y) / 240 - 101.95, 0]


class Field(Rig):
    """Orla and Pell stand at (10, 10), and run at 9.5 m/s."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.wiretap = self.network.wiretap = Wiretap()
        self.orla, self.pell = (self.add(name.lower(), name)[0] for name in ("Orla", "Pell"))
        for each in (self.orla, self.pell):
            each.position = at(10, 10)
            self.server.operator.set_run_skill(each.name, 200)

    def write(self, *lines, kind="once", name="way"):
        text = "\n".join(["acfarm route 1", f"kind {kind}", "verified yes", *lines])
        (self.folder / f"{name}.route").write_text(text, encoding="utf-8")

    def import_nav(self, *waypoints):
        values = ["uTank2 NAV 1.2", 4, len(waypoints), *(value for each in waypoints for value in each)]
        (file := self.folder / "way.nav").write_text("\n".join(map(str, values)), encoding="utf-8")
        return self.request("route.import", file=str(file), skip_commands=True)

    def config(self, text="[accounts.orla]"):
        return replace(config_from(text), routes=str(self.folder))

    def begin(self, text="[accounts.orla]"):
        self.launch(self.config(text))
        self.run_for(0)
        self.run_until_ready(120)

    def run_route(self, wait=60):
        return self.one("route.run", target="orla", name="way", wait=wait)

    def corners(self, among):
        """Those that Orla has reported, in order."""
        stretches = self.wiretap.tracks[self.orla.guid].stretches
        reports = (each for stretch in stretches for each in stretch.reports)
        spots = (tuple(round(metres, 1) for metres in each.position.origin[:2]) for each in reports)
        return [spot for spot, _ in groupby(spot for spot in spots if spot in among)]

    def problem(self):
        self.run_until(lambda: self.account("orla")["play"]["problem"])
        return self.account("orla")["play"]["problem"]


def spot(character):
    return pytest.approx(character.position.origin[:2], abs=0.05)


@pytest.fixture
def field(tmp_path):
    rig = Field(tmp_path)
    yield rig
    rig.discard()
    assert not rig.failures


def test_a_group_runs_a_route_once_and_stops_a_metre_apart(field):
    field.write(point(10, 10), point(40, 10), "pause 5", point(40, 40))
    field.begin("[accounts.orla]\n[accounts.pell]")
    field.server.operator.set_run_skill("Pell", 55)
    began, results = field.now, field.must("route.run", target="all", name="WAY", wait=60)
    assert [each["detail"] for each in results] == ["came to the end of way"] * 2
    field.run_for(0.5)
    assert field.now - began > 5 + 59 / 9.5
    assert [spot(field.orla), spot(field.pell)] == [(40, 40), (40, 39)]


def test_a_finished_run_is_not_run_again_after_a_restart(field):
    field.write(*(point(*each) for each in SQUARE))
    field.begin()
    assert field.run_route()["ok"]
    field.stop()
    field.begin()
    field.run_for(10)
    assert field.corners(SQUARE) == list(SQUARE)


@pytest.mark.parametrize(
    ("kind", "order"), [("circular", [0, 1, 2, 3, 4, 0, 1, 2]), ("linear", [0, 1, 2, 3, 4, 3, 2, 1, 0, 1])]
)
def test_a_configured_route_goes_round_or_back_and_forth(field, kind, order):
    field.write(*(point(*each) for each in SQUARE), kind=kind)
    field.begin('[accounts.orla]\nroute = "way"')
    field.run_for(30)
    assert field.corners(SQUARE)[: len(order)] == [SQUARE[each] for each in order]
    assert field.account("orla")["play"] == {
        "duty": "route",
        "action": "move",
        "problem": None,
        "waiting": None,
    }


def test_after_a_relog_on_the_way_back_it_goes_on_backwards(field):
    line = (10, 10), (100, 10), (100, 100)
    field.write(*(point(*each) for each in line), kind="linear")
    field.begin('[accounts.orla]\nroute = "way"')
    field.run_until(lambda: field.orla.position.origin[1] == 100)
    field.run_for(2)
    field.must("down", target="orla", wait=60)
    field.must("up", target="orla", wait=60)
    field.run_until(lambda: field.orla.position.origin[0] == 10)
    assert field.corners(line) == [line[each] for each in (0, 1, 2, 1, 0)]


def test_after_a_death_it_goes_on_from_the_lifestone_that_the_route_passes(field):
    field.server.operator.place(Lifestone(position=at(31, 11)))
    field.write(point(10, 10), point(30, 10), f'lifestone "Life Stone" at {place(31, 11)}', point(180, 10))
    field.begin()
    reply = field.submit("route.run", target="orla", name="way", wait=120)
    field.run_until(lambda: field.orla.position.origin[0] > 100)
    field.server.operator.kill("Orla")
    field.run_until(lambda: field.orla.position.origin[0] < 35)
    field.run_until(lambda: reply, 60)
    assert result_of(reply[0])["results"][0]["ok"]
    field.run_for(1)
    assert spot(field.orla) == (180, 10)


def test_after_a_death_far_from_the_route_it_stays_and_says_so(field):
    field.write(point(10, 10), point(180, 10))
    field.begin('[accounts.orla]\nroute = "way"')
    field.run_for(3)
    field.server.operator.kill("Orla")
    assert "does not come within 5 m" in field.problem()


def test_a_stop_holds_even_where_the_next_point_is_near_and_ends_the_wait(field):
    field.write(point(10, 10), point(30, 10), 'stop "a pit"', point(30, 10), point(33, 10), point(60, 10))
    field.begin()
    for _ in range(2):
        result = field.run_route()
        assert (result["ok"], result["detail"]) == (False, "stored, but a pit")
        assert spot(field.orla) == (30, 10)


@pytest.mark.parametrize("kind", ["once", "circular", "linear"])
@pytest.mark.parametrize("lines", [(), ("pause 0",), (point(10, 10),), ('stop "at once"', point(12, 10))])
def test_a_route_that_leads_nowhere_moves_nobody(field, kind, lines):
    field.write(*lines, kind=kind)
    field.begin('[accounts.orla]\nroute = "way"')
    with capture_logs() as logs:
        field.run_for(3)
    assert (spot(field.orla), logs) == ((10, 10), [])


def test_a_wait_ends_with_its_time_or_another_command(field):
    field.write(point(10, 10), point(180, 10))
    field.begin()
    assert field.run_route(wait=2)["detail"] == "stored, but still on its way after 2 s"
    reply = field.submit("route.run", target="orla", name="way", wait=60)
    field.run_for(1)
    field.must("halt", target="orla")
    field.run_until(lambda: reply, 1)
    assert result_of(reply[0])["results"][0]["detail"] == "another command has taken the route's place"


def test_a_missing_or_damaged_file_is_the_duties_problem_until_a_reload_finds_it_sound(field):
    text = '[accounts.orla]\nroute = "way"'
    field.begin(text)
    assert field.problem().startswith('there is no route "way" in ')
    field.write("point")
    field.submit_reload(field.config(text))
    field.run_for(1)
    assert field.problem().endswith("way.route: line 4: the line ends before the cell")
    field.write(point(10, 10), point(30, 10))
    field.submit_reload(field.config(text))
    field.run_for(10)
    assert (spot(field.orla), field.account("orla")["play"]["problem"]) == ((30, 10), None)


@pytest.mark.parametrize(
    ("command", "arguments", "error"),
    [
        ("route.run", {"target": "all", "name": "rund"}, 'did you mean "round"'),
        ("route.run", {"target": "all", "name": "round", "wait": 5}, "has no end to wait for"),
        ("route.run", {"target": "all", "name": "empty"}, "is empty"),
        ("route.show", {"name": "../round"}, "there is no route"),
        ("route.import", {"file": "way.nav"}, "must be an absolute path"),
        ("route.record", {"account": "orla", "who": "Pell", "name": "../up"}, "cannot hold /"),
        ("route.save", {"name": "round"}, "is not being recorded"),
    ],
)
def test_a_bad_request_changes_nothing(field, command, arguments, error):
    field.write(point(10, 10), point(12, 10), kind="circular", name="round")
    field.write(name="empty")
    field.launch(field.config())
    with pytest.raises(RequestError, match=error) as refusal:
        field.request(command, **arguments)
    assert (refusal.value.code, field.account("orla")["holds"]) == (BAD_REQUEST, [])


def test_an_imported_route_talks_and_takes_its_portal_sends_no_chat_and_stops_indoors(field):
    cellar = Position(cell=0x01C70100, origin=(0, -10, 0))
    field.server.operator.place(Npc(position=at(31, 12), name="Warden", says="Mind the step."))
    field.server.operator.place(Portal(position=at(55, 10), name="Cellar", destination=cellar))
    field.begin("[accounts.orla]\n[accounts.pell]")
    field.import_nav(
        *([0, *coordinates(x, 10), 0] for x in (12, 30)),
        *([4, 0, 0, 0, 0, text] for text in ("hello", "/tell Pell, hello", "/mt use Lever", "@pop")),
        [7, 0, 0, 0, 0, "Warden", 37, True, *coordinates(31, 12)],
        [0, *coordinates(50, 10), 0],
        [6, 0, 0, 0, 0, "Cellar", 14, True, *coordinates(55, 10)],
        [0, (192 + 2) / 240 - 101.95, (192 * 0xC7 - 10) / 240 - 101.95, 0, 0],
    )
    heard = []
    field.feed.listen(heard.append)
    assert "for outdoors only" in field.run_route()["detail"]
    assert (field.orla.position.cell, spot(field.orla)) == (cellar.cell, (0, -10))
    texts = [each["data"]["text"] for each in heard if "text" in each["data"]]
    assert [text for text in texts if "portal" not in text] == ["Mind the step."]


def test_a_recording_goes_on_until_it_can_be_saved(field):
    field.write(*(point(*each) for each in SQUARE[:3]))
    field.write(*(point(*each) for each in SQUARE[2:]), name="back")
    field.begin("[accounts.orla]\n[accounts.pell]")
    field.must("route.record", account="pell", who="orla", name="Back")

    def refusal(**arguments):
        return field.one("route.save", name="back", **arguments)["detail"]

    assert refusal().startswith("Orla has not moved")
    field.run_route()
    assert "Orla is 42 m from there" in refusal(kind="circular")
    field.must("route.run", target="orla", name="back", wait=60)
    assert "--force replaces it" in refusal(kind="circular")
    field.must("route.save", name="back", kind="circular", force=True)
    saved = field.request("route.show", name="back")
    assert (saved["kind"], saved["verified"], saved["metres"]) == ("circular", True, 120)
    assert [each["name"] for each in field.request("route.list")["routes"]] == ["back", "way"]
    field.run_for(3)
    assert not field.planner.bots["pell"].role.listens


def test_a_recording_has_the_npcs_and_lifestones_that_the_leader_used(field):
    field.server.operator.place(Npc(position=at(31, 12), name="Warden", says="Mind the step."))
    field.server.operator.place(Lifestone(position=at(31, 9)))
    field.write(point(10, 10), point(30, 10))
    field.begin("[accounts.orla]\n[accounts.pell]")
    field.must("route.record", account="pell", who="Orla", name="calls")
    field.run_route()
    for name in ("Warden", "Life Stone"):
        field.must("use", target="orla", what=name)
    field.must("route.save", name="calls")
    lines = field.request("route.show", name="calls")["lines"]
    visits = [line.partition(" at ")[0] for line in lines if not line.startswith("point")]
    assert visits == ['npc "Warden"', 'lifestone "Life Stone"']


def test_a_persons_way_is_recorded_with_its_door_and_portals_and_run_as_the_judge_wants(tmp_path):
    outing = Outing(plan=SHORT, followers=2)
    text = f'[accounts.orla]\nfollow = "{LEADER}"\n[accounts.pell]'
    outing.launch(replace(config_from(text), routes=str(tmp_path)))
    outing.run_for(0)
    outing.run_until(lambda: outing.live.status.ready and outing.person.idle)
    outing.must("route.record", account="orla", who=LEADER, name="mine")
    # The server does not relay the spot where a person stops, until the person moves again.
    end = outing.course.way[-1].spot
    outing.course.way += [Rest(2), Go(end._replace(x=end.x - 2))]
    outing.walk().must("route.save", name="mine")
    steps = RouteFolder(tmp_path).load("mine").steps
    assert [step.name for step in steps if hasattr(step, "name")] == ["Old Mine", "Door", "Surface"]

    outing.must("route.run", target="pell", name="mine", wait=120)
    track = outing.wiretap.tracks[outing.followers[1].guid]
    figures = Judge(outing.course.ground, outing.wiretap.doors).follower(
        track, outing.person.path, legal_speed(RUN), 0
    )
    outing.discard()
    assert (figures.mistakes, missed_targets(figures) - {"packets"}) == ([], {"lag"})
    # The target is for the full course. This one is mostly corners, and a route waits for no leader.
    assert figures.packets < 4.2


def test_an_imported_recall_spell_is_cast_by_whoever_can(field):
    [mage] = field.add("wyn", "Wyn", level=100, build="mage")
    [untied] = field.add("tarn", "Tarn", level=100, build="mage")
    mage.position = untied.position = at(10, 10)
    field.server.operator.tie("Wyn", Portal(position=at(50, 50), destination=at(100, 100)))
    field.begin("[accounts.orla]\n[accounts.wyn]\n[accounts.tarn]")
    primary_portal_recall = 48
    field.import_nav([2, 0, 0, 0, 0, primary_portal_recall], [0, *coordinates(110, 100), 0])
    field.must("route.run", target="wyn", name="way", wait=60)
    field.must("route.run", target="orla,tarn", name="way")
    field.run_for(60)
    assert spot(mage) == (110, 100)
    assert field.problem() == "the route recalls by a spell: knows no Primary Portal Recall spell"
    assert "Primary Portal Recall failed" in field.account("tarn")["play"]["problem"]
    assert [each.caster for each in field.world.cast_log] == ["Wyn", "Tarn"]
