"""Casts one spell. See docs/internals/protocol/magic.md, sections 3 and 5 to 7.

UseDone 0 also ends a fizzle, a wrong mode, a wrong target, a failed bane and every portal's refusal. So a
cast is judged by what came before it.
"""

import re
from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Self

from farm.model.commands.verb import Command
from farm.model.events import SpellsCast
from farm.runtime.actions.action import Action
from farm.runtime.actions.harm import check_harm
from farm.runtime.actions.recall import PORTAL_TIMEOUT
from farm.runtime.actions.use import PORTAL_REFUSALS
from farm.runtime.context import Context
from farm.runtime.notices import TOO_BUSY, sentence
from farm.runtime.owner import handles
from farm.runtime.signals import Outcome, Signal, Tally
from farm.runtime.world.combat import CombatState, ModeInferred
from farm.runtime.world.fights import Engaged, MonsterDied
from farm.runtime.world.geography import distance, place_of
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.position import PositionState
from farm.runtime.world.spellbook import ComponentsMissed, MagicUnsquelched, SpellbookState, SpellNotKnown
from farm.wire import chat
from farm.wire.chat import ChatType, WeenieError, WeenieErrorWithString
from farm.wire.magic import CastTargetedSpell, CombatMode, UpdateEnchantment
from farm.wire.movement import AutonomousPosition
from farm.wire.objects import CreateObject, UseDone
from farm.wire.recalls import YouKilled

CAST_TIMEOUT = 15.0
REST_OF_A_CAST = 5.0
"""The seconds for which the server may go on with a cast that has been given up here."""
GATEWAY = 1955

_LONGEST_TURN = 2.0
_GATEWAY_WITHIN = 5.0
_LATEST_EFFECT = 3.0
"""The seconds from UseDone to a spell's effect, at most."""


class CastResult(StrEnum):
    """How a cast has ended. It is the `result` in the outcome's data."""

    WORKED = auto()
    FIZZLED = auto()
    RESISTED = auto()
    NO_EFFECT = auto()
    MODE_CHANGED = auto()
    NOT_IN_MAGIC_MODE = auto()
    BUSY = auto()
    NOT_KNOWN = auto()
    NO_TARGET = auto()
    NO_COMPONENTS = auto()
    WRONG_TARGET = auto()
    OUT_OF_RANGE = auto()
    LEFT_RANGE = auto()
    NO_MANA = auto()
    OTHER_STATUS = auto()
    """The caster's and the target's kinds of player killer do not allow it."""
    NO_TIE = auto()
    FORBIDDEN = auto()
    """By the farm, which harms only monsters."""
    REFUSED = auto()
    """By the server, for a reason that only the words give."""
    INTERRUPTED = auto()
    NO_ANSWER = auto()


_Verdict = tuple[CastResult, str]

_BY_USE_DONE: Mapping[int, _Verdict] = {
    TOO_BUSY: (CastResult.BUSY, "the character was too busy to cast {spell}"),
    0x03FC: (CastResult.NOT_KNOWN, "the character does not know {spell}"),
    0x0400: (CastResult.NO_COMPONENTS, "cannot cast {spell}: {lack}"),
    0x0401: (CastResult.NO_MANA, "not enough mana for {spell}"),
    0x0402: (CastResult.MODE_CHANGED, "{spell} was spoilt by a change of combat mode"),
    0x042C: (CastResult.NO_TARGET, "the server cannot find {on}"),
    0x0550: (CastResult.OUT_OF_RANGE, "{on} is out of range of {spell}"),
}
_BY_ERROR: Mapping[int, _Verdict] = {
    0x0402: (CastResult.FIZZLED, "{spell} fizzled"),
    0x042C: (CastResult.NO_TARGET, "{on} was gone before {spell} was ready"),
    **dict.fromkeys(
        range(0x004E, 0x0055),
        (CastResult.OTHER_STATUS, "{spell} cannot affect {on}, by the rules for player killers"),
    ),
}
_LEFT_RANGE = CastResult.LEFT_RANGE, "{on} left the range during {spell}"
_NO_TIE = {0x049E, 0x04A3, 0x04A5}
_PORTAL_MAGIC_REFUSALS = {*_NO_TIE, 0x043D, 0x04A4, 0x04AD, 0x04AE, 0x0593, *PORTAL_REFUSALS}

