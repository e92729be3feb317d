"""Ready-made characters: the attributes, skills, spells, gear and supplies that suit a level."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Literal, NamedTuple

from farm.model.spells import shipped_spells
from farm.sim.world import catalogue, possessions, skills
from farm.sim.world.entities import Character
from farm.sim.world.sheets import KNOWN_SPELL, NEW_SHEET, max_vitals, xp_for_level
from farm.wire.player import PlayerDescription, Skill

BuildName = Literal["mage", "healer", "soldier", "archer"]

_CLOTHES = ("Shirt", "Pants", "Shoes")
_ALWAYS_TRAINED = ("Arcane Lore", "Jump", "Loyalty", "Magic Defense", "Run", "Salvaging")
_SPECIALISED_BONUS = 10
_MAIN_SHARE, _MINOR_SHARE = 0.1, 0.01
"""Of the level's XP. An attribute that starts at `_MAIN_ATTRIBUTE` and a specialised skill get the first."""
_MAIN_ATTRIBUTE = 100
_SPELLS_AHEAD = 50
"""How far above its skill a build knows spells, since buffs will raise the skill."""


class _Build(NamedTuple):
    attributes: tuple[int, int, int, int, int, int]
    """Strength, Endurance, Quickness, Coordination, Focus and Self at creation."""
    specialised: tuple[str, ...]
    trained: tuple[str, ...]
    items: Mapping[str, int]


_SUPPORT = ("Creature Enchantment", "Item Enchantment", "Life Magic")
_POTIONS = {"Health Elixir": 10, "Stamina Elixir": 10}
_FIELD_KIT = {"Leather Coat": 1, "Leather Cap": 1, "Adept Healing Kit": 3, **_POTIONS}
BUILDS: Mapping[BuildName, _Build] = {
    "mage": _Build((40, 60, 20, 10, 100, 100), (*_SUPPORT, "War Magic"), ("Mana Conversion",), {"Wand": 1}),
    "healer": _Build(
        (40, 50, 10, 30, 100, 100),
        (*_SUPPORT, "Healing"),
        ("Mana Conversion",),
        {"Wand": 1, "Adept Healing Kit": 3, "Mana Elixir": 10, **_POTIONS},
    ),
    "soldier": _Build(
        (100, 60, 50, 100, 10, 10),
        ("Light Weapons", "Melee Defense"),
        ("Healing", "Missile Defense", "Shield"),
        {"Long Sword": 1, "Kite Shield": 1, **_FIELD_KIT},
    ),
    "archer": _Build(
        (60, 50, 100, 100, 10, 10),
        ("Missile Weapons", "Melee Defense"),
        ("Healing", "Missile Defense"),
        {"Longbow": 1, "Arrow": 500, **_FIELD_KIT},
    ),
}
_STARTING: Mapping[str, tuple[Mapping[str, int], tuple[str, ...]]] = {
    "Creature Enchantment": (
        {catalogue.FOCI["creature"]: 1},
        (
            "Focus Self",
            "Willpower Self",
            "Mana Conversion Mastery Self",
            "Invulnerability Self",
            "Invulnerability Other",
        ),
    ),
    "Item Enchantment": (
        {catalogue.FOCI["item"]: 1},
        (
            "Impenetrability",
            "Blade Bane",
            "Bludgeon Bane",
            "Aura of Blood Drinker Self",
            "Aura of Defender Self",
            "Aura of Swift Killer Self",
        ),
    ),
    "Life Magic": ({catalogue.FOCI["life"]: 1}, ("Armor Self", "Armor Other", "Heal Self", "Heal Other")),
    "War Magic": ({catalogue.FOCI["war"]: 1}, ("Flame Bolt", "Force Bolt", "Frost Bolt", "Lightning Bolt")),
    "Healing": ({"Handy Healing Kit": 1}, ()),
    "Heavy Weapons": ({"Long Sword": 1}, ()),
    "Missile Weapons": ({"Longbow": 1, "Arrow": 250}, ()),
    "Shield": ({"Kite Shield": 1}, ()),
}
"""By skill, the items and the spells of level I. The catalogue's arms stand in for ACE's training arms."""


