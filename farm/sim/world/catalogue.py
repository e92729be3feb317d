"""The kinds of item that exist here, with the stock world's class ids. Prices are only roughly its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache
from typing import Any, TypedDict, Unpack

from farm.model.spells import Spell, line_key, shipped_spells
from farm.wire.appraisal import ArmourProfile, WeaponProfile
from farm.wire.object_parts import Description

MELEE_HAND, SHIELD_HAND, MISSILE_HAND, QUIVER, CASTER_HAND, BOTH_HANDS = (1 << bit for bit in range(20, 26))
"""Places to wield."""
HANDS = MELEE_HAND | SHIELD_HAND | MISSILE_HAND | CASTER_HAND | BOTH_HANDS

IS_FOOD, IS_KIT, TAKES_A_PACK_SLOT, IS_RETAINED = 0x8000, 0x10000, 0x800000, 0x1000000
"""Bits of an item's behaviour."""

ARMOUR_LEVEL, RESTORED_VITAL, BOOST, WORKMANSHIP, ATTUNED, MATERIAL, TINKERED = 28, 89, 90, 105, 114, 131, 171
BONDED, AURA_DAMAGE = 33, 360
WIELD_REQUIREMENTS = (158, 270, 273, 276)
"""Int properties. A requirement's kind is followed by the skill or attribute, and by how much."""
BY_SKILL, BY_BASE_SKILL, BY_ATTRIBUTE, BY_BASE_ATTRIBUTE, BY_LEVEL, BY_TRAINING = 1, 2, 3, 4, 7, 8
"""Kinds of requirement."""
KIT_FACTOR = 100
"""A float property."""
SELLABLE, RETAINED = 69, 91
"""Bool properties."""
INSCRIPTION = 7
"""A string property."""

COIN, TAPER = "Pyreal", "Prismatic Taper"
FOCI = {
    "creature": "Foci of Enchantment",
    "item": "Foci of Artifice",
    "life": "Foci of Verdancy",
    "war": "Foci of Strife",
    "void": "Foci of Shadow",
}

_PLAIN, _INSCRIBABLE = 0x10, 0x12
_UNUSABLE, _USABLE_FROM_A_PACK, _USABLE_ON_A_PLAYER = 0x1, 0x8, 0x220008
_HEALTH, _STAMINA, _MANA = 2, 4, 6
_SCROLL_CLASS = 1783
_LIGHT_WEAPONS, _MISSILE_WEAPONS = 45, 47
_PROTECTION = ArmourProfile(
    slash=1.0, pierce=0.8, bludgeon=1.2, cold=0.6, fire=0.6, acid=1.0, nether=1.0, lightning=0.6
)
_TWO_HANDED_COMBAT = 41
_BLADE = WeaponProfile(
    damage_type=3,
    speed=50,
    skill=_LIGHT_WEAPONS,
    damage=10,
    variance=0.5,
    damage_modifier=1.0,
    length=0.95,
    launch_speed=1.0,
    attack_bonus=1.0,
)


class DamageType(IntEnum):
    """The bits for the damage that weapons do."""

    SLASH = 0x1
    PIERCE = 0x2
    BLUDGEON = 0x4


FIST = replace(_BLADE, damage_type=DamageType.BLUDGEON, damage=2)
_BOW = replace(
    _BLADE, damage_type=0, skill=_MISSILE_WEAPONS, damage=0, damage_modifier=2.1, launch_speed=27.3
)
_ARROW = replace(_BLADE, damage_type=DamageType.PIERCE, skill=0, damage=9, variance=0.25)


class ItemType(IntEnum):
    """Values of `Description.item_type`."""

    MELEE_WEAPON = 0x1
    ARMOUR = 0x2
    CLOTHING = 0x4
    JEWELLERY = 0x8
    FOOD = 0x20
    MONEY = 0x40
    MISCELLANEOUS = 0x80
    MISSILE_WEAPON = 0x100
    CONTAINER = 0x200
    COMPONENT = 0x1000
    WRITING = 0x2000
    CASTER = 0x8000
    TRADE_NOTE = 0x40000


@dataclass(frozen=True)
class Kind:
    """A class of item. The description is that of one, and the tables hold what only an appraisal shows."""

    description: Description
    ints: Mapping[int, int] = field(default_factory=dict)
    floats: Mapping[int, float] = field(default_factory=dict)
    bools: Mapping[int, bool] = field(default_factory=dict)
    strings: Mapping[int, str] = field(default_factory=dict)
    spells: tuple[int, ...] = ()
    armour: ArmourProfile | None = None
    weapon: WeaponProfile | None = None
    base: "Kind | None" = None
    """The plain class, if this is one that has been `altered`."""


