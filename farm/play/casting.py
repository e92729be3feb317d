"""Chooses spells, and gets the character ready to cast one. See docs/internals/protocol/magic.md, section 9.

Whatever cannot be done raises `RefusedError` with the reason, such as "no Prismatic Tapers".
"""

import math
from collections.abc import Iterator
from itertools import product
from operator import itemgetter
from typing import Literal

from farm.model.commands.verb import Command
from farm.model.skills import SkillId
from farm.model.spells import Spell, SpellTarget
from farm.play.goals import Goal, World
from farm.runtime.actions.cast import CastResult, CastSpell
from farm.runtime.actions.equip import SetMode, Unwield, Wield
from farm.runtime.signals import RefusedError
from farm.runtime.world.combat import CombatState
from farm.runtime.world.geography import are_connected, level_distance
from farm.runtime.world.inventory import HELD, MAIN_HAND, SHIELD, InventoryState, Item
from farm.runtime.world.objects import KILLER_BITS, NearbyState
from farm.runtime.world.skills import SkillsState
from farm.runtime.world.spellbook import SpellbookState
from farm.runtime.world.vitals import VitalsState
from farm.wire.magic import CombatMode

LEAST_CHANCE = 0.9
RECHARGE_BELOW = 0.75
"""Of the maximum mana. Without this limit a caster with a small pool would recharge for ever."""
REVITALIZE_BELOW = 0.6
"""Of the maximum stamina."""
_LEAST_PROFIT = 5
"""A cast that leaves less mana than this is not worth its time and components."""

# Item types.
_CASTER = 0x8000
_ARMOUR_AND_CLOTHING = 0x2 | 0x4
_PIECES_OF_ANOTHER = 12
"""What somebody else wears is not on the wire, so a bane's cost is planned for a full suit."""

# The spells that can be cast on each kind of target.
_SUITS: dict[SpellTarget, set[SpellTarget]] = {
    "self": {"self", "other", "item"},
    "other": {"other", "item"},
}


def best_spell(world: World, line: str, on: int, least_chance: float = LEAST_CHANCE) -> Spell:
    """The spell of a line for the character itself, a possession, or something nearby."""
    target = world.spells.lines[line][0].target
    if target in _SUITS["self"]:
        target = "self" if on == world.guid else "other"
    return best_for(world, line, target, least_chance)


def best_for(world: World, line: str, target: SpellTarget, least_chance: float = LEAST_CHANCE) -> Spell:
    """The most powerful known spell of a line that has its components and that chance.

    The range and the present mana do not count.
    """
    known = _known(world, line, target)
    reason = None
    for spell in known:
        obstacle = _obstacle(world, spell, least_chance)
        if obstacle is None:
            return spell
        # What the best castable spell lacks; failing that, why even the weakest is beyond the character.
        if reason is None or reason.data["result"] != CastResult.NO_COMPONENTS:
            reason = obstacle
    whom = {"self": "", "other": " for others"}.get(target, "")
    words = f"knows no {line.replace('_', ' ').title().replace(' To ', ' to ')} spell{whom}"
    raise reason or RefusedError(words, result=CastResult.NOT_KNOWN.value)


def _known(world: World, line: str, target: SpellTarget) -> Iterator[Spell]:
    known, suits = world[SpellbookState].known, _SUITS.get(target, {target})
    return (each for each in world.spells.lines.get(line, ()) if each.id in known and each.target in suits)


def _obstacle(world: World, spell: Spell, least_chance: float) -> RefusedError | None:
    skill, pool = world[SkillsState].value(spell.skill), world[VitalsState].mana.maximum
    if spell.chance(skill) < least_chance:
        words = f"{spell.skill.title} is {skill}, too low for {spell.name}"
        return RefusedError(words, result=CastResult.FIZZLED.value)
    if spell.mana > pool:
        words = f"{spell.name} takes {spell.mana} mana, and the character's maximum is {pool}"
        return RefusedError(words, result=CastResult.NO_MANA.value)
    if lack := world[SpellbookState].lacks(spell, world[InventoryState]):
        return RefusedError(lack, result=CastResult.NO_COMPONENTS.value)
    return None


def reach(world: World, spell: Spell) -> float:
    """The spell's range for this character, in metres on the map."""
    return spell.reach(world[SkillsState].ranks(spell.skill))


def check_target(world: World, spell: Spell, on: int, *, named: bool = False) -> None:
    """Raise `RefusedError` if what is known already says that the spell cannot land there."""
    if spell.harmful:
        world.check_harm(on, named=named)
    if on == world.guid or on in world[InventoryState].items:
        return
    target, here = world[NearbyState].objects.get(on), world.position
    if target is None:
        raise RefusedError("the target is not in view", result=CastResult.NO_TARGET.value)
    if spell.target == "self":
        raise RefusedError(f"{spell.name} is only for its caster", result=CastResult.WRONG_TARGET.value)
    if (
        (killer := target.behaviour & KILLER_BITS)
        and target.is_player
        and killer != world[CombatState].killer
    ):
        words = f"{target.name} is a player killer, whom only its own kind can help"
        raise RefusedError(words, result=CastResult.OTHER_STATUS.value)
    metres = level_distance(here, target.position)
    if not are_connected(here, target.position) or metres > reach(world, spell):
        words = f"{target.name} is beyond the {reach(world, spell):.0f} m that {spell.name} reaches"
        raise RefusedError(words, result=CastResult.OUT_OF_RANGE.value)


