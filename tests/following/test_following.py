"""Eight bots behind the person, through the whole farm."""

from itertools import groupby

import pytest

from farm.sim.link import NO_FAULTS
from farm.sim.world.geography import distance
from tests.following import cheats
from tests.following.course import FULL, SHORT
from tests.following.judge import ARRIVED_WITHIN, TruePath, missed_targets
from tests.following.outing import LOSSY, Outing


@pytest.fixture
def follow(logs):
    """Returns the outing when it is over."""
    outings = []

    def run(faults=NO_FAULTS, **options):
        outings.append(Outing(**options))
        return outings[-1].gather().walk(faults)

    yield run
    for outing in outings:
        outing.discard()
    assert [line for line in logs if line["event"] == "an owner raised"] == []


def test_eight_meet_every_target_on_a_clean_link(follow):
    outing = follow(plan=FULL)
    assert TruePath(outing.person.path).metres >= 700
    assert [(each.mistakes, missed_targets(each)) for each in outing.figures()] == [([], set())] * 8
    (door,) = outing.wiretap.doors.values()
    swings = [is_open for is_open, _ in groupby(is_open for _, is_open in door.changes)]
    assert swings.count(True) > 1, "no follower had to open the door"
    assert not outing.world.warnings


def test_eight_arrive_without_a_mistake_at_five_percent_loss(follow):
    assert [each.mistakes for each in follow(LOSSY, plan=FULL, by_mouse=True).figures()] == [[]] * 8


@pytest.mark.parametrize(
    ("cheat", "target"), [(cheats.cutting_corners, "into_wall"), (cheats.hurrying, "speed")]
)
def test_the_judge_fails_a_bot_that_cheats_though_the_server_takes_every_step(follow, cheat, target):
    with cheat():
        outing = follow(plan=FULL, followers=1)
    assert target in missed_targets(*outing.figures())
    assert distance(outing.followers[0].position, outing.leader.position) < ARRIVED_WITHIN
    assert not outing.world.warnings


def test_cells_that_keep_to_no_grid_are_not_taken_for_lost_reports(follow):
    (figures,) = follow(plan=SHORT._replace(off_the_grid=3), followers=1, by_mouse=True).figures()
    assert (figures.mistakes, figures.into_wall) == ([], 0)
