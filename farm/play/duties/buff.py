"""Keeps the character and its fellows buffed, and casts the rounds that are asked for."""

from collections.abc import Iterable, Iterator
from math import inf

from farm.model.buff_lines import BANES
from farm.model.commands.verb import Command
from farm.model.events import RoundOutcome
from farm.model.spells import Spell
from farm.model.views import MissingBuff
from farm.model.wording import counted
from farm.play.buff_board import ANYBODY, EVERY_LINE, Buff, Buffer, Refusal
from farm.play.buff_needs import Need, Needs, Obstacle, Round
from farm.play.buffs import DUTY, BuffsState, RoundOver
from farm.play.casting import CastOn
from farm.play.goals import Duty, Goal, Problem, World
from farm.play.role import Role
from farm.runtime.actions.cast import CastResult, result_of
from farm.runtime.context import Context
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.social.fellowship import FellowshipState
from farm.runtime.world.geography import is_within

LOOK_INTERVAL = 3.0
"""How often a buffer with nothing to do looks at the board, whose changes its own session does not hear."""
SEAT_TIMEOUT = 60.0
"""The seconds for which it waits for its seat, before it takes it that the fellowship cannot be formed."""
AWAY_TIMEOUT = 20.0
"""The seconds for which a round waits for somebody who is out of reach."""
STUCK_TIMEOUT = 45.0
"""The seconds for which a round waits for a caster that has no wand, no mana, or is refused everything."""
LEASH = 30.0
"""The metres from a leader who is under way, within which a follower stops for a buff that cannot wait."""

_DELAYS = (1.0, 4.0, 15.0, 60.0)
_COSTLY_DELAYS = (1.0, 4.0, 600.0)
"""The seconds for which something is left after one failure in a row, two, and so on."""
_PACE_WEIGHT = 0.05
_MAX_REFUSALS = 256
_MOST_REASONS = 2
_CASTER: Buff = ANYBODY, EVERY_LINE


