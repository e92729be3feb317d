"""The duty `buff`, judged by the practice server's state."""

from dataclasses import replace
from functools import partial
from statistics import quantiles

import pytest

from farm.model.buff_lines import BANES, CASTING, GROUPS
from farm.runtime.login.lifecycle import Disconnect
from farm.runtime.social.fellowship import Dismiss
from farm.sim.play import effects
from farm.sim.world.geography import shifted
from farm.wire.buffer import Direction
from farm.wire.magic import CastTargetedSpell, Enchantment
from farm.wire.objects import UseDone
from tests.buffing.party import SPELLS, buffs_of, line_of
from tests.buffing.shift import Shift
from tests.portal_dat import STRENGTH_SELF, dat, spell, tables
from tests.virtual import carries, config_from

TWO = 'buff = { lines = ["strength", "armor"] }'
SIX = 'buff = { lines = ["attributes"] }'
SKILLED = dict.fromkeys(("creature_enchantment", "life_magic", "item_enchantment"), 390)


def test_a_round_begins_with_the_casters_own_magic_and_gives_each_what_suits_it(party):
    orla, pell = party.join("Orla", "mage", "buff = true", level=100), party.join("Pell", "archer")
    casts = party.gather().run_until_quiet().casts()
    assert list(dict.fromkeys(line_of(each.spell) for each in casts))[:7] == list(CASTING)
    targets = [each.target for each in casts]
    assert targets == sorted(targets)
    assert {"war_magic_mastery", "hermetic_link", *BANES} <= buffs_of(orla).keys()
    assert {"missile_weapon_mastery", "swift_killer", "armor"} <= buffs_of(pell).keys()
    assert buffs_of(pell).keys().isdisjoint({"war_magic_mastery", "heart_seeker", *BANES})
    assert {level for each in (orla, pell) for level, _ in buffs_of(each).values()} == {7}
    assert party.missing("orla") == party.missing("pell") == {}
    assert party.count_missing("pell") == 0


def test_a_caster_with_200_mana_finishes_a_round_of_level_7_and_never_dawdles(party):
    orla = party.join("Orla", "mage", "buff = true", skills=dict.fromkeys(SKILLED, 380), level=60)
    party.operator.set_attribute("Orla", "self", 150)
    party.operator.set_attribute("Orla", "mana", 160)
    done, gaps = [], []

    def down(data, _port):
        done[:] = [party.now] if carries(data, UseDone, Direction.TO_CLIENT) else done

    def up(data, _port):
        if done and carries(data, CastTargetedSpell, Direction.TO_SERVER):
            gaps.append(party.now - done.pop())

    party.network.drop_down, party.network.drop_up = down, up
    party.gather(None).run_until_quiet()
    assert orla.max_vitals.mana == 200
    assert party.missing("orla") == {}
    assert {level for level, _ in buffs_of(orla).values()} == {7}
    assert len(gaps) > len(party.casts()) > 35
    assert quantiles(gaps, n=20)[-1] < 0.1
    assert party.casts("no_mana") == []


def test_two_buffers_share_the_work_and_repeat_nothing(party):
    for name in "Orla", "Pell":
        party.join(name, "mage", SIX, skills=SKILLED)
    for name in "Ivo", "Kell":
        party.join(name)
    party.gather().run_until_quiet()
    assert list(party.tally().values()) == [1] * 24
    assert 10 <= sum(each.caster == "Orla" for each in party.casts()) <= 14


def test_a_weak_buffer_leaves_the_work_to_a_strong_one_until_that_has_gone(party):
    party.join("Orla", "mage", TWO, skills=SKILLED)
    party.join("Pell", "mage", TWO, level=20)
    ivo = party.join("Ivo")
    party.gather().run_until_quiet()
    assert [level for level, _ in buffs_of(ivo).values()] == [7, 7]
    assert party.tally()["Ivo", "strength"] == 1
    party.must("down", target="orla", wait=30)
    party.operator.age_enchantments("Ivo", 3400)
    since = party.now
    party.run_until_quiet()
    assert [each.caster for each in party.casts(since=since)] == ["Pell", "Pell"]