def takes_banes(item: Item) -> bool:
    """Whether a bane that the character casts on itself lands on this possession."""
    return item.wielded and bool(item.description.item_type & _ARMOUR_AND_CLOTHING or item.location & SHIELD)


def mana_cost(world: World, spell: Spell, on: int) -> int:
    """The full cost, which Mana Conversion may lower."""
    if not spell.mana_per_item or on in world[InventoryState].items:
        return spell.mana
    own = sum(map(takes_banes, world[InventoryState].items.values()))
    return spell.mana + spell.mana_per_item * (own if on == world.guid else _PIECES_OF_ANOTHER)


def recharging(world: World, cost: int, *, ahead: bool = True) -> Spell | None:
    """The spell to cast on oneself before one of that cost, or None if there is no need or no way.

    With `ahead`, enough is kept for the next recharge too. A spell is chosen only if it is likely to
    leave more mana than it takes, so recharging cannot go round in circles.
    """
    mana, stamina = world[VitalsState].mana, world[VitalsState].stamina
    if mana.current >= max(cost, RECHARGE_BELOW * mana.maximum if ahead else 0):
        return None
    transfers, boosts = (
        [each for each in _known(world, line, "self") if not _obstacle(world, each, LEAST_CHANCE)]
        for line in ("stamina_to_mana", "revitalize")
    )
    if mana.current >= cost + sum(each[0].mana for each in (transfers, boosts) if each):
        return None
    usual = {each: _usual_cost(world, each) for each in (*transfers, *boosts)}
    profits: list[tuple[float, Spell]] = []
    if stamina.current < REVITALIZE_BELOW * stamina.maximum:
        for boost, transfer in product(boosts, transfers):
            if boost.mana + transfer.mana <= mana.current:
                # What it adds, as far as one transfer takes that, has to pay for both.
                added = min(stamina.maximum - stamina.current, (boost.value + boost.value2) / 2)
                taken = min(added, (stamina.current + added) * transfer.value)
                profits.append((_gain(transfer, taken) - usual[boost] - usual[transfer], boost))
    paid = (each for each in transfers if each.mana <= mana.current)
    alone = [(_gain(each, stamina.current * each.value) - usual[each], each) for each in paid]
    return _most_profitable(profits) or _most_profitable(alone)


def _most_profitable(profits: list[tuple[float, Spell]]) -> Spell | None:
    profit, spell = max(profits, key=itemgetter(0), default=(0.0, None))
    return spell if profit >= _LEAST_PROFIT else None


def _gain(transfer: Spell, taken: float) -> float:
    cap = transfer.cap or math.inf
    return min(cap, min(cap, taken) * transfer.value2)


def _usual_cost(world: World, spell: Spell) -> float:
    """A little over the mean cost. Mana Conversion gets two tries, at half the spell's power and at all."""
    skills, cost = world[SkillsState], float(spell.mana)
    if skills.is_trained(SkillId.MANA_CONVERSION):
        skill, power = skills.value(SkillId.MANA_CONVERSION), max(25, spell.power)
        for difficulty in (power / 2, power):
            chance = 1 / (1 + math.exp(0.03 * (difficulty - skill)))
            cost *= 1 - 0.6 * chance**2
    return cost


def preparation(world: World) -> Command | None:
    """The next step towards a wielded caster and magic mode, or None once the character has both."""
    inventory, combat = world[InventoryState], world[CombatState]
    in_hand = inventory.wielded_at(MAIN_HAND | SHIELD)
    if any(item.description.item_type & _CASTER for item in in_hand):
        return None if combat.mode is CombatMode.MAGIC else SetMode(CombatMode.MAGIC)
    casters = [item for item in inventory.items.values() if item.description.item_type & _CASTER]
    if not casters:
        raise RefusedError("no wand, orb or staff to cast with")
    if in_hand:
        return Unwield(in_hand[0].guid)
    # The cheapest is the least likely to ask for a level or a skill. Those refused come last, in turn.
    turns = {guid: turn for turn, guid in enumerate(combat.refused, 1)}
    return Wield(min(casters, key=lambda item: (turns.get(item.guid, 0), item.value, item.guid)).guid, HELD)


class CastOn(Goal):
    """Wield a caster, enter magic mode, recharge, and cast this spell on that guid. It never walks."""

    spell: int
    on: int
    recharge: Literal["ahead", "needed", "never"] = "ahead"
    """Whether to keep enough for the next recharge too, only to pay for this spell, or to try anyway."""
    named: bool = False
    """Whether the user has picked the target."""

    def next_action(self, world: World) -> Command:
        spell, mana = world.spells[self.spell], world[VitalsState].mana
        check_target(world, spell, self.on, named=self.named)
        action = CastSpell(self.spell, self.on, self.named)
        if self.recharge != "never":
            # A bane's full cost can exceed the pool, and Mana Conversion may still pay for it.
            cost = min(mana_cost(world, spell, self.on), max(spell.mana, int(RECHARGE_BELOW * mana.maximum)))
            if first := recharging(world, cost, ahead=self.recharge == "ahead"):
                action = CastSpell(first.id, world.guid)
            elif mana.current < cost:
                raise RefusedError(_why_no_mana(world), result=CastResult.NO_MANA.value)
        return preparation(world) or action

    def ends_with(self, action: Command) -> bool:
        return action == CastSpell(self.spell, self.on, self.named)


def _why_no_mana(world: World) -> str:
    try:
        best_for(world, "stamina_to_mana", "self")
    except RefusedError as refusal:
        return f"not enough mana, and cannot recharge: {refusal}"
    return "not enough mana, and too little mana or stamina to recharge; waiting for them to return"
