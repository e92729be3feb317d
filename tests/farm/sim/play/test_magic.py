"""The rules of magic that no recording holds: those of chance, of time, and of what was not tried."""

from collections import Counter
from random import Random
from statistics import mean

import pytest

from farm.model.spells import shipped_spells
from farm.sim.play.casting import draw_cost
from farm.sim.world import builds, possessions, skills
from farm.sim.world.catalogue import CASTER_HAND, SHIELD_HAND, spell_id
from farm.sim.world.entities import Target
from farm.sim.world.fixtures import Npc, Portal
from farm.sim.world.sheets import run_rate, xp_for_level
from farm.wire.advancement import RaiseSkill
from farm.wire.chat import ChatType, SquelchChatType
from farm.wire.items import ItemFailed, PutInContainer, Wield
from farm.wire.login import LoginComplete
from farm.wire.magic import (
    CastTargetedSpell,
    ChangeCombatMode,
    CombatMode,
    ExpireEnchantment,
    PurgeHarmfulEnchantments,
)
from farm.wire.objects import CreateObject, DeleteObject, Use, UseDone, UseWithTarget
from farm.wire.properties import PrivateBool
from farm.wire.recalls import RecallToLifestone
from tests.farm.sim.script import Stage, codes, east, kinds, only, texts


def mage(stage, *, regenerates=False, **outfit):
    """Orla, in magic mode."""
    orla = stage.player(level=100, build="mage", wielded=["Wand"], at=east(0), **outfit)
    orla.character.regenerates = regenerates
    orla.ask(ChangeCombatMode(mode=CombatMode.MAGIC))
    stage.wait(1)
    return orla


def cast(caster, spell, target=None, seconds=6):
    caster.send(CastTargetedSpell(target=(target or caster).guid, spell=spell_id(spell)))
    caster.stage.wait(seconds)
    return caster.take()


def item(client, name):
    return possessions.stacks(client.character, name)[0]


def outcomes(stage):
    return [each.outcome for each in stage.world.cast_log]


def test_a_skill_5_above_the_power_casts_59_percent_and_burns_by_the_spells_rate(stage):
    orla = mage(stage)
    stage.operator.set_level("Orla", 275)  # at which practice earns nothing
    stage.operator.set_skill("Orla", "creature_enchantment", 255)
    for _ in range(400):
        orla.character.vitals = orla.character.max_vitals
        orla.send(CastTargetedSpell(target=orla.guid, spell=spell_id("Strength Self VI")))
        stage.wait(2)
    assert Counter(outcomes(stage)) == {
        "cast": pytest.approx(235, abs=30),
        "fizzled": pytest.approx(165, abs=30),
    }
    burnt = sum(text.count("Taper") for text in texts(orla.take()))
    assert burnt == 1000 - possessions.count(orla.character, "Prismatic Taper") == pytest.approx(196, abs=45)


@pytest.mark.parametrize(("skill", "on_ace"), [(125, 59), (250, 18), (350, 9)])
def test_mana_conversion_saves_what_it_did_on_ace(stage, skill, on_ace):
    orla, random = stage.player(skills={"mana_conversion": skill}).character.player, Random(1)
    spell = shipped_spells()[spell_id("Strength Self VI")]
    costs = [draw_cost(random, orla, spell, Target(orla)) for _ in range(2000)]
    assert mean(costs) == pytest.approx(on_ace, abs=3)


@pytest.mark.parametrize(
    ("missing", "leave"), [("Prismatic Taper", 3), ("Pyreal Scarab", 0), ("Foci of Enchantment", 0)]
)
def test_a_spell_needs_its_focus_its_scarab_and_all_its_tapers(stage, missing, leave):
    orla = mage(stage)
    stage.operator.take("Orla", missing, leave=leave)
    assert only(UseDone, cast(orla, "Strength Self VI")).error == 0x400


def test_a_server_that_needs_no_components_says_so_at_entry_and_casts_without():
    stage = Stage(needs_components=False)
    orla = stage.player(skills={"life_magic": 300}, spells=["Heal Self I"], wielded=["Wand"])
    orla.log_off()
    assert only(PrivateBool, orla.enter(orla.character)) == PrivateBool(key=68, value=False)
    orla.ask(LoginComplete(), ChangeCombatMode(mode=CombatMode.MAGIC))
    cast(orla, "Heal Self I")
    assert outcomes(stage) == ["cast"]


