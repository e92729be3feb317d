"""Makes a `StoredItem` of what the server has said. See docs/internals/protocol/items.md, section 6."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum
from math import isfinite

from farm.model.game_data import GameData
from farm.model.skills import AttributeId, SkillId
from farm.model.spells import shipped_spells
from farm.model.stored_items import StoredItem
from farm.runtime.world.inventory import Item
from farm.wire.appraisal import ENCHANTED, Appraisal
from farm.wire.object_parts import Description

# In each, the first entry with a bit that is set gives the kind. Behaviour goes before the item type.
_KINDS_BY_BEHAVIOUR = {0x8000: "food", 0x10000: "healing kit", 0x20000: "lockpick", 0x800000: "focus"}
_KINDS_BY_TYPE = {
    0x1: "melee weapon",
    0x2: "armour",
    0x4: "clothing",
    0x8: "jewellery",
    0x20: "food",
    0x40: "money",
    0x100: "missile weapon",
    0x200: "pack",
    0x800: "gem",
    0x1000: "component",
    0x2000: "writing",
    0x4000: "key",
    0x8000: "caster",
    0x40000: "trade note",
    0x80000: "mana stone",
    0xFE00000: "ingredient",
    0x20000000: "tool",
    0x40000000: "salvage",
}
_AMMUNITION = 3
"""A `combat_use`."""
KINDS = sorted({*_KINDS_BY_BEHAVIOUR.values(), *_KINDS_BY_TYPE.values(), "ammunition", "scroll", "other"})

_DAMAGE_TYPES = {
    0x1: "slash",
    0x2: "pierce",
    0x4: "bludgeon",
    0x8: "cold",
    0x10: "fire",
    0x20: "acid",
    0x40: "lightning",
    0x400: "nether",
}


class _Key(IntEnum):
    """Of an appraisal's tables, each of which has its own numbers."""

    ARMOUR = 28
    BONDED = 33
    DAMAGE_TYPE = 45
    SPELLCRAFT = 106
    LORE = 109
    ATTUNED = 114
    TINKERS = 171
    IMBUE = 179
    SET = 265
    MELEE_DEFENCE = 29
    MANA_CONVERSION = 144
    ELEMENTAL_DAMAGE = 152
    RETAINED = 91
    INSCRIPTION = 7


_RATINGS = range(370, 380)
_REQUIREMENTS = (158, 270, 273, 276)
"""Each key holds the kind of a requirement to wield. The next two hold what is needed, and how much."""
_LEVEL = 7
_NEEDED: Mapping[int, type[SkillId | AttributeId]] = {1: SkillId, 2: SkillId, 3: AttributeId, 4: AttributeId}


def summary_of(item: Item, appraisal: Appraisal | None, game_data: GameData | None) -> StoredItem:
    """What is stored of an item. Without `game_data`, a spell that no player casts is named by its number."""
    what = item.description
    described = StoredItem(
        guid=item.guid,
        name=item.full_name,
        kind=_kind(what),
        class_id=what.class_id,
        material=item.material,
        count=item.amount,
        wielded=item.wielded,
        value=item.value,
        burden=item.burden,
        uses=item.uses or 0,
        workmanship=_rounded(what.workmanship or 0),
    )
    return _appraised(described, appraisal, game_data) if appraisal and appraisal.success else described


def _kind(what: Description) -> str:
    if what.combat_use == _AMMUNITION:
        return "ammunition"
    kinds = [*_named(what.behaviour, _KINDS_BY_BEHAVIOUR), *_named(what.item_type, _KINDS_BY_TYPE), "other"]
    return "scroll" if kinds[0] == "writing" and what.spell else kinds[0]


def _appraised(item: StoredItem, told: Appraisal, game_data: GameData | None) -> StoredItem:
    ints, floats, spells, weapon = told.ints or {}, told.floats or {}, told.spells or (), told.weapon
    requirements = [[ints.get(key + place, 0) for place in range(3)] for key in _REQUIREMENTS]
    skills = ((_title(_NEEDED[kind], which), much) for kind, which, much in requirements if kind in _NEEDED)
    skill, how_much = next(skills, ("", 0))
    damage_type = weapon.damage_type if weapon else ints.get(_Key.DAMAGE_TYPE, 0)
    highlights = told.armour_highlight, told.weapon_highlight, told.resistance_highlight
    return replace(
        item,
        appraised=True,
        spells=tuple(_spell_name(spell, game_data) for spell in spells if not spell & ENCHANTED),
        armour=ints.get(_Key.ARMOUR, 0),
        damage=weapon.damage if weapon else 0,
        damage_type=", ".join(_named(damage_type, _DAMAGE_TYPES)),
        damage_bonus=_percent(weapon.damage_modifier if weapon else floats.get(_Key.ELEMENTAL_DAMAGE)),
        attack=_percent(weapon.attack_bonus if weapon else None),
        melee_defence=_percent(floats.get(_Key.MELEE_DEFENCE)),
        mana_conversion=_percent(1 + floats.get(_Key.MANA_CONVERSION, 0)),
        wield_level=max((much for kind, _, much in requirements if kind == _LEVEL), default=0),
        wield_skill=skill,
        wield_requirement=how_much,
        lore=ints.get(_Key.LORE, 0),
        spellcraft=ints.get(_Key.SPELLCRAFT, 0),
        ratings=sum(ints.get(key, 0) for key in _RATINGS),
        set_id=ints.get(_Key.SET, 0),
        tinkers=ints.get(_Key.TINKERS, 0),
        imbued=bool(ints.get(_Key.IMBUE)),
        attuned=ints.get(_Key.ATTUNED, 0) > 0,
        bonded=ints.get(_Key.BONDED, 0) > 0,
        retained=(told.bools or {}).get(_Key.RETAINED, False),
        inscription=(told.strings or {}).get(_Key.INSCRIPTION, ""),
        enchanted=any(highlights) or any(spell & ENCHANTED for spell in spells),
    )


def _named(bits: int, names: Mapping[int, str]) -> Iterator[str]:
    return (name for mask, name in names.items() if bits & mask)


def _title(kind: type[SkillId | AttributeId], number: int) -> str:
    return next((each.title for each in kind if each == number), f"skill {number}")


def _spell_name(number: int, game_data: GameData | None) -> str:
    if game_data and number in game_data.spell_names:
        return game_data.spell_names[number]
    return spell.name if (spell := shipped_spells().get(number)) else f"spell {number}"


def _percent(factor: float | None) -> float:
    return _rounded((factor - 1) * 100) if factor else 0.0


def _rounded(number: float) -> float:
    return round(number, 2) if isfinite(number) else 0.0
