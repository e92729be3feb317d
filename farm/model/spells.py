"""The table of spells, and what each needs. See docs/internals/protocol/magic.md, sections 1 to 4.

spells.csv, next to this file, is compiled from the facts in Mag-Plugins' list of the final retail spells, in
the ACE-World-16PY database with its patches, and in ACE's names for spells. Section 1 of that page credits
each column.
"""

import csv
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Literal, NamedTuple

from farm.model.skills import SkillId

SchoolName = Literal["creature", "item", "life", "war", "void"]
SpellTarget = Literal["self", "other", "item", "enemy", "portal", "lifestone"]
SpellKind = Literal["enchant", "boost", "transfer", "projectile", "tie", "recall", "summon"]

MAX_RANGE = 75.0
TAPER = 20631
"""The class id of a Prismatic Taper."""

_HOPELESS = 50
"""A cast with the skill further below the spell's power always fizzles."""


class School(NamedTuple):
    """A school's skill, the class id of its focus, and the key of the augmentation that stands for one."""

    skill: SkillId
    focus: int
    augmentation: int


class Scarab(NamedTuple):
    """A scarab's class id, and the Prismatic Tapers that go with it."""

    class_id: int
    tapers: int


SCHOOLS: Mapping[str, School] = {
    "creature": School(SkillId.CREATURE_ENCHANTMENT, 15268, 294),
    "item": School(SkillId.ITEM_ENCHANTMENT, 15269, 295),
    "life": School(SkillId.LIFE_MAGIC, 15270, 296),
    "war": School(SkillId.WAR_MAGIC, 15271, 297),
    "void": School(SkillId.VOID_MAGIC, 43173, 328),
}
SCARABS: Mapping[str, Scarab] = {
    "lead": Scarab(691, 1),
    "iron": Scarab(689, 2),
    "copper": Scarab(686, 3),
    "silver": Scarab(688, 3),
    "gold": Scarab(687, 4),
    "pyreal": Scarab(690, 4),
    "platinum": Scarab(8897, 4),
    "mana": Scarab(37155, 4),
}


@dataclass(frozen=True, kw_only=True, slots=True)
class Spell:
    """One row of the table. An empty number is 0."""

    id: int
    name: str
    line: str
    """The levels of one spell, for oneself and for others, such as "strength".

    It is empty for a spell that only the user's game data has.
    """
    level: int
    school: SchoolName
    target: SpellTarget
    kind: SpellKind
    category: int
    """Of the enchantments in one category, only the most powerful counts."""
    power: int
    """Also the difficulty."""
    duration: float
    mana: int
    mana_per_item: int
    range: float
    range_per_rank: float
    scarab: str
    burn: float
    modifies: str
    mod_type: int
    mod_key: int
    value: float
    """An enchantment's modifier; the least of a boost or a projectile; the share that a transfer takes."""
    value2: float
    """The most of a boost or a projectile; what a transfer gives for each point."""
    cap: int
    """The most that a transfer takes or gives, or 0 for no limit."""
    scroll: int

    @property
    def harmful(self) -> bool:
        return self.target == "enemy"

    @property
    def skill(self) -> SkillId:
        return SCHOOLS[self.school].skill

    def chance(self, skill: int) -> float:
        """That of a cast not fizzling, from 0 to 1."""
        if skill <= 0 or skill < self.power - _HOPELESS:
            return 0.0
        return 1 / (1 + math.exp(-0.07 * (skill - self.power)))

    def reach(self, ranks: int) -> float:
        """The range in metres, for a caster with so many ranks and initial bonus in the school."""
        return min(MAX_RANGE, self.range + self.range_per_rank * ranks)


class SpellTable:
    """Spells by id, by line and by name."""

    def __init__(self, spells: Iterable[Spell]) -> None:
        self._by_id = {spell.id: spell for spell in spells}
        lines: dict[str, list[Spell]] = {}
        for spell in self:
            if spell.line:
                lines.setdefault(spell.line, []).append(spell)
        self.lines: Mapping[str, tuple[Spell, ...]] = {
            line: tuple(sorted(each, key=lambda spell: (-spell.power, spell.target != "self", -spell.id)))
            for line, each in lines.items()
        }
        """Each line's spells, the most powerful first, and of equals the one for oneself."""

    def __iter__(self) -> Iterator[Spell]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)

    def __getitem__(self, spell: int) -> Spell:
        return self._by_id[spell]

    def get(self, spell: int) -> Spell | None:
        return self._by_id.get(spell)

    def named(self, name: str) -> list[Spell]:
        """Those with this name, in any case. A few names belong to two spells."""
        key = line_key(name)
        return [spell for spell in self if line_key(spell.name) == key]


def line_key(text: str) -> str:
    """A line's name as the table has it, from what a user may type: "Heart Seeker" gives "heart_seeker"."""
    plain = text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return "_".join(plain.replace("-", " ").replace("_", " ").split())


@cache
def shipped_spells() -> SpellTable:
    """The table that comes with the farm. It is read when it is first asked for."""
    text = resources.files("farm.model").joinpath("spells.csv").read_text(encoding="utf-8")
    return SpellTable(map(_spell, csv.DictReader(text.splitlines())))


def _spell(row: Mapping[str, str]) -> Spell:
    values: dict[str, Any] = {
        name: int(row[name] or "0", 0)
        if kind is int
        else float(row[name] or 0)
        if kind is float
        else row[name]
        for name, kind in Spell.__annotations__.items()
    }
    return Spell(**values)