def test_a_halted_buffer_is_not_waited_for(party):
    party.join("Orla", "mage", SIX, skills=SKILLED)
    party.join("Pell", "mage", SIX, level=20)
    party.join("Ivo")
    party.gather().run_until(party.casts)
    party.must("halt", target="orla")
    party.run_for(6)
    assert set(party.missing("ivo").values()) == {"waiting for Pell to cast it"}


def test_a_buff_is_renewed_at_its_time_and_a_relog_costs_nothing(party):
    party.join("Orla", "mage", TWO, skills=SKILLED)
    pell = party.join("Pell")
    party.gather().run_until_quiet()
    party.operator.age_enchantments("Pell", 3150)
    since = party.now
    for label in "pell", "orla":
        party.command(label, Disconnect())
        party.run_for(25)
    party.run_until(lambda: party.live.status.ready and buffs_of(pell)["strength"][1] < 310, within=200)
    assert party.casts(since=since) == []
    party.run_for(30)
    assert party.tally(since) == {("Pell", "strength"): 1, ("Pell", "armor"): 1}


def test_buffs_that_last_less_than_renew_are_renewed_at_half_their_time(party, monkeypatch):
    def shortened(**record):
        return Enchantment(**record | {"duration": 600})

    monkeypatch.setattr(effects, "Enchantment", shortened)
    orla = party.join("Orla", "mage", 'buff = { lines = ["strength"], renew = "15m" }', skills=SKILLED)
    party.gather().run_until(party.casts)
    party.run_for(280)
    assert len(party.casts()) == 1
    party.run_for(60)
    assert (len(party.casts()), "strength" in buffs_of(orla)) == (2, True)


def test_a_buff_that_the_server_rates_lower_than_the_table_is_not_cast_again(party, tmp_path):
    path = tmp_path / "client_portal.dat"
    path.write_bytes(dat(tables([spell(STRENGTH_SELF, "Strength Self I", power=25)])))
    orla = party.join("Orla", "mage", 'buff = { lines = ["strength"] }')
    orla.sheet = replace(orla.sheet, spells={STRENGTH_SELF: orla.sheet.spells[STRENGTH_SELF]})
    party.operator.give("Orla", "Lead Scarab", 10)
    party.launch(config_from(party.config(None), farm=f"game_data = '{path}'"))
    party.run_for(300)
    assert [each.spell for each in party.casts()] == [STRENGTH_SELF]


def test_many_buffs_that_end_together_are_begun_early_enough(party):
    party.join("Orla", "mage", 'buff = { lines = ["protections"], renew = "30s" }', skills=SKILLED)
    fellows = [party.join(name) for name in ("Pell", "Ivo")]
    spells = [each.id for each in SPELLS if (each.level, each.target, each.kind) == (7, "self", "enchant")]
    for name in party.members:
        party.operator.enchant(name, *(each for each in spells if SPELLS[each].school == "life"))
        party.operator.age_enchantments(name, 3400)
    party.gather()
    party.run_for(185)
    assert all(buffs_of(each)[line][1] > 3000 for each in fellows for line in GROUPS["protections"])
    assert len(party.casts()) == 24


def test_a_death_starts_the_character_again_but_for_its_banes(party):
    party.join("Orla", "mage", 'buff = { lines = ["strength", "acid_bane"] }', skills=SKILLED)
    pell = party.join("Pell", wielded=["Kite Shield"])
    party.gather().run_until_quiet()
    since = party.now
    party.operator.kill("Pell")
    party.run_for(30)
    assert party.tally(since) == {("Pell", "strength"): 1}
    assert buffs_of(pell).keys() == {"strength", "acid_bane"}


def test_a_guest_is_kept_in_the_ledger_until_it_dies(party):
    party.join("Orla", "mage", 'buff = { lines = ["strength", "banes"] }', skills=SKILLED)
    wren = party.join("Wren", keys=None)
    party.gather('guests = ["Wren"]')
    party.visitor("Wren").must("tell", target="wren", name="Orla", text="xp")
    party.run_until(lambda: buffs_of(wren), within=120)
    party.run_for(100)
    on_wren = [line_of(each.spell) for each in party.casts() if each.target == "Wren"]
    assert on_wren == ["strength", "impenetrability"]  # which shows that it has no shield
    assert party.problem("orla") is None
    party.operator.kill("Wren")
    party.run_for(40)
    assert buffs_of(wren).keys() == {"strength"}


