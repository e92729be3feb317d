"""The choice of a spell, recharging, and a user's `cast`, in front of a scripted server."""

import pytest

from farm.model.commands.magic import Cast
from farm.model.spells import shipped_spells
from farm.play.casting import CastOn, best_spell, mana_cost, recharging
from farm.runtime.actions.cast import CastSpell
from farm.runtime.signals import RefusedError
from farm.runtime.world.inventory import HELD
from farm.wire.items import ItemContained, ItemFailed, ItemWielded, PutInContainer, Wield
from farm.wire.magic import CastTargetedSpell, ChangeCombatMode, CombatMode
from farm.wire.objects import RemovePossession, SetStackSize, UseDone
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateBool, PrivateInt, PublicInt
from tests.casters import (
    TAPERS,
    WAND,
    WORDS,
    carried,
    caster,
    magic_line,
    mode,
    scarab,
    spell,
    vitals,
    wielded,
    world_of,
)
from tests.sessions import ME, ORLA
from tests.surroundings import east, player

SPELLS = shipped_spells()
SWORD, SHIELD, ORB, CREATURE_FOCUS = 0x80000010, 0x80000011, 0x80000012, 0x80000100 + 15268
NO_TAPERS = RemovePossession(guid=TAPERS)


def choice(bot, line="strength", on=ME):
    try:
        return best_spell(world_of(bot), line, on).name
    except RefusedError as refusal:
        return str(refusal)


@pytest.mark.parametrize(
    ("skill", "chosen"),
    [
        (332, "Might of the Lugians"),
        (331, "Strength Self VI"),
        (53, "Strength Self I"),
    ],
)
def test_the_strongest_spell_with_nine_chances_in_ten_is_chosen(skill, chosen):
    assert choice(caster(skill=skill)) == chosen


@pytest.mark.parametrize(
    ("messages", "chosen"),
    [
        ([RemovePossession(guid=scarab("platinum"))], "Strength Self VI"),
        ([SetStackSize(guid=TAPERS, size=3, value=1)], "Strength Self IV"),
        ([NO_TAPERS], "no Prismatic Tapers"),
        ([NO_TAPERS, PrivateBool(key=68, value=False)], "Might of the Lugians"),
        # Without a focus only the server knows the formula, unless an augmentation stands for it.
        ([NO_TAPERS, RemovePossession(guid=CREATURE_FOCUS)], "Might of the Lugians"),
        (
            [NO_TAPERS, RemovePossession(guid=CREATURE_FOCUS), PrivateInt(key=294, value=1)],
            "no Prismatic Tapers",
        ),
    ],
)
def test_the_choice_follows_the_components(messages, chosen):
    assert choice(caster(*messages)) == chosen


def test_a_spell_for_others_serves_the_caster_but_not_the_other_way_round():
    assert choice(caster(known=["Strength Self I", "Strength Other II"])) == "Strength Other II"
    assert choice(caster(known=["Strength Self I"]), on=ORLA) == "knows no Strength spell for others"


def test_whatever_cannot_be_cast_has_a_reason():
    sixth = ["Strength Self VI"]
    assert (
        choice(caster(known=sixth, skill=200)) == "Creature Enchantment is 200, too low for Strength Self VI"
    )
    assert (
        choice(caster(known=sixth, mana=50))
        == "Strength Self VI takes 70 mana, and the character's maximum is 50"
    )


def test_a_bane_costs_more_for_each_piece():
    bot = caster(wielded(SWORD, "Coat", 0x600, item_type=0x2), wielded(ORB, "Ring", 0x40000, item_type=0x8))
    bane = SPELLS[spell("Impenetrability VI")]
    assert [mana_cost(world_of(bot), bane, on) - bane.mana for on in (SWORD, ME)] == [0, bane.mana_per_item]


@pytest.mark.parametrize(
    ("stamina", "mana", "ahead", "first"),
    [
        (200, 150, True, None),
        (200, 149, True, "Meditative Trance"),
        (50, 149, True, "Robustification"),
        (120, 149, True, "Meditative Trance"),
        (200, 65, True, "Stamina to Mana Self VI"),
        (200, 70, False, None),
        (200, 69, False, "Stamina to Mana Self VI"),
        (200, 9, True, None),
    ],
)
def test_recharging_before_a_spell_of_70_mana(stamina, mana, ahead, first):
    bot = caster(*vitals(stamina=stamina, mana=mana), conversion=300)
    found = recharging(world_of(bot), 70, ahead=ahead)
    assert (found and found.name) == first


