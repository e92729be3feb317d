"""Chooses how a character fights, by its skills and gear, and gets it ready for that."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from farm.model.commands.verb import Command
from farm.model.skills import SkillId
from farm.model.spells import Spell
from farm.play.casting import best_for, preparation, reach
from farm.play.goals import World
from farm.play.wielding import Equip
from farm.runtime.actions.cast import CastResult, CastSpell
from farm.runtime.actions.equip import SetMode, Unwield, Wield
from farm.runtime.context import Context
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.combat import CombatState
from farm.runtime.world.inventory import (
    AMMUNITION,
    HELD,
    MELEE,
    MISSILE,
    SHIELD,
    TWO_HANDED,
    InventoryState,
    Item,
)
from farm.runtime.world.mobility import GRAVITY
from farm.runtime.world.skills import SkillsState
from farm.wire.magic import CombatMode

MELEE_REACH = 4.0
"""The metres between centres from which a swing is begun. The server allows that between the edges."""
LONGEST_SHOT = 35.0
"""From further off, a monster that moves is missed."""
REFUSED_FOR = 60.0
"""The seconds for which to do without an item that the server would not let the character wield."""

_WEAPONS = MELEE | MISSILE | TWO_HANDED
_USUAL_LAUNCH_SPEED = 20.0
_OF_THE_RANGE = 0.85
_MELEE_SKILLS = (
    SkillId.HEAVY_WEAPONS,
    SkillId.LIGHT_WEAPONS,
    SkillId.FINESSE_WEAPONS,
    SkillId.TWO_HANDED_COMBAT,
)
# A bolt strikes nothing but its target.
_BOLTS = {
    SkillId.WAR_MAGIC: (
        *("flame_bolt", "force_bolt", "frost_bolt", "lightning_bolt"),
        *("acid_stream", "shock_wave", "whirling_blade"),
    ),
    SkillId.VOID_MAGIC: ("nether_bolt",),
}


class Style(NamedTuple):
    """A way to fight, and the metres from which it is used."""

    mode: CombatMode
    reach: float
    gear: tuple[int, ...] = ()
    """What to wield: the weapon, and then its ammunition or a shield. There is none for fists or a spell."""
    spell: int = 0

    def preparation(self, world: World) -> Command | None:
        """The next step towards having the gear in hand, in the mode, or None once the character has."""
        inventory = world[InventoryState]
        if self.spell:
            return preparation(world)
        for guid in self.gear:
            if not (guid in inventory.items and inventory.items[guid].wielded):
                return Equip(guid).next_action(world)
        if not self.gear and (in_hand := inventory.wielded_at(_WEAPONS | HELD)):
            return Unwield(in_hand[0].guid)
        return None if world[CombatState].mode is self.mode else SetMode(self.mode)


class _Rank(NamedTuple):
    """What makes one style better than another, in that order."""

    armed: bool
    trained: bool
    skill: int
    familiar: bool = False
    """A weapon stays in use though a better one is looted, which the user may want for another character."""
    wielded: bool = False
    damage: float = 0.0


def can_fight(world: World) -> bool:
    """Whether the character has trained any skill to fight with."""
    return any(map(world[SkillsState].is_trained, (*_MELEE_SKILLS, SkillId.MISSILE_WEAPONS, *_BOLTS)))


class Arms:
    """One character's choice of style, with what it has learnt by trying."""

    def __init__(self) -> None:
        self._familiar: tuple[int, ...] = ()
        self._refused_until: dict[int, float] = {}
        self._harmless: dict[str, int] = {}
        """How often each line of bolts has hit for no points."""

    def unappraised(self, world: World) -> int | None:
        """A weapon to appraise before the first choice, since only an appraisal names its skill."""
        known = world[AppraisalsState].by_guid
        weapons = () if self._familiar else self._carried(world, _WEAPONS)
        return next((each.guid for each in weapons if each.guid not in known), None)

    def choose(self, world: World) -> Style:
        """The style with the best trained skill that has all it needs. Raises `RefusedError`."""
        lacks: list[str] = []
        styles = [*self._with_weapons(world, lacks), *self._with_spells(world, lacks)]
        if not styles:
            raise RefusedError(
                f"cannot fight: {lacks[0] if lacks else 'no weapon skill or War Magic is trained'}"
            )
        _, style = max(styles)
        if style.gear and not self.unappraised(world):
            self._familiar = style.gear
        return style

    def learn(self, context: Context, action: Command, outcome: Outcome) -> None:
        now = context.now
        if isinstance(action, Wield) and not outcome.ok:
            waiting = {guid: until for guid, until in self._refused_until.items() if until > now}
            self._refused_until = waiting | {action.item: now + REFUSED_FOR}
        elif isinstance(action, CastSpell) and outcome.data.get("points") == 0:
            line = context.spells[action.spell].line
            self._harmless[line] = self._harmless.get(line, 0) + 1

    def _carried(self, world: World, locations: int) -> list[Item]:
        return [
            item
            for item in world[InventoryState].items.values()
            if (item.description.locations or 0) & locations
            if item.wielded or world.reached(self._refused_until.get(item.guid, -inf))
        ]

    def _best(self, items: list[Item]) -> tuple[int, ...]:
        def rank(item: Item) -> tuple[int, ...]:
            return item.wielded, item.guid in self._familiar, item.amount, -item.guid

        return (max(items, key=rank).guid,) if items else ()

    def _with_weapons(self, world: World, lacks: list[str]) -> Iterator[tuple[_Rank, Style]]:
        skills = world[SkillsState]
        melee = max(filter(skills.is_trained, _MELEE_SKILLS), key=skills.base, default=None)
        if melee:
            yield _Rank(armed=False, trained=True, skill=0), Style(CombatMode.MELEE, MELEE_REACH)
            shield = self._best(self._carried(world, SHIELD)) * skills.is_trained(SkillId.SHIELD)
            for item in self._carried(world, MELEE | TWO_HANDED):
                gear = item.guid, *(shield if (item.description.locations or 0) & MELEE else ())
                yield self._rank(world, item, melee), Style(CombatMode.MELEE, MELEE_REACH, gear)
        if not skills.is_trained(SkillId.MISSILE_WEAPONS):
            return
        for item in self._carried(world, MISSILE):
            kind = item.description.ammunition
            quiver = self._best(
                [each for each in self._carried(world, AMMUNITION) if each.description.ammunition == kind]
            )
            if kind and not quiver:
                lacks.append(f"no ammunition for {item.name}")
            else:
                style = Style(CombatMode.MISSILE, _shot(world, item), (item.guid, *(quiver if kind else ())))
                yield self._rank(world, item, SkillId.MISSILE_WEAPONS), style
        lacks.append("no bow, crossbow or thrown weapon")

    def _rank(self, world: World, item: Item, usual_skill: SkillId) -> _Rank:
        skills, appraisal = world[SkillsState], world[AppraisalsState].of(item)
        weapon = appraisal.weapon if appraisal else None
        skill = weapon.skill if weapon and weapon.skill in _MELEE_SKILLS else usual_skill
        # A launcher has no damage of its own, and goes before what is thrown.
        damage = (
            (weapon.damage_modifier * (1000 if item.description.ammunition else weapon.damage))
            if weapon
            else 0
        )
        known = item.guid in self._familiar
        if self._familiar and not (known or appraisal):
            return _Rank(armed=True, trained=False, skill=0)
        return _Rank(True, skills.is_trained(skill), skills.base(skill), known, item.wielded, damage)  # noqa: FBT003

    def _with_spells(self, world: World, lacks: list[str]) -> Iterator[tuple[_Rank, Style]]:
        skills = world[SkillsState]
        for skill in filter(skills.is_trained, _BOLTS):
            try:
                preparation(world)
                spell = self._bolt(world, _BOLTS[skill])
            except RefusedError as refusal:
                lacks.append(str(refusal))
            else:
                metres = min(LONGEST_SHOT, _OF_THE_RANGE * reach(world, spell))
                rank = _Rank(armed=True, trained=True, skill=skills.base(skill))
                yield rank, Style(CombatMode.MAGIC, metres, spell=spell.id)

    def _bolt(self, world: World, lines: tuple[str, ...]) -> Spell:
        spells, refusals = [], []
        for line in lines:
            try:
                spells.append(best_for(world, line, "enemy"))
            except RefusedError as refusal:
                refusals.append(refusal)
        if not spells:
            raise min(refusals, key=lambda each: each.data["result"] == CastResult.NOT_KNOWN)
        return max(spells, key=lambda each: (-self._harmless.get(each.line, 0), each.power))


def _shot(world: World, weapon: Item) -> float:
    appraisal = world[AppraisalsState].of(weapon)
    speed = appraisal.weapon.launch_speed if appraisal and appraisal.weapon else 0
    return min(
        LONGEST_SHOT, _OF_THE_RANGE * min(speed if speed > 0 else _USUAL_LAUNCH_SPEED, 100) ** 2 / GRAVITY
    )
