"""The goal of attacking one monster, for the duty and for a user's `attack`.

See docs/internals/protocol/combat.md, sections 4 to 6 and 8.
"""

from dataclasses import field
from functools import partial

from farm.model.commands.combat import AttackNearby
from farm.model.commands.verb import Command
from farm.play.arms import Arms, Style
from farm.play.casting import CastOn
from farm.play.excursion import Excursion, Towards
from farm.play.goals import Goal, World
from farm.play.party import MAX_FAILURES
from farm.play.using import find_nearby, is_called
from farm.runtime.actions.approach import obstacle
from farm.runtime.actions.attack import Attack, AttackResult
from farm.runtime.actions.cast import CastResult, CastSpell
from farm.runtime.actions.run import Run
from farm.runtime.actions.use_item import Appraise
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.fights import FightsState
from farm.runtime.world.geography import are_connected, distance
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.wire.magic import CombatMode
from farm.wire.position import Position

COMMAND_RADIUS = 30.0
CLOSER = 0.7
"""A run ends at this share of the reach, so that a step of the monster's does not call for another."""
SWING_LASTS = 4.0
"""The seconds for which a monster that has swung at the character counts as in reach."""

_FAILURES = {
    *(AttackResult.BLOCKED, AttackResult.OUT_OF_RANGE, AttackResult.REFUSED, AttackResult.NO_ANSWER),
    *(CastResult.NO_EFFECT, CastResult.NO_TARGET, CastResult.WRONG_TARGET),
}


def is_blow(action: Command | None, target: int) -> bool:
    """Whether the action is aimed at the monster, and does not only prepare."""
    return isinstance(action, Attack | CastSpell) and action.on == target


def has_missed(outcome: Outcome) -> bool:
    """Whether a blow did not get to its monster. An evasion or a resist proves the way clear."""
    return outcome.data.get("result") in _FAILURES


class Strike(Goal):
    """Get ready, come within reach without leaving the `radius` round the `centre`, and attack."""

    target: int
    arms: Arms = field(compare=False)
    excursion: Excursion = field(compare=False)
    centre: Position = field(compare=False)
    radius: float = field(compare=False)
    named: bool = field(default=False, compare=False)

    def next_action(self, world: World) -> Command:
        world.check_harm(self.target, named=self.named)
        if weapon := self.arms.unappraised(world):
            return Appraise(weapon)
        style, monster = self.arms.choose(world), world[NearbyState].objects[self.target]
        if not self._reaches(world, style, monster):
            if reason := self._obstacle(world, world.position, style, monster):
                raise RefusedError(reason)
            towards = Towards(self.excursion, partial(self._goal, world, style), CLOSER * style.reach)
            return style.preparation(world) or Run(towards)
        if style.spell:
            return CastOn(style.spell, self.target, named=self.named).next_action(world)
        return style.preparation(world) or Attack(self.target, style.mode is CombatMode.MISSILE, self.named)

    def ends_with(self, action: Command) -> bool:
        return is_blow(action, self.target)

    def _reaches(self, world: World, style: Style, monster: NearbyObject) -> bool:
        """While a monster swings, it clings to its target and no position is sent."""
        aim, here = world[FightsState].aims.get(monster.guid), world.position
        clings = aim and aim.swinging and aim.target == world.guid and world.now < aim.at + SWING_LASTS
        metres = distance(here, monster.position)
        return are_connected(here, monster.position) and metres <= style.reach * (2 if clings else 1)

    def _obstacle(self, world: World, here: Position, style: Style, monster: NearbyObject) -> str | None:
        if distance(self.centre, monster.position) > self.radius:
            return f"{monster.name} is beyond the radius of {self.radius:g} m"
        others = world[NearbyState].objects.values()
        return obstacle(here, monster, CLOSER * style.reach, others, furthest=2 * self.radius)

    def _goal(self, world: World, style: Style, here: Position) -> Position | None:
        monster = world[NearbyState].objects.get(self.target)
        if monster is None or self.target in world[FightsState].dead:
            return None
        return None if self._obstacle(world, here, style, monster) else monster.position


class Kill(Strike):
    """Strike until the monster is dead, or so many blows in a row have not got to it."""

    world: World | None = field(default=None, compare=False)
    misses: list[str] = field(default_factory=list, compare=False)

    def result_after(self, action: Command, outcome: Outcome) -> Outcome | None:
        if self.world and (fallen := self.world[FightsState].dead.get(self.target)):
            return Outcome(ok=True, detail=f"{fallen.name} is dead")
        if outcome.ok or outcome.data.get("result") in {CastResult.FIZZLED, CastResult.RESISTED}:
            if self.ends_with(action):
                self.misses.clear()
            return None
        self.misses.append(outcome.detail)
        tries_again = self.ends_with(action) and has_missed(outcome) and len(self.misses) < MAX_FAILURES
        return None if tries_again else outcome


def attack(command: AttackNearby, world: World) -> Goal:
    """A name means the nearest of that name that may be harmed."""
    nearest, here = find_nearby(world, command.what), world.position
    namesakes = (
        each for each in world[NearbyState].objects.values() if is_called(each.name, each.guid, command.what)
    )
    fair = (each for each in namesakes if may_harm(world, each.guid, named=True))
    monster = min(fair, key=lambda each: distance(here, each.position), default=nearest)
    excursion = world.role.hunt.excursion if world.role.hunt else Excursion()
    return Kill(monster.guid, Arms(), excursion, here, COMMAND_RADIUS, named=True, world=world)


def may_harm(world: World, guid: int, *, named: bool) -> bool:
    """Whether the guard lets the character attack this object."""
    try:
        world.check_harm(guid, named=named)
    except RefusedError:
        return False
    return True
