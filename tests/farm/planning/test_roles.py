"""Who gets which role, from the config and from `follow`, `stay`, `halt` and `auto`."""

import pytest

from farm.control.protocol import RequestError
from farm.play.arbiter import PlayState
from farm.play.role import Role
from tests.virtual import hands

BEHIND_H02 = hands(4, fellowships=1) + 'follow = "h02"\n'


def role(rig, label):
    """The role that the account itself reports."""
    return rig.planner.bots[label].snapshot[PlayState].role


def leaders(rig):
    return {label: each.leader for label in rig.planner.bots if (each := role(rig, label).follow)}


def settled(rig, config):
    rig.start(config).run_until_ready(within=120)
    rig.run_for(1)
    return rig


def test_followers_share_their_leaders_trail_in_the_configs_order_and_the_leader_feeds_it(rig):
    settled(rig, BEHIND_H02)
    (trail,) = role(rig, "h02").listens
    assert (trail.leader, role(rig, "h02").follow) == (rig.planner.bots["h02"].name, None)
    following = [role(rig, label).follow for label in ("h01", "h03", "h04")]
    assert [(each.trail, each.rank) for each in following] == [(trail, 0), (trail, 1), (trail, 2)]


def test_the_file_closes_up_behind_an_account_that_is_not_wanted_and_a_relog_brings_the_role_back(rig):
    trail = role(settled(rig, BEHIND_H02), "h01").follow.trail
    rig.must("down", target="h01", wait=30)
    assert role(rig, "h03").follow.rank == 0
    rig.must("resume", target="h01", wait=30)
    rig.run_for(1)
    assert (role(rig, "h01").follow.trail, role(rig, "h03").follow.rank) == (trail, 1)


def test_a_character_does_not_follow_its_own_name_even_before_the_farm_knows_it(rig):
    rig.add("orla", "Orla Venn")
    rig.add("pell", "Pell Mell")
    rig.always.append(lambda: pytest.fail("follows itself") if role(rig, "orla").follow else None)
    settled(rig, 'follow = "orla venn"\n[accounts.orla]\n[accounts.pell]')
    assert role(rig, "orla").listens == (role(rig, "pell").follow.trail,)


def test_a_leader_who_has_never_played_is_the_duties_problem(rig):
    settled(rig, hands(1) + 'follow = "main"\n[accounts.main]\nonline = "manual"')
    problem = "main has not been in the world yet"
    assert rig.account("h01")["play"] == {
        "duty": "follow",
        "action": None,
        "problem": problem,
        "waiting": None,
    }
    assert rig.status["ready"]


def test_commands_replace_the_configs_duties_across_a_restart_until_auto(rig):
    settled(rig, BEHIND_H02)
    assert rig.one("follow", target="h01", who="My Main")["detail"] == "follows My Main"
    rig.must("halt", target="h03")
    rig.must("stay", target="h04")
    rig.stop()
    assert leaders(settled(rig, BEHIND_H02)) == {"h01": "My Main"}
    assert [hold["what"] for each in rig.status["accounts"] for hold in each["holds"]] == [
        "follows My Main by `farm follow`",
        "halted by `farm halt`",
        "stands after `farm stay` or a route's end",
    ]
    rig.must("auto", target="all")
    rig.run_for(0.1)
    assert leaders(rig) == dict.fromkeys(("h01", "h03", "h04"), rig.planner.bots["h02"].name)


def test_a_stopped_follower_keeps_the_trail_and_a_trail_that_nobody_has_is_forgotten(rig):
    settled(rig, hands(1)).must("follow", target="h01", who="My Main")
    rig.run_for(0.1)
    trail = role(rig, "h01").follow.trail
    rig.must("stay", target="h01")
    rig.must("halt", target="h01")
    assert role(rig, "h01") == Role(listens=(trail,))
    rig.must("auto", target="h01")
    rig.must("follow", target="h01", who="My Main")
    rig.run_for(0.1)
    assert role(rig, "h01").follow.trail is not trail


def test_a_second_halt_is_not_held_back_as_a_repeat(rig):
    began = settled(rig, BEHIND_H02).now
    for command in ("halt", "auto", "halt"):
        rig.must(command, target="h01")
    assert role(rig, "h01").follow is None
    assert rig.now - began < 1


def test_a_leader_within_the_target_leads_and_a_circle_is_refused(rig):
    results = settled(rig, hands(2)).must("follow", target="all", who="h01")
    assert [each["detail"] for each in results] == ["leads, and keeps its own duties", "follows h01"]
    assert rig.one("follow", target="h01", who="h01")["detail"] == "it cannot follow itself"
    refused = rig.one("follow", target="h01", who=rig.planner.bots["h02"].name)
    assert refused["detail"] == "then h02, h01 follow each other in a circle; first use `farm stay h02`"


def test_a_circle_that_auto_closes_stops_those_in_it(rig):
    settled(rig, BEHIND_H02).must("stay", target="h01")
    rig.must("follow", target="h02", who="h01")
    rig.must("auto", target="h01")
    rig.run_for(0.1)
    assert leaders(rig).keys() == {"h03", "h04"}
    assert rig.account("h02")["play"]["problem"] == "h01, h02 follow each other in a circle"


@pytest.mark.parametrize(
    ("who", "words"), [("h1", 'did you mean "h01"'), ("Ma\x1bin", "who: "), ("A" * 500, "characters long")]
)
def test_what_can_be_nobodys_name_is_refused(rig, who, words):
    with pytest.raises(RequestError, match=words):
        rig.start(hands(1)).request("follow", target="all", who=who)


def test_a_halted_vassal_swears_no_declared_oath_until_auto(rig):
    rig.start(hands(2) + '[allegiances.house]\nmonarch = "h01"\nvassals = { h01 = ["h02"] }')
    rig.must("halt", target="h02")
    rig.run_for(30)
    (house,) = rig.status["allegiances"]
    assert house["missing"] == [{"who": "h02", "reason": "it is halted; `farm auto` ends that"}]
    rig.must("auto", target="h02")
    rig.run_until(lambda: rig.status["allegiances"][0]["sworn"])
