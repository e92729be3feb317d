"""The judge, on tracks that are made to be right or wrong in one way."""

from dataclasses import replace
from itertools import pairwise

import pytest

from farm.sim.world.terrain import Wall
from tests.following.course import DUNGEON, MEADOW, corridors
from tests.following.ground import Ground, Spot
from tests.following.judge import Judge, legal_speed, missed_targets
from tests.following.person import Footprint
from tests.following.wiretap import DoorRecord, Report, Stretch, Track

SPEED = 5
FLOORS, _ = corridors("EESS")
GROUND = Ground(lambda *_: 0, FLOORS)
WAY = [(x, -10) for x in range(10, 30, 2)] + [(30, -y) for y in range(10, 31, 2)]
"""40 m, round one corner."""


def place(x, y, cell=DUNGEON):
    return GROUND.position(Spot.within(cell, x, y), heading=1.5708)


def path_of(way, cell=DUNGEON):
    fine = [(x + (u - x) * n / 8, y + (v - y) * n / 8) for (x, y), (u, v) in pairwise(way) for n in range(8)]
    return [[Footprint(1 + n / 4 / SPEED, Spot.within(cell, *at)) for n, at in enumerate([*fine, way[-1]])]]


def track_of(way=WAY, speed=SPEED, lag=2, cell=DUNGEON):
    places, now = [place(*each, cell) for each in way], 1 + lag
    reports = [Report(now, places[0], running=True)]
    for position in places:
        now += Spot.of(position).metres_to(Spot.of(reports[-1].position)) / speed
        reports.append(Report(now, position))
    reports += [Report(now, places[-1], running=False), Report(now, places[-1])]
    return Track(
        [Stretch(Report(0, places[0]), teleported=False, reports=reports)], [at for at, *_ in reports]
    )


def judged(track, doors=(), ground=GROUND, path=None):
    return Judge(ground, dict(enumerate(doors))).follower(track, path or path_of(WAY), SPEED, rank=0)


def mistakes(*arguments):
    return [each.split(":")[0].split(" at ")[0] for each in judged(*arguments).mistakes]


@pytest.mark.parametrize(("run", "speed"), [(0, 4), (200, 9.5)])
def test_the_legal_speed_is_that_of_the_recordings(run, speed):
    assert legal_speed(run) == speed


def test_a_follower_in_the_leaders_footprints_meets_every_target():
    figures = judged(track_of())
    assert (figures.mistakes, missed_targets(figures)) == ([], set())
    assert (figures.speed, figures.lag, figures.off_path) == pytest.approx((1, 2, 0), abs=0.06)


def test_a_cut_corner_is_measured_into_the_wall_though_both_its_ends_are_on_the_path():
    figures = judged(track_of([(10, -10), (24, -10), (30, -16), (30, -30)]))
    assert missed_targets(figures) == {"into_wall", "off_path"}
    assert figures.into_wall == pytest.approx(3 - 10 / 6, abs=0.1)


def test_a_wall_outdoors_is_measured_from_its_nearer_end():
    ground = Ground(lambda *_: 0, walls=[Wall(cell=MEADOW, start=(21, 9), end=(21, 15))])
    way = [(x, 10) for x in range(10, 30, 2)]
    assert judged(track_of(way, cell=MEADOW), (), ground, path_of(way, MEADOW)).into_wall == pytest.approx(1)


@pytest.mark.parametrize(
    ("track", "target"), [(track_of(speed=1.06 * SPEED), "speed"), (track_of(lag=3.7), "lag")]
)
def test_a_small_excess_is_noticed(track, target):
    assert missed_targets(judged(track)) == {target}


def test_standing_still_saves_up_no_time_for_a_leap():
    leap = Stretch(Report(0, place(10, -10, MEADOW)), False, [Report(60, place(50, -10, MEADOW))])
    assert judged(Track([leap])).speed == pytest.approx(40 / 5 / SPEED)


def test_a_report_while_standing_is_noticed():
    track = track_of()
    track.stretches[0].reports.append(Report(20, place(*WAY[-1])))
    assert missed_targets(judged(track)) == {"idle_reports"}


def test_every_datagram_counts_against_the_packets():
    track = track_of()
    track.datagrams *= 2
    assert missed_targets(judged(track)) == {"packets"}


@pytest.mark.parametrize("cell", [DUNGEON, DUNGEON + 50, DUNGEON & 0xFFFF0000 | 1])
def test_a_cell_that_does_not_hold_the_point_is_a_mistake(cell):
    track = track_of()
    reports = track.stretches[0].reports
    reports[6] = reports[6]._replace(position=replace(reports[6].position, cell=cell))
    assert mistakes(track) == ["wrong cell"]


@pytest.mark.parametrize(("open_from", "found"), [(2, []), (0, ["closed door"]), (6, ["closed door"])])
def test_a_door_must_be_open_at_the_moment_of_passing(open_from, found):
    door = DoorRecord(place(21, -10), [(open_from, True), (open_from + 4, False)])
    assert mistakes(track_of(), [door]) == found


def test_stopping_short_or_landing_elsewhere_is_a_mistake():
    assert mistakes(track_of(WAY[:-2])) == ["not arrived"]
    track = track_of()
    track.stretches.append(Stretch(Report(20, place(5, 5, MEADOW)), teleported=True, reports=[]))
    assert mistakes(track) == ["wrong portal", "not arrived"]
