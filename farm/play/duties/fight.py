"""The two duties of fighting. `Fight` goes before nearly all else, and `Seek` begins a fight last.

Otherwise a hunter would never buff or loot while a monster stood within its radius.
"""

from collections.abc import Iterator
from math import inf

from farm.model.commands.verb import Command
from farm.play.arms import Arms, can_fight
from farm.play.fighting import Strike, has_missed, is_blow
from farm.play.goals import Do, Duty, Goal, Problem, Wait, World
from farm.play.party import LULL, STILL_HUNTS, Hunter, Party, Urgency
from farm.play.role import Hunting, Role
from farm.play.targets import Survey, Target
from farm.runtime.actions.attack import AttackResult
from farm.runtime.actions.cast import CastResult
from farm.runtime.actions.equip import SetMode
from farm.runtime.actions.harm import why_no_fighting
from farm.runtime.context import Context
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.social.fellowship import FellowshipState
from farm.runtime.world.combat import CombatState
from farm.runtime.world.fights import FightsState
from farm.runtime.world.geography import is_within
from farm.runtime.world.vitals import VitalsState
from farm.wire.magic import CombatMode

LOOK_INTERVAL = 0.5
"""Another hunter may change the party's target, and nothing in this session says so."""
NO_WOUND_TIMEOUT = 45.0
"""The seconds of fighting without the monster losing any health, after which it is left alone."""
FIRST_LOOK = 3.0
"""The seconds for which a new hunter watches, to learn which monsters are a stranger's."""
RESTED = 0.5
"""The share of its health with which a hunter is fit to begin a fight."""
TOGETHER = 60.0
"""The metres within which a hunter is waited for."""
LONGEST_WAIT = 300.0
"""The seconds for which it is waited for. A round of buffs takes less."""
WORTH_SAYING = 10.0

_AT_ONCE = 0.01
_BAD_LUCK = {CastResult.FIZZLED, CastResult.RESISTED}


class _Hunt(Duty):
    name = "fight"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._arms = Arms()

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.hunt and role.hunt.party

    def _strike(self, target: Target, hunt: Hunting, survey: Survey) -> Strike:
        return Strike(
            target.guid, self._arms, hunt.excursion, survey.centre, hunt.settings.radius, target.named
        )