def test_the_enchantments_of_a_character_and_its_items_stand_still_offline(stage):
    orla = mage(stage)
    cast(orla, "Strength Self I")
    cast(orla, "Impenetrability I")
    orla.log_off()
    stage.wait(3600)
    orla.enter(orla.character)
    orla.ask(LoginComplete())
    stage.wait(1770)
    assert (len(orla.character.enchantments), len(item(orla, "Shirt").enchantments)) == (1, 1)
    stage.wait(35)
    messages = orla.take()
    assert only(ExpireEnchantment, messages).spell.spell == spell_id("Strength Self I")
    assert "The spell Impenetrability I on Shirt has expired." in texts(messages)
    assert not orla.character.player.beating


def test_a_vital_falls_with_its_maximum_when_a_buff_ends(stage):
    orla = stage.player(level=100, build="mage").character
    most = orla.max_vitals.mana
    stage.operator.enchant("Orla", "Willpower Self VI")
    stage.wait(200)
    assert orla.vitals.mana == most + 35
    stage.operator.age_enchantments("Orla", 2700)
    stage.wait(5)
    assert orla.vitals.mana == most


def test_mana_returns_by_1_in_5_seconds_stamina_by_half_of_3_in_magic_mode_and_renewal_adds(stage):
    orla = mage(stage, regenerates=True).character
    stage.operator.hurt("Orla", 200, "mana")
    stage.operator.hurt("Orla", 200, "stamina")
    stage.wait(100)
    assert (orla.missing("mana"), orla.missing("stamina")) == (180, 170)
    stage.operator.enchant("Orla", "Mana Renewal Self VI")
    stage.wait(100)
    assert orla.missing("mana") == pytest.approx(180 - 20 * 1.85, abs=1)


def test_a_character_without_a_build_keeps_its_wound(stage):
    orla = stage.player().character
    stage.operator.enchant("Orla", "Strength Self I")
    stage.operator.hurt("Orla", 3)
    stage.wait(100)
    assert orla.missing("health") == 3


def test_a_death_ends_the_cast_in_hand_and_purges_the_character_but_not_its_items(stage):
    orla = mage(stage)
    cast(orla, "Strength Self I")
    cast(orla, "Impenetrability I")
    cast(orla, "Armor Self I", seconds=0.3)
    stage.operator.hurt("Orla", 1000)
    stage.wait(10)
    assert outcomes(stage) == ["cast", "cast", "interrupted"]
    assert (orla.character.enchantments, len(item(orla, "Shirt").enchantments)) == ((), 1)
    assert orla.character.player.mode is CombatMode.PEACE


def test_with_the_augmentation_helpful_enchantments_outlast_a_death(stage):
    orla = stage.player()
    stage.operator.set_property("Orla", 232, 1)
    stage.operator.enchant("Orla", "Strength Self I", "Imperil Other I")
    stage.operator.kill("Orla")
    assert PurgeHarmfulEnchantments in kinds(orla.ask())
    assert [each.spell for each in orla.character.enchantments] == [spell_id("Strength Self I")]


def test_sprint_makes_a_character_faster(stage):
    orla = stage.player().character
    before = run_rate(orla.sheet, orla.vitals)
    stage.operator.enchant("Orla", "Sprint Self VI")
    assert run_rate(orla.sheet, orla.vitals) > before


def test_squelched_magic_hides_the_text_of_a_cast(stage):
    orla = mage(stage)
    orla.ask(SquelchChatType(squelch=True, chat_type=ChatType.MAGIC))
    assert not [text for text in texts(cast(orla, "Strength Self I")) if text.startswith("You cast")]
    lifted = orla.ask(SquelchChatType(squelch=False, chat_type=ChatType.MAGIC))
    assert texts(lifted) == ["The Magic channel has been unsquelched."]
    assert "You cast Armor Self I on yourself" in texts(cast(orla, "Armor Self I"))


def test_a_harmful_spell_suits_a_monster_and_a_helpful_one_does_not(stage):
    orla, rat = mage(stage), stage.operator.spawn("Rat", east(3))
    warden = stage.operator.place(Npc(name="Warden", position=east(4)))
    for spell, target in ("Imperil Other I", rat), ("Armor Other I", rat), ("Imperil Other I", warden):
        cast(orla, spell, target)
    assert outcomes(stage) == ["cast", "wrong_target", "wrong_target"]


def test_a_target_that_vanishes_during_the_cast_costs_nothing(stage):
    orla, rat = mage(stage), stage.operator.spawn("Rat", east(3))
    cast(orla, "Imperil Other VI", rat, seconds=1.5)
    stage.operator.remove(rat.guid)
    stage.wait(5)
    messages = orla.take()
    assert (codes(messages), only(UseDone, messages).error, orla.character.missing("mana")) == ([0x42C], 0, 0)


