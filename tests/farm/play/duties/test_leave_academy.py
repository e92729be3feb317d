"""New characters leave the Training Academy, judged by its walls and the clock."""

from dataclasses import replace

import pytest

from farm.play.arbiter import PlayState
from farm.play.duties.leave_academy import BUILT_IN_WAY, SCRIPT_TIMEOUT, TOKEN, moved_to
from farm.play.owners import PLAYING_OWNERS
from farm.play.role import AssignRole, Role
from farm.play.steps import Point, Route, Visit
from farm.sim.link import Faults
from farm.sim.settings import Settings
from farm.sim.world.geography import START
from farm.wire.chat import HearTell
from farm.wire.items import Give, ItemContained
from farm.wire.objects import Use, UseDone
from farm.wire.position import Position
from tests.following.ground import Spot
from tests.following.judge import Judge, crossing, legs_of
from tests.following.wiretap import Wiretap
from tests.sessions import ME, at_roster
from tests.steps import npc, wait_answering
from tests.surroundings import HOME, player, thing
from tests.virtual import config_from, hands

JONATHAN, THE_TOKEN = 0x70000001, 0x80000001
NEW = "leave_academy = true\n"


def spot(cell, x, y, landblock=0x8602):
    return Position(cell=landblock << 16 | cell, origin=(x, y, 0.005))


def characters(rig):
    return [rig.world.character(each["character"]["name"]) for each in rig.status["accounts"]]


def graduates(rig, within):
    rig.run_until_ready(within=60)
    everybody = characters(rig)
    rig.run_until(lambda: all(each.position.cell == START.cell for each in everybody), within)
    return everybody


def enrolled(rig, landblock=0x8602):
    rig.add("orla", "Orla")
    rig.server.operator.enrol("Orla", landblock)
    return rig


def walls_crossed(rig, legs):
    ends = [
        [Spot.within(wall.cell, *end)[1:3] for end in (wall.start, wall.end)]
        for wall in rig.world.terrain.walls
    ]
    return [leg for leg in legs for each in ends if crossing(leg, *each)]


def test_nine_new_characters_leave_by_the_open_door_and_can_then_recall(new_rig):
    rig = new_rig(settings=Settings(academy=True), faults=Faults(loss=0.05, delay=0.03))
    wiretap = rig.network.wiretap = Wiretap()
    everybody = graduates(rig.start(hands(9) + NEW), within=120)
    for each in everybody:
        legs = list(legs_of(wiretap.tracks[each.guid].stretches[0]))
        assert sum(leg.metres for leg in legs) > 15
        assert (walls_crossed(rig, legs), list(Judge(None, wiretap.doors).closed_doors(legs))) == ([], [])
        assert TOKEN not in {item.class_id for item in each.items.values()}
    rig.must("recall", target="h01", place="lifestone")
    assert {each["play"]["duty"] for each in rig.status["accounts"]} == {None}


def test_a_relog_on_the_way_in_another_towns_copy(rig):
    enrolled(rig, 0x7F03).start("[accounts.orla]\n" + NEW)
    orla = rig.world.character("Orla")
    rig.run_until(lambda: orla.position.origin[0] > 16)
    rig.must("down", target="orla", wait=30)
    assert orla.position.cell >> 16 == 0x7F03
    rig.must("resume", target="orla", wait=90)
    graduates(rig, within=30)


def test_a_way_that_was_recorded_in_one_copy_takes_the_place_of_the_built_in_one_in_another(rig, tmp_path):
    way = [(0xAD, 12.3, -28.5), (0xAD, 8, -30), (0xB4, 14.9, -30), (0xB1, 15.4, -30), (0xB0, 20, -24)]
    lines = [f"point 0x860201{cell:02X} {x} {y} 0" for cell, x, y in way]
    (tmp_path / "Mine.route").write_text("\n".join(["acfarm route 1", "kind once", "verified yes", *lines]))
    wiretap = rig.network.wiretap = Wiretap()
    config = replace(config_from('[accounts.orla]\nleave_academy = "mine"'), routes=str(tmp_path))
    enrolled(rig, 0x8C04).launch(config)
    rig.run_for(0)
    (orla,) = graduates(rig, within=30)
    reported = [each.position for each in wiretap.tracks[orla.guid].stretches[0].reports]
    assert (0x8C0401AD, (8, -30, 0)) in [(each.cell, each.origin) for each in reported]


