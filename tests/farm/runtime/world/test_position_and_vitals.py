"""The own level, XP, vitals, deaths and position."""

from dataclasses import replace
from math import nan

import pytest

from farm.model.events import Death, Level
from farm.model.views import Gauge
from farm.runtime.world.character import CharacterState
from farm.runtime.world.enchantments import (
    ADDS,
    ALL_STATS,
    ATTRIBUTE,
    BENEFICIAL,
    MULTIPLIES,
    ONE_STAT,
    VITAL,
)
from farm.runtime.world.position import PositionState
from farm.runtime.world.vitals import TEXT_TIMEOUT, VitalsState
from farm.wire import magic
from farm.wire.movement import ReportStamps
from farm.wire.player import Attribute, Attributes, IntProperty, Vital
from farm.wire.properties import (
    PrivateAttribute,
    PrivateCurrentVital,
    PrivateInt,
    PrivateInt64,
    PrivateVital,
    PublicInt,
)
from farm.wire.recalls import YouDied
from tests.sessions import ME, ORLA, at_roster, description, in_world, state_set
from tests.surroundings import HOME, at_home, east, go_to, moved, player, teleport

VITAE = magic.Enchantment(
    spell=666, modifier_type=0x800000 | VITAL | ALL_STATS | MULTIPLIES, modifier_value=0.95
)
TOLD = YouDied(text="A rabbit got you.")


def buff(spell, value, key=2, kind=ATTRIBUTE | ONE_STAT | ADDS, **fields):
    fields = {"category": spell, "duration": 60, **fields}
    return magic.Enchantment(
        spell=spell, modifier_type=kind, modifier_key=key, modifier_value=value, **fields
    )


def cast(*enchantments):
    return magic.UpdateEnchantments(enchantments=enchantments)


def health(value):
    return PrivateCurrentVital(key=2, value=value)


def deaths(count):
    return PrivateInt(key=IntProperty.DEATHS, value=count)


def hale(current=50, **fields):
    hundred, full = Attribute(start=100), Vital(current=100)
    attributes = Attributes(
        endurance=hundred, willpower=hundred, health=Vital(current=current), stamina=full, mana=full
    )
    return at_roster().choose().feed(replace(description(), attributes=attributes, **fields))


def maximums(bot):
    vitals = bot[VitalsState]
    return vitals.health.maximum, vitals.stamina.maximum, vitals.mana.maximum


def test_the_level_at_entry_is_no_change():
    bot = at_roster().enter()
    bot.feed(PublicInt(guid=ORLA, key=25, value=99), *[PrivateInt(key=25, value=21)] * 2)
    assert bot.events(Level) == [Level(20, 21)]


def test_xp_arrives_as_a_new_total():
    bot = hale(int64s={1: 500})
    assert bot[CharacterState].total_xp == 500
    assert (
        bot.feed(PrivateInt64(key=1, value=700), PrivateInt64(key=2, value=5))[CharacterState].total_xp == 700
    )


def test_ordinary_traffic_does_not_wake_the_planner():
    bot = at_home()
    before = bot.session.revision
    bot.feed(health(7), PrivateInt64(key=1, value=700), player(ORLA, east(3)), moved(ORLA, east(4)))
    assert bot.session.revision == before


def test_halves_round_up():
    assert maximums(hale().feed(cast(buff(1, 45), buff(2, 45, key=6)))) == (73, 145, 145)


def test_vitae_is_computed_in_32_bits():
    assert maximums(hale(enchantments=magic.Enchantments(vitae=VITAE))) == (48, 95, 95)


def test_ranks_gear_and_enlightenment_count():
    bot = hale(ints={IntProperty.ENLIGHTENMENT: 2}).feed(
        PrivateAttribute(key=2, value=Attribute(start=100, ranks=10)),
        PrivateVital(key=1, value=Vital(ranks=7, current=31)),
        PrivateInt(key=IntProperty.HEALTH_FROM_GEAR, value=3),
    )
    assert bot[VitalsState].health == Gauge(31, 55 + 7 + 4 + 3)


def test_of_one_category_the_most_powerful_counts_and_then_the_latest():
    bot = hale().feed(cast(buff(1, 30, category=9, power=2, start=-5), buff(2, 10, category=9, power=1)))
    assert maximums(bot)[1] == 130
    assert maximums(bot.wait(3).feed(cast(buff(3, 20, category=9, power=2, start=-7))))[1] == 120
    assert maximums(bot.feed(magic.ExpireEnchantment(spell=magic.LayeredSpell(spell=3))))[1] == 130
    assert maximums(bot.feed(magic.DispelEnchantments(spells=(magic.LayeredSpell(spell=1),))))[1] == 110


