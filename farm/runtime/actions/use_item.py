"""Uses a possession, such as a potion, a scroll or a kit, and appraises an object.

See docs/internals/protocol/magic.md, sections 5, 6 and 8.
"""

import re
from enum import StrEnum, auto
from functools import partial

from farm.model.commands.verb import Command
from farm.runtime.actions.action import Action
from farm.runtime.actions.approach import ANSWER_TIMEOUT, Approach
from farm.runtime.actions.harm import check_harm
from farm.runtime.context import Context
from farm.runtime.notices import TOO_BUSY, is_failure, sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.inventory import InventoryState, Item
from farm.wire import appraisal
from farm.wire.chat import SystemChat, TransientString, WeenieError, WeenieErrorWithString
from farm.wire.magic import LearnSpell
from farm.wire.objects import Use, UseDone, UseWithTarget

IS_KIT = 0x10000
IS_FOOD = 0x8000
"""Bits of an item's behaviour. Potions are food."""
_REST_OF_A_USE = 2.0


class UseResult(StrEnum):
    """How the use of a possession has ended. It is the `result` in the outcome's data."""

    WORKED = auto()
    FAILED = auto()
    """A kit was used, and healed nothing."""
    BUSY = auto()
    UNHURT = auto()
    UNTRAINED = auto()
    REFUSED = auto()


_BY_ERROR = {TOO_BUSY: UseResult.BUSY, 0x04FC: UseResult.UNTRAINED, 0x04FF: UseResult.UNHURT}
_HEALED = re.compile(r"You (?:expertly )?heal .+? for (?P<points>\d{1,9}) (?P<vital>\w+) points\.")
_RESTORED = re.compile(r"The .+ restores (?P<points>\d{1,9}) points of your (?P<vital>\w+)\.")
_UNREAD = re.compile(r"You already know that spell!|You are not (?:trained|skilled enough) in ")


class UseItem(Command):
    """Use a possession, by itself or on that guid. A kit with no target is used on the character.

    The outcome's data has the `result` once the server has answered, and the `points` that were restored.
    """

    item: int
    on: int | None = None


class Appraise(Command):
    """Ask what a possession or something nearby is. The answer is then in `AppraisalsState`."""

    guid: int


class UsingItem(Approach):
    """Judges a use by the server's text or, for an item that has none, by its being used up."""

    kind = "use"

    def __init__(self, context: Context, command: UseItem) -> None:
        super().__init__(context, command.on or context.guid)
        self._command = command
        self._before = self._item
        self._what = self._before.name if self._before else "an item"
        self._data: dict[str, object] = {}
        self._verdict: tuple[UseResult, str] | None = None
        self._complaint: tuple[UseResult, str] | None = None
        """The latest refusal. It may have had another cause, so a success outweighs it."""

    @property
    def doing(self) -> str:
        return f"using {self._what}"

    @property
    def _item(self) -> Item | None:
        return self.context.state(InventoryState).items.get(self._command.item)

    def check(self) -> None:
        if self._before is None:
            raise RefusedError("the character does not have that item")
        if self._command.on and (cast := self._before.description.spell):
            # The server casts the item's own spell at the target. One that the table lacks may be harmful.
            spell = self.context.spells.get(cast)
            if spell is None or spell.harmful:
                check_harm(self.context, self.guid, named=True)
        if self.guid != self.context.guid:
            super().check()

    def start(self) -> None:
        if self.guid != self.context.guid:
            super().start()
            return
        self.name, self.sent = self.context.name or "", True
        self.stop_walking()
        self.expect_answer(ANSWER_TIMEOUT)
        self.send_request()

    def send_request(self) -> None:
        item = self._command.item
        targeted = self._command.on or (self._before and self._before.description.behaviour & IS_KIT)
        self.context.send(UseWithTarget(guid=item, target=self.guid) if targeted else Use(guid=item))

    @handles(SystemChat)
    def _heard(self, line: SystemChat) -> None:
        if match := _HEALED.match(line.text) or _RESTORED.match(line.text):
            self._data["points"] = int(match["points"])
            whom = f" to {self.name}" * (self.guid != self.context.guid)
            self._judge(
                UseResult.WORKED, f"{self._what} restored {match['points']} {match['vital'].lower()}{whom}"
            )
        elif line.text.startswith("You fail to heal "):
            self._judge(UseResult.FAILED, f"failed to heal {self.name} with {self._what}")
        elif _UNREAD.match(line.text):
            self._judge(UseResult.REFUSED, line.text)

    @handles(LearnSpell)
    def _learnt(self, event: LearnSpell) -> None:
        spell = self.context.spells.get(event.spell.spell)
        self._judge(UseResult.WORKED, f"learnt {spell.name if spell else f'the spell of {self._what}'}")

    def _judge(self, result: UseResult, words: str) -> None:
        self._verdict = result, words
        self.stop_walking()

    @handles(WeenieError, WeenieErrorWithString, TransientString)
    def _refused(self, notice: WeenieError | WeenieErrorWithString | TransientString) -> None:
        if isinstance(notice, TransientString):
            full = " is already at full " in notice.text
            self._complaint = UseResult.UNHURT if full else UseResult.REFUSED, notice.text
        elif is_failure(notice):
            self._complaint = _BY_ERROR.get(notice.error, UseResult.REFUSED), sentence(notice)

    @handles(UseDone)
    def _use_done(self, message: UseDone) -> None:
        if not self.sent:
            return
        if message.error:
            self._refused(WeenieError(error=message.error))
        conclude = partial(self._conclude, f"using {self._what} had no effect that the server told of")
        if self._verdict or self._complaint:
            conclude()
        else:
            # The item's end travels in another queue, and can come later.
            self.stop_walking()
            self.after(0, conclude)

    def disturbed(self, cause: str) -> None:
        self.aftermath = _REST_OF_A_USE
        self._conclude(cause)

    def _conclude(self, otherwise: str) -> None:
        before, after = self._before, self._item
        spent = before and (after is None or (after.amount, after.uses) != (before.amount, before.uses))
        used = (UseResult.WORKED, f"used {self._what}") if spent else None
        result, words = self._verdict or used or self._complaint or (UseResult.REFUSED, otherwise)
        if result is UseResult.BUSY:
            self.aftermath = _REST_OF_A_USE
        (self.done if result is UseResult.WORKED else self.fail)(words, result=result.value, **self._data)


class Appraising(Action):
    """Ends with the answer, which the server gives even to a busy character."""

    kind = "appraise"

    def __init__(self, context: Context, command: Appraise) -> None:
        super().__init__(context)
        self._guid = command.guid

    @property
    def doing(self) -> str:
        return "appraising"

    @property
    def interruptible(self) -> bool:
        return True

    def start(self) -> None:
        self.context.send(appraisal.Appraise(guid=self._guid))
        self.expect_answer(ANSWER_TIMEOUT)

    @handles(appraisal.Appraisal)
    def _appraised(self, answer: appraisal.Appraisal) -> None:
        if answer.guid != self._guid:
            return
        if answer.flags or answer.success:
            self.done("appraised")
        else:
            self.fail("the server does not know that object")
