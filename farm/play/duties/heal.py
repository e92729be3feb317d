"""The duty of healing the character and its fellows. See docs/internals/protocol/magic.md, section 6."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from farm.model.commands.verb import Command
from farm.model.skills import SkillId, Training
from farm.model.spells import Spell
from farm.play.casting import CastOn, best_spell, check_target, recharging
from farm.play.goals import Do, Duty, Goal, Problem, World
from farm.play.patients import Patients
from farm.play.role import Healing, Role, RoleChanged
from farm.runtime.actions.cast import CastResult
from farm.runtime.actions.slot import Priority, SlotState
from farm.runtime.actions.use_item import IS_FOOD, IS_KIT, Appraise, UseItem, UseResult
from farm.runtime.context import Context
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.social.fellowship import FellowshipState, WatchVitals
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.geography import are_connected, distance, same_ground
from farm.runtime.world.inventory import InventoryState, Item
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.skills import SkillsState
from farm.runtime.world.vitals import VitalsState

KIT_REACH = 5.0
"""The metres that a healer goes to use a kit. From so near, a follower finds its trail again."""
EVEN_CHANCE = 0.5
"""A kit with less is the last resort, and a spell with less is not tried."""
RANGE_RETRY = 2.0

# Keys of an appraisal's ints.
_RESTORES, _STRENGTH = 89, 90
_HEALTH = 2
_BAD_LUCK = {CastResult.FIZZLED, UseResult.FAILED}


class _Patient(NamedTuple):
    share: float
    """Of its full health. The most hurt sorts first."""
    guid: int
    name: str
    missing: int


class Heal(Duty):
    """Heals whoever is below the threshold, the most hurt first, until halfway from there to full health."""

    name = "heal"
    priority = Priority.URGENT

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._claims: Patients | None = None
        self._begun: set[int] = set()
        """The patients that it has begun on."""
        self._strengths: dict[int, int | None] = {}
        """By class id: a potion's points or a kit's bonus, or None for one that restores no health."""
        self._last_spell: Spell | None = None
        """From a heal by spell until there is mana for the next."""

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.heal

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if (healing := world.role.heal) is None:
            return
        claims = self._claims = healing.patients
        claims.release(world.guid)
        for patient in self._patients(world, healing):
            if not world.reached(claims.taken_until(patient.guid)):
                continue
            for goal, at_once in self._treatments(world, patient, urgent=patient.share < healing.below):
                # While the slot is taken, or mana has to come first, another healer may be quicker.
                if at_once and world[SlotState].admits(self.priority):
                    claims.claim(world.guid, patient.guid, world.now)
                    self._begun.add(patient.guid)
                yield goal
                claims.release(world.guid)
        if self._last_spell and (spell := recharging(world, self._last_spell.mana)):
            yield CastOn(spell.id, world.guid, recharge="never")
        elif world[SlotState].admits(self.priority):
            self._last_spell = None

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:  # noqa: ARG002
        if self._claims:
            self._claims.release(self.context.guid)
        if isinstance(goal, CastOn) and (spell := self.context.spells[goal.spell]).line == "heal":
            self._last_spell = spell

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:
        result, usual = outcome.data.get("result"), super().backoff(goal, outcome, failures)
        if result in _BAD_LUCK:
            return 0.0
        return min(usual, RANGE_RETRY) if result == CastResult.OUT_OF_RANGE else usual

    def _patients(self, world: World, healing: Healing) -> list[_Patient]:
        """Fellows who are out of view are somebody else's to heal."""
        own, fellowship = world[VitalsState].health, world[FellowshipState].current
        healths = {
            guid: (fellow.name, fellow.health, fellow.max_health)
            for guid, fellow in (fellowship.members if fellowship and healing.fellows else {}).items()
        } | {world.guid: (world.name, own.current, own.maximum)}
        enough = (1 + healing.below) / 2
        hurt = [
            _Patient(health / full, guid, name, full - health)
            for guid, (name, health, full) in healths.items()
            if 0 < health < full * (enough if guid in self._begun else healing.below)
            if guid == world.guid or _metres_to(world, guid) < math.inf
        ]
        self._begun.intersection_update(patient.guid for patient in hurt)
        return sorted(hurt)

    def _treatments(
        self, world: World, patient: _Patient, *, urgent: bool
    ) -> Iterator[tuple[Goal | Problem, bool]]:
        """Yield each way to heal the patient, the surest and quickest first, and whether it heals at once."""
        cast, lack = None, ""
        try:
            spell = _spell_for(world, patient.guid)
        except RefusedError as refusal:
            lack = str(refusal)
        else:
            cast = CastOn(spell.id, patient.guid, recharge="needed" if urgent else "ahead")
            if spell.mana <= world[VitalsState].mana.current:
                yield cast, True
                cast = None
        potions, kits = self._remedies(world, patient)
        for item in (*potions, *kits):
            if item.class_id not in self._strengths:
                yield Do(Appraise(item.guid)), False
        # Potions cost money, so they are for danger alone.
        if potion := urgent and _best_potion(self._healing(potions), patient.missing):
            yield Do(UseItem(potion.guid)), True
        bonuses = self._healing(kits)
        kit = max(bonuses, key=lambda item: (bonuses[item], -(item.uses or 0)), default=None)
        ways: list[tuple[Goal, bool]] = [(cast, False)] if cast else []
        if kit:
            likely = _kit_chance(world, bonuses[kit], patient.missing) >= EVEN_CHANCE
            ways.insert(0 if likely else len(ways), (Do(UseItem(kit.guid, patient.guid)), True))
        yield from ways
        if lack and urgent and not (potion or kit):
            yield Problem(f"cannot heal {patient.name}: {lack}; {_why_no_item(world, patient)}"), False

    def _remedies(self, world: World, patient: _Patient) -> tuple[list[Item], list[Item]]:
        """The food and the kits that the character could use on the patient, whatever they restore."""
        items, itself = world[InventoryState].items.values(), patient.guid == world.guid
        food = [item for item in items if itself and item.description.behaviour & IS_FOOD]
        kits = [item for item in items if item.description.behaviour & IS_KIT]
        for item in (*food, *kits):
            if appraisal := world[AppraisalsState].of(item):
                ints = appraisal.ints or {}
                heals = ints.get(_RESTORES) == _HEALTH
                self._strengths[item.class_id] = ints.get(_STRENGTH, 0) if heals else None
        trained = world[SkillsState].is_trained(SkillId.HEALING)
        return food, kits if trained and (itself or _is_beside(world, patient.guid)) else []

    def _healing(self, items: list[Item]) -> dict[Item, int]:
        """Those that are known to restore health, with their strengths."""
        return {item: known for item in items if (known := self._strengths.get(item.class_id)) is not None}


