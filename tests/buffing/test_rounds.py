"""Rounds of buffs that a user or a behaviour asks for."""

from dataclasses import replace

import pytest

from farm.cli.views.magic import render_buffs
from farm.model.buff_lines import CASTING
from farm.model.events import RoundEnded
from farm.sim.world.geography import shifted
from tests.buffing.party import buffs_of


@pytest.fixture
def shop(party):
    """Orla has no duty. Wren is somebody else's."""
    party.join("Orla", "mage")
    party.join("Wren", keys=None)
    party.gather(None).visitor("Wren")
    party.run_for(1)
    return party


def ended(party):
    return [RoundEnded(**each.data) for each in party.history("round_ended")]


def test_a_round_is_estimated_cast_and_reported(shop):
    asked = {"target": "orla", "on": "wren", "lines": "Strength, renewals,banes"}
    guess = shop.one("buff", dry_run=True, **asked)
    assert guess["detail"] == "would cast 12 buffs on Wren, in about 1m 35s"
    assert shop.one("buffs", target="orla")["rounds"] == []
    assert shop.one("buff", **asked)["round"] == guess["round"]
    assert shop.one("buff", **asked)["detail"] == "Wren is being buffed already"
    shop.run_until(lambda: len(buffs_of(shop.members["Wren"])) == 2, within=60)
    shop.run_for(1.5)
    listed = shop.one("buffs", target="orla")
    assert [(each["on"], each["done"]) for each in listed["rounds"]] == [("Wren", 2)]
    assert {each["line"] for each in listed["active"]} == set(CASTING)
    assert len(render_buffs([listed]).renderables) == 5
    shop.run_until(lambda: ended(shop), within=60)
    assert ended(shop) == [RoundEnded("Wren", "done", 4, 12, "it wears nothing that a bane can reach")]
    assert [level for level, _ in buffs_of(shop.members["Wren"]).values()] == [7] * 4
    shop.run_for(5)
    assert shop.account("orla")["play"] == {"duty": None, "action": None, "problem": None, "waiting": None}


@pytest.mark.parametrize(
    ("command", "arguments", "detail"), [("buffs.cancel", {"on": "wren"}, ""), ("halt", {}, "halted")]
)
def test_a_round_can_be_ended(shop, command, arguments, detail):
    shop.must("buff", target="orla", on="Wren")
    shop.run_until(shop.casts)
    shop.must(command, target="orla", **arguments)
    shop.run_for(10)
    assert [(each.outcome, each.detail) for each in ended(shop)] == [("cancelled", detail)]
    assert len(shop.casts()) == 1


def test_a_beginners_many_reasons_are_given_in_brief(party):
    party.join("Orla", "soldier", spells=["Armor Self I"], skills={"life_magic": 200}, items={"Wand": 1})
    party.operator.configure(replace(party.server.settings, needs_components=False))
    party.gather(None).must("buff", target="orla", on="Orla", lines="attributes, armor")
    party.run_until(lambda: ended(party), within=30)
    reasons = "knows no Focus spell; knows no Willpower spell; and 4 more reasons"
    assert ended(party) == [RoundEnded("Orla", "done", 1, 7, reasons)]


def test_a_round_gives_up_on_somebody_who_has_gone(shop):
    shop.must("buff", target="orla", on="Wren")
    shop.operator.teleport("Wren", shifted(shop.members["Orla"].position, 0, 120, 0))
    assert 20 <= shop.run_until(lambda: ended(shop)) < 26
    assert (ended(shop)[0].outcome, ended(shop)[0].done) == ("left", 0)


def test_a_round_fails_when_the_caster_cannot_go_on(shop):
    shop.must("buff", target="orla", on="Wren")
    shop.run_until(shop.casts)
    shop.operator.take("Orla", "Wand")
    shop.run_until(lambda: ended(shop), within=70)
    assert (ended(shop)[0].outcome, ended(shop)[0].detail) == ("failed", "no wand, orb or staff to cast with")


def test_a_round_that_cannot_begin_is_refused_with_the_reason(shop):
    def refusal(command="buff", **arguments):
        result = shop.one(command, target="orla", **arguments)
        return not result["ok"] and result["detail"]

    assert refusal(on="Nobody") == "Nobody is not in view"
    assert refusal(on="Wren", lines="strenght").startswith("'strenght' is no line of buffs")
    assert refusal(on="Wren", lines=",") == "there is nothing to cast"
    assert refusal("buffs.cancel", on="Wren") == "Wren is not being buffed"
    shop.operator.take("Orla", "Wand")
    shop.run_for(1)
    assert refusal(on="Wren") == "no wand, orb or staff to cast with"
    shop.operator.take("Orla", "Prismatic Taper")
    shop.run_for(1)
    assert refusal(on="Wren") == "no Prismatic Tapers"
