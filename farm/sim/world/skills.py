"""What a character's attributes, skills and maximum vitals come to, and what their ranks cost.

See docs/internals/protocol/magic.md, sections 2 and 8, and world.md, section 5.
"""

import math
from array import array
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from farm.model.spells import line_key
from farm.sim.world import enchantments
from farm.sim.world.enchantments import Layers, Modifies
from farm.wire.player import Attribute, Attributes, IntProperty, PlayerDescription, Skill

UNTRAINED, TRAINED, SPECIALISED = 1, 2, 3
STRENGTH, ENDURANCE, QUICKNESS, COORDINATION, FOCUS, SELF = range(1, 7)
MELEE_DEFENSE, MAGIC_DEFENSE, MANA_CONVERSION, HEALING, RUN = 6, 15, 16, 21, 24

ATTRIBUTES = dict(enumerate(("strength", "endurance", "quickness", "coordination", "focus", "willpower"), 1))
VITALS = {1: "health", 3: "stamina", 5: "mana"}
"""Like `ATTRIBUTES`, the fields of `Attributes` by their keys."""
SCHOOLS = {"creature": 31, "item": 32, "life": 33, "war": 34, "void": 43}

_MASTER_OF_THE_FIVE_FOLD_PATH, _JACK_OF_ALL_TRADES, _LUMINANCE_SPECIALISED, _LUMINANCE_ALL = (
    302,
    326,
    344,
    365,
)
_VITAL_PARTS = {1: (ENDURANCE, 2), 3: (ENDURANCE, 1), 5: (SELF, 1)}
_LOWEST_ATTRIBUTE, _LOWEST_VITAL = 10, 5
_GROWTH = 1.077


class SkillRule(NamedTuple):
    """A skill's name, the credits that train it, and its attribute part."""

    name: str
    cost: int
    attributes: tuple[int, ...] = ()
    divisor: int = 1
    needs_training: bool = True
    """Whether it has no attribute part until it is trained."""


SKILLS: Mapping[int, SkillRule] = {
    6: SkillRule("Melee Defense", 10, (COORDINATION, QUICKNESS), 3, needs_training=False),
    7: SkillRule("Missile Defense", 6, (COORDINATION, QUICKNESS), 5, needs_training=False),
    14: SkillRule("Arcane Lore", 4, (FOCUS,), 3, needs_training=False),
    15: SkillRule("Magic Defense", 0, (FOCUS, SELF), 7, needs_training=False),
    16: SkillRule("Mana Conversion", 6, (FOCUS, SELF), 6),
    18: SkillRule("Item Tinkering", 2, (COORDINATION, FOCUS), 2, needs_training=False),
    19: SkillRule("Assess Person", 2),
    20: SkillRule("Deception", 4),
    21: SkillRule("Healing", 6, (COORDINATION, FOCUS), 3),
    22: SkillRule("Jump", 0, (STRENGTH, COORDINATION), 2, needs_training=False),
    23: SkillRule("Lockpick", 6, (COORDINATION, FOCUS), 3),
    24: SkillRule("Run", 0, (QUICKNESS,), needs_training=False),
    27: SkillRule("Assess Creature", 4),
    28: SkillRule("Weapon Tinkering", 4, (STRENGTH, FOCUS), 2, needs_training=False),
    29: SkillRule("Armor Tinkering", 4, (ENDURANCE, FOCUS), 2, needs_training=False),
    30: SkillRule("Magic Item Tinkering", 4, (FOCUS,), needs_training=False),
    31: SkillRule("Creature Enchantment", 8, (FOCUS, SELF), 4),
    32: SkillRule("Item Enchantment", 8, (FOCUS, SELF), 4),
    33: SkillRule("Life Magic", 12, (FOCUS, SELF), 4),
    34: SkillRule("War Magic", 16, (FOCUS, SELF), 4),
    35: SkillRule("Leadership", 4),
    36: SkillRule("Loyalty", 0),
    37: SkillRule("Fletching", 4, (COORDINATION, FOCUS), 3),
    38: SkillRule("Alchemy", 6, (COORDINATION, FOCUS), 3),
    39: SkillRule("Cooking", 4, (COORDINATION, FOCUS), 3),
    40: SkillRule("Salvaging", 0),
    41: SkillRule("Two Handed Combat", 8, (STRENGTH, COORDINATION), 3, needs_training=False),
    43: SkillRule("Void Magic", 16, (FOCUS, SELF), 4),
    44: SkillRule("Heavy Weapons", 6, (STRENGTH, COORDINATION), 3, needs_training=False),
    45: SkillRule("Light Weapons", 4, (STRENGTH, COORDINATION), 3, needs_training=False),
    46: SkillRule("Finesse Weapons", 4, (COORDINATION, QUICKNESS), 3, needs_training=False),
    47: SkillRule("Missile Weapons", 6, (COORDINATION,), 2, needs_training=False),
    48: SkillRule("Shield", 2, (STRENGTH, COORDINATION), 2, needs_training=False),
    49: SkillRule("Dual Wield", 2, (COORDINATION, COORDINATION), 3),
    50: SkillRule("Recklessness", 4, (STRENGTH, QUICKNESS), 3),
    51: SkillRule("Sneak Attack", 4, (COORDINATION, QUICKNESS), 3),
    52: SkillRule("Dirty Fighting", 2, (STRENGTH, COORDINATION), 3),
    54: SkillRule("Summoning", 8, (ENDURANCE, SELF), 3, needs_training=False),
}


