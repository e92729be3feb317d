"""Times a session's play, from the sending of a request to the datagram that answers it.

Only a load test's sessions have this owner. The duties decide what is sent, and know nothing of it.
"""

from collections import deque
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from farm.loadtest.timing import Measure
from farm.runtime.actions.attack import Attack, AttackResult
from farm.runtime.actions.cast import CastEnded, CastResult
from farm.runtime.actions.slot import ActionEnded
from farm.runtime.context import Context
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import LeavingWorld
from farm.runtime.world.geography import is_within
from farm.transport.stream import ACK_INTERVAL, ACK_SLACK
from farm.wire.chat import ChatType, HearSpeech
from farm.wire.combat import AttackDone, MeleeAttack, MissileAttack
from farm.wire.magic import CastTargetedSpell
from farm.wire.message import ClientMessage
from farm.wire.movement import AutonomousPosition, PlayerTeleport, UpdateMotion, UpdatePosition
from farm.wire.position import Position

# The wire has 32-bit floats.
_SAME_PLACE = 0.001
# With a wide margin.
_PHYSICS_TICK = 0.1
_LONGEST_SILENCE = ACK_INTERVAL + ACK_SLACK
# After a stall, what ends an attack can come before its first motion, which travels in another queue.
_OVERTAKEN_FOR = 0.5
_CALLED_OFF = {CastResult.INTERRUPTED, CastResult.NO_TARGET}
# In a crowd on ACE, a caster now and then does not hear its words. Then nothing says when the cast began.
_BEGUN = {CastResult.WORKED, CastResult.FIZZLED}


@dataclass(eq=False, frozen=True)
class Sent:
    """A request has left. Times are the dispatcher's."""

    label: str
    measure: Measure
    at: float


class Answered(NamedTuple):
    """The server's answer has been read."""

    request: Sent
    at: float


class Dropped(NamedTuple):
    """No answer will come. With no `failure`, none was owed, and the request does not count."""

    request: Sent
    failure: str | None


Mark = Sent | Answered | Dropped


class _Report(NamedTuple):
    request: Sent
    place: Position
    heard_at: float
    """When the server had last sent anything."""


class StopwatchState(State):
    """When the last attack ended."""

    attacked_until: float = -inf


class Stopwatch(Owner[StopwatchState]):
    """Adds to `marks` each position report, cast and attack, and then how it ended."""

    wakes_planner = False

    def __init__(self, context: Context, label: str, marks: deque[Mark]) -> None:
        super().__init__(context)
        self._label, self._marks = label, marks
        context.on_send = self._sending

    def clear(self) -> None:
        self._reports: list[_Report] = []
        self._action: Sent | None = None
        """The cast or the attack that has had no answer. A character does one at a time."""
        self._target = 0
        self._attack_done_at: float | None = None
        self._last_chance, self._unanswered = inf, False

    def reset(self) -> None:
        self._drop_reports("the connection ended")
        self._drop_action("the connection ended")
        super().reset()

    def _sending(self, message: ClientMessage) -> None:
        match message:
            case AutonomousPosition():
                heard_at = self.context.counters.link.heard_at or -inf
                self._reports.append(_Report(self._begin(Measure.POSITION), message.position, heard_at))
            case CastTargetedSpell() | MeleeAttack() | MissileAttack():
                self._drop_action(None)
                measure = Measure.CAST if isinstance(message, CastTargetedSpell) else Measure.ATTACK
                self._action, self._target = self._begin(measure), message.target
                self._attack_done_at, self._last_chance = None, inf

    @handles(UpdatePosition, own=True)
    def _echoed(self, echo: UpdatePosition) -> None:
        """An echo also ends the reports before its own, to which ACE will not come back.

        It takes only the last report of a physics tick, so after a stall those were slow. But one that it
        left unanswered while it went on sending was refused by its physics, unless it was sent in a stall:
        a stalled server's socket overflows, and the server talks again before it has had the resends.
        """
        now, place = self.context.now, echo.position
        found = (n for n, each in enumerate(self._reports, 1) if is_within(each.place, place, _SAME_PLACE))
        if not (count := max(found, default=0)):
            return
        ended, self._reports = self._reports[:count], self._reports[count:]
        round_trip = now - ended[-1].request.at
        stalls = {each.heard_at for each in ended if each.request.at - each.heard_at > _LONGEST_SILENCE}
        for request, _, heard_at in ended:
            was_passed_over = ended[-1].heard_at > request.at + round_trip + _PHYSICS_TICK
            was_refused = was_passed_over and heard_at not in stalls
            self._marks.append(Dropped(request, None) if was_refused else Answered(request, now))

    @handles(PlayerTeleport, LeavingWorld)
    def _left(self, _: PlayerTeleport | LeavingWorld) -> None:
        """ACE ignores the reports that were on their way."""
        self._drop_reports(None)

    @handles(HearSpeech)
    def _words_heard(self, line: HearSpeech) -> None:
        is_own_spell = line.guid == self.context.guid and line.chat_type == ChatType.SPELL_WORDS
        if is_own_spell and self._awaits(Measure.CAST):
            self._answer(self.context.now)

    @handles(UpdateMotion, own=True)
    def _moved(self, motion: UpdateMotion) -> None:
        """A turn to the target, an order to walk up to it, or a swing at it."""
        if self._target in {motion.target, motion.stuck_to}:
            self._answer(self.context.now)

    @handles(CastEnded)
    def _cast_ended(self, cast: CastEnded) -> None:
        excused = cast.result in _CALLED_OFF | _BEGUN
        self._drop_action(None if excused else f"the cast did not begin: {cast.result.replace('_', ' ')}")

    @handles(AttackDone)
    def _attack_done(self, _: AttackDone) -> None:
        """ACE ends a cancelled attack twice, so this is the answer only if no motion follows."""
        self._attack_done_at = self._attack_done_at or self.context.now

    @handles(ActionEnded)
    def _action_ended(self, ended: ActionEnded) -> None:
        if isinstance(ended.command, Attack):
            self.update(attacked_until=self.context.now)
            self._last_chance = self.context.now + _OVERTAKEN_FOR
            self._unanswered = ended.outcome.data.get("result") == AttackResult.NO_ANSWER

    @property
    def deadline(self) -> float:
        return self._last_chance if self._awaits(Measure.ATTACK) else inf

    def on_deadline(self) -> None:
        if self._attack_done_at:
            self._answer(self._attack_done_at)
        else:
            self._drop_action("the server ignored the attack" if self._unanswered else None)

    def _awaits(self, measure: Measure) -> bool:
        return self._action is not None and self._action.measure is measure

    def _begin(self, measure: Measure) -> Sent:
        self._marks.append(request := Sent(self._label, measure, self.context.now))
        return request

    def _answer(self, at: float) -> None:
        if self._action:
            self._marks.append(Answered(self._action, at))
            self._action = None

    def _drop_action(self, failure: str | None) -> None:
        if self._action:
            self._marks.append(Dropped(self._action, failure))
            self._action = None

    def _drop_reports(self, failure: str | None) -> None:
        self._marks.extend(Dropped(each.request, failure) for each in self._reports)
        self._reports = []
