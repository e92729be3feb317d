"""Attacks a monster with a weapon. See docs/internals/protocol/combat.md, sections 4 and 5.

The server repeats the swing or shot by itself, and ignores a second attack while it does. So the action lasts
until the server has said that the attack is over, even when it is interrupted.
"""

from enum import StrEnum, auto
from math import inf

from farm.model.commands.verb import Command
from farm.runtime.actions.approach import Approach
from farm.runtime.actions.harm import check_harm, why_no_fighting
from farm.runtime.actions.move import STEP_AFTERMATH
from farm.runtime.context import Context
from farm.runtime.notices import TOO_BUSY, sentence
from farm.runtime.owner import handles
from farm.runtime.social.options import OptionsState, SetOptions
from farm.runtime.world.combat import ModeInferred
from farm.runtime.world.fights import Engaged, FightsState
from farm.runtime.world.geography import distance
from farm.wire import combat
from farm.wire.chat import SystemChat, TransientString, WeenieError
from farm.wire.magic import CombatMode
from farm.wire.movement import UpdateMotion
from farm.wire.option_table import Option
from farm.wire.position import Position
from farm.wire.recalls import YouKilled

POWER = 1.0
"""A full swing does most damage in a second, and gets through most armour."""
ACCURACY = 0.5
QUIET_TIMEOUT = 10.0
"""The seconds with no sign of a swing or a shot after which the attack is called off."""
LAST_SWING = 4.0
"""The seconds for which a swing or a shot that has begun may go on."""
LONGEST_WALK = 6.0
"""The metres to a monster beyond which a walk that the server orders is left to the goal, which runs."""
OPTIONS = {Option.AUTO_REPEAT_ATTACK: True, Option.USE_CHARGE_ATTACK: False}
"""With a charge, the server would have the character strike from where nobody sees it stand."""

_OUT_OF_RANGE = 0x0550
_HIT_THE_ENVIRONMENT = "Your missile attack hit the environment."
_OUT_OF_AMMUNITION = "You are out of ammunition!"


class AttackResult(StrEnum):
    """How an attack has ended. It is the `result` in the outcome's data."""

    KILLED = auto()
    """The monster is dead, whoever struck last."""
    STRUCK = auto()
    """A blow or a shot reached the monster, which may have evaded it."""
    ENDED = auto()
    """The monster has moved off, the quiver is empty, or something else has come between."""
    BLOCKED = auto()
    OUT_OF_RANGE = auto()
    FORBIDDEN = auto()
    """By the farm, since `allow_combat` or the character's status has changed during the attack."""
    REFUSED = auto()
    NO_ANSWER = auto()


_SUCCESSES = {AttackResult.KILLED, AttackResult.STRUCK, AttackResult.ENDED}


class Attack(Command):
    """Attack with what is in hand, in melee or missile mode, for as long as the server keeps that up."""

    on: int
    missile: bool = False
    named: bool = False
    """Whether the user has picked the target."""


