"""Gives the character to the most pressing goal: a user's command, and then each duty in its order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar, NamedTuple

from farm.model.commands.verb import Command
from farm.play.errands import Trip
from farm.play.goals import Duty, Goal, Problem, Wait, World
from farm.play.role import AssignRole, DutyWanted, Role, RoleChanged, StopPlaying
from farm.runtime.actions.attack import Attack
from farm.runtime.actions.cast import CastSpell
from farm.runtime.actions.equip import SetMode, Unwield, Wield
from farm.runtime.actions.run import Run
from farm.runtime.actions.slot import (
    ACTIONS,
    ActionEnded,
    DropWaiting,
    Interrupt,
    Perform,
    Priority,
    SlotState,
)
from farm.runtime.actions.use_item import Appraise
from farm.runtime.context import TOO_LATE, Reply
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.owner import Handler, Owner, Scope, State, handles
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.position import NO_POSITION, PositionState

CHOICE_INTERVAL = 0.25
"""The least time between two choices, unless an action ends or somebody needs healing."""
WHILE_CASTING = 1.0
"""The same during a cast, which no choice can end."""
COMMAND_TIMEOUT = 100.0
"""The seconds that a user's goal has. A request ends after 120 s."""
MAX_COMMANDS = 16
MAX_FAILURES = 1024
AFTER_A_BUG = 5.0
HALTED = "halted"
LONG_PAUSE = 10.0
"""The seconds without progress after which the status gives the reason."""


class PlayState(State):
    """The role, and what is being done about it."""

    role: Role = Role()
    duty: str | None = None
    action: str | None = None
    problem: str | None = None
    waiting: str | None = None
    """Why nothing has been achieved for `LONG_PAUSE`, if a duty wants something."""
    keeping_up: bool = False
    """Whether the character follows a leader, and the two have not yet come to rest."""
    trip: Trip | None = None
    """That of the role's errand, which the planner stores."""


@dataclass(eq=False)
class _Asked:
    """A user's command."""

    goal: Goal
    reply: Reply
    begin_by: float
    end_by: float


class _Choice(NamedTuple):
    source: Duty | _Asked
    goal: Goal
    action: Command | None

    @property
    def priority(self) -> Priority:
        return self.source.priority if isinstance(self.source, Duty) else Priority.USER


class _Failure(NamedTuple):
    times: int
    retry_at: float
    reason: str


def _is_progress(action: Command, ended: ActionEnded) -> bool:
    """Neither getting ready nor an attack without a blow is any, or a stuck stance would seem busy."""
    if isinstance(action, Appraise | SetMode | Wield | Unwield):
        return False
    if isinstance(action, Attack):
        return bool(ended.outcome.data.get("struck"))
    return ended.outcome.ok or (ended.interrupted and isinstance(action, Run))


def _for_the_planner(state: PlayState) -> object:
    return state.role, state.problem, state.waiting, state.trip


