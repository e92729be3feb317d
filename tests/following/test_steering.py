"""What a user sees of followers on the move, and how they take commands."""

from math import hypot

import pytest

from tests.farm.metrics.test_collector import scrape, values
from tests.following.course import SHORT
from tests.following.outing import LEADER, Outing


@pytest.fixture
def outing(logs):
    """Orla and Pell in full run."""
    outing = Outing(plan=SHORT, followers=2).gather()
    outing.line.take(outing.course.way[:1])
    outing.run_until(lambda: outing.account("orla")["play"]["action"] == "move")
    yield outing
    outing.discard()
    assert [line for line in logs if line["log_level"] == "error"] == []


def test_a_halt_stops_a_run_within_a_second_and_auto_catches_up(outing):
    orla = outing.followers[0]
    outing.submit("halt", target="all")
    outing.run_for(1)
    stopped_at = orla.position
    assert outing.account("orla")["play"] == {"duty": None, "action": None, "problem": None, "waiting": None}
    outing.run_for(10)
    assert orla.position == stopped_at
    assert values(scrape(outing), "farm_session_actions_total", account="orla", outcome="interrupted") == [1]

    outing.must("auto", target="all")
    outing.run_for(10)
    assert orla.position != stopped_at
    assert 1 < values(scrape(outing), "farm_session_follow_distance_meters", account="orla")[0] < 4


def test_the_map_has_the_leader_ahead_and_the_trail_underfoot(outing):
    assert values(scrape(outing), "farm_session_duty", account="orla", duty="follow") == [1]
    outing.run_for(10)
    shown = outing.one("map", target="orla")
    things = {each["name"]: each for each in shown["objects"]}
    assert (things[LEADER]["kind"], things["Old Mine"]["kind"]) == ("leader", "portal")
    assert things["Pell"]["at"][0] < 0 < things[LEADER]["at"][0]
    (line,) = shown["lines"]
    assert line[0][0] < -15
    assert line[-1] == things[LEADER]["at"]
    assert hypot(*line[-1]) < 4
