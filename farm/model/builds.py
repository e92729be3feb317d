"""The builds with which a character can be created. See docs/internals/protocol/login.md, section 9.

Each spends an Aluvian's 330 attribute points and 52 skill credits.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from farm.model.skills import SkillId

BuildName = Literal["mage", "healer", "soldier", "archer"]


class Build(NamedTuple):
    """The attributes, and the skills beyond the six that everybody has trained."""

    strength: int
    endurance: int
    coordination: int
    quickness: int
    focus: int
    willpower: int
    """The game calls it Self."""
    specialized: tuple[SkillId, ...]
    trained: tuple[SkillId, ...]

    @property
    def attributes(self) -> tuple[int, int, int, int, int, int]:
        """In the order of a request to create a character."""
        return self[:6]


_BUFFING = (SkillId.CREATURE_ENCHANTMENT, SkillId.ITEM_ENCHANTMENT, SkillId.MANA_CONVERSION)

BUILDS: Mapping[BuildName, Build] = {
    "mage": Build(
        *(40, 60, 10, 20, 100, 100),
        specialized=(SkillId.ARCANE_LORE,),
        trained=(*_BUFFING, SkillId.LIFE_MAGIC, SkillId.WAR_MAGIC),
    ),
    "healer": Build(
        *(30, 50, 30, 20, 100, 100),
        specialized=(SkillId.LIFE_MAGIC, SkillId.HEALING),
        trained=_BUFFING,
    ),
    "soldier": Build(
        *(100, 60, 100, 50, 10, 10),
        specialized=(SkillId.HEAVY_WEAPONS, SkillId.MELEE_DEFENSE, SkillId.SHIELD, SkillId.HEALING),
        trained=(SkillId.MISSILE_DEFENSE,),
    ),
    "archer": Build(
        *(40, 60, 100, 100, 20, 10),
        specialized=(SkillId.MISSILE_WEAPONS, SkillId.MELEE_DEFENSE, SkillId.HEALING),
        trained=(SkillId.MISSILE_DEFENSE, SkillId.FLETCHING),
    ),
}
