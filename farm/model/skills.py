"""The game's attributes and skills: their numbers, their names, and which attributes each skill rests on.

The formulas are in the game's data files. These are those that accharplanner lists for the retail game.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple


class _Named(IntEnum):
    @property
    def title(self) -> str:
        """As the game writes it, such as "Life Magic"."""
        return self.name.replace("_", " ").title()


class AttributeId(_Named):
    """The six attributes, by the server's numbers."""

    STRENGTH = 1
    ENDURANCE = 2
    QUICKNESS = 3
    COORDINATION = 4
    FOCUS = 5
    SELF = 6


class SkillId(_Named):
    """The skills, by the server's numbers. The retired ones are left out."""

    MELEE_DEFENSE = 6
    MISSILE_DEFENSE = 7
    ARCANE_LORE = 14
    MAGIC_DEFENSE = 15
    MANA_CONVERSION = 16
    ITEM_TINKERING = 18
    ASSESS_PERSON = 19
    DECEPTION = 20
    HEALING = 21
    JUMP = 22
    LOCKPICK = 23
    RUN = 24
    ASSESS_CREATURE = 27
    WEAPON_TINKERING = 28
    ARMOR_TINKERING = 29
    MAGIC_ITEM_TINKERING = 30
    CREATURE_ENCHANTMENT = 31
    ITEM_ENCHANTMENT = 32
    LIFE_MAGIC = 33
    WAR_MAGIC = 34
    LEADERSHIP = 35
    LOYALTY = 36
    FLETCHING = 37
    ALCHEMY = 38
    COOKING = 39
    SALVAGING = 40
    TWO_HANDED_COMBAT = 41
    VOID_MAGIC = 43
    HEAVY_WEAPONS = 44
    LIGHT_WEAPONS = 45
    FINESSE_WEAPONS = 46
    MISSILE_WEAPONS = 47
    SHIELD = 48
    DUAL_WIELD = 49
    RECKLESSNESS = 50
    SNEAK_ATTACK = 51
    DIRTY_FIGHTING = 52
    SUMMONING = 54


class Training(IntEnum):
    """How far a skill has been learnt."""

    INACTIVE = 0
    UNTRAINED = 1
    TRAINED = 2
    SPECIALIZED = 3


class Formula(NamedTuple):
    """The part of a skill that comes from attributes: their sum, divided and rounded."""

    attributes: tuple[int, ...] = ()
    divisor: int = 1
    needs_training: bool = False
    """Whether the part counts only once the skill is trained."""


_STR, _END, _QUICK, _COORD, _FOCUS, _SELF = AttributeId
_SCHOOL = Formula((_FOCUS, _SELF), 4, needs_training=True)
_CRAFT = Formula((_COORD, _FOCUS), 3, needs_training=True)

FORMULAS: Mapping[int, Formula] = {
    SkillId.MELEE_DEFENSE: Formula((_COORD, _QUICK), 3),
    SkillId.MISSILE_DEFENSE: Formula((_COORD, _QUICK), 5),
    SkillId.ARCANE_LORE: Formula((_FOCUS,), 3),
    SkillId.MAGIC_DEFENSE: Formula((_FOCUS, _SELF), 7),
    SkillId.MANA_CONVERSION: Formula((_FOCUS, _SELF), 6, needs_training=True),
    SkillId.ITEM_TINKERING: Formula((_COORD, _FOCUS), 2),
    SkillId.HEALING: _CRAFT,
    SkillId.JUMP: Formula((_STR, _COORD), 2),
    SkillId.LOCKPICK: _CRAFT,
    SkillId.RUN: Formula((_QUICK,)),
    SkillId.WEAPON_TINKERING: Formula((_STR, _FOCUS), 2),
    SkillId.ARMOR_TINKERING: Formula((_END, _FOCUS), 2),
    SkillId.MAGIC_ITEM_TINKERING: Formula((_FOCUS,)),
    SkillId.CREATURE_ENCHANTMENT: _SCHOOL,
    SkillId.ITEM_ENCHANTMENT: _SCHOOL,
    SkillId.LIFE_MAGIC: _SCHOOL,
    SkillId.WAR_MAGIC: _SCHOOL,
    SkillId.FLETCHING: _CRAFT,
    SkillId.ALCHEMY: _CRAFT,
    SkillId.COOKING: _CRAFT,
    SkillId.TWO_HANDED_COMBAT: Formula((_STR, _COORD), 3),
    SkillId.VOID_MAGIC: _SCHOOL,
    SkillId.HEAVY_WEAPONS: Formula((_STR, _COORD), 3),
    SkillId.LIGHT_WEAPONS: Formula((_STR, _COORD), 3),
    SkillId.FINESSE_WEAPONS: Formula((_COORD, _QUICK), 3),
    SkillId.MISSILE_WEAPONS: Formula((_COORD,), 2),
    SkillId.SHIELD: Formula((_STR, _COORD), 2),
    SkillId.DUAL_WIELD: Formula((_COORD, _COORD), 3, needs_training=True),
    SkillId.RECKLESSNESS: Formula((_STR, _QUICK), 3, needs_training=True),
    SkillId.SNEAK_ATTACK: Formula((_COORD, _QUICK), 3, needs_training=True),
    SkillId.DIRTY_FIGHTING: Formula((_STR, _COORD), 3, needs_training=True),
    SkillId.SUMMONING: Formula((_END, _SELF), 3),
}
"""A skill that is not here rests on no attribute."""