class Attacking(Approach):
    """Sends one attack, and gathers the signs of how it goes."""

    kind = "attack"
    is_hurried = False

    def __init__(self, context: Context, command: Attack) -> None:
        super().__init__(context, command.on)
        self._command = command
        self._under_way = self._cancelled = False
        self._taken_up = self._swung = self._struck = False
        self._interruption: str | None = None
        self._verdict: tuple[AttackResult, str] | None = None
        self._unread_steps = 0
        self._steps_taken_at = inf
        """When the server must have taken the steps of a walk, which leaves no aftermath of them."""

    @property
    def doing(self) -> str:
        return f"attacking {self.name}"

    @property
    def interruptible(self) -> bool:
        return self._interruption is None

    def check(self) -> None:
        check_harm(self.context, self.guid, named=self._command.named)
        self.name = self.target.name

    def start(self) -> None:
        words = self.context.state(OptionsState).words
        if wrong := {option: on for option, on in OPTIONS.items() if words.has(option) != on}:
            self.context.issue(SetOptions(wrong))
            self.done("set the options for fighting", result=AttackResult.ENDED.value)
            return
        self.context.publish(Engaged(self.guid))
        super().start()

    def send_request(self) -> None:
        if self._command.missile:
            self.context.send(combat.MissileAttack(target=self.guid, accuracy=ACCURACY))
        else:
            self.context.send(combat.MeleeAttack(target=self.guid, power=POWER))
        self._under_way = True
        self._await_a_sign()

    def _await_a_sign(self) -> None:
        if self._under_way and not self._cancelled:
            self.limit_silence()
            self.after(QUIET_TIMEOUT, self._gone_quiet)

    def _gone_quiet(self) -> None:
        self._give_up(AttackResult.NO_ANSWER, f"no blow came within {QUIET_TIMEOUT:.0f} s")

    def ordered_to(self, goal: Position, radius: float) -> None:
        if self._cancelled or not self._under_way:
            return
        if self._command.missile or distance(self._here, goal) > LONGEST_WALK:
            self._give_up(AttackResult.ENDED, f"{self.name} has moved off")
        else:
            super().ordered_to(goal, radius)

    def step_to(self, there: Position) -> None:
        super().step_to(there)
        if self._under_way:
            self._unread_steps += 1
            self.context.settle(self._step_read)

    def _step_read(self, _: object) -> None:
        self._unread_steps -= 1
        self._steps_taken_at = self.context.now + STEP_AFTERMATH

    def walk_ended(self, *, arrived: bool) -> None:  # noqa: ARG002
        self._await_a_sign()

    @handles(combat.HitDealt, combat.TargetEvaded, YouKilled, combat.CommenceAttack)
    def _sign(self, sign: object) -> None:
        if self._under_way and not self._cancelled:
            self.stop_walking()
            self._await_a_sign()
        self._swung = True
        self._struck |= not isinstance(sign, combat.CommenceAttack)

    @handles(UpdateMotion, own=True)
    def _moved(self, motion: UpdateMotion) -> None:
        self._taken_up |= self.guid in {motion.target, motion.stuck_to}

    @handles(SystemChat, TransientString)
    def _told(self, line: SystemChat | TransientString) -> None:
        if line.text == _HIT_THE_ENVIRONMENT:
            self._give_up(AttackResult.BLOCKED, "the shot hit a wall or the ground")
        elif line.text == _OUT_OF_AMMUNITION:
            self._verdict = self._verdict or (AttackResult.ENDED, "the quiver is empty")
            self.aftermath = 1.0  # the last arrow leaves the inventory only after this
        elif isinstance(line, TransientString) and line.text.startswith("You cannot attack "):
            self._verdict = AttackResult.REFUSED, "the server does not let it be attacked"

    @handles(WeenieError)
    def _error(self, notice: WeenieError) -> None:
        if notice.error == _OUT_OF_RANGE:
            self._verdict = AttackResult.OUT_OF_RANGE, "it is out of the weapon's range"
        elif notice.error == TOO_BUSY and not self._swung:
            self._verdict = AttackResult.REFUSED, sentence(notice)

    @handles(combat.AttackDone)
    def _swing_done(self, message: combat.AttackDone) -> None:
        if not self._under_way:
            return
        if not self._unread_steps and self.context.now >= self._steps_taken_at:
            self.aftermath = 0
        if message.error != combat.ATTACK_OVER:
            self._swung = True
            self._await_a_sign()
            if reason := why_no_fighting(self.context):
                self._give_up(AttackResult.FORBIDDEN, reason)
        elif self._cancelled or self._swung or self._verdict or self._is_dead:
            self._conclude()
        else:
            # It may be the second end of a cancelled attack, with this one going on. A shot may yet land.
            self._cancel()
            self.after(1.0, self._ended_unexplained)

    def _ended_unexplained(self) -> None:
        if self._swung and not self._is_dead:
            # This one was going on, so the swing in hand has its own end to come.
            self.after(LAST_SWING / 2, self._conclude)
            return
        if not (self._verdict or self._is_dead):
            if not self._taken_up:
                # A wrong mode is refused with no words.
                self.context.publish(ModeInferred(CombatMode.PEACE))
            self._verdict = AttackResult.REFUSED, "the server ended the attack before a blow"
        self._conclude()

    def disturbed(self, cause: str) -> None:
        self.fail(cause, result=AttackResult.ENDED.value)

    def interrupt(self, reason: str) -> None:
        self._interruption = reason
        if self._under_way:
            self._cancel()
        else:
            self._conclude()

    def _give_up(self, result: AttackResult, why: str) -> None:
        if self._under_way:
            self._verdict = self._verdict or (result, why)
            self._cancel()

    def _cancel(self) -> None:
        if self._cancelled:
            return
        self._cancelled = True
        self.context.send(combat.CancelAttack())
        if self._walk:
            self.call_off()
            self._steps_taken_at = inf
        self.stop_walking()
        # If the attack was over already, nothing answers.
        self.after(LAST_SWING, self._conclude)

    @property
    def _is_dead(self) -> bool:
        return self.guid in self.context.state(FightsState).dead

    def _conclude(self) -> None:
        self._under_way = False
        if self._is_dead:
            result, words = AttackResult.KILLED, f"{self.name} is dead"
        elif self._interruption:
            self.fail(self._interruption, result=AttackResult.ENDED.value)
            return
        elif self._verdict:
            result, words = self._verdict
        else:
            result, words = (
                AttackResult.STRUCK if self._struck else AttackResult.ENDED,
                f"attacked {self.name}",
            )
        (self.done if result in _SUCCESSES else self.fail)(words, result=result.value, struck=self._struck)

    def fail(self, detail: str, **data: object) -> None:
        """After a death, a teleport or a refused walk, the server may still be swinging."""
        if self._under_way:
            self._under_way = False
            self.context.send(combat.CancelAttack())
            self.aftermath = 1.0
        super().fail(detail, **{"result": AttackResult.REFUSED.value, **data})