@pytest.mark.parametrize("pool", [80, 200, 400])
@pytest.mark.parametrize("most_stamina", [30, 100, 250])
def test_recharging_ends_and_never_leaves_less_mana_even_at_full_cost(pool, most_stamina):
    bot = caster(mana=pool, stamina=most_stamina)
    for stamina, mana in (
        (s, m) for s in (0, most_stamina // 2, most_stamina) for m in (15, pool // 3, pool // 2)
    ):
        left, has, casts = stamina, mana, 0
        while first := recharging(world_of(bot.feed(*vitals(stamina=left, mana=has))), 70):
            has, casts = has - first.mana, casts + 1
            if first.kind == "boost":
                left = min(most_stamina, left + int(first.value + first.value2) // 2)
            else:
                taken = min(left // 2, first.cap or left)
                left, has = left - taken, min(pool, has + min(int(taken * first.value2), first.cap or 999))
            assert has >= 0
            assert casts < 25
        assert has >= mana


def test_a_caster_that_cannot_pay_says_why_and_one_that_can_does_not_wait():
    goal = CastOn(spell("Strength Self VI"), ME)
    bot = caster(*vitals(stamina=200, mana=70), known=["Strength Self VI"])
    assert goal.next_action(world_of(bot)) == CastSpell(goal.spell, ME)
    with pytest.raises(
        RefusedError, match="not enough mana, and cannot recharge: knows no Stamina to Mana spell"
    ):
        goal.next_action(world_of(bot.feed(*vitals(stamina=200, mana=69))))


def test_a_cast_empties_the_hands_wields_and_enters_magic_mode():
    armed = wielded(SWORD, "Sword", 0x100000), wielded(SHIELD, "Shield", 0x200000)
    bot = caster(*armed, carried(WAND, "Wand", item_type=0x8000), ready=False)
    answer = bot.ask(Cast("focus"))
    for request, reply in [
        (PutInContainer(item=SWORD, container=ME), ItemContained(item=SWORD, container=ME)),
        (PutInContainer(item=SHIELD, container=ME), ItemContained(item=SHIELD, container=ME)),
        (Wield(item=WAND, location=HELD), ItemWielded(item=WAND, location=HELD)),
        (ChangeCombatMode(mode=CombatMode.MAGIC), mode(CombatMode.MAGIC)),
    ]:
        assert bot.sent() == [request]
        bot.wait(0.1).feed(reply)
    assert bot.wait(1).sent(CastTargetedSpell) == [CastTargetedSpell(target=ME, spell=spell("Inner Calm"))]
    bot.wait(2).feed(WORDS, magic_line("You cast Inner Calm on yourself"), UseDone())
    assert [(each.ok, each.data) for each in answer] == [(True, {"spell": "Inner Calm", "result": "worked"})]


def test_the_next_cast_leaves_in_the_tick_that_brings_use_done():
    bot = caster()
    bot.ask(Cast("focus")), bot.ask(Cast("strength"))
    bot.wait(2).feed(WORDS, magic_line("You cast Inner Calm on yourself")).wait(0.01).forget()
    assert bot.feed(UseDone()).sent() == [CastTargetedSpell(target=ME, spell=spell("Might of the Lugians"))]


def test_a_caster_that_the_server_refused_is_tried_last():
    wands = (carried(guid, "Wand", item_type=0x8000, value=value) for guid, value in ((WAND, 9), (ORB, 5)))
    bot = caster(*wands, ready=False)
    for expected in ORB, WAND, ORB:
        bot.ask(Cast("focus"))
        assert bot.wait(1).sent(Wield) == [Wield(item=expected, location=HELD)]
        bot.feed(ItemFailed(item=expected, error=0x0420))


@pytest.mark.parametrize("text", ["Strength Self I", " strength  self i ", "STRENGTH_SELF_I", "2"])
def test_a_spell_is_found_as_people_type_it(text):
    bot = caster()
    bot.ask(Cast(text))
    assert bot.sent(CastTargetedSpell) == [CastTargetedSpell(target=ME, spell=2)]


KILLER = PublicInt(guid=ORLA, key=IntProperty.KILLER_STATUS, value=4)


@pytest.mark.parametrize(
    ("command", "messages", "words", "result"),
    [
        (Cast("strenght"), [], 'no spell or line is called "strenght"; did you mean "strength"?', None),
        (Cast("9" * 5000), [], "the table of spells has no number 999", None),
        (Cast("-"), [], "`farm spells` lists the known ones", None),
        (
            Cast("Brogard\N{RIGHT SINGLE QUOTATION MARK}s Defiance"),
            [],
            "does not know Brogard's",
            "not_known",
        ),
        (Cast("flame bolt"), [], "Flame Bolt I needs a target; name it with --on", "wrong_target"),
        (Cast("flame bolt", "orla"), [], "Orla is a player, and the farm harms only monsters", "forbidden"),
        (Cast("heal", "Pell"), [], '"Pell" is not in view', "no_target"),
        (Cast("Heal Self I", "Orla"), [], "Heal Self I is only for its caster", "wrong_target"),
        (Cast("heal", "Orla"), [KILLER], "Orla is a player killer", "other_status"),
        (Cast("heal", "Orla"), [player(ORLA, east(90))], "Orla is beyond the 75 m", "out_of_range"),
        (Cast("heal"), [RemovePossession(guid=WAND)], "no wand, orb or staff to cast with", None),
    ],
)
def test_what_is_known_to_fail_is_not_sent(command, messages, words, result):
    bot = caster(player(ORLA, east(3)), *messages, known=["Heal Self I", "Heal Other I", "Flame Bolt I"])
    (outcome,) = bot.ask(command)
    assert (outcome.ok, words in outcome.detail, outcome.data.get("result"), bot.sent()) == (
        False,
        True,
        result,
        [],
    )