class Ladder(NamedTuple):
    """The most ranks and the most XP. Both are retail's; the prices in between stand in for game data."""

    top: int
    limit: int

    def xp(self, ranks: int) -> int:
        return round(self.limit * (_GROWTH**ranks - 1) / (_GROWTH**self.top - 1))

    def ranks(self, xp: int) -> int:
        return bisect_right(range(self.top + 1), xp, key=self.xp) - 1


ATTRIBUTE_LADDER = Ladder(190, 4_019_438_644)
VITAL_LADDER = Ladder(196, 4_285_430_197)
SKILL_LADDERS = {TRAINED: Ladder(208, 4_203_819_496), SPECIALISED: Ladder(226, 4_100_490_438)}


def skill_named(name: str) -> int:
    """The id of a skill such as "Life Magic" or "life_magic". Raises `ValueError`."""
    wanted = line_key(name)
    for skill, rule in SKILLS.items():
        if line_key(rule.name) == wanted:
            return skill
    raise ValueError(f'there is no skill {name!r}; write it like "life_magic"')


def chance(skill: int, difficulty: int, steepness: float = 0.03) -> float:
    """That of passing a check of skill."""
    return (1 + math.tanh(steepness * (skill - difficulty) / 2)) / 2


def times(value: float, factor: float) -> float:
    """A product as ACE reckons it, in 32-bit floats."""
    return array("f", [value * array("f", [factor])[0]])[0]


def half_up(value: float) -> int:
    """The rounding of skills and vitals. Elsewhere ACE rounds halves to even, as `round` does."""
    return math.floor(value + 0.5)


def int_property(sheet: PlayerDescription, key: int) -> int:
    """0 if the character lacks it."""
    return (sheet.ints or {}).get(key, 0)


def with_int(sheet: PlayerDescription, key: int, value: int) -> PlayerDescription:
    """The sheet with one property changed."""
    return replace(sheet, ints={**(sheet.ints or {}), key: value})


def training(sheet: PlayerDescription, skill: int) -> Skill:
    """The record of a skill."""
    return (sheet.skills or {}).get(skill) or Skill(state=UNTRAINED)


def with_training(sheet: PlayerDescription, skill: int, record: Skill) -> PlayerDescription:
    """The sheet with one skill's record changed."""
    return replace(sheet, skills={**(sheet.skills or {}), skill: record})


