"""Names the lines of buffs, their groups and their order, and says which of them suit a character.

The names are those of the spell table's column `line`. Skills are given by their ids.
"""

from collections.abc import Collection, Iterable, Mapping

CASTING = (
    "creature_enchantment_mastery",
    "focus",
    "willpower",
    "mana_conversion_mastery",
    "life_magic_mastery",
    "item_enchantment_mastery",
    "mana_renewal",
)
"""Those that make a caster's other buffs better or cheaper, in the order in which it casts them."""

_ATTRIBUTES = ("strength", "endurance", "coordination", "quickness", "focus", "willpower")
_ELEMENTS = ("acid", "blade", "bludgeoning", "cold", "fire", "lightning", "piercing")
_PROTECTIONS = ("armor", *(f"{element}_protection" for element in _ELEMENTS))
_RENEWALS = ("regeneration", "rejuvenation", "mana_renewal")
_BANES = ("acid", "blade", "bludgeon", "flame", "frost", "lightning", "piercing")
BANES = ("impenetrability", *(f"{element}_bane" for element in _BANES))
"""Those that go on what is worn."""

_DEFENSES = {"invulnerability": 6, "impregnability": 7, "magic_resistance": 15}
_MAGIC = {
    "creature_enchantment_mastery": 31,
    "item_enchantment_mastery": 32,
    "life_magic_mastery": 33,
    "war_magic_mastery": 34,
    "void_magic_mastery": 43,
    "mana_conversion_mastery": 16,
}
_MELEE = {
    "heavy_weapon_mastery": 44,
    "light_weapon_mastery": 45,
    "finesse_weapon_mastery": 46,
    "two_handed_combat_mastery": 41,
    "dual_wield_mastery": 49,
    "shield_mastery": 48,
    "dirty_fighting_mastery": 52,
    "recklessness_mastery": 50,
    "sneak_attack_mastery": 51,
}
_MISSILE = {"missile_weapon_mastery": 47, "fletching_mastery": 37}
_GENERAL = {"arcane_enlightenment": 14, "healing_mastery": 21, "sprint": 24, "jumping_mastery": 22}
_TRADES = {
    "alchemy_mastery": 38,
    "cooking_mastery": 39,
    "fletching_mastery": 37,
    "lockpick_mastery": 23,
    "armor_tinkering_expertise": 29,
    "item_tinkering_expertise": 18,
    "magic_item_tinkering_expertise": 30,
    "weapon_tinkering_expertise": 28,
    "arcanum_salvaging": 40,
}
_OTHER_SKILLS = {
    "summoning_mastery": 54,
    "leadership_mastery": 35,
    "fealty": 36,
    "deception_mastery": 20,
    "monster_attunement": 27,
    "person_attunement": 19,
}
SKILL_OF: Mapping[str, int] = _DEFENSES | _MAGIC | _MELEE | _MISSILE | _GENERAL | _TRADES | _OTHER_SKILLS
"""The skill that each line raises."""

_BLADES, _BOWS, _BOLTS = {41, 44, 45, 46}, {47}, {34, 43}
_AURAS = {
    "blood_drinker": _BLADES | _BOWS,
    "heart_seeker": _BLADES,
    "swift_killer": _BLADES | _BOWS,
    "defender": _BLADES | _BOWS | _BOLTS,
    "hermetic_link": {16},
    "spirit_drinker": _BOLTS,
}
"""The skills that each aura serves."""

GROUPS: Mapping[str, tuple[str, ...]] = {
    "attributes": _ATTRIBUTES,
    "protections": _PROTECTIONS,
    "renewals": _RENEWALS,
    "defenses": tuple(_DEFENSES),
    "magic": (*_MAGIC, "hermetic_link", "spirit_drinker", "defender"),
    "melee": (*_MELEE, "blood_drinker", "heart_seeker", "swift_killer", "defender"),
    "missile": (*_MISSILE, "blood_drinker", "swift_killer", "defender"),
    "trades": tuple(_TRADES),
    "skills": tuple(SKILL_OF),
    "auras": tuple(_AURAS),
    "banes": BANES,
}
LINES = tuple(dict.fromkeys((*CASTING, *_ATTRIBUTES, *_PROTECTIONS, *SKILL_OF, *_RENEWALS, *_AURAS, *BANES)))
"""All, in the order of a round."""

_FOR_EVERYBODY = frozenset((*_ATTRIBUTES, *_PROTECTIONS, *_RENEWALS, *BANES))
_LONGEST_QUOTE = 40


def suiting(trained: Collection[int]) -> frozenset[str]:
    """The lines for a character that has trained these skills."""
    skills = (line for line, skill in SKILL_OF.items() if skill in trained)
    auras = (line for line, served in _AURAS.items() if not served.isdisjoint(trained))
    return _FOR_EVERYBODY.union(skills, auras)


USUAL = suiting({*_DEFENSES.values(), *_MAGIC.values(), *_GENERAL.values(), *_BLADES, *_BOWS})
"""For somebody whose skills are not known."""


def in_order(lines: Collection[str]) -> tuple[str, ...]:
    """These lines, in the order of a round."""
    return tuple(line for line in LINES if line in lines)


def lines_named(name: str) -> tuple[str, ...]:
    """The line or the group of that name, in any case and with spaces or hyphens for `_`. Or none."""
    key = "_".join(name.lower().replace("-", " ").split())
    return GROUPS.get(key) or ((key,) if key in LINES else ())


def buff_lines(names: str | Iterable[str]) -> tuple[str, ...]:
    """Expand lines and groups, such as `"strength, banes"`. An unknown one raises `ValueError`."""
    lines: set[str] = set()
    for name in filter(str.strip, names.split(",") if isinstance(names, str) else names):
        if not (named := lines_named(name)):
            raise ValueError(
                f"{name.strip()[:_LONGEST_QUOTE]!r} is no line of buffs, such as strength, "
                f"and none of the groups {', '.join(GROUPS)}"
            )
        lines.update(named)
    return in_order(lines)
