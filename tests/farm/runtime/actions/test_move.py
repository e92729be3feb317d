"""The short approach."""

from itertools import pairwise

import pytest

from farm.runtime.actions.move import MAX_APPROACH
from farm.runtime.world.geography import distance, facing
from farm.runtime.world.position import PositionState
from farm.wire.login import PingRequest
from farm.wire.movement import AutonomousPosition, MotionKind, ReportStamps
from farm.wire.position import Position
from farm.wire.properties import PrivateInt
from tests.sessions import ME, ORLA, state_set
from tests.surroundings import HOME, at_home, east, go_to, moved, player, teleport


@pytest.mark.parametrize("kind", [MotionKind.GO_TO_OBJECT, MotionKind.GO_TO_POSITION])
def test_an_own_motion_of_type_6_or_7_is_an_order_to_walk(kind):
    bot = at_home().feed(go_to(east(8), kind=kind)).wait(15)
    assert 1.5 < distance(bot[PositionState].position, east(8)) <= 2


def test_the_longest_walk_is_one_small_step_a_second_and_ends_before_the_server_gives_up():
    bot, reports = at_home().feed(go_to(east(MAX_APPROACH), radius=0.6)), []
    for _ in range(14):
        reports += (sent := [each for each in bot.wait(1).sent() if each != PingRequest()])
        assert len(sent) <= 1
    assert {type(report) for report in reports} == {AutonomousPosition}
    assert {report.stamps for report in reports} == {ReportStamps(instance=1, server_control=1)}
    path = [HOME, *(report.position for report in reports)]
    assert max(distance(*step) for step in pairwise(path)) == pytest.approx(2)
    assert distance(path[-1], east(MAX_APPROACH)) <= 0.6
    assert path[-1].facing == pytest.approx(facing(1, 0))
    assert bot.wait(30).sent() == []


def test_a_walk_crosses_into_the_next_landblock():
    bot = at_home(player(ME, east(105))).feed(go_to(east(113))).wait(5)
    assert [report.position.cell for report in bot.sent(AutonomousPosition)] == [
        0xA9B4003C,
        *[0xAAB40004] * 2,
    ]


def test_a_walk_indoors_uses_only_cells_where_something_stands():
    start, goal = (
        Position(cell=0x016C01BC, origin=(49, -31, 0)),
        Position(cell=0x016C01BD, origin=(49, -40, 0)),
    )
    reports = at_home(player(ME, start)).feed(go_to(goal, radius=0.6)).wait(9).sent(AutonomousPosition)
    assert (reports[0].position.cell, reports[-1].position.cell) == (start.cell, goal.cell)
    assert reports[-1].position.origin == (49, -39.5, 0)


@pytest.mark.parametrize(
    "order",
    [go_to(east(MAX_APPROACH + 1)), go_to(east(1)), go_to(east(8), guid=ORLA), go_to(east(8), instance=0)],
    ids=["too far", "there already", "another's", "stale"],
)
def test_an_order_that_is_not_walked(order):
    assert at_home().feed(order).wait(20).sent() == []


def test_nothing_is_reported_in_portal_space_and_the_walk_is_not_resumed():
    bot = at_home().feed(go_to(east(8)), *teleport(HOME), go_to(east(8))).wait(5).feed(state_set())
    assert bot.wait(5).sent(AutonomousPosition) == []


@pytest.mark.parametrize("mishap", [moved(ME, east(-1), force_stamp=1), PrivateInt(key=43, value=1)])
def test_being_put_back_or_dying_ends_the_walk(mishap):
    assert at_home().feed(go_to(east(8)), mishap).wait(5).sent() == []