def _spell_for(world: World, patient: int) -> Spell:
    try:
        spell = best_spell(world, "heal", patient)
    except RefusedError:
        spell = best_spell(world, "heal", patient, EVEN_CHANCE)
    check_target(world, spell, patient)
    return spell


def _best_potion(points: Mapping[Item, int], missing: int) -> Item | None:
    """The weakest that restores all that is missing, or else the strongest."""
    useful = (item for item in points if points[item] > 0)
    return max(useful, key=lambda item: (min(points[item], missing), -points[item]), default=None)


def _kit_chance(world: World, bonus: int, missing: int) -> float:
    """As it is outside peace mode, where it is a little lower."""
    skills = world[SkillsState]
    factor = 1.5 if skills.training(SkillId.HEALING) is Training.SPECIALIZED else 1.1
    lead = (skills.value(SkillId.HEALING) + bonus) * factor - 2.2 * missing
    return (1 + math.tanh(0.015 * lead)) / 2


def _metres_to(world: World, guid: int) -> float:
    fellow, here = world[NearbyState].objects.get(guid), world.position
    return distance(here, fellow.position) if fellow and are_connected(here, fellow.position) else math.inf


def _is_beside(world: World, guid: int) -> bool:
    """Indoors it has to be in the same cell, since the walk to it is a straight line."""
    there = world[NearbyState].objects[guid].position
    return _metres_to(world, guid) <= KIT_REACH and same_ground(world.position, there)


def _why_no_item(world: World, patient: _Patient) -> str:
    trained = world[SkillsState].is_trained(SkillId.HEALING)
    if patient.guid == world.guid:
        return "no healing kit or potion" if trained else "no potion, and Healing is not trained"
    if not trained:
        return "Healing is not trained"
    return "no healing kit" if _is_beside(world, patient.guid) else f"a kit reaches {KIT_REACH:.0f} m"


class WatchingState(State):
    """There is nothing to show: `FellowshipState` has the watchers."""


class WatchingFellows(Owner[WatchingState]):
    """Has the server send the fellows' vitals for as long as the role is to heal them."""

    @handles(RoleChanged)
    def _role_changed(self, event: RoleChanged) -> None:
        wanted = bool(event.role.heal and event.role.heal.fellows)
        if wanted != (Heal.name in self.context.state(FellowshipState).watchers):
            self.context.issue(WatchVitals(Heal.name, wanted))
