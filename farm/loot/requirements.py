"""Each type of requirement that a rule can have: the lines that it takes in the file, and when it holds."""

from array import array
from collections.abc import Callable, Mapping
from functools import partial
from math import inf
from operator import eq, ge, le, ne
from typing import NamedTuple

from farm.loot.properties import (
    DAMAGE,
    DAMAGE_MODIFIER,
    FLOATS,
    ID_BITS,
    INTS,
    STRINGS,
    VARIANCE,
    Keys,
    Properties,
)

Test = Callable[[Properties], bool | None]
"""Its answer is None where that cannot be known."""
Search = Callable[[str], bool | None]
Compare = Callable[[float, float], bool]

_ELEMENTAL_BONUS = 204
_RATINGS = (*range(370, 377), 379)


class Requirement(NamedTuple):
    """One condition of a rule."""

    holds: Test
    needs_appraisal: bool = False
    searches: bool = False
    names_spells: bool = False
    of_class: int | None = None
    """The only class of item for which it holds."""
    obstacle: str | None = None
    """Why it can be judged for no item."""


SWITCHED_OFF = Requirement(lambda _: False)


def unjudgeable(obstacle: str) -> Requirement:
    """A requirement of which it is never known whether it holds."""
    return Requirement(lambda _: None, obstacle=obstacle)


def _appraised(holds: Test) -> Requirement:
    return Requirement(lambda it: holds(it) if it.appraised else None, needs_appraisal=True)


def _keyed(keys: Keys, key: int, holds: Test) -> Requirement:
    if not keys.knows(key):
        return unjudgeable(f"the key {key} is not known")
    return Requirement(holds) if key in keys.described else _appraised(holds)


def _single(number: float) -> float:
    return array("f", (number,))[0]


def _int(compare: Compare, value: int, key: int) -> Requirement:
    return _keyed(INTS, key, lambda it: compare(it.ints.get(key, 0), value))


def _float(compare: Compare, value: float, key: int) -> Requirement:
    bound = _single(value)
    return _keyed(FLOATS, key, lambda it: compare(_single(it.floats.get(key, 0)), bound))


def _flag(mask: int, key: int) -> Requirement:
    return _keyed(INTS, key, lambda it: it.ints.get(key, 0) & mask > 0)


def _buffed_int(value: float, key: int) -> Requirement:
    return _keyed(INTS, key, lambda it: it.buffed_ints.get(key, 0) >= value)


def _buffed_float(value: float, key: int) -> Requirement:
    bound = _single(value)
    return _keyed(FLOATS, key, lambda it: _single(it.buffed_floats.get(key, 0)) >= bound)


def _text(search: Search, key: int) -> Requirement:
    return _keyed(STRINGS, key, lambda it: search(it.strings.get(key, "")))._replace(searches=True)


def _spells(wanted: Search, unwanted: Search | None = None, count: int = 1) -> Requirement:
    least = max(1, count)

    def holds(it: Properties) -> bool | None:
        sure = unsure = 0
        for name in it.spell_names:
            if name is None:
                unsure += 1
            elif (found := wanted(name)) is not False:
                excluded = unwanted(name) if unwanted else False
                if found and excluded is False:
                    sure += 1
                elif not excluded:
                    unsure += 1
        return None if sure < least <= sure + unsure else sure >= least

    return _appraised(holds)._replace(searches=True, names_spells=True)


def _palette(slot: int, palette: int) -> Requirement:
    def holds(it: Properties) -> bool:
        palettes = it.item.palettes
        return 0 <= slot < len(palettes) and palettes[slot] & ID_BITS == palette & ID_BITS

    return Requirement(holds)


def _colour(*_: object) -> Requirement:
    return unjudgeable("it compares colours, which only the game's files hold")


def _at_least(measure: Callable[[Properties], float], value: float) -> Requirement:
    return _appraised(lambda it: measure(it) >= value)


def _least_damage(it: Properties) -> float:
    damage = it.ints.get(DAMAGE, 0)
    return damage - it.floats.get(VARIANCE, 0) * damage


def _mean_damage(it: Properties) -> float:
    return it.buffed_ints.get(DAMAGE, 0) * (2 - it.floats.get(VARIANCE, 0)) / 2


def _missile_damage(it: Properties) -> float:
    modifier = (it.floats.get(DAMAGE_MODIFIER, 0) - 1) * 100 / 3
    return it.buffed_ints.get(DAMAGE, 0) + modifier + it.ints.get(_ELEMENTAL_BONUS, 0)


def _tinkered(score: float, defence: float = -inf, attack: float = -inf) -> Requirement:
    return _appraised(lambda it: it.can_be_tinkered_to(score, defence, attack))


def _base_skill(skill: int, least: int, most: int) -> Requirement:
    return Requirement(lambda it: least <= it.looter.base_skill(skill) <= most)


_COLOUR = "whole whole whole decimal decimal"

TYPES: Mapping[int, tuple[str, Callable[..., Requirement]]] = {
    0: ("pattern", _spells),
    1: ("pattern whole", _text),
    2: ("whole whole", partial(_int, le)),
    3: ("whole whole", partial(_int, ge)),
    4: ("decimal whole", partial(_float, le)),
    5: ("decimal whole", partial(_float, ge)),
    6: ("decimal", lambda _: Requirement(lambda _: False)),
    7: ("whole", lambda wanted: Requirement(lambda it: it.object_class == wanted, of_class=wanted)),
    8: ("whole", partial(_at_least, lambda it: len(it.spells))),
    9: ("pattern exclusion whole", _spells),
    10: ("decimal", partial(_at_least, _least_damage)),
    11: ("whole whole", _flag),
    12: ("whole whole", partial(_int, eq)),
    13: ("whole whole", partial(_int, ne)),
    14: (_COLOUR, _colour),
    15: (f"{_COLOUR} text", _colour),
    16: (f"{_COLOUR} whole", _colour),
    17: ("whole whole", _palette),
    1000: ("whole whole", lambda value, skill: Requirement(lambda it: it.looter.skill(skill) >= value)),
    1001: ("whole", lambda count: Requirement(lambda it: it.looter.free_slots >= count)),
    1002: ("whole", lambda level: Requirement(lambda it: it.looter.level >= level)),
    1003: ("whole", lambda level: Requirement(lambda it: it.looter.level <= level)),
    1004: ("whole whole whole", _base_skill),
    2000: ("decimal", partial(_at_least, _mean_damage)),
    2001: ("decimal", partial(_at_least, _missile_damage)),
    2003: ("decimal whole", _buffed_int),
    2005: ("decimal whole", _buffed_float),
    2006: ("decimal", _tinkered),
    2007: ("decimal", partial(_at_least, lambda it: sum(it.ints.get(key, 0) for key in _RATINGS))),
    2008: ("decimal decimal decimal", _tinkered),
    9999: ("text", lambda off: SWITCHED_OFF if off == "true" else Requirement(lambda _: True)),
}
"""By its number, the kind of each line, and what makes the requirement of their values."""