def outfit(character: Character, build: BuildName, new_guid: Callable[[], int]) -> None:
    """Make a new character one of the builds. It has spent its XP, and wears its clothes and nothing else."""
    level, sheet = character.level, _sheet(build, character.level)
    character.sheet = replace(sheet, module=character.sheet.module)
    character.vitals = character.max_vitals = max_vitals(sheet)
    character.spent_xp, character.regenerates = character.xp, True
    items = dict(BUILDS[build].items)
    for spell in map(shipped_spells().__getitem__, sheet.spells or ()):
        items[catalogue.FOCI[spell.school]] = 1
        items[catalogue.scarab(spell.scarab)] = min(10 + level, 100)
        items[catalogue.TAPER] = min(100 + 10 * level, 1000)
    for name, amount in items.items():
        possessions.add(character, catalogue.KINDS[name], amount, new_guid)
    for name in _CLOTHES:
        equip(character, name, new_guid)


def give_starting_gear(character: Character, new_guid: Callable[[], int]) -> None:
    """Give a character that a client has created what its trained skills bring."""
    items = Counter[str]()
    for skill, (given, spells) in _STARTING.items():
        if skills.training(character.sheet, skills.skill_named(skill)).state >= skills.TRAINED:
            items.update(given)
            if spells:
                items["Wand"] = 1
                items.update({catalogue.scarab("lead"): 5, catalogue.TAPER: 25})
                teach(character, (shipped_spells().named(f"{name} I")[0].id for name in spells))
    for name, amount in items.items():
        kind = catalogue.KINDS[name]
        if kind.weapon and name == "Long Sword":  # a training weapon is of the skill that brings it
            kind = replace(kind, weapon=replace(kind.weapon, skill=skills.skill_named("Heavy Weapons")))
        possessions.add(character, kind, amount, new_guid)


def train(character: Character, skill: str, level: int) -> None:
    """Train a skill such as "life_magic" to a level before enchantments. Raises `ValueError`."""
    character.sheet = skills.with_skill(character.sheet, skills.skill_named(skill), level)


def teach(character: Character, spells: Iterable[int]) -> None:
    """Add spells to the spellbook."""
    book = {**(character.sheet.spells or {}), **dict.fromkeys(spells, KNOWN_SPELL)}
    character.sheet = replace(character.sheet, spells=book)


def equip(character: Character, name: str, new_guid: Callable[[], int]) -> None:
    """Have a character wear or wield an item, a new one if it has none. Raises `ValueError`."""
    kind = catalogue.named(name)
    name, places = kind.description.name, kind.description.locations or 0
    item = (possessions.stacks(character, name) or possessions.add(character, kind, 1, new_guid))[0]
    place = places if kind.description.priority else places & -places  # a ring takes one of its two
    if not place:
        raise ValueError(f"{name} cannot be wielded")
    if possessions.in_the_way(character, item, place):
        raise ValueError(f"something else is in the place of {name}")
    possessions.wear(character, item, place)


@cache
def _sheet(name: BuildName, level: int) -> PlayerDescription:
    def bought(ladder: skills.Ladder, *, main: bool) -> dict[str, int]:
        xp = min(int(xp_for_level(level) * (_MAIN_SHARE if main else _MINOR_SHARE)), ladder.limit)
        return {"xp": xp, "ranks": ladder.ranks(xp)}

    build = BUILDS[name]
    records = dict.fromkeys(skills.SKILLS, Skill(state=skills.UNTRAINED))
    for skill in map(skills.skill_named, (*_ALWAYS_TRAINED, *build.trained)):
        records[skill] = Skill(
            state=skills.TRAINED, **bought(skills.SKILL_LADDERS[skills.TRAINED], main=False)
        )
    for skill in map(skills.skill_named, build.specialised):
        ranks = bought(skills.SKILL_LADDERS[skills.SPECIALISED], main=True)
        records[skill] = Skill(state=skills.SPECIALISED, bonus=_SPECIALISED_BONUS, **ranks)
    sheet = replace(NEW_SHEET, skills=records)
    for field, start in zip(skills.ATTRIBUTES.values(), build.attributes, strict=True):
        ranks = bought(skills.ATTRIBUTE_LADDER, main=start == _MAIN_ATTRIBUTE)
        sheet = skills.with_stat(sheet, field, start=start, **ranks)
    for field in skills.VITALS.values():
        sheet = skills.with_stat(sheet, field, **bought(skills.VITAL_LADDER, main=False))
    reach = {
        school: skills.current_skill(sheet, skill) + _SPELLS_AHEAD
        for school, skill in skills.SCHOOLS.items()
        if records[skill].state >= skills.TRAINED
    }
    known = (each.id for each in shipped_spells() if each.scroll and each.power <= reach.get(each.school, -1))
    return replace(sheet, spells=dict.fromkeys(known, KNOWN_SPELL) or None)