def standing(position, *messages, way=True):
    bot = at_roster(owners=PLAYING_OWNERS).enter().feed(player(ME, position), *messages).forget()
    return bot.execute(AssignRole(Role(leave_academy=way)))


def jonathan(landblock=0x8602, guid=JONATHAN):
    return npc(guid, spot(0x01B0, 22.11, -19.14, landblock), "Jonathan", class_id=29324)


BESIDE_HIM = spot(0x01B0, 21, -21)


def test_a_character_that_is_elsewhere_has_nothing_to_do():
    bot = standing(HOME, way="the file is damaged").wait(5)
    assert (bot.sent(), bot[PlayState].duty) == ([], None)


def test_a_token_that_is_in_the_pack_is_handed_back_and_no_second_is_asked_for():
    bot = standing(
        BESIDE_HIM, jonathan(0x8603, 1), jonathan(), thing(THE_TOKEN, None, class_id=TOKEN, container=ME)
    )
    assert bot.sent() == [Give(receiver=JONATHAN, item=THE_TOKEN)]
    bot.feed(ItemContained(item=THE_TOKEN, container=JONATHAN)).wait(SCRIPT_TIMEOUT - 1)
    assert (bot.sent(), bot[PlayState].problem) == ([], None)


def test_an_answer_without_a_token_is_a_problem_and_is_not_asked_for_again_at_once():
    tell = HearTell(text="Take this.", sender="Jonathan", guid=JONATHAN, recipient=ME)
    bot = wait_answering(standing(BESIDE_HIM, jonathan()).feed(UseDone(), tell), 20)
    assert bot[PlayState].problem == "Jonathan gave no token; the character's packs may be full"
    assert (bot.sent(Use), bot.wait(15).sent(Use)) == ([Use(guid=JONATHAN)],) * 2


@pytest.mark.parametrize(
    ("position", "way", "problem"),
    [
        (BESIDE_HIM, True, "Jonathan is not in view at the end of the route Academy"),
        (spot(0x01AE, 8, -67), True, "the route Academy does not come within 5 m on the same ground"),
        (
            BESIDE_HIM,
            Route("meadow", "once", (Point(HOME),)),
            "the route meadow does not begin in the Training",
        ),
        (BESIDE_HIM, "mine.route: line 3 is damaged", "mine.route: line 3 is damaged"),
    ],
)
def test_where_the_way_is_not_known_the_character_stays_and_says_why(position, way, problem):
    bot = standing(position, way=way).wait(5)
    assert (bot.sent(), bot[PlayState].problem[: len(problem)]) == ([], problem)


def test_a_recorded_route_is_moved_to_the_copy_and_ends_where_it_leaves_the_academy():
    points = BUILT_IN_WAY.steps
    greeter, gone = Visit("npc", "Greeter", points[0].position), Visit("npc", "Jonathan", BESIDE_HIM, HOME)
    recorded = Route("mine", "circular", (points[0], greeter, *points[1:], gone, Point(HOME), points[0]))
    moved = moved_to(recorded, 0x7204)
    assert moved.kind == "once"
    assert [step.position for step in moved.steps] == [
        replace(step.position, cell=0x72040000 | step.position.cell & 0xFFFF) for step in points
    ]


def test_a_leg_through_an_unknown_cell_stays_without_reports_in_the_copy():
    first, second, *_ = BUILT_IN_WAY.steps
    moved = moved_to(Route("mine", "once", (first, replace(second, blind=True))), 0x7204)
    assert [step.blind for step in moved.steps] == [False, True]