class Arbiter(Owner[PlayState]):
    """Chooses when an action ends or something that is known changes. With nothing to do it has no timer."""

    DUTIES: ClassVar[Sequence[type[Duty]]] = ()
    """The most pressing first."""
    GOALS: ClassVar[Mapping[type[Command], Callable[[Any, World], Goal]]] = {}
    """How each command of a user's becomes a goal. The function can raise `RefusedError`."""

    def clear(self) -> None:
        self._duties: list[Duty] = []
        self._wanted: set[str] = set()
        """The names of the duties that commands need."""
        self._asked: list[_Asked] = []
        self._running: _Choice | None = None
        self._started_at = -inf
        self._progress_at = self.context.now
        self._setback: str | None = None
        """The latest failure since that progress."""
        self._idle = True
        """Whether no duty wanted anything at the last choice, which is no pause."""
        self._failures: dict[Goal, _Failure] = {}
        self._problems: dict[Duty, str] = {}
        self._wake_at = self.context.changes_due_at = inf
        self._seen = 0
        self.context.game_data, self.context.watches_all = None, False

    @classmethod
    def handlers(cls) -> Iterator[tuple[type, Handler, Scope]]:
        yield from super().handlers()
        for kind in cls.GOALS:
            yield kind, cls._command, Scope.ANY

    def matters_to_planner(self, before: PlayState, after: PlayState) -> bool:
        return _for_the_planner(before) != _for_the_planner(after)

    @property
    def deadline(self) -> float:
        context = self.context
        return self._wake_at if self._seen == context.revision else min(self._wake_at, context.changes_due_at)

    def on_deadline(self) -> None:
        self._choose()

    @handles(AssignRole)
    def _assigned(self, command: AssignRole) -> None:
        self._appoint(command.role)
        self.context.publish(RoleChanged(command.role))

    @handles(DutyWanted)
    def _duty_wanted(self, duty: DutyWanted) -> None:
        (self._wanted.add if duty.wanted else self._wanted.discard)(duty.name)
        self._appoint(self.state.role)
        self.choose_soon()

    def _appoint(self, role: Role) -> None:
        before = self.state.role
        self.context.game_data, self.context.watches_all = role.game_data, role.hunt is not None
        kept = {type(duty): duty for duty in self._duties if duty.settings(before) == duty.settings(role)}
        kinds = (kind for kind in self.DUTIES if kind.settings(role) or kind.name in self._wanted)
        duties = [kept.get(kind) or kind(self.context) for kind in kinds]
        if duties != self._duties:
            self._duties, self._failures, self._problems = duties, {}, {}
            self._progress_at, self._setback = self.context.now, None
        self.update(role=role)

    @handles(RoleChanged)
    def _role_changed(self, _: RoleChanged) -> None:
        """By now the owners before this one have taken the role in."""
        self._choose()

    @handles(StopPlaying)
    def _stop(self, _: StopPlaying) -> None:
        for asked in tuple(self._asked):
            self._answer(asked, Outcome(ok=False, detail=HALTED))
        self.context.publish(DropWaiting(HALTED))
        self.context.publish(Interrupt(HALTED))

    def _command(self, command: Command) -> None:
        context = self.context
        if len(self._asked) >= MAX_COMMANDS:
            raise RefusedError(f"{MAX_COMMANDS} commands are waiting for the character already")
        if context.state(PositionState).position is None:
            raise RefusedError(NO_POSITION)
        goal = self.GOALS[type(command)](command, World(context, self.state.role))
        self._asked.append(_Asked(goal, context.defer(), context.expires_at, context.now + COMMAND_TIMEOUT))
        self._choose()

    @handles(PhaseChanged)
    def _phase_changed(self, _: PhaseChanged) -> None:
        if self._duties or self._asked:
            self.choose_soon()

    def choose_soon(self) -> None:
        """Choose in this tick, once its datagrams have been read."""
        self._wake_at = self.context.now

    @handles(ActionEnded)
    def _action_ended(self, ended: ActionEnded) -> None:
        now = self.context.now
        if (choice := self._running) and choice.action and ended.command is choice.action:
            self._running = None
            self._learn(choice, choice.action, ended)
        if now > self._started_at:
            self._choose()
        else:
            # An action that takes no time and changes nothing would be chosen for ever.
            self._wake_at = min(self._wake_at, now + CHOICE_INTERVAL)

    def _learn(self, choice: _Choice, action: Command, ended: ActionEnded) -> None:
        (source, goal, _), outcome = choice, ended.outcome
        if _is_progress(action, ended):
            self._progress_at, self._setback = self.context.now, None
        elif not (outcome.ok or ended.interrupted):
            self._setback = outcome.detail
        if isinstance(source, _Asked):
            if result := goal.result_after(action, outcome):
                self._answer(source, result)
        elif not ended.interrupted:
            if not outcome.ok:
                times = self._failures.pop(goal).times + 1 if goal in self._failures else 1
                retry_at = self.context.now + source.backoff(goal, outcome, times)
                self._failures[goal] = _Failure(times, retry_at, outcome.detail)
                if len(self._failures) > MAX_FAILURES:
                    del self._failures[next(iter(self._failures))]
            elif goal.ends_with(action):
                self._failures.pop(goal, None)
            source.ended(goal, action, outcome)

    def _answer(self, asked: _Asked, outcome: Outcome) -> None:
        if asked in self._asked:
            self._asked.remove(asked)
            asked.reply.finish(outcome)

    def _choose(self) -> None:
        context = self.context
        world = World(context, self.state.role, self._duties)
        if not context.guarded(self, lambda: self._act(world)):
            world.wake_at = context.now + AFTER_A_BUG
        self._wake_at, self._seen = world.wake_at, context.revision
        is_casting = self._running and isinstance(self._running.action, CastSpell)
        due_at = context.now + (WHILE_CASTING if is_casting else CHOICE_INTERVAL)
        context.changes_due_at = due_at if self._duties or self._asked else inf

    def _act(self, world: World) -> None:
        self._expire(world)
        slot, running = world[SlotState], self._running
        choice = running
        if running:
            if reason := self._reason_to_leave(running, world):
                self.context.publish(Interrupt(reason, running.action))
            self._show(running)
        elif world[PositionState].position is not None and slot.able:
            choice = self._first_command(world) or self._first_duty(world, self._duties)
            if self._idle:
                self._progress_at, self._setback = self.context.now, None
            self._idle = choice is None
            if choice and choice.action:
                self._begin(choice, choice.action, slot)
            self._show(choice)
        else:
            self.update(action=None)
        awaited = self._awaited(choice, slot) if self._duties else None
        is_long = awaited and world.reached(self._progress_at + LONG_PAUSE)
        self.update(
            keeping_up=world.keeping_up_with is not None, waiting=f"waiting {awaited}" if is_long else None
        )

    def _awaited(self, choice: _Choice | None, slot: SlotState) -> str | None:
        """What keeps the character from getting on, in words that can follow "waiting"."""
        if not slot.able:
            return "for the server to bring the character into the world"
        if choice is None or (self._running and isinstance(choice.action, Run)):
            return None
        source, goal, action = choice
        if isinstance(goal, Wait) and goal.reason:
            return goal.reason
        if self._setback:
            return f"to get past a failure: {self._setback}"
        if action and self._running:
            return f"for the action {ACTIONS[type(action)].kind} to end"
        whose = source.name if isinstance(source, Duty) else "a command"
        return "for the server to finish the last action" if action else f"for the next step of {whose}"

    def _begin(self, choice: _Choice, action: Command, slot: SlotState) -> None:
        if slot.admits(choice.priority):
            self._running, self._started_at = choice, self.context.now
            self.context.publish(Perform(action, choice.priority))
        elif slot.running is not None and choice.priority < slot.running:
            self.context.publish(Interrupt("interrupted by something more pressing"))

    def _expire(self, world: World) -> None:
        for asked in tuple(self._asked):
            if world.reached(asked.end_by):
                self._answer(asked, Outcome(ok=False, detail=f"not done within {COMMAND_TIMEOUT:.0f} s"))

    def _reason_to_leave(self, running: _Choice, world: World) -> str | None:
        source = running.source
        if isinstance(source, _Asked):
            return None if source in self._asked else "the command has ended"
        if source not in self._duties:
            return "the duty has ended"
        above = self._duties[: self._duties.index(source)]
        if self._asked or self._first_duty(world, above):
            return "interrupted by something more pressing"
        return None if source.keeps(running.goal, world) else "no longer needed"

    def _first_command(self, world: World) -> _Choice | None:
        for asked in tuple(self._asked):
            try:
                if world.now > asked.begin_by:
                    raise RefusedError(TOO_LATE)  # noqa: TRY301
                choice = _Choice(asked, asked.goal, asked.goal.next_action(world))
            except RefusedError as refusal:
                self._answer(asked, Outcome(ok=False, detail=str(refusal), data=refusal.data))
            else:
                if world[SlotState].admits(Priority.USER):
                    asked.begin_by = inf
                return choice
        return None

    def _first_duty(self, world: World, duties: Sequence[Duty]) -> _Choice | None:
        for duty in duties:
            reasons: list[str] = []
            choice = self._first_goal(world, duty, reasons)
            if reasons:
                self._problems[duty] = reasons[0]
            else:
                self._problems.pop(duty, None)
            if choice:
                return choice
        return None

    def _first_goal(self, world: World, duty: Duty, reasons: list[str]) -> _Choice | None:
        for goal in duty.goals(world):
            if isinstance(goal, Problem):
                reasons.append(goal.reason)
                continue
            if failure := self._failures.get(goal):
                # One failure is ordinary. After more, the problem stands while the goal is tried again.
                reasons += [failure.reason] * (failure.times > 1)
                if not world.reached(failure.retry_at):
                    continue
            try:
                return _Choice(duty, goal, goal.next_action(world))
            except RefusedError as refusal:
                reasons.append(str(refusal))
        return None

    def _show(self, choice: _Choice | None) -> None:
        troubled = next((duty for duty in self._duties if duty in self._problems), None)
        # A duty that only waits must not seem to have the problem of another.
        source = choice.source if choice and (choice.action or not troubled) else troubled
        self.update(
            duty=source.name if isinstance(source, Duty) else None,
            action=ACTIONS[type(choice.action)].kind if choice and choice.action and self._running else None,
            problem=self._problems[troubled] if troubled else None,
            trip=restock.errand.trip if (restock := self.state.role.restock) else None,
        )