# What the caster is told of a success, and the words for it. The first that matches counts.
_SUCCESSES = [
    (re.compile(pattern), words)
    for pattern, words in {
        r"You cast .+ on yourself and lose \d+ .+ gain (?P<points>\d+) points of (?P<vital>\w+)": (
            "{spell} gave {points} {vital}"
        ),
        r"You cast .+ and restore (?P<points>\d+) points of your (?P<vital>\w+)": (
            "{spell} restored {points} {vital}"
        ),
        r"With .+ you restore (?P<points>\d+) points of (?P<vital>\w+) to ": (
            "{spell} restored {points} {vital} to {on}"
        ),
        r"You lose (?P<points>\d+) points of (?P<vital>\w+) due to casting ": (
            "{spell} took {points} {vital} from the caster for {on}"
        ),
        r"You have successfully linked with the ": "tied to {on}",
        r"(?:[\w ]+! )*You \w+ .+ for (?P<points>\d+) points with ": "{spell} hit {on} for {points} points",
    }.items()
]
_ENCHANTED = re.compile(
    r"You cast .+? on (?P<on>.+?)(?:, (?:refreshing|surpassing|but it is surpassed by) .+)?"
)


class CastSpell(Command):
    """Cast a spell on that guid, in magic mode. A recall counts once the character has arrived.

    The outcome's data has the `spell` and the `result`. It may have the `points` restored or dealt, the
    names of the pieces `affected` by a bane, a summoned gateway's `guid`, or the `place` of a recall.
    """

    spell: int
    on: int
    named: bool = False
    """Whether the user has picked the target."""


class CastEnded(Signal):
    """A cast that was sent has its result, whoever asked for it."""

    spell: int
    on: int
    result: CastResult
    affected: tuple[str, ...]


class CastsCounted(Tally):
    """So many more casts have worked and failed."""

    worked: int
    failed: int

    @property
    def event(self) -> SpellsCast:
        return SpellsCast(self.worked, self.failed)

    def replacing(self, older: Self) -> Self:
        return type(self)(older.worked + self.worked, older.failed + self.failed)


def result_of(outcome: Outcome) -> CastResult | None:
    """The result of a cast, or None for the outcome of any other action."""
    return CastResult(str(outcome.data["result"])) if "spell" in outcome.data else None