def test_portal_recall_goes_where_the_last_portal_led(stage):
    orla = mage(stage)
    orla.ask(Use(guid=stage.operator.place(Portal(position=east(0.5), destination=east(50))).guid))
    stage.wait(2)
    orla.ask(LoginComplete())
    orla.walk_to(east(60))
    cast(orla, "Portal Recall")
    assert orla.character.position == east(50)


def test_a_wand_needs_both_hands_and_others_see_what_is_in_them(stage):
    pell = stage.player("Pell", at=east(2))
    orla = stage.player(items={"Wand": 1}, wielded=["Kite Shield"], at=east(0))
    wand, shield = item(orla, "Wand"), item(orla, "Kite Shield")
    assert [each.guid for each in pell.take() if isinstance(each, CreateObject)] == [orla.guid, shield.guid]
    assert orla.ask(Wield(item=wand.guid, location=CASTER_HAND)) == [ItemFailed(item=wand.guid)]
    orla.ask(ChangeCombatMode(mode=CombatMode.MAGIC))
    assert orla.character.player.mode is CombatMode.PEACE
    orla.ask(
        PutInContainer(item=shield.guid, container=orla.guid), Wield(item=wand.guid, location=CASTER_HAND)
    )
    messages = pell.take()
    assert (only(DeleteObject, messages).guid, only(CreateObject, messages).guid) == (shield.guid, wand.guid)
    assert orla.ask(Wield(item=shield.guid, location=SHIELD_HAND)) == [ItemFailed(item=shield.guid)]


def test_putting_the_wand_away_leads_to_melee_mode_and_a_recall_to_peace(stage):
    orla = mage(stage)
    orla.ask(PutInContainer(item=item(orla, "Wand").guid, container=orla.guid))
    assert orla.character.player.mode is CombatMode.MELEE
    orla.ask(RecallToLifestone())
    assert orla.character.player.mode is CombatMode.PEACE


def test_a_kit_is_used_on_another_only_after_the_approach(stage):
    orla, pell = stage.player(level=50, build="soldier", at=east(0)), stage.player("Pell", at=east(10))
    stage.operator.hurt("Pell", 3)
    orla.send(UseWithTarget(guid=item(orla, "Adept Healing Kit").guid, target=pell.guid))
    stage.wait(5)
    assert pell.character.missing("health") == 3
    orla.walk_to(east(9))
    stage.wait(3)
    assert pell.character.missing("health") == 0


def test_xp_past_the_limit_is_refused_whole_and_in_silence(stage):
    orla = stage.player(level=275, skills={"healing": 100})
    limit = skills.SKILL_LADDERS[skills.TRAINED].limit
    assert orla.ask(RaiseSkill(skill=skills.HEALING, xp=limit + 1)) == []
    assert texts(orla.ask(RaiseSkill(skill=skills.HEALING, xp=limit))) == [
        "Your base Healing skill is now 308 and has reached its upper limit!"
    ]
    assert orla.character.unspent_xp == xp_for_level(275) - limit


def test_items_spill_into_a_side_pack_until_that_is_full_too(stage):
    orla = stage.player(items={"Sack": 1, "Wand": 102})
    assert {each.description.container for each in stage.operator.give("Orla", "Wand", 24)} == {
        item(orla, "Sack").guid
    }
    with pytest.raises(ValueError, match="no room"):
        stage.operator.give("Orla", "Wand")


def test_the_operator_makes_a_caster_with_200_mana(stage):
    orla = mage(stage).character
    with pytest.raises(ValueError, match="mana should be at least 2"):
        stage.operator.set_attribute("Orla", "mana", 200)
    stage.operator.set_attribute("Orla", "self", 150)
    stage.operator.set_attribute("Orla", "mana", 200)
    assert orla.vitals.mana == orla.max_vitals.mana == 200


@pytest.mark.parametrize("build", builds.BUILDS)
@pytest.mark.parametrize("level", [1, 100, 275])
def test_a_build_can_carry_its_supplies_and_has_bought_no_more_than_its_level_earns(stage, build, level):
    sheet = stage.world.add_character(stage.account("orla"), "Orla", level=level, build=build).sheet
    stats = [skills.stat(sheet, name) for name in (*skills.ATTRIBUTES.values(), *skills.VITALS.values())]
    assert sum(each.xp for each in (*stats, *sheet.skills.values())) <= xp_for_level(level)
    assert sheet.ints[5] <= 150 * skills.attribute(sheet, skills.STRENGTH)