@pytest.mark.parametrize(
    ("item", "reason"),
    [("Prismatic Taper", "no Prismatic Tapers"), ("Wand", "no wand, orb or staff to cast with")],
)
def test_what_is_missing_has_a_reason_until_that_is_mended(party, item, reason):
    party.join("Orla", "mage", TWO)
    party.join("Pell")
    party.operator.take("Orla", item)
    party.gather().run_for(10)
    assert party.problem("orla") == reason
    assert party.missing("pell") == dict.fromkeys(("strength", "armor"), f"Orla: {reason}")
    assert party.count_missing("pell") == 2
    assert not party.world.cast_log
    party.operator.give("Orla", item, 50 if "Taper" in item else 1)
    party.run_until_quiet()
    assert (party.missing("pell"), party.problem("orla")) == ({}, None)


def test_a_fellow_out_of_range_waits_and_is_nobodys_problem(party):
    orla, pell = party.join("Orla", "mage", TWO), party.join("Pell")
    pell.position = shifted(orla.position, 0, 90, 0)
    party.gather().run_until_quiet()
    assert set(party.missing("pell").values()) == {"Orla: the target is out of range"}
    assert party.problem("orla") is None
    party.operator.teleport("Pell", shifted(orla.position, 0, 3, 0))
    party.run_until_quiet()
    assert party.missing("pell") == {}


def test_a_refusal_is_repeated_ever_more_rarely_and_with_its_reason(party):
    orla, pell = party.join("Orla", "mage", TWO), party.join("Pell")
    party.gather().run_until(party.casts)
    pell.position = shifted(orla.position, 0, 90, 0)  # and nobody is told
    party.run_until(lambda: len(party.casts("out_of_range")) == 3, within=60)
    assert "Pell is out of range" in party.problem("orla")
    party.run_for(120)
    assert len(party.casts("out_of_range")) <= 5


def test_a_buffer_pauses_for_its_seat_since_a_caster_cannot_be_recruited(party):
    party.join("Pell")
    party.join("Orla", "mage", "buff = true")
    party.gather('leader = "pell"').run_until(party.casts)
    party.command("pell", Dismiss(party.members["Orla"].guid))
    party.run_until(lambda: party.seated()["red"][1] == {"pell"})
    before = len(party.casts())
    party.run_until(lambda: party.seated()["red"][1] == {"pell", "orla"}, within=10)
    assert len(party.casts()) <= before + 1


def test_others_none_and_skip_and_halt(party):
    party.join("Orla", "mage", 'buff = { lines = ["attributes"], skip = ["Focus"], others = "none" }')
    party.join("Pell")
    party.gather().run_until(party.casts)
    party.must("halt", target="orla")
    party.run_for(15)
    assert len(party.casts()) <= 2
    party.must("auto", target="orla")
    party.run_until_quiet()
    assert {target for target, _ in party.tally()} == {"Orla"}
    assert len(party.tally()) == 5
    assert party.count_missing("pell") is None


def test_two_buffers_keep_a_fellowship_buffed_through_relogs_deaths_and_loss(new_party):
    lines = '["creature_enchantment_mastery", "focus", "willpower", "strength", "acid_bane"]'
    figures = new_party(Shift, size=3, buff=f"{{ lines = {lines} }}").work(3700, 600).figures()
    assert figures.faults == []
    assert (figures.buffs, figures.deaths > 0, figures.relogs > 1) == (15, True, True)
    assert 200 < figures.least_left <= 300


def test_the_judge_sees_a_lapse_and_a_needless_cast(new_party):
    shift = new_party(Shift, size=2, buff='{ lines = ["strength"] }')
    for name in shift.members:
        shift.timers.after(20, partial(shift.operator.take, name, "Wand"))
        shift.timers.after(21, partial(shift.operator.age_enchantments, name, 4000))
        shift.timers.after(40, partial(shift.operator.give, name, "Wand"))
    assert [each.split()[0] for each in shift.work(60).figures().faults] == [
        "lapses",
        "casts_per_buff_and_round",
    ]
