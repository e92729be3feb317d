"""Decides who may use the character: one action runs, and the others wait their turn.

ACE has one busy flag for a character, and moving spoils an approach or a recall. So only the running action
sends movement, magic, combat or item messages. Chat, options and fellowship commands bypass the slot.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from math import inf
from typing import Any, NamedTuple

from farm.model.commands.allegiance import Swear
from farm.model.commands.travel import Recall
from farm.model.commands.verb import Command
from farm.model.events import Death
from farm.model.phase import Phase
from farm.runtime.actions.action import Action
from farm.runtime.actions.attack import Attack, Attacking
from farm.runtime.actions.carry import (
    DropItem,
    Dropping,
    MergeStacks,
    Merging,
    MoveItem,
    PickingUp,
    PickUp,
    SplitStack,
    Splitting,
    Stowing,
)
from farm.runtime.actions.cast import Casting, CastSpell
from farm.runtime.actions.corpse import CloseCorpse, Closing, OpenCorpse, Opening
from farm.runtime.actions.equip import ChangingMode, SetMode, Unwield, Unwielding, Wield, Wielding
from farm.runtime.actions.give import GiveItem, Giving, HandingOver, HandOver
from farm.runtime.actions.move import Move
from farm.runtime.actions.recall import Recalling
from farm.runtime.actions.run import Jumping, JumpTo, Run, Running
from farm.runtime.actions.swear import Swearing
from farm.runtime.actions.trade import BuyGoods, Buying, Selling, SellItem
from farm.runtime.actions.use import UseObject, Using
from farm.runtime.actions.use_item import Appraise, Appraising, UseItem, UsingItem
from farm.runtime.context import TOO_LATE, Reply
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.owner import Handler, Owner, Scope, State, handles
from farm.runtime.signals import Outcome, RefusedError, Signal
from farm.runtime.world.position import PositionState, is_newer
from farm.runtime.world.vitals import Revived, VitalsState
from farm.wire.movement import UpdateMotion
from farm.wire.position import Position

ACTIONS: Mapping[type[Command], type[Action]] = {
    Recall: Recalling,
    Swear: Swearing,
    UseObject: Using,
    GiveItem: Giving,
    HandOver: HandingOver,
    Run: Running,
    JumpTo: Jumping,
    CastSpell: Casting,
    Attack: Attacking,
    SetMode: ChangingMode,
    Wield: Wielding,
    Unwield: Unwielding,
    UseItem: UsingItem,
    Appraise: Appraising,
    MoveItem: Stowing,
    PickUp: PickingUp,
    OpenCorpse: Opening,
    CloseCorpse: Closing,
    SplitStack: Splitting,
    MergeStacks: Merging,
    DropItem: Dropping,
    BuyGoods: Buying,
    SellItem: Selling,
}
"""The action that carries out each command. It is made from the context and the command."""
ASKED = (Recall, Swear)
"""Those that a user or the planner gives the slot itself. The others are the steps of the arbiter's goals."""

TURN_TIMEOUT = 40.0
"""The seconds for which a command waits for the slot."""


class Priority(IntEnum):
    """Whose turn it is. An earlier one goes first, and ends a later one's action if that can be ended."""

    USER = 0
    URGENT = 1
    """A duty that keeps somebody alive."""
    PLANNER = 2
    DUTY = 3


class Perform(Signal):
    """The arbiter starts an action, which the slot `admits`."""

    command: Command
    priority: Priority


class Interrupt(Signal):
    """The arbiter ends the running action, if that can be ended: this command's, or else whichever runs."""

    reason: str
    command: Command | None = None


class DropWaiting(Signal):
    """The arbiter ends every command that waits for its turn."""

    reason: str


class ActionEnded(Signal):
    """An action has its result. The arbiter hears of it before the next one starts."""

    command: Command | None
    outcome: Outcome
    interrupted: bool


class Failure(NamedTuple):
    """A command that has had its turn and failed."""

    command: Command
    at: float
    reason: str


class SlotState(State):
    """Who has the character. `commands` and `failure` are the user's and the planner's, not the arbiter's."""

    commands: tuple[Command, ...] = ()
    """Those that run or wait, in order."""
    failure: Failure | None = None
    running: Priority | None = None
    waiting: Priority | None = None
    """That of the first in line."""
    able: bool = False
    """Whether the character is alive and in the world."""

    def admits(self, priority: Priority) -> bool:
        """Whether an action of this priority would start at once."""
        return self.able and self.running is None and (self.waiting is None or priority < self.waiting)


