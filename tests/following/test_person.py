"""The person and the course are what the figures take them for."""

from contextlib import closing
from itertools import pairwise
from statistics import median

import pytest

from farm.sim.server import Server
from farm.sim.udp import PracticeServer
from farm.transport.handshake import Credentials
from tests.following.course import SHORT, Course
from tests.following.ground import Spot
from tests.following.judge import Judge, TruePath, legal_speed
from tests.following.lines import UdpLine
from tests.following.outing import RUN, Outing
from tests.following.person import Person


@pytest.fixture(scope="module", params=["keys", "mouse"])
def walked(request):
    outing = Outing(plan=SHORT, followers=0, by_mouse=request.param == "mouse")
    outing.run_until(lambda: outing.person.idle)
    return outing.walk()


def test_the_person_keeps_to_the_rules_that_followers_are_judged_by(walked):
    course, path = walked.course, walked.person.path
    track = walked.wiretap.tracks[walked.leader.guid]
    figures = Judge(course.ground, walked.wiretap.doors).follower(track, path, legal_speed(RUN), rank=0)
    assert figures.mistakes == []
    paces = [a.spot.metres_to(b.spot) / (b.at - a.at) for each in path for a, b in pairwise(each)]
    assert (median(paces), max(paces)) == pytest.approx([legal_speed(RUN)] * 2, rel=0.01)
    for stretch, portal in zip(path[1:], course.portals, strict=True):
        assert stretch[0].spot.metres_to(Spot.of(portal.destination)) < 0.01
    assert max(course.ground.depth_in_wall(each.spot) for each in path[1]) == 0
    assert TruePath(path).metres > 100


def test_the_person_reports_a_position_only_after_a_second_or_on_new_ground(walked):
    ground = walked.course.ground
    for stretch in walked.wiretap.tracks[walked.leader.guid].stretches:
        footing = ground.under(Spot.of(stretch.start.position))[1:]
        for before, report in pairwise([stretch.start, *stretch.reports]):
            if report.running is None:
                footing, footing_before = ground.under(Spot.of(report.position))[1:], footing
                assert footing != footing_before or report.at - before.at >= 1


def test_the_person_also_plays_over_loopback():
    course, server = Course(SHORT), Server()
    character = server.world.add_character(server.world.add_account("wren", "turnip"), "Wren")
    character.position, start = course.start, Spot.of(course.start)
    person = Person(Credentials("wren", "turnip"), course.ground, legal_speed(RUN))
    with PracticeServer(server) as practice, closing(UdpLine(practice.port, person)) as line:
        line.run_until(lambda: person.idle, within=30)
        line.take(course.way[:1])
        line.run_until(lambda: Spot.of(character.position).metres_to(start) > 1, within=30)
    heard = Spot.of(character.position)
    assert TruePath(person.path).nearest(heard)[0] < 0.01
