"""The kinds of item that exist here, with the stock world's class ids. Prices are only roughly its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache
from typing import Any

from farm.model.spells import Spell, line_key, shipped_spells
from farm.wire.object_parts import Description

MELEE_HAND, SHIELD_HAND, MISSILE_HAND, QUIVER, CASTER_HAND, BOTH_HANDS = (1 << bit for bit in range(20, 26))
"""Places to wield."""
HANDS = MELEE_HAND | SHIELD_HAND | MISSILE_HAND | CASTER_HAND | BOTH_HANDS

IS_FOOD, IS_KIT, TAKES_A_PACK_SLOT = 0x8000, 0x10000, 0x800000
"""Bits of an item's behaviour."""

ARMOUR_LEVEL, RESTORED_VITAL, BOOST = 28, 89, 90
KIT_FACTOR = 100
"""A float property; the others are ints."""

TAPER = "Prismatic Taper"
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


class ItemType(IntEnum):
    """Values of `Description.item_type`."""

    MELEE_WEAPON = 0x1
    ARMOUR = 0x2
    CLOTHING = 0x4
    MONEY = 0x40
    MISCELLANEOUS = 0x80
    MISSILE_WEAPON = 0x100
    CONTAINER = 0x200
    COMPONENT = 0x1000
    WRITING = 0x2000
    CASTER = 0x8000


@dataclass(frozen=True)
class Kind:
    """A class of item. The description is that of one, and the tables hold what only an appraisal shows."""

    description: Description
    ints: Mapping[int, int] = field(default_factory=dict)
    floats: Mapping[int, float] = field(default_factory=dict)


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
    return _kind(FOCI[school], class_id, ItemType.MISCELLANEOUS, 500, 400, behaviour=behaviour)


def _potion(name: str, class_id: int, vital: int, points: int) -> Kind:
    kind = _kind(name, class_id, ItemType.MISCELLANEOUS, 170, 15, usability=_USABLE_FROM_A_PACK)
    return replace(_stackable(kind, 100, _PLAIN | IS_FOOD), ints={RESTORED_VITAL: vital, BOOST: points})


def _kit(grade: str, class_id: int, uses: int, bonus: int, factor: float) -> Kind:
    more = {"behaviour": _INSCRIBABLE | IS_KIT, "usability": _USABLE_ON_A_PLAYER, "target_type": 0x10}
    kind = _kind(
        f"{grade} Healing Kit", class_id, ItemType.MISCELLANEOUS, 50, 50, uses=uses, max_uses=uses, **more
    )
    return replace(kind, ints={RESTORED_VITAL: _HEALTH, BOOST: bonus}, floats={KIT_FACTOR: factor})


def _armour(kind: Kind, level: int) -> Kind:
    return replace(kind, ints={ARMOUR_LEVEL: level})


KINDS: Mapping[str, Kind] = {
    kind.description.name: kind
    for kind in (
        _stackable(_kind("Pyreal", 273, ItemType.MONEY, 1, 0), 25_000),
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
        _kit("Handy", 628, 20, 50, 1.0),
        _kit("Adept", 629, 25, 75, 1.0),
        _kit("Peerless", 632, 40, 20, 1.75),
        _kind("Sack", 166, ItemType.CONTAINER, 65, 15, behaviour=0x13, item_capacity=24, pack_capacity=0),
        _kind("Wand", 2472, ItemType.CASTER, 200, 50, locations=CASTER_HAND, target_type=0x10),
        _kind("Long Sword", 351, ItemType.MELEE_WEAPON, 340, 550, locations=MELEE_HAND, combat_use=1),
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
        _stackable(
            _kind("Arrow", 300, ItemType.MISSILE_WEAPON, 1, 5, locations=QUIVER, combat_use=3, ammunition=1),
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
    for known, kind in KINDS.items():
        if line_key(known) == wanted:
            return kind
    raise ValueError(f'there is no item {name!r}; there are "Scroll of" a spell, {", ".join(KINDS)}')