class Traits(TypedDict, total=False):
    """What sets one item apart from its class. The tables add to the class's, by the keys of an appraisal."""

    ints: Mapping[int, int]
    floats: Mapping[int, float]
    bools: Mapping[int, bool]
    strings: Mapping[int, str]
    spells: tuple[int, ...]


def altered(kind: Kind, **traits: Unpack[Traits]) -> Kind:
    """The kind with these traits. Its description shows the material, the workmanship and being retained."""
    ints, bools = {**kind.ints, **traits.get("ints", {})}, {**kind.bools, **traits.get("bools", {})}
    description = replace(
        kind.description,
        behaviour=kind.description.behaviour | (IS_RETAINED if bools.get(RETAINED) else 0),
        material=ints.get(MATERIAL),
        workmanship=ints.get(WORKMANSHIP),
    )
    return replace(
        kind,
        description=description,
        ints=ints,
        floats={**kind.floats, **traits.get("floats", {})},
        bools=bools,
        strings={**kind.strings, **traits.get("strings", {})},
        spells=(*kind.spells, *traits.get("spells", ())),
        base=kind.base or kind,
    )


def needing_level(level: int) -> dict[int, int]:
    """The int properties of an item that only a character of this level can wield."""
    return dict(enumerate((BY_LEVEL, 1, level), WIELD_REQUIREMENTS[0]))


def _kind(name: str, class_id: int, item_type: ItemType, value: int, burden: int, **more: Any) -> Kind:  # noqa: ANN401
    fields: dict[str, Any] = {
        "behaviour": _INSCRIBABLE,
        "usability": _UNUSABLE,
        "value": value,
        "burden": burden,
    } | more
    return Kind(Description(name=name, class_id=class_id, item_type=item_type, **fields))


def _stackable(kind: Kind, most: int, behaviour: int = _PLAIN) -> Kind:
    return replace(kind, description=replace(kind.description, stack=1, max_stack=most, behaviour=behaviour))


def _scarab(metal: str, class_id: int, value: int) -> Kind:
    return _stackable(_kind(f"{metal} Scarab", class_id, ItemType.COMPONENT, value, 4), 100)


def _focus(school: str, class_id: int) -> Kind:
    behaviour = _INSCRIBABLE | TAKES_A_PACK_SLOT
    kind = _kind(FOCI[school], class_id, ItemType.MISCELLANEOUS, 500, 400, behaviour=behaviour)
    return replace(kind, ints={BONDED: 1})


def _potion(name: str, class_id: int, vital: int, points: int) -> Kind:
    return _food(_kind(name, class_id, ItemType.MISCELLANEOUS, 170, 15), vital, points)


def _kit(grade: str, class_id: int, uses: int, bonus: int, factor: float) -> Kind:
    more = {"behaviour": _INSCRIBABLE | IS_KIT, "usability": _USABLE_ON_A_PLAYER, "target_type": 0x10}
    kind = _kind(
        f"{grade} Healing Kit", class_id, ItemType.MISCELLANEOUS, 50, 50, uses=uses, max_uses=uses, **more
    )
    return replace(kind, ints={RESTORED_VITAL: _HEALTH, BOOST: bonus}, floats={KIT_FACTOR: factor})


def _armour(kind: Kind, level: int) -> Kind:
    return replace(kind, ints={ARMOUR_LEVEL: level}, armour=_PROTECTION)


def _blade(name: str, class_id: int, value: int, burden: int, damage: int) -> Kind:
    kind = _kind(name, class_id, ItemType.MELEE_WEAPON, value, burden, locations=MELEE_HAND, combat_use=1)
    return replace(kind, weapon=replace(_BLADE, damage=damage))


def _pack(name: str, class_id: int) -> Kind:
    return _kind(
        name, class_id, ItemType.CONTAINER, 65, 15, behaviour=0x13, item_capacity=24, pack_capacity=0
    )


def _food(kind: Kind, vital: int, points: int) -> Kind:
    edible = replace(kind, description=replace(kind.description, usability=_USABLE_FROM_A_PACK))
    return replace(_stackable(edible, 100, _PLAIN | IS_FOOD), ints={RESTORED_VITAL: vital, BOOST: points})