class Fight(_Hunt):
    """Attacks the party's target, or what is more urgent: an attacker of a fellow, then a person's target."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._role = Role()
        self._target: int | None = None
        self._since = self._last_fought = -inf
        """When the hunter took on its target, and when it last had one."""

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if (hunt := world.role.hunt) is None:
            return
        if reason := why_no_fighting(self.context):
            yield Problem(reason)
            return
        if hunt.party.stopped:
            # Said by this high duty, so that no lack of a wand or of room hides it.
            yield Problem(hunt.party.stopped)
        survey = self._look(world, hunt)
        yield from map(Problem, survey.reasons)
        strike, action, obstacle = self._choose(world, hunt, survey)
        if strike is None:
            yield from [Problem(obstacle)] if obstacle else []
            return
        if is_blow(action, strike.target):
            hunt.party.struck_at[strike.target] = world.now
        yield strike
        yield Wait()

    def keeps(self, goal: Goal, world: World) -> bool:
        """The server ends an attack on a dead monster sooner than a cancel would."""
        if not (isinstance(goal, Strike) and (hunt := world.role.hunt)):
            return False
        if goal.target in hunt.party.struck_at:
            hunt.party.struck_at[goal.target] = world.now
        strike, _, _ = self._choose(world, hunt, self._look(world, hunt), under_way=goal)
        return goal == strike or goal.target in world[FightsState].dead

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        self._arms.learn(self.context, action, outcome)
        if not (isinstance(goal, Strike) and goal.ends_with(action) and (hunt := self._role.hunt)):
            return
        if has_missed(outcome) and goal.target not in self.context.state(FightsState).dead:
            hunt.party.failed(goal.target, outcome.detail, self.context.now)
        elif outcome.data.get("result") in {AttackResult.STRUCK, CastResult.WORKED, CastResult.RESISTED}:
            hunt.party.reached(goal.target)

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:  # noqa: ARG002
        return 0.0 if outcome.data.get("result") in _BAD_LUCK else min(LULL, failures * LOOK_INTERVAL)

    def _look(self, world: World, hunt: Hunting) -> Survey:
        self._role, party, fights = world.role, hunt.party, world[FightsState]
        party.hunters[world.guid] = Hunter(world.name, world.position, world.now)
        if self._target and world.now < self._last_fought + LULL:
            if fights.selected == self._target and fights.wounded_at > self._since:
                self._since = fights.wounded_at
                party.reached(self._target)
            if world.now >= self._since + NO_WOUND_TIMEOUT:
                party.leave_alone(self._target, f"it lost no health in {NO_WOUND_TIMEOUT:.0f} s", world.now)
                self._target = None
        survey = Survey(world, hunt)
        if survey.targets or party.target:
            world.reached(world.now + LOOK_INTERVAL)
        return survey

    def _choose(
        self, world: World, hunt: Hunting, survey: Survey, under_way: Goal | None = None
    ) -> tuple[Strike | None, Command | None, str | None]:
        """The best goal that has a next action, and that action; or else what is in the way.

        The goal that is `under_way` has its action already, which ends by itself if it cannot go on.
        """
        party, obstacle = hunt.party, None
        if not can_fight(world):
            return None, None, None
        bound = Urgency.FOUGHT_BY_A_PERSON if party.stopped or hunt.memory.leaving_since else Urgency.NEAREST
        wanted = (each for each in survey.targets if each.urgency < bound or each.guid == party.target)
        for target in sorted(
            wanted, key=lambda each: (each.urgency, each.guid != party.target, each.guid != self._target)
        ):
            strike = self._strike(target, hunt, survey)
            try:
                action = None if strike == under_way else strike.next_action(world)
            except RefusedError as refusal:
                obstacle = obstacle or str(refusal)
                continue
            party.fight(target.guid, target.urgency, world.now)
            if target.guid != self._target or world.now >= self._last_fought + LULL:
                self._target, self._since = target.guid, world.now
            self._last_fought = world.now
            return strike, action, None
        return None, None, obstacle


class Seek(_Hunt):
    """Makes the nearest monster the party's target, once every hunter at hand is free.

    A follower picks no target.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._began = context.now
        self._waiting_since: float | None = None

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if (hunt := world.role.hunt) is None or why_no_fighting(self.context):
            return
        party, waiting_since, self._waiting_since = hunt.party, self._waiting_since, None
        health = world[VitalsState].health
        if health.current < RESTED * health.maximum and not world.role.follow:
            yield Problem(f"rests until it has {RESTED:.0%} of its health")
            # Health returns half as fast in a combat mode.
            yield from [Do(SetMode(CombatMode.PEACE))] * (world[CombatState].mode is not CombatMode.PEACE)
            yield Wait()
            return
        party.free_at[world.guid] = world.now
        world.reached(world.now + LULL / 2)
        if lack := self._lack(world, hunt):
            # At a login the seat and the gear's properties are a moment away.
            yield from [Problem(lack)] * world.reached(self._began + WORTH_SAYING)
        elif party.target is None and not world.role.follow and can_fight(world):
            found = self._nearest(world, hunt)
            if isinstance(found, Target):
                # This duty is not asked during a fight, which ends the wait all the same.
                self._waiting_since = max(waiting_since or world.now, min(party.fights_until, world.now))
                yield from self._begin(world, party, found, world.now - self._waiting_since)
            elif found:
                yield found

    def _begin(self, world: World, party: Party, target: Target, waited: float) -> Iterator[Goal | Problem]:
        busy = busy_fellows(world, party) if waited < LONGEST_WAIT else []
        if busy and waited >= WORTH_SAYING:
            yield Problem(f"waits for {', '.join(busy)} before the next fight")
        if not busy and world.reached(self._began + FIRST_LOOK):
            party.fight(target.guid, target.urgency, world.now)
            world.reached(world.now + _AT_ONCE)
        yield Wait()

    def _lack(self, world: World, hunt: Hunting) -> str | None:
        """Why the hunter can begin no fight. One who is there to heal or buff needs no weapon."""
        fellowship, role = world[FellowshipState].current, world.role
        if hunt.seat and not (fellowship and fellowship.name == hunt.seat):
            return f"begins no fight until it has joined {hunt.seat}"
        if not can_fight(world) and (role.heal or (role.buff and role.buff.own)):
            return None
        try:
            self._arms.choose(world)
        except RefusedError as refusal:
            return str(refusal)
        return None

    def _nearest(self, world: World, hunt: Hunting) -> Target | Problem | None:
        survey, obstacle = Survey(world, hunt), None
        for target in survey.targets:
            try:
                self._strike(target, hunt, survey).next_action(world)
            except RefusedError as refusal:
                obstacle = obstacle or Problem(str(refusal))
            else:
                return target
        return obstacle


def busy_fellows(world: World, party: Party) -> list[str]:
    """The names of the hunters at hand who have something else to do."""
    here = world.position
    return [
        hunter.name
        for guid, hunter in party.hunters.items()
        if world.now < hunter.at + STILL_HUNTS and party.free_at.get(guid, -inf) < hunter.at
        if is_within(here, hunter.position, TOGETHER)
    ]