def stat(sheet: PlayerDescription, name: str) -> Attribute:
    """The record of an attribute or a vital, by its field's name."""
    return getattr(sheet.attributes, name, None) or Attribute()


def with_stat(sheet: PlayerDescription, name: str, **changes: int) -> PlayerDescription:
    """The sheet with some fields of an attribute or a vital changed."""
    changed = {name: replace(stat(sheet, name), **changes)}
    return replace(sheet, attributes=replace(sheet.attributes or Attributes(), **changed))  # type: ignore[arg-type]


def bare(sheet: PlayerDescription) -> PlayerDescription:
    """The sheet with no enchantments and no vitae."""
    return replace(sheet, enchantments=None) if sheet.enchantments else sheet


def attribute(sheet: PlayerDescription, key: int) -> int:
    """An attribute's present value."""
    return _attribute(sheet, enchantments.of(sheet), key)


def base_skill(sheet: PlayerDescription, skill: int, layers: Layers = ()) -> int:
    """A skill before its own modifiers, with the attributes that these layers give."""
    rule, record = SKILLS[skill], training(sheet, skill)
    total = record.bonus + record.ranks + int_property(sheet, _LUMINANCE_ALL)
    if record.state >= TRAINED or not rule.needs_training:
        total += half_up(sum(_attribute(sheet, layers, key) for key in rule.attributes) / rule.divisor)
    if record.state >= TRAINED:
        total += int_property(sheet, IntProperty.ENLIGHTENMENT)
    if skill in SCHOOLS.values():
        total += 10 * int_property(sheet, _MASTER_OF_THE_FIVE_FOLD_PATH)
    return total


def current_skill(sheet: PlayerDescription, skill: int) -> int:
    """A skill's present value."""
    layers = enchantments.of(sheet)
    factor, addition = enchantments.modifiers(layers, Modifies.SKILL, skill)
    addition += 5 * int_property(sheet, _JACK_OF_ALL_TRADES)
    if training(sheet, skill).state == SPECIALISED:
        addition += 2 * int_property(sheet, _LUMINANCE_SPECIALISED)
    scaled = times(times(base_skill(sheet, skill, layers), factor), enchantments.vitae(sheet))
    return max(half_up(scaled + addition), 0)


def max_vital(sheet: PlayerDescription, key: int) -> int:
    """A vital's present maximum."""
    layers, record, (source, divisor) = enchantments.of(sheet), stat(sheet, VITALS[key]), _VITAL_PARTS[key]
    total = record.start + record.ranks + half_up(_attribute(sheet, layers, source) / divisor)
    factor, addition = enchantments.modifiers(layers, Modifies.VITAL, key)
    scaled = times(times(total, factor), enchantments.vitae(sheet))
    return max(half_up(scaled + addition), _LOWEST_VITAL if total >= _LOWEST_VITAL else 1)


def with_skill(sheet: PlayerDescription, skill: int, level: int) -> PlayerDescription:
    """The sheet with a skill trained, and at a level before enchantments and vitae.

    Raises `ValueError` if the attributes alone give more.
    """
    before = training(sheet, skill)
    blank = replace(before, state=max(before.state, TRAINED), ranks=0, bonus=0)
    least = current_skill(bare(with_training(sheet, skill, blank)), skill)
    if level < least:
        raise ValueError(f"should be at least {least}, which the character has without training")
    ranks = min(before.ranks, level - least)
    xp = before.xp if ranks == before.ranks else SKILL_LADDERS[blank.state].xp(ranks)
    return with_training(sheet, skill, replace(blank, ranks=ranks, xp=xp, bonus=level - least - ranks))


def _attribute(sheet: PlayerDescription, layers: Layers, key: int) -> int:
    record = stat(sheet, ATTRIBUTES[key])
    factor, addition = enchantments.modifiers(layers, Modifies.ATTRIBUTE, key)
    base = record.start + record.ranks
    return max(half_up(base * factor + addition), min(base, _LOWEST_ATTRIBUTE))
