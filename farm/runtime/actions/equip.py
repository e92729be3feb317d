"""Wields an item, puts one away, and changes the combat mode.

See docs/internals/protocol/world.md, section 8, and items.md, section 3.
"""

from farm.model.commands.verb import Command
from farm.runtime.actions.action import Action
from farm.runtime.context import Context
from farm.runtime.notices import sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.combat import CombatState, ModeInferred, WieldRefused
from farm.runtime.world.inventory import InventoryState, Item
from farm.wire import items
from farm.wire.chat import TransientString, WeenieError
from farm.wire.magic import ChangeCombatMode, CombatMode
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInt

ANSWER_TIMEOUT = 30.0
STANCE_SECONDS = 1.0
"""A retail client does nothing while the character changes its stance, which takes about so long."""
_QUEUED_STANCES = 4.0
"""The server puts a change off until those before it have been played."""
_BUSY = 0x001D


class Wield(Command):
    """Wield or wear a possession. The location must be free, since the server does not swap."""

    item: int
    location: int


class Unwield(Command):
    """Put something that is wielded or worn into the first pack with room."""

    item: int


class SetMode(Command):
    """Enter a combat mode. Each but peace needs its kind of weapon in hand, or for melee none."""

    mode: CombatMode


class _MovingItem(Action):
    """Moves a possession, and fails when the server says so."""

    def __init__(self, context: Context, guid: int) -> None:
        super().__init__(context)
        self._guid, self._name = guid, "an item"
        self._reason: str | None = None

    def check(self) -> None:
        self._name = self._item.name

    @property
    def _item(self) -> Item:
        if (item := self.context.state(InventoryState).items.get(self._guid)) is None:
            raise RefusedError("the character does not have that item")
        return item

    def _request(self, message: items.Wield | items.PutInContainer) -> None:
        self.context.send(message)
        self.fail_at(self.context.now + ANSWER_TIMEOUT, f"no answer came within {ANSWER_TIMEOUT:.0f} s")

    @handles(WeenieError, TransientString)
    def _told(self, notice: WeenieError | TransientString) -> None:
        if isinstance(notice, TransientString) or notice.error == _BUSY:
            self._reason = sentence(notice)

    @handles(items.ItemFailed)
    def _failed(self, message: items.ItemFailed) -> None:
        if message.item == self._guid:
            if self.kind == "wield":
                self.context.publish(WieldRefused(self._guid))
            coded = sentence(WeenieError(error=message.error))
            self.fail(f"cannot {self.kind} {self._name}: {coded if message.error else self._reason or coded}")


class Wielding(_MovingItem):
    """Ends when the server says that the item is wielded."""

    kind = "wield"

    def __init__(self, context: Context, command: Wield) -> None:
        super().__init__(context, command.item)
        self._location = command.location

    @property
    def doing(self) -> str:
        return f"wielding {self._name}"

    def start(self) -> None:
        self._request(items.Wield(item=self._guid, location=self._location))

    @handles(items.ItemWielded)
    def _wielded(self, message: items.ItemWielded) -> None:
        if message.item == self._guid:
            self.done(f"wielded {self._name}")


class Unwielding(_MovingItem):
    """Counts the free slots first, since ACE loses an item for which it finds no room."""

    kind = "unwield"

    def __init__(self, context: Context, command: Unwield) -> None:
        super().__init__(context, command.item)
        self._pack = 0

    @property
    def doing(self) -> str:
        return f"putting {self._name} away"

    def check(self) -> None:
        super().check()
        free = self.context.state(InventoryState).free_slots
        self._pack = next((pack for pack, slots in free.items() if slots), 0)
        if not self._pack:
            raise RefusedError(f"no pack has room for {self._name}")

    def start(self) -> None:
        self._request(items.PutInContainer(item=self._guid, container=self._pack))

    @handles(items.ItemContained)
    def _contained(self, message: items.ItemContained) -> None:
        if message.item == self._guid:
            self.done(f"put {self._name} away")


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
        self.fail_at(self.context.now + ANSWER_TIMEOUT, f"no answer came within {ANSWER_TIMEOUT:.0f} s")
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
