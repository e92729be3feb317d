"""Wields an item, puts one away, and changes the combat mode.

See docs/internals/protocol/world.md, section 8, and items.md, section 3.
"""

from farm.model.commands.verb import Command
from farm.runtime.actions.action import Action
from farm.runtime.actions.carry import ANSWER_TIMEOUT, ItemAction, MoveItem, Stowing
from farm.runtime.context import Context
from farm.runtime.owner import handles
from farm.runtime.world.combat import CombatState, ModeInferred, WieldRefused
from farm.wire import items
from farm.wire.magic import ChangeCombatMode, CombatMode
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInt

STANCE_SECONDS = 1.0
"""A retail client does nothing while the character changes its stance, which takes about so long."""
_QUEUED_STANCES = 4.0
"""The server puts a change off until those before it have been played."""


class Wield(Command):
    """Wield or wear a possession. The location must be free, since the server does not swap."""

    item: int
    location: int


class Unwield(Command):
    """Put something that is wielded or worn into a pack with room."""

    item: int


class SetMode(Command):
    """Enter a combat mode. Each but peace needs its kind of weapon in hand, or for melee none."""

    mode: CombatMode


class Wielding(ItemAction):
    """Ends when the server says that the item is wielded."""

    kind = "wield"

    def __init__(self, context: Context, command: Wield) -> None:
        super().__init__(context)
        self.item_guid, self._location = command.item, command.location

    @property
    def doing(self) -> str:
        return f"wielding {self.what}"

    def start(self) -> None:
        if self.item.location == self._location:
            self.done(f"{self.what} is wielded already")
        else:
            self.request(items.Wield(item=self.item_guid, location=self._location))

    def refused(self, reason: str) -> None:
        self.context.publish(WieldRefused(self.item_guid))
        super().refused(reason)

    @handles(items.ItemWielded)
    def _wielded(self, message: items.ItemWielded) -> None:
        if message.item == self.item_guid:
            self.answered(f"wielded {self.what}")


class Unwielding(Stowing):
    """A move from the body, from where ACE loses an item for which it finds no room."""

    kind = "unwield"

    def __init__(self, context: Context, command: Unwield) -> None:
        super().__init__(context, MoveItem(command.item))


class ChangingMode(Action):
    """Believes the property that answers. The server sends none for the mode that is in force."""

    kind = "mode"

    def __init__(self, context: Context, command: SetMode) -> None:
        super().__init__(context)
        self._mode = command.mode
        self._words = f"{command.mode.name.lower()} mode"

    @property
    def doing(self) -> str:
        return f"entering {self._words}"

    def start(self) -> None:
        if self.context.state(CombatState).mode is self._mode:
            self.done(f"in {self._words}")
            return
        self.context.send(ChangeCombatMode(mode=self._mode))
        self.expect_answer(ANSWER_TIMEOUT)
        self.after(_QUEUED_STANCES, self._unanswered)

    def _unanswered(self) -> None:
        self.context.publish(ModeInferred(self._mode))
        self.done(f"in {self._words}")

    @handles(PrivateInt)
    def _answered(self, update: PrivateInt) -> None:
        """Another mode may be the late result of a change of weapon, with the answer yet to come."""
        if update.key == IntProperty.COMBAT_MODE:
            self.cancel_after()
            if update.value == self._mode:
                self.call_at(self.context.now + STANCE_SECONDS, self._judge)
            else:
                self.after(STANCE_SECONDS, self._judge)

    def _judge(self) -> None:
        if self.context.state(CombatState).mode is self._mode:
            self.done(f"in {self._words}")
        else:
            self.fail(f"the server refused {self._words}, which needs the right thing in hand")