class Casting(Action):
    """Gathers the signs of a cast's result, and ends as soon as the server has finished with the cast."""

    kind = "cast"
    is_hurried = False

    def __init__(self, context: Context, command: CastSpell) -> None:
        super().__init__(context)
        self._command = command
        self._spell = context.spells[command.spell]
        target = context.state(NearbyState).objects.get(command.on)
        target_or_item = target or context.state(InventoryState).items.get(command.on)
        stranger = (context.name or "") if command.on == context.guid else f"0x{command.on:08X}"
        self._on = target_or_item.name if target_or_item else stranger
        self._sent = False
        self._spoken = False
        """Whether the spell's words have been heard. From then on the cast costs mana."""
        self._finished = False
        """Whether the server has finished with the cast, though its effect may be yet to come."""
        self._teleported = False
        self._verdict: _Verdict | None = None
        self._data: dict[str, object] = {}
        self._affected: list[str] = []

    @property
    def doing(self) -> str:
        return f"casting {self._spell.name}"

    def check(self) -> None:
        if self._spell.harmful:
            check_harm(self.context, self._command.on, named=self._command.named)

    def start(self) -> None:
        context, position = self.context, self.context.state(PositionState)
        if not context.state(SpellbookState).unsquelched:
            # With this kind of line squelched, the server tells the caster of no success.
            context.send(chat.SquelchChatType(squelch=False, chat_type=ChatType.MAGIC))
            context.publish(MagicUnsquelched())
        if self._spell.kind == "summon" and position.position:
            # The gateway opens ahead of the caster, whom the server has turned to every earlier target.
            context.send(AutonomousPosition(position=position.position, stamps=position.stamps))
        if self._spell.harmful:
            context.publish(Engaged(self._command.on))
        context.send(CastTargetedSpell(target=self._command.on, spell=self._spell.id))
        self._sent, self.aftermath = True, REST_OF_A_CAST
        self.limit_silence()
        self.after(CAST_TIMEOUT, self._unstick)

    def _unstick(self) -> None:
        """ACE can lose a cast, and then keeps the character busy until it is told so."""
        self._judge(CastResult.NO_ANSWER, f"the server did not finish {{spell}} within {CAST_TIMEOUT:.0f} s")
        self.context.send(chat.Talk(text="@fixcast"))
        self.after(0, self._conclude)

    @handles(chat.HearSpeech)
    def _words_heard(self, line: chat.HearSpeech) -> None:
        if line.guid == self.context.guid and line.chat_type == ChatType.SPELL_WORDS:
            self._spoken = True
            self.after(CAST_TIMEOUT, self._unstick)

    @handles(UseDone)
    def _use_done(self, message: UseDone) -> None:
        if self._finished:
            return
        if self._verdict and self._verdict[0] is CastResult.BUSY:
            self._conclude()
        elif message.error:
            self._refused(message.error)
        elif self._verdict:
            self._conclude()
        elif self._spoken:
            # Only a recall or a projectile takes effect so late. Otherwise this may be another action's.
            self._finished = self.is_hurried = self._spell.kind in {"recall", "projectile"}
            if not self._teleported:
                self.after(_LATEST_EFFECT, self._conclude)
        elif self.context.state(CombatState).mode is CombatMode.MAGIC:
            # It may be that of an earlier action. If so, the words follow once the character has turned.
            self.after(_LONGEST_TURN, self._not_in_magic_mode)
        else:
            self._not_in_magic_mode()

    def _refused(self, error: int) -> None:
        context, spell = self.context, self._spell
        result, words = _BY_USE_DONE.get(error) or (CastResult.REFUSED, "cannot cast {spell}: {reason}")
        if result is CastResult.OUT_OF_RANGE and self._spoken:
            result, words = _LEFT_RANGE
        lack = context.state(SpellbookState).lacks(spell, context.state(InventoryState), refused=True)
        self._verdict = None  # a change of mode comes with the error of a fizzle
        self._judge(result, words, lack=lack, reason=sentence(WeenieError(error=error)))
        if result is CastResult.NOT_KNOWN:
            context.publish(SpellNotKnown(spell.id))
        elif result is CastResult.NO_COMPONENTS:
            context.publish(ComponentsMissed(spell.id))
        if result in {CastResult.BUSY, CastResult.LEFT_RANGE}:
            # Another UseDone follows: the earlier action's, or the recoil's.
            self.after(REST_OF_A_CAST, self._conclude)
        else:
            self._conclude()

    def _not_in_magic_mode(self) -> None:
        if self.context.state(CombatState).mode is CombatMode.MAGIC:
            self.context.publish(ModeInferred(CombatMode.PEACE))
        self._judge(CastResult.NOT_IN_MAGIC_MODE, "the character was not in magic mode for {spell}")
        self._conclude()

    @handles(WeenieError, WeenieErrorWithString)
    def _error(self, notice: WeenieError | WeenieErrorWithString) -> None:
        if verdict := _BY_ERROR.get(notice.error):
            self._judge(*verdict)
        elif self._spell.kind in {"tie", "recall", "summon"} and notice.error in _PORTAL_MAGIC_REFUSALS:
            result = CastResult.NO_TIE if notice.error in _NO_TIE else CastResult.REFUSED
            self._judge(result, "{spell} failed: {reason}", reason=sentence(notice))

    @handles(chat.TransientString)
    def _told(self, notice: chat.TransientString) -> None:
        if " cannot be cast on " in notice.text:
            self._judge(CastResult.WRONG_TARGET, "{spell} cannot be cast on {on}")

    @handles(chat.SystemChat)
    def _heard(self, line: chat.SystemChat) -> None:
        text = line.text
        # A server may have another name for the spell. What follows its words is about it all the same.
        if line.chat_type != ChatType.MAGIC or not (self._spoken or self._spell.name in text):
            return
        for pattern, words in _SUCCESSES:
            if match := pattern.match(text):
                if "points" in pattern.groupindex:
                    self._data["points"] = int(match["points"][:10])
                self._judge(CastResult.WORKED, words, **match.groupdict())
                return
        if match := _ENCHANTED.fullmatch(text):
            self._affected += [match["on"]] * (self._spell.target == "item")
            self._judge(CastResult.WORKED, "cast {spell} on {on}")
        elif text.endswith(" resists your spell"):
            self._judge(CastResult.RESISTED, "{on} resisted {spell}")
        elif text.startswith("You fail to affect "):
            why = ": a bane reaches only another's shield, or what the caster wears" * (
                self._spell.target == "item"
            )
            self._judge(CastResult.NO_EFFECT, "{spell} had no effect on {on}" + why)

    @handles(UpdateEnchantment)
    def _enchanted(self, event: UpdateEnchantment) -> None:
        if (event.enchantment.spell, event.enchantment.caster) == (self._spell.id, self._command.on):
            self._judge(CastResult.WORKED, "cast {spell} on {on}")

    @handles(YouKilled)
    def _killed(self, _: YouKilled) -> None:
        if self._spell.harmful and self._spoken:
            self._verdict = None  # the fall can be heard of first
            self._judge(CastResult.WORKED, "{spell} killed {on}")

    @handles(MonsterDied)
    def _target_died(self, event: MonsterDied) -> None:
        """No hit will be told of, so there is none to wait for."""
        if event.guid == self._command.on and self._spoken:
            self._judge(CastResult.NO_TARGET, "{on} died before {spell} got there")

    @handles(CreateObject)
    def _appeared(self, message: CreateObject) -> None:
        if self._spell.kind == "summon" and self._spoken and message.description.class_id == GATEWAY:
            here, there = self.context.state(PositionState).position, message.physics.position
            if here and there and distance(here, there) <= _GATEWAY_WITHIN:
                self._data["guid"] = message.guid
                self._judge(CastResult.WORKED, "summoned a gateway")

    def teleported(self) -> None:
        if self._spell.kind != "recall" or not self._spoken or self._verdict:
            super().teleported()
            return
        self._teleported = True
        self.cancel_after()
        self.fail_at(self.context.now + PORTAL_TIMEOUT, f"stuck in portal space for {PORTAL_TIMEOUT:.0f} s")

    def arrived(self) -> None:
        if self._teleported:
            self._data["place"] = place_of(self.context.state(PositionState).position)
            self._judge(CastResult.WORKED, "arrived by {spell}")
            self._conclude()

    def disturbed(self, cause: str) -> None:
        self._end(*self._verdict or (CastResult.INTERRUPTED, cause))

    def _judge(self, result: CastResult, words: str, **more: object) -> _Verdict:
        """Keep the first sign of the result. A refusal outweighs a gateway, which may be another's."""
        if self._verdict is None or ("guid" in self._data and result is not CastResult.WORKED):
            self._verdict = result, words.format(spell=self._spell.name, on=self._on, **more)
            if self._finished:
                self.call_at(self.context.now, self._conclude)
        return self._verdict

    def _conclude(self) -> None:
        missed = (
            "did not hit {on}"
            if self._spell.kind == "projectile"
            else "had no effect that the server told of"
        )
        self.aftermath = 0
        self._end(*self._verdict or self._judge(CastResult.NO_EFFECT, "{spell} " + missed))

    def fail(self, detail: str, **data: object) -> None:
        """The slot's own failures get a result too."""
        self._end(CastResult(str(data.get("result", "no_answer" if self._sent else "interrupted"))), detail)

    def _end(self, result: CastResult, detail: str) -> None:
        context, worked = self.context, result is CastResult.WORKED
        data = {"spell": self._spell.name, "result": result.value, **(self._data if worked else {})}
        if self._affected:
            data["affected"] = self._affected
        if self._sent:
            context.counters.casts[result.value] += 1
            context.publish(CastEnded(self._spell.id, self._command.on, result, tuple(self._affected)))
            context.publish(CastsCounted(int(worked), int(not worked)))
        self.on_end(Outcome(worked, detail, data))
