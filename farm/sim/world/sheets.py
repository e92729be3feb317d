"""A character's numbers: vitals, levels, and the parts of a PlayerDescription that it has no field for."""

from dataclasses import replace
from struct import pack
from typing import NamedTuple

from farm.sim.world import skills
from farm.wire.creation import CreateRequest
from farm.wire.option_table import OptionWords
from farm.wire.options import ALL_SPELLBOOK_FILTERS, EMPTY_BARS, PlayerModule, Shortcut
from farm.wire.player import Attribute, Attributes, IntProperty, PlayerDescription, Skill, Vital

MAX_LEVEL = 275
NEW_CHARACTER_WORDS = OptionWords(0x50C4A54A, 0x02948700)

GENDER, HERITAGE = 113, 188
PLAYER_KILLER = 134
KNOWN_SPELL = 2.0
"""The value of every entry of a spellbook."""

_CAPACITY_PER_STRENGTH = 150
_FASTEST_SKILL, _FASTEST_RATE = 800, 4.5
NOT_A_PLAYER_KILLER = 2
_STRENGTH_SELF, _HEAL_SELF, _FLAME_BOLT = 2, 6, 27
_LEAD_SCARAB = 691
_LAYOUT_VERSION, _OPACITY = 2, 0x10000080

PLAYED_UI_LAYOUT = pack("<IBBIIf2x", _LAYOUT_VERSION, 0, 1, _OPACITY, _OPACITY, 0.5)
"""The smallest layout that the retail client could have stored: one opacity."""


class Vitals(NamedTuple):
    """Health, stamina and mana."""

    health: int
    stamina: int
    mana: int

    @classmethod
    def of(cls, build: CreateRequest) -> "Vitals":
        """The maximums of a new character."""
        _, endurance, _, _, _, willpower = build.attributes
        return cls((endurance + 1) // 2, endurance, willpower)


def xp_for_level(level: int) -> int:
    """The total XP at which a level begins. The formula stands in for a table in the game's data files."""
    return 1000 * (level - 1) ** 3


def max_vitals(sheet: PlayerDescription) -> Vitals:
    """The present maximums."""
    return Vitals(*(skills.max_vital(sheet, key) for key in skills.VITALS))


def burden(sheet: PlayerDescription) -> float:
    """What the character carries, as a share of its capacity."""
    strength = skills.attribute(sheet, skills.STRENGTH)
    carried = skills.int_property(sheet, IntProperty.BURDEN)
    return carried / (_CAPACITY_PER_STRENGTH * strength) if strength else 0.0


def natural_resistance(sheet: PlayerDescription) -> float:
    """The share of damage that gets through, by Strength and Endurance before enchantments."""
    sturdiness = sum(skills.attribute(skills.bare(sheet), key) for key in (skills.STRENGTH, skills.ENDURANCE))
    return min(max(1 - (sturdiness - 200) / 600, 0.5), 1)


def run_rate(sheet: PlayerDescription, vitals: Vitals) -> float:
    """How fast the character runs, in units of 4 m/s. See docs/internals/protocol/movement.md, section 2."""
    skill = skills.current_skill(sheet, skills.RUN)
    if skill >= _FASTEST_SKILL:
        return _FASTEST_RATE
    load = min(max(2 - burden(sheet), 0), 1) if vitals.stamina else 0
    return 1 + 2.75 * load * skill / (skill + 200)


def with_run_skill(sheet: PlayerDescription, level: int) -> PlayerDescription:
    """The sheet with Run trained to a level, before vitae. Raises `ValueError` if Quickness gives more."""
    return skills.with_skill(sheet, skills.RUN, level)


def new_sheet(request: CreateRequest) -> PlayerDescription:
    """The sheet of a character as it was created: no spells, no shortcuts and no possessions."""
    strength, endurance, coordination, quickness, focus, willpower = (
        Attribute(start=value) for value in request.attributes
    )
    untrained = Vital(current=0)
    return PlayerDescription(
        ints={GENDER: request.gender, PLAYER_KILLER: NOT_A_PLAYER_KILLER, HERITAGE: request.heritage},
        attributes=Attributes(
            strength=strength,
            endurance=endurance,
            quickness=quickness,
            coordination=coordination,
            focus=focus,
            willpower=willpower,
            health=untrained,
            stamina=untrained,
            mana=untrained,
        ),
        skills={skill: Skill(state=state) for skill, state in enumerate(request.skills) if state},
        module=PlayerModule(word1=0, more_bars=EMPTY_BARS, spellbook_filters=ALL_SPELLBOOK_FILTERS),
        inventory=(),
        equipped=(),
    )


DEFAULT_BUILD = CreateRequest(account="", name="")
NEW_SHEET = new_sheet(DEFAULT_BUILD)
PLAYED_SHEET = replace(
    NEW_SHEET,
    spells=dict.fromkeys((_STRENGTH_SELF, _HEAL_SELF, _FLAME_BOLT), KNOWN_SPELL),
    module=replace(
        NEW_SHEET.module,
        shortcuts=(Shortcut(slot=0, guid=0x80000001), Shortcut(slot=4, guid=0x80000002)),
        first_bar=(_STRENGTH_SELF, _HEAL_SELF),
        more_bars=((), (_FLAME_BOLT,), (), (), (), (), ()),
        components={_LEAD_SCARAB: 25},
    ),
)
"""With what a person sets up in the retail client: shortcuts, spell bars and components to restock."""