class KeepBuffed(Duty):
    """Chooses one buff at a time, and tells the other buffers which."""

    name = DUTY

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._me = Buffer("")
        self._idle: tuple[object, float, list[Problem]] = None, -inf, []
        """What the last look depended on, until when it stands, and what it found, if that was no goal."""
        self._unseated_at: float | None = None
        self._away_since: dict[Round, float] = {}
        self._stuck_at = inf
        self._chosen_at = self._spent = 0.0
        """When the running action was chosen, and the seconds of those since the last buff that worked."""

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.buff and role.buff.own

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        state = world[BuffsState]
        if state.board is None:
            return
        circumstances = state, self._awaits_seat(world), world.keeping_up_with
        before, until, found = self._idle
        if before != circumstances or world.reached(until):
            self._me = state.board.buffer(world.guid, world.name)
            needs = Needs(world, state.board, state.buffing.own if state.buffing else None)
            goal, found = self._look(world, needs, *circumstances)
            if goal:
                self._idle, self._chosen_at = (None, -inf, []), world.now
                yield from found
                yield goal
                return
            refusal = self._me.refusals.get(_CASTER)
            until = world.now + LOOK_INTERVAL
            until = min(until, refusal.until) if refusal and refusal.until > world.now else until
            self._idle = circumstances, until, found
            world.reached(until)
        yield from found

    def _look(
        self, world: World, needs: Needs, state: BuffsState, seat: str | None, leader: str | None
    ) -> tuple[Goal | None, list[Problem]]:
        """The next goal and the problems. The board learns what the buffer can do, and why not the rest."""
        problems = [each.reason for each in needs.obstacles.values() if each.is_problem][:1]
        if needs.obstacles and not needs.possible:
            problems.append(f"can cast no buff at all: {next(iter(needs.obstacles.values())).reason}")
        requested = self._requested(world, needs, state.rounds)
        held, need, goal = None, None, None
        if (refusal := self._me.refusals.get(_CASTER)) and refusal.is_repeated:
            problems.insert(0, refusal.reason)
        if refusal and world.now < refusal.until:
            held = refusal.reason
        elif seat:
            # The server refuses to recruit a character that is casting.
            held, need = f"waiting for its seat in {seat}", next(iter(needs.lapsing()), None)
        elif leader:
            held = f"keeping up with {leader}"
            need = next(iter(needs.lapsing()), None) if _is_near_leader(world) else None
        else:
            need = next(needs.in_order(requested), None)
        if need:
            try:
                (goal := CastOn(need.spell.id, need.guid)).next_action(world)
            except RefusedError as obstacle:
                held, need, goal = str(obstacle), None, None
                problems.insert(0, held)
        self._announce(needs, need, held)
        self._give_up_rounds(state, None if seat or leader else held)
        return goal, [Problem(each) for each in problems[:1]]

    def _announce(self, needs: Needs, claimed: Need | None, held: str | None) -> None:
        me = self._me
        me.looked_at, me.claim = self.context.now, claimed.buff if claimed else None
        me.offers = {} if held else {each.buff: each.spell.power for each in needs.possible}
        me.reasons = {each.buff: held for each in needs.possible} if held else {}
        me.reasons |= {buff: each.in_general for buff, each in needs.obstacles.items()}

    def _awaits_seat(self, world: World) -> str | None:
        seat, fellowship = world.role.buff and world.role.buff.seat, world[FellowshipState].current
        if not seat or (fellowship and fellowship.name == seat):
            self._unseated_at = None
            return None
        if self._unseated_at is None:
            self._unseated_at = world.now
        return None if world.reached(self._unseated_at + SEAT_TIMEOUT) else seat

    def _requested(self, world: World, needs: Needs, rounds: tuple[Round, ...]) -> list[Need]:
        """The next buff of each round that can go on. A round that is over is ended."""
        requested, away = [], {}
        for asked in rounds:
            done, waiting, failed = needs.progress(asked)
            spells = [each for each in waiting.values() if isinstance(each, Spell)]
            obstacles = [each for each in waiting.values() if isinstance(each, Obstacle) and each.is_distance]
            outcome: RoundOutcome | None = None
            detail = _in_brief(failed)
            if spells:
                requested.append(Need(asked.guid, spells[0], -inf, -inf))
            elif not waiting:
                outcome = "done" if done else "failed"
            elif obstacles:
                away[asked] = self._away_since.get(asked, world.now)
                if world.now >= away[asked] + AWAY_TIMEOUT:
                    outcome, detail = "left", obstacles[0].reason
            if outcome:
                self.context.publish(RoundOver(asked, outcome, detail))
        self._away_since = away
        return requested

    def _give_up_rounds(self, state: BuffsState, obstacle: str | None) -> None:
        """Nobody is to wait long for a caster that cannot cast at all."""
        now = self.context.now
        self._stuck_at = min(self._stuck_at, now) if obstacle and state.rounds else inf
        if obstacle and state.board and now >= self._stuck_at + STUCK_TIMEOUT:
            for asked in state.rounds:
                self.context.publish(RoundOver(asked, "failed", obstacle))

    def keeps(self, goal: Goal, world: World) -> bool:  # noqa: ARG002
        self._me.looked_at = world.now
        return True

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:  # noqa: ARG002
        """A failure seldom concerns one goal alone, so the duty keeps its own count."""
        return 0.0

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        me = self._me
        self._spent += self.context.now - self._chosen_at
        if not isinstance(goal, CastOn):
            return
        buff = goal.on, self.context.spells[goal.spell].line
        if outcome.ok and goal.ends_with(action):
            me.pace, self._spent = me.pace + _PACE_WEIGHT * (self._spent - me.pace), 0.0
            for scope in (_CASTER, (goal.on, EVERY_LINE), buff):
                me.refusals.pop(scope, None)
        elif not outcome.ok:
            self._refused(buff, result_of(outcome), outcome.detail, is_the_buff=goal.ends_with(action))

    def _refused(self, buff: Buff, result: CastResult | None, reason: str, *, is_the_buff: bool) -> None:
        """Leave the caster, the target or the one buff for a while, whichever the failure is about."""
        target = buff[0], EVERY_LINE
        match result:
            case CastResult.FIZZLED | CastResult.INTERRUPTED:
                pass
            case CastResult.NOT_KNOWN | CastResult.NO_COMPONENTS:
                # The spellbook has learnt of it, so the next choice is another spell.
                self._leave(_CASTER, reason, (0.0,))
            case CastResult.NO_TARGET | CastResult.OUT_OF_RANGE | CastResult.LEFT_RANGE:
                self._leave(target, reason, _DELAYS)
            case CastResult.OTHER_STATUS:
                self._leave(target, reason, _COSTLY_DELAYS)
            case CastResult.NO_EFFECT if buff[1] in BANES:
                for line in BANES:
                    self._leave(
                        (buff[0], line), "it wears nothing that a bane can reach", (1800.0,), ordinary=True
                    )
            case CastResult.RESISTED | CastResult.NO_EFFECT | CastResult.WRONG_TARGET if is_the_buff:
                self._leave(buff, reason, _COSTLY_DELAYS)
            case _:
                self._leave(_CASTER, reason, _DELAYS)

    def _leave(self, scope: Buff, reason: str, delays: tuple[float, ...], *, ordinary: bool = False) -> None:
        refusals = self._me.refusals
        before = refusals.pop(scope, None)
        times = before.times + 1 if before and not ordinary else 1
        until = self.context.now + delays[min(times, len(delays)) - 1]
        refusals[scope] = Refusal(times, until, reason, is_lasting=times >= len(delays))
        if len(refusals) > _MAX_REFUSALS:
            del refusals[next(iter(refusals))]


def _in_brief(failed: Iterable[MissingBuff]) -> str:
    """A beginner has another reason for nearly every line, and the words may have to fit into a tell."""
    reasons = list(dict.fromkeys(each.reason for each in failed))
    if (more := len(reasons) - _MOST_REASONS) > 0:
        reasons[_MOST_REASONS:] = [f"and {counted(more, 'more reason')}"]
    return "; ".join(reasons)


def _is_near_leader(world: World) -> bool:
    head = world.role.follow.trail.head if world.role.follow else None
    return head is not None and is_within(world.position, head, LEASH)