def test_multipliers_come_before_additions():
    halved = buff(1, 0.5, key=0, kind=VITAL | ALL_STATS | MULTIPLIES)
    assert maximums(hale().feed(cast(halved, buff(2, 7, key=5, kind=VITAL | ONE_STAT | ADDS)))) == (
        25,
        50,
        57,
    )


@pytest.mark.parametrize("value", [-500, nan])
def test_a_maximum_has_a_floor(value):
    drained = buff(2, value, key=5, kind=VITAL | ONE_STAT | ADDS)
    assert maximums(hale().feed(cast(buff(1, value), drained))) == (5, 10, 5)


def test_strength_counts_its_ranks_and_enchantments():
    bot = hale().feed(PrivateAttribute(key=1, value=Attribute(start=50, ranks=10)), cast(buff(1, 40, key=1)))
    assert bot[VitalsState].strength == 100


def test_vitae_and_items_outlast_the_purge():
    bot = hale().feed(
        cast(buff(1, 45), buff(2, 100, duration=-1)), magic.UpdateEnchantment(enchantment=VITAE)
    )
    assert maximums(bot.feed(magic.PurgeEnchantments())) == (95, 190, 95)


def test_the_harmful_purge_spares_what_is_beneficial():
    bot = hale().feed(cast(buff(1, 45, kind=ATTRIBUTE | ONE_STAT | ADDS | BENEFICIAL), buff(2, -20)))
    assert maximums(bot.feed(magic.PurgeHarmfulEnchantments()))[1] == 145


@pytest.mark.parametrize(
    ("signs", "text"),
    [
        (lambda n: (TOLD, health(0), deaths(n)), TOLD.text),
        (lambda n: (health(0), TOLD, health(0), deaths(n)), TOLD.text),
        (lambda n: (health(0), deaths(n)), ""),
        (lambda n: (deaths(n), health(0)), ""),
        (lambda n: (deaths(n),), ""),
        (lambda _: (health(0),), ""),
    ],
    ids=["smitten", "slain", "suicide", "count first", "count alone", "health alone"],
)
def test_each_death_is_announced_once(signs, text):
    bot = hale()
    for count in (1, 2):
        assert bot.feed(*signs(count)).wait(TEXT_TIMEOUT).events(Death) == [Death(text)]
        assert bot.feed(health(38)).wait(TEXT_TIMEOUT).events(Death) == []


def test_entering_dead_is_no_death():
    bot = hale(current=0, ints={IntProperty.DEATHS: 4}).feed(health(0), deaths(4), health(38))
    assert (bot.wait(TEXT_TIMEOUT).events(Death), bot[VitalsState].deaths) == ([], 4)


def test_one_who_entered_dead_can_die_again():
    bot = hale(current=0, ints={IntProperty.DEATHS: 4}).feed(TOLD, health(0), deaths(5))
    assert bot.events(Death) == [Death(TOLD.text)]


def test_an_echo_does_not_pull_the_character_back():
    assert at_home().feed(moved(ME, east(5), stamp=9))[PositionState].position == HOME


@pytest.mark.parametrize("newer", ["teleport_stamp", "force_stamp"])
def test_a_newer_teleport_or_force_stamp_is_an_order(newer):
    bot = at_home().feed(moved(ME, east(5), **{newer: 1}), moved(ME, east(9), **{newer: 1}))
    assert bot[PositionState].position == east(5)


def test_a_teleport_moves_the_character_although_its_stamp_was_announced():
    bot = at_home().feed(*teleport(east(5000)), moved(ME, east(1)), state_set())
    assert bot[PositionState].position == east(5000)


def test_the_stamps_are_the_latest_from_the_server():
    bot = in_world().feed(player(ME, HOME, instance=1, server_control=2, teleport=3, force_position=4))
    bot.feed(
        go_to(HOME, server_control_stamp=5), go_to(HOME, server_control_stamp=4), *teleport(HOME, stamp=6)
    )
    assert bot[PositionState].stamps == ReportStamps(
        instance=1, server_control=5, teleport=6, force_position=4
    )
