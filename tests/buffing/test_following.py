"""A buffer behind a leader."""

from math import dist

from farm.sim.world import builds
from farm.sim.world.geography import in_metres
from tests.buffing.party import buffs_of
from tests.following.course import SHORT
from tests.following.outing import LEADER, Outing


def test_a_follower_keeps_up_first_and_buffs_when_its_leader_rests(new_party):
    outing = new_party(Outing, plan=SHORT, followers=1)
    (orla,) = outing.followers
    orla.level = 150
    builds.outfit(orla, "mage", outing.world.take_object_guid)
    outing.start(f'[accounts.orla]\nfollow = "{LEADER}"\nbuff = {{ lines = ["attributes", "protections"] }}')
    outing.run_until(lambda: outing.person.idle and "focus" in buffs_of(orla))
    outing.line.take(outing.course.way)
    outing.run_for(3)
    outing.server.operator.age_enchantments("Orla", buffs_of(orla)["focus"][1] - 30)
    outing.run_for(6)
    assert buffs_of(orla)["focus"][1] > 1000, "a buff that cannot wait is renewed"
    assert len(buffs_of(orla)) < 5
    reasons = {each["reason"] for each in outing.one("buffs", target="orla")["missing"]}
    assert reasons == {f"Orla: keeping up with {LEADER}"}
    assert outing.one("snapshot", target="orla")["keeping_up"]
    outing.run_until(lambda: outing.person.idle, within=300)
    outing.run_until(lambda: len(buffs_of(orla)) == 14, within=90)
    assert dist(in_metres(orla.position), in_metres(outing.leader.position)) < 10


def test_a_follower_at_rest_shows_its_problem_under_the_duty_that_has_it(party):
    party.join("Orla", "mage", 'follow = "pell"\nbuff = { lines = ["strength"] }')
    party.join("Pell")
    party.operator.take("Orla", "Prismatic Taper")
    party.gather(None).run_for(15)
    assert party.account("orla")["play"] == {
        "duty": "buff",
        "action": None,
        "problem": "no Prismatic Tapers",
        "waiting": "waiting for Pell to move on",
    }
