"""What XP can be spent on, and what its ranks cost. See docs/internals/protocol/magic.md, section 8."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from farm.model.skills import AttributeId, SkillId

StatKind = Literal["attribute", "vital", "skill"]
PriceList = Literal["attribute", "vital", "trained", "specialized"]

_RETAIL_LIMITS: Mapping[PriceList, int] = {
    "attribute": 4_019_438_644,
    "vital": 4_285_430_197,
    "trained": 4_203_819_496,
    "specialized": 4_100_490_438,
}


class Stat(NamedTuple):
    """An attribute, a vital or a skill, with the server's number for it."""

    kind: StatKind
    key: int
    title: str


ATTRIBUTES: Mapping[int, Stat] = {each: Stat("attribute", each.value, each.title) for each in AttributeId}
HEALTH, STAMINA, MANA = Stat("vital", 1, "Health"), Stat("vital", 3, "Stamina"), Stat("vital", 5, "Mana")
SKILLS: Mapping[int, Stat] = {each: Stat("skill", each.value, each.title) for each in SkillId}
STATS = (*ATTRIBUTES.values(), HEALTH, STAMINA, MANA, *SKILLS.values())

Weights = Mapping[Stat, float] | Literal["auto"]
"""The proportions in which XP is to stand. "auto" takes them from the character's skills."""


def _spelling(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())).replace("defence", "defense")


_BY_SPELLING = {_spelling(each.title): each for each in STATS} | {"willpower": ATTRIBUTES[AttributeId.SELF]}


def stat_named(name: str) -> Stat | None:
    """The stat that a user means by "Life Magic", "LifeMagic" or "life_magic"."""
    return _BY_SPELLING.get(_spelling(name))


class Prices(NamedTuple):
    """The total XP of each rank, from rank 0. Without the game's data only retail's limits are known."""

    totals: Mapping[PriceList, Sequence[int]] | None = None

    def limit(self, kind: PriceList) -> int:
        """The most XP that a stat can hold. The server refuses the whole of an amount that overshoots."""
        return self.totals[kind][-1] if self.totals else _RETAIL_LIMITS[kind]

    def ranks(self, kind: PriceList, xp: int) -> int | None:
        return bisect_right(self.totals[kind], xp) - 1 if self.totals else None