KINDS: Mapping[str, Kind] = {
    kind.description.name: kind
    for kind in (
        _stackable(_kind(COIN, 273, ItemType.MONEY, 1, 0), 25_000),
        _stackable(_kind("Trade Note (100)", 2621, ItemType.TRADE_NOTE, 100, 1), 250),
        _stackable(_kind(TAPER, 20631, ItemType.COMPONENT, 22, 6), 1000),
        _scarab("Lead", 691, 10),
        _scarab("Iron", 689, 50),
        _scarab("Copper", 686, 100),
        _scarab("Silver", 688, 250),
        _scarab("Gold", 687, 500),
        _scarab("Pyreal", 690, 1000),
        _scarab("Platinum", 8897, 10_000),
        _scarab("Mana", 37155, 15_000),
        *map(_focus, FOCI, (15268, 15269, 15270, 15271, 43173)),
        _potion("Potion of Healing", 377, _HEALTH, 25),
        _potion("Stamina Potion", 378, _STAMINA, 25),
        _potion("Mana Potion", 379, _MANA, 25),
        _potion("Health Elixir", 2458, _HEALTH, 65),
        _potion("Stamina Elixir", 2470, _STAMINA, 65),
        _potion("Mana Elixir", 2461, _MANA, 65),
        _food(_kind("Apple", 258, ItemType.FOOD, 7, 50), _STAMINA, 4),
        _kit("Handy", 628, 20, 50, 1.0),
        _kit("Adept", 629, 25, 75, 1.0),
        _kit("Peerless", 632, 40, 20, 1.75),
        _pack("Sack", 166),
        _pack("Pack", 136),
        _kind("Ring", 297, ItemType.JEWELLERY, 50, 30, locations=0xC0000),
        _kind("Wand", 2472, ItemType.CASTER, 200, 50, locations=CASTER_HAND, target_type=0x10),
        _blade("Dagger", 314, 40, 135, 5),
        _blade("Long Sword", 351, 340, 550, 10),
        replace(
            _kind("Spadone", 40618, ItemType.MELEE_WEAPON, 340, 550, locations=BOTH_HANDS, combat_use=5),
            weapon=replace(_BLADE, skill=_TWO_HANDED_COMBAT, damage=12),
        ),
        replace(
            _kind(
                "Longbow",
                306,
                ItemType.MISSILE_WEAPON,
                400,
                980,
                locations=MISSILE_HAND,
                combat_use=2,
                ammunition=1,
            ),
            weapon=_BOW,
        ),
        _stackable(
            replace(
                _kind(
                    "Arrow", 300, ItemType.MISSILE_WEAPON, 1, 5, locations=QUIVER, combat_use=3, ammunition=1
                ),
                weapon=_ARROW,
            ),
            1000,
        ),
        _armour(_kind("Kite Shield", 91, ItemType.ARMOUR, 120, 690, locations=SHIELD_HAND, combat_use=4), 20),
        _armour(_kind("Leather Coat", 47, ItemType.ARMOUR, 150, 810, locations=0x1E00, priority=0x3C00), 90),
        _armour(_kind("Leather Cap", 45, ItemType.ARMOUR, 1100, 100, locations=0x1, priority=0x4000), 130),
        _armour(_kind("Shirt", 130, ItemType.CLOTHING, 15, 75, locations=0x1E, priority=0x68), 0),
        _armour(_kind("Pants", 127, ItemType.CLOTHING, 30, 135, locations=0xC4, priority=0x16), 0),
        _armour(_kind("Shoes", 132, ItemType.CLOTHING, 1040, 90, locations=0x100, priority=0x10000), 20),
    )
}
_BY_KEY = {line_key(name): kind for name, kind in KINDS.items()}


def scarab(metal: str) -> str:
    """The name of the scarab that the table of spells gives as, say, "lead"."""
    return f"{metal.title()} Scarab"


def spell_id(spell: int | str) -> int:
    """The id of a spell that is given by id or by name. Raises `ValueError`."""
    found = _spells_by_name().get(line_key(spell)) if isinstance(spell, str) else shipped_spells().get(spell)
    if found is None:
        raise ValueError(f'there is no spell {spell!r}; give an id, or a name such as "Strength Self I"')
    return found.id


@cache
def _spells_by_name() -> dict[str, Spell]:
    return {line_key(each.name): each for each in reversed([*shipped_spells()])}


def named(name: str) -> Kind:
    """One of `KINDS` in any case, or a scroll such as "Scroll of Strength Self I". Raises `ValueError`."""
    wanted = line_key(name)
    if wanted.startswith("scroll_of_"):
        spell = shipped_spells()[spell_id(wanted.removeprefix("scroll_of_").replace("_", " "))]
        more = {"usability": _USABLE_FROM_A_PACK, "spell": spell.id}
        return _kind(f"Scroll of {spell.name}", _SCROLL_CLASS, ItemType.WRITING, 20, 30, **more)
    if wanted in _BY_KEY:
        return _BY_KEY[wanted]
    raise ValueError(f'there is no item {name!r}; there are "Scroll of" a spell, {", ".join(KINDS)}')