@dataclass(eq=False)
class _Turn:
    action: Action
    command: Command | None = None
    """None for an aftermath, and for a walk that the server has ordered while nothing ran."""
    priority: Priority = Priority.PLANNER
    reply: Reply | None = None
    expires_at: float = inf
    give_up_at: float = inf
    performed: bool = False
    """Whether it is the arbiter's."""
    interrupted: bool = False


class _Aftermath(Action):
    """Keeps the slot until the server has finished with an action that has given its result.

    On a stalled link, a walk's steps would otherwise arrive together with the next recall, and spoil it.
    """

    is_hurried = False

    def __init__(self, ended: Action) -> None:
        super().__init__(ended.context)
        self._ended = ended

    @property
    def doing(self) -> str:
        return self._ended.doing

    def start(self) -> None:
        context, seconds = self.context, self._ended.aftermath
        context.settle(lambda _: self.call_at(context.now + seconds, partial(self.done, "over")))

    def disturbed(self, cause: str) -> None:
        """Neither a death nor a teleport makes the server drop what it has begun."""


class Slot(Owner[SlotState]):
    """Runs one action at a time, and tells it of a death, a teleport and a logoff."""

    def clear(self) -> None:
        self._running: _Turn | None = None
        self._waiting: list[_Turn] = []
        self._dead = False
        self.context.action_hurried, self.context.provoked = False, set()

    def reset(self) -> None:
        if self._running:
            self._running.action.log_doubt()
        super().reset()

    def matters_to_planner(self, before: SlotState, after: SlotState) -> bool:
        return (before.commands, before.failure) != (after.commands, after.failure)

    @classmethod
    def handlers(cls) -> Iterator[tuple[type, Handler, Scope]]:
        """Its own, and one for each kind of message or event that some action wants."""
        yield from super().handlers()
        wanted: dict[tuple[type, Scope], dict[type, Handler]] = {}
        actions: list[type[Action]] = [Move, *ACTIONS.values()]
        for action in actions:
            for kind, handler, scope in action.handlers():
                wanted.setdefault((kind, scope), {})[action] = handler
        for (kind, scope), by_action in wanted.items():
            yield kind, partial(cls._forward, handlers=by_action), scope

    def _forward(self, subject: object, handlers: Mapping[type, Handler]) -> None:
        if self._running and (handler := handlers.get(type(self._running.action))):
            handler(self._running.action, subject)
            self._show_hurry()

    @property
    def deadline(self) -> float:
        if not self._waiting:
            return self._running.action.deadline if self._running else inf
        if self._obstacle is None:
            return self.context.now
        running = self._running.action.deadline if self._running else inf
        return min(running, *(turn.give_up_at for turn in self._waiting))

    def on_deadline(self) -> None:
        now = self.context.now
        if self._running and now >= self._running.action.deadline:
            self._running.action.on_deadline()
            if self._running is None:
                # The arbiter may have something more pressing than what waits.
                return
        while self._waiting and self._obstacle is None:
            turn = self._waiting[0]
            try:
                if now > turn.expires_at:
                    raise RefusedError(TOO_LATE)  # noqa: TRY301
                turn.action.check()
            except RefusedError as refusal:
                turn.action.fail(str(refusal), **refusal.data)
            else:
                self._start(turn)
        for turn in [turn for turn in self._waiting if now >= turn.give_up_at]:
            turn.action.fail(f"not begun: after {TURN_TIMEOUT:.0f} s the character is still {self._obstacle}")

    @property
    def _obstacle(self) -> str | None:
        """What keeps the next action from starting."""
        if self._running:
            return self._running.action.doing
        if self.context.phase is not Phase.IN_WORLD:
            return "in portal space" if self.context.phase is Phase.PORTAL else "logging off"
        return "dead" if self._dead else None

    @property
    def _turns(self) -> list[_Turn]:
        return [self._running, *self._waiting] if self._running else self._waiting

    @handles(*ASKED)
    def _asked(self, command: Command) -> None:
        context, running = self.context, self._running
        # So the queue is no longer than there are kinds of action.
        asked = (turn for turn in self._turns if not turn.performed)
        if same := next((turn for turn in asked if type(turn.command) is type(command)), None):
            raise RefusedError(f"already {same.action.doing}")
        action = self._action_for(command)
        priority = Priority.PLANNER if context.ticket is None else Priority.USER
        interrupts = running and running.action.interruptible and priority < running.priority
        first = interrupts or not (self._obstacle or self._waiting)
        if first:
            action.check()
        reply = None if context.ticket is None else context.defer()
        turn = _Turn(action, command, priority, reply, context.expires_at, context.now + TURN_TIMEOUT)
        self._enqueue(turn)
        if running and interrupts:
            self._interrupt(running, f"interrupted by a command: {action.doing}")
        if first and self._obstacle is None:
            self._start(turn)

    @handles(Perform)
    def _perform(self, wanted: Perform) -> None:
        turn = _Turn(self._action_for(wanted.command), wanted.command, wanted.priority, performed=True)
        self._enqueue(turn)
        if obstacle := self._obstacle:
            self._interrupt(turn, f"the character is {obstacle}")
            return
        try:
            turn.action.check()
        except RefusedError as refusal:
            turn.action.fail(str(refusal), **refusal.data)
        else:
            self._start(turn)

    @handles(Interrupt)
    def _interrupted(self, order: Interrupt) -> None:
        running = self._running
        if running and running.action.interruptible and (order.command or running.command) is running.command:
            self._interrupt(running, order.reason)

    @handles(DropWaiting)
    def _drop_waiting(self, order: DropWaiting) -> None:
        for turn in tuple(self._waiting):
            self._interrupt(turn, order.reason)

    def _interrupt(self, turn: _Turn, reason: str) -> None:
        turn.interrupted = True
        if turn is self._running:
            turn.action.interrupt(reason)
        else:
            turn.action.fail(reason)

    def _action_for(self, command: Command) -> Action:
        make: Callable[..., Any] = ACTIONS[type(command)]
        action: Action = make(self.context, command)
        return action

    @handles(UpdateMotion, own=True)
    def _motion(self, motion: UpdateMotion) -> None:
        """A walk that the server orders belongs to the running action."""
        walk, stamps = motion.walk, self.context.state(PositionState).stamps
        if not walk or is_newer(stamps.instance, motion.instance):
            return
        if stamps.server_control != motion.server_control_stamp:
            return
        if self._obstacle is None:
            self._run(Move(self.context))
        if self._running:
            self._running.action.ordered_to(
                Position(cell=walk.cell, origin=walk.origin), walk.stopping_distance
            )

    @handles(Death)
    def _died(self, _: Death) -> None:
        self._dead = True
        self._show()
        if self._running:
            self._running.action.disturbed("the character died")

    @handles(Revived)
    def _look_for_life(self, _: Revived | None = None) -> None:
        """At the lifestone the server keeps the character busy until it has restored its health."""
        if self.context.phase is Phase.IN_WORLD and self.context.state(VitalsState).health.current:
            self._dead = False
        self._show()

    @handles(PhaseChanged)
    def _phase_changed(self, event: PhaseChanged) -> None:
        self._look_for_life()
        if self._running is None:
            return
        if event.phase is Phase.PORTAL:
            self._running.action.teleported()
        elif event.phase is Phase.IN_WORLD:
            self._running.action.arrived()
        elif event.phase is Phase.LOGGING_OFF:
            self._running.action.disturbed("the character is logging off")

    def _enqueue(self, turn: _Turn) -> None:
        turn.action.on_end = partial(self._ended, turn)
        self._waiting = sorted([*self._waiting, turn], key=lambda each: each.priority)
        self._show()

    def _run(self, action: Action) -> None:
        """Start an action that no command asked for."""
        self._enqueue(turn := _Turn(action))
        self._start(turn)

    def _start(self, turn: _Turn) -> None:
        self._waiting.remove(turn)
        self._running = turn
        self._show()
        turn.action.start()

    def _ended(self, turn: _Turn, outcome: Outcome) -> None:
        """Only an action's first result counts, and none after a reset."""
        if turn is self._running:
            self._running = None
            if doubt := turn.action.log_doubt():
                warning = f"the character {doubt.summary()}, so look at its items before you try again"
                outcome = replace(outcome, detail=f"{outcome.detail}; {warning}")
            if turn.action.aftermath:
                self._run(_Aftermath(turn.action))
        elif turn in self._waiting:
            self._waiting.remove(turn)
        else:
            return
        turn.action.close()
        if turn.reply:
            turn.reply.finish(outcome)
        if turn.command:
            result = "done" if outcome.ok else "interrupted" if turn.interrupted else "failed"
            self.context.counters.actions[turn.action.kind, result] += 1
            if not (outcome.ok or turn.performed):
                self.update(failure=Failure(turn.command, self.context.now, outcome.detail))
        self._show()
        if turn.performed or self.context.changes_due_at < inf:
            self.context.publish(ActionEnded(turn.command, outcome, turn.interrupted))

    def _show_hurry(self) -> None:
        self.context.action_hurried = self._running is not None and self._running.action.is_hurried

    def _show(self) -> None:
        self._show_hurry()
        self.update(
            commands=tuple(turn.command for turn in self._turns if turn.command and not turn.performed),
            running=self._running.priority if self._running else None,
            waiting=self._waiting[0].priority if self._waiting else None,
            able=self.context.phase is Phase.IN_WORLD and not self._dead,
        )
