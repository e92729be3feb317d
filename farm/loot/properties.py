"""An item and a character as Virindi Tank sees them: its keys, its classes and its scores."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from farm.runtime.world.inventory import Item
from farm.wire.appraisal import ENCHANTED, Appraisal

INT_KEYS, FLOAT_KEYS, PLURAL_NAME = 0x0D000000, 0x0A000000, 0x0B000000
"""The plug-in's own keys start at these. Those below `FLOAT_KEYS` are the appraisal's."""
DAMAGE = INT_KEYS + 34
VARIANCE, ATTACK_BONUS, DAMAGE_MODIFIER = FLOAT_KEYS + 11, FLOAT_KEYS + 12, FLOAT_KEYS + 14
ID_BITS = 0xFFFFFF
"""Of an icon or a palette, without its kind."""

_NAME = 1
_MATERIAL, _TIMES_TINKERED, _IMBUED = 131, 171, 179
_MELEE_DEFENCE, _MANA_CONVERSION = 29, 144
_MOST_TINKERS = 10

# Of the appraisal's keys and the plug-in's, those that need no appraisal.
_DESCRIBED_INTS = {91: "max_uses", _MATERIAL: "material"} | {
    INT_KEYS + key: name
    for key, name in {
        0: "class_id",
        4: "item_capacity",
        5: "pack_capacity",
        7: "max_stack",
        8: "spell",
        10: "wielder",
        13: "priority",
        14: "locations",
        15: "combat_use",
        16: "icon_effects",
        17: "ammunition",
        18: "usability",
        26: "item_type",
        27: "behaviour",
    }.items()
}
_ICONS = {INT_KEYS + 1: "icon", INT_KEYS + 41: "icon_overlay", INT_KEYS + 42: "icon_underlay"}
_CURRENT_INTS = {5: "burden", 10: "location", 19: "value", 92: "uses", INT_KEYS + 2: "container"}
_STACK, _SPELL_COUNT = INT_KEYS + 6, INT_KEYS + 30
_DESCRIBED_FLOATS = {FLOAT_KEYS + 8: "use_radius", FLOAT_KEYS + 9: "workmanship"}

_WEAPON_INTS = dict(enumerate(("speed", "skill", "damage_type", "damage"), INT_KEYS + 31))
_WEAPON_FLOATS = dict(enumerate(("variance", "attack_bonus", "launch_speed", "damage_modifier"), VARIANCE))
_ARMOUR = dict(enumerate(("slash", "pierce", "bludgeon", "acid", "lightning", "fire", "cold"), FLOAT_KEYS))


class Keys(NamedTuple):
    """The keys of one table that an item's announcement gives, and the plug-in's that its appraisal does."""

    described: frozenset[int]
    appraised: frozenset[int]

    def knows(self, key: int) -> bool:
        return key < FLOAT_KEYS or key in self.described or key in self.appraised


INTS = Keys(
    frozenset({*_DESCRIBED_INTS, *_ICONS, *_CURRENT_INTS, _STACK}), frozenset({*_WEAPON_INTS, _SPELL_COUNT})
)
FLOATS = Keys(frozenset(_DESCRIBED_FLOATS), frozenset({*_WEAPON_FLOATS, *_ARMOUR}))
STRINGS = Keys(frozenset({_NAME, PLURAL_NAME}), frozenset())

# By key, what each cantrip adds once the item is worn.
_INT_BONUSES = {DAMAGE: {2598: 2, 2586: 4, 4661: 7, 6089: 10}, 28: {2604: 20, 2592: 40, 4667: 60, 6095: 80}}
_FLOAT_BONUSES = {
    ATTACK_BONUS: {2603: 0.03, 2591: 0.05, 4666: 0.07, 6094: 0.09},
    _MELEE_DEFENCE: {2600: 0.03, 3985: 0.04, 2588: 0.05, 4663: 0.07, 6091: 0.09},
    152: {3251: 0.01, 3250: 0.03, 4670: 0.05, 6098: 0.07},
}
_CONVERSION_FACTORS = {3201: 1.05, 3199: 1.10, 3202: 1.15, 3200: 1.20, 6086: 1.25, 6087: 1.30}

# In each, the first bit that is set gives the class. Behaviour goes before the item type.
_CLASS_BY_BEHAVIOUR = {0x8000: 6, 0x10000: 29, 0x20000: 30, 0x800000: 38, 0x1: 10}
_CLASS_BY_TYPE = {
    0x1: 1,
    0x2: 2,
    0x4: 3,
    0x8: 4,
    0x10: 5,
    0x20: 6,
    0x40: 7,
    0x80: 8,
    0x100: 9,
    0x200: 10,
    0x400: 32,
    0x800: 11,
    0x1000: 12,
    0x4000: 13,
    0x8000: 31,
    0x10000: 14,
    0x40000: 15,
    0x80000: 16,
    0x100000: 41,
    0x200000: 17,
    0x400000: 18,
    0x800000: 19,
    0x1000000: 20,
    0x2000000: 21,
    0x4000000: 22,
    0x8000000: 23,
    0x20000000: 40,
    0x40000000: 39,
}
_CLASS_OF_WRITING = {0x2: 34, 0x4: 35, 0x100: 33}
_WRITABLE, _IS_BOOK, _SCROLL = 0x2000, 0x100, 42
CLASSES = range(_SCROLL + 1)


class Looter(NamedTuple):
    """What a profile can ask about the character."""

    level: int
    free_slots: int
    """In the main pack."""
    skill: Callable[[int], int]
    base_skill: Callable[[int], int]
    spell_name: Callable[[int], str | None]


class Properties:
    """One item's values by Virindi Tank's keys. A key that the item lacks is in no table."""

    def __init__(self, item: Item, appraisal: Appraisal | None, looter: Looter) -> None:
        self.item, self.looter = item, looter
        self.appraised = bool(appraisal and appraisal.success)
        told, what = appraisal or Appraisal(guid=item.guid, success=False), item.description
        self.spells = [spell for spell in told.spells or () if not spell & ENCHANTED]
        ints = {
            **(told.ints or {}),
            **_read(told.weapon, _WEAPON_INTS),
            **_read(what, _DESCRIBED_INTS),
            **_read(item, _CURRENT_INTS),
            **{key: int(icon) & ID_BITS for key, icon in _read(what, _ICONS).items()},
            _STACK: item.amount if what.stack else 0,
            _SPELL_COUNT: len(self.spells),
        }
        # The plug-in's ints have 32 bits and a sign.
        self.ints = {key: (int(value) + 2**31) % 2**32 - 2**31 for key, value in ints.items()}
        self.floats = {
            **(told.floats or {}),
            **_read(told.weapon, _WEAPON_FLOATS),
            **_read(told.armour, _ARMOUR),
            **_read(what, _DESCRIBED_FLOATS),
        }
        self.strings = {**(told.strings or {}), _NAME: what.name, PLURAL_NAME: what.plural_name or ""}

    @cached_property
    def spell_names(self) -> list[str | None]:
        return [*map(self.looter.spell_name, self.spells)]

    @cached_property
    def object_class(self) -> int:
        what = self.item.description
        found = _first(what.behaviour, _CLASS_BY_BEHAVIOUR) or _first(what.item_type, _CLASS_BY_TYPE)
        if found or not what.item_type & _WRITABLE:
            return found
        if what.spell:
            return _SCROLL
        return _first(what.behaviour, _CLASS_OF_WRITING) if what.behaviour & _IS_BOOK else 0

    @cached_property
    def buffed_ints(self) -> Mapping[int, float]:
        return self._buffed(self.ints, _INT_BONUSES)

    @cached_property
    def buffed_floats(self) -> Mapping[int, float]:
        floats = self._buffed(self.floats, _FLOAT_BONUSES)
        for spell in self.spells if _MANA_CONVERSION in floats else ():
            floats[_MANA_CONVERSION] *= _CONVERSION_FACTORS.get(spell, 1)
        return floats

    def _buffed(
        self, table: Mapping[int, float], bonuses: Mapping[int, Mapping[int, float]]
    ) -> dict[int, float]:
        values = dict(table)
        for key in bonuses.keys() & values.keys():
            for spell in self.spells:
                values[key] += bonuses[key].get(spell, 0)
        return values

    def can_be_tinkered_to(self, score: float, defence: float, attack: float) -> bool:
        """Whether the tinkers that are left can reach all three. Defence and attack are raised first."""
        has_defence, has_attack = (self.buffed_floats.get(key, 0) for key in (_MELEE_DEFENCE, ATTACK_BONUS))
        damage, variance = self.buffed_ints.get(DAMAGE, 0), self.floats.get(VARIANCE, 0)
        left = _MOST_TINKERS - max(0, self.ints.get(_TIMES_TINKERED, 0)) - (not self.ints.get(_IMBUED))
        for _ in range(left if self.ints.get(_MATERIAL) else 0):
            if has_defence < defence:
                has_defence += 0.01
            elif has_attack < attack:
                has_attack += 0.01
            elif _score(damage + 1, variance) >= _score(damage, variance * 0.8):
                damage += 1
            else:
                variance *= 0.8
        return _score(damage, variance) >= score and has_defence >= defence and has_attack >= attack


def _score(damage: float, variance: float) -> float:
    return (damage + 24) * (0.9 * (2 - variance) / 2 + 0.2)


def _read(record: object, fields: Mapping[int, str]) -> dict[int, float]:
    values = ((key, getattr(record, name)) for key, name in fields.items()) if record else ()
    return {key: value for key, value in values if value is not None}


def _first(bits: int, classes: Mapping[int, int]) -> int:
    return next((found for bit, found in classes.items() if bits & bit), 0)
