"""Works out how unspent XP is shared among a character's attributes, vitals and skills.

The weights are for all the XP that each holds, not for each new sum. So nothing has to be remembered, and
many small sums end where one large sum would.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

from farm.model.advancement import ATTRIBUTES, HEALTH, MANA, SKILLS, STAMINA, PriceList, Prices, Stat, Weights
from farm.model.skills import FORMULAS, AttributeId, Formula, SkillId, Training
from farm.model.spells import SCHOOLS
from farm.runtime.world.skills import SkillsState
from farm.runtime.world.vitals import VitalsState

_SCHOOL_SKILLS = {school.skill for school in SCHOOLS.values()}
_AUTO_IF_TRAINED: Mapping[int, float] = {
    **dict.fromkeys(_SCHOOL_SKILLS, 8),
    **dict.fromkeys((SkillId.HEAVY_WEAPONS, SkillId.LIGHT_WEAPONS, SkillId.FINESSE_WEAPONS), 8),
    **dict.fromkeys((SkillId.TWO_HANDED_COMBAT, SkillId.MISSILE_WEAPONS), 8),
    SkillId.MELEE_DEFENSE: 6,
    **dict.fromkeys((SkillId.MANA_CONVERSION, SkillId.HEALING), 4),
    **dict.fromkeys((SkillId.MAGIC_DEFENSE, SkillId.MISSILE_DEFENSE), 2),
    **dict.fromkeys((SkillId.JUMP, SkillId.LOYALTY, SkillId.SALVAGING), 0),
}
"""Any other trained skill has 1."""
_AUTO_HEALTH, _AUTO_STAMINA, _AUTO_MANA = 4, 1, 4


class Holding(NamedTuple):
    """What a stat has had spent on it, and by which prices."""

    xp: int
    ranks: int
    prices: PriceList


def holding(stat: Stat, skills: SkillsState, vitals: VitalsState) -> Holding | None:
    """What the server last said of the stat, or None if it cannot be raised, as an untrained skill cannot."""
    if stat.kind != "skill":
        listed = (skills.attributes if stat.kind == "attribute" else vitals.raised).get(stat.key)
        return Holding(listed.xp, listed.ranks, stat.kind) if listed else None
    if not skills.is_trained(stat.key):
        return None
    skill, specialized = skills.skills[stat.key], skills.training(stat.key) is Training.SPECIALIZED
    return Holding(skill.xp, skill.ranks, "specialized" if specialized else "trained")


def auto_weights(skills: SkillsState) -> dict[Stat, float]:
    """Weights for what the character has trained. An attribute gets its part of all that rests on it."""
    weights = defaultdict[Stat, float](float)

    def add(stat: Stat, weight: float, formula: Formula) -> None:
        weights[stat] += weight
        for key in formula.attributes:
            weights[ATTRIBUTES[key]] += weight / formula.divisor

    for key, stat in SKILLS.items():
        if skills.is_trained(key):
            specialized = skills.training(key) is Training.SPECIALIZED
            weight = _AUTO_IF_TRAINED.get(key, 1)
            add(stat, max(1.5 * weight, 1) if specialized else weight, FORMULAS.get(key, Formula()))
    add(HEALTH, _AUTO_HEALTH, Formula((AttributeId.ENDURANCE,), 2))
    add(STAMINA, _AUTO_STAMINA, Formula((AttributeId.ENDURANCE,)))
    if any(map(skills.is_trained, _SCHOOL_SKILLS)):
        add(MANA, _AUTO_MANA, Formula((AttributeId.SELF,)))
    # Everybody carries things.
    weights[ATTRIBUTES[AttributeId.STRENGTH]] += 1
    return {stat: weight for stat, weight in sorted(weights.items()) if weight}


class Claim(NamedTuple):
    """A stat's weight, the XP that it holds, and the most that it can."""

    weight: float
    xp: int
    limit: int


def share_out(xp: int, claims: Mapping[Stat, Claim]) -> dict[Stat, int]:
    """Give the XP to those that are furthest behind their weights. Some is left only if all are full."""
    rates = {stat: Fraction(each.weight) for stat, each in claims.items() if each.xp < each.limit}
    # As a common level rises, each stat holds its weight times that level, within what it has and its limit.
    changes = sorted(
        [(claims[stat].xp / rate, rate) for stat, rate in rates.items()]
        + [(claims[stat].limit / rate, -rate) for stat, rate in rates.items()]
    )
    level, rate, left = Fraction(0), Fraction(0), Fraction(xp)
    for at, change in changes:
        if rate * (at - level) > left:
            level, left = level + left / rate, Fraction(0)
            break
        level, rate, left = at, rate + change, left - rate * (at - level)
    exact = {
        stat: max(min(weight * level, Fraction(claims[stat].limit)) - claims[stat].xp, Fraction(0))
        for stat, weight in rates.items()
    }
    shares = {stat: int(each) for stat, each in exact.items()}
    crumbs = xp - int(left) - sum(shares.values())
    for stat in sorted(exact, key=lambda stat: shares[stat] - exact[stat])[:crumbs]:
        shares[stat] += 1
    return {stat: share for stat, share in shares.items() if share}


def untrained_in(weights: Weights, skills: SkillsState) -> tuple[Stat, ...]:
    """The skills that have a weight and cannot be raised."""
    named = () if weights == "auto" else weights
    return tuple(stat for stat in named if stat.kind == "skill" and not skills.is_trained(stat.key))


def totals_for(
    weights: Weights,
    skills: SkillsState,
    vitals: VitalsState,
    prices: Prices,
    left_out: Collection[Stat] = (),
) -> dict[Stat, int]:
    """For each stat that gets some of the unspent XP, what it then holds."""
    claims = {
        stat: Claim(weight, held.xp, prices.limit(held.prices))
        for stat, weight in (auto_weights(skills) if weights == "auto" else weights).items()
        if stat not in left_out and (held := holding(stat, skills, vitals))
    }
    shares = share_out(max(0, skills.unspent_xp), claims)
    return {stat: claims[stat].xp + share for stat, share in shares.items()}
