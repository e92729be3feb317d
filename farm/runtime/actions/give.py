"""Hands an item to an NPC or a player. See docs/internals/protocol/items.md, section 4."""

from collections.abc import Callable
from dataclasses import field

from farm.model.commands.verb import Command
from farm.model.events import Gave
from farm.model.frozen import Frozen
from farm.model.phase import Phase
from farm.model.skills import AttributeId
from farm.model.wording import some_of
from farm.runtime.actions.approach import Approach
from farm.runtime.actions.carry import amount_to_part_with, possession
from farm.runtime.context import Context
from farm.runtime.notices import TOO_BUSY, sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.snapshot import Snapshot
from farm.runtime.social.options import OptionsState
from farm.runtime.world.geography import distance
from farm.runtime.world.inventory import InventoryState, Item
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.skills import SkillsState
from farm.wire.chat import TransientString, WeenieError, WeenieErrorWithString
from farm.wire.items import Give, ItemContained, ItemFailed
from farm.wire.objects import SetStackSize
from farm.wire.option_table import Option

# The giver is busy; the receiver is busy, accepts no gifts, or does not want this one.
_REFUSALS = {TOO_BUSY, 0x001E, 0x04CE, 0x03EF, 0x046A}
_ATTUNED = 0x0426
RECEIPT_TIMEOUT = 30.0
_RECEIPT_INTERVAL = 0.1
_OUT_OF_REACH = 3.0
"""The metres from which the server cannot have handed the item over yet."""


class GiveItem(Command):
    """Give a possession, or `amount` of a stack. An NPC mostly takes one, whatever the amount.

    A success has the `amount` that left in its data.
    """

    item: int
    receiver: int
    amount: int | None = None


class Receiver(Frozen):
    """One of the farm's own characters. `look` gives its account's latest snapshot."""

    label: str
    guid: int
    name: str
    look: Callable[[], Snapshot] = field(compare=False, repr=False)

    @property
    def inventory(self) -> InventoryState | None:
        """None unless it is in the world."""
        seen = self.look()
        return seen[InventoryState] if (seen.guid, seen.phase) == (self.guid, Phase.IN_WORLD) else None

    def obstacle(self, item: Item) -> str | None:
        """Why it cannot take the item now. The server does not say why a receiver has no room."""
        seen, inventory = self.look(), self.inventory
        if inventory is None:
            return f"{self.name} is not in the world"
        if not seen[OptionsState].sent.has(Option.ALLOW_GIVE):
            return (
                f"{self.name} has AllowGive off; run `farm options set {self.label} AllowGive=on` "
                f"and `farm options save {self.label}`"
            )
        if not (inventory.free_pack_slots if item.takes_a_pack_slot else any(inventory.free_slots.values())):
            return f"{self.name} is full: no slot is free for {item.name}"
        # The server weighs the whole stack, even if only a part is given.
        if item.burden > inventory.burden_left(seen[SkillsState].attribute(AttributeId.STRENGTH)):
            return f"{self.name} is full: too burdened to take {item.name}"
        return None


class HandOver(Command):
    """Give to one of the farm's own. It succeeds only once the item is in the receiver's own table.

    A duty's goal is `Do(HandOver(...))`. A full receiver is then its problem.
    """

    item: int
    to: Receiver
    amount: int | None = None


class Giving(Approach):
    """Judges a gift by the item's leaving or the stack's shrinking."""

    kind = "give"

    def __init__(self, context: Context, command: GiveItem) -> None:
        super().__init__(context, command.receiver)
        self._command = command
        self._what, self._held, self._amount = "an item", 0, 0
        self._reason: str | None = None

    @property
    def doing(self) -> str:
        return f"giving {self._what} to {self.name}"

    def check(self) -> None:
        item, target = possession(self.context, self._command.item), self.target
        self._what, self._held = item.name, item.amount
        self._amount = amount_to_part_with(self.context, item, self._command.amount, "give")
        if target.kind not in {"player", "creature", "vendor"}:
            raise RefusedError(f"{target.name} is neither a player nor an NPC")
        super().check()

    def send_request(self) -> None:
        self.context.send(Give(receiver=self.guid, item=self._command.item, amount=self._amount))
        self.in_doubt = Gave(self._what, self._command.item, self._amount, self.name, confirmed=False)

    @handles(ItemContained)
    def _contained(self, message: ItemContained) -> None:
        if self.in_doubt and (message.item, message.container) == (self._command.item, self.guid):
            self._given(self._held)

    @handles(SetStackSize)
    def _resized(self, message: SetStackSize) -> None:
        if self.in_doubt and message.guid == self._command.item and message.size < self._held:
            self._given(self._held - message.size)

    def _given(self, amount: int) -> None:
        self.in_doubt = None
        self.context.publish(Gave(self._what, self._command.item, amount, self.name))
        self._has_left(amount)

    def _has_left(self, amount: int) -> None:
        self.done(f"gave {some_of(amount, self._what)} to {self.name}", amount=amount)

    def call_off(self) -> None:
        super().call_off()
        receiver = self.context.state(NearbyState).objects.get(self.guid)
        if receiver and distance(self._here, receiver.position) > _OUT_OF_REACH:
            self.in_doubt = None

    @handles(WeenieError, WeenieErrorWithString, TransientString)
    def _told(self, notice: WeenieError | WeenieErrorWithString | TransientString) -> None:
        if isinstance(notice, TransientString) or notice.error in _REFUSALS:
            self._reason = sentence(notice)

    @handles(ItemFailed)
    def _failed(self, message: ItemFailed) -> None:
        """The reason comes in the failure, before it, after it, or not at all."""
        if self.sent and message.item == self._command.item:
            self.in_doubt = None
            if message.error:
                self._reason = self._reason or sentence(WeenieError(error=message.error))
            unexplained = f"{self.name} did not take {self._what}, and may have no room or strength for it"
            self.stop_walking()
            self.after(0, lambda: self.fail(self._reason or unexplained, attuned=message.error == _ATTUNED))


class HandingOver(Giving):
    """Asks the receiver's own table before the gift and after it."""

    def __init__(self, context: Context, command: HandOver) -> None:
        super().__init__(context, GiveItem(command.item, command.to.guid, command.amount))
        self._to, self.name = command.to, command.to.name
        self._class_id, self._before = 0, InventoryState()
        self._on_its_way = False

    @property
    def interruptible(self) -> bool:
        return self._on_its_way or super().interruptible

    def check(self) -> None:
        item = possession(self.context, self._command.item)
        if obstacle := self._to.obstacle(item):
            raise RefusedError(obstacle)
        self._class_id, self._before = item.class_id, self._to.look()[InventoryState]
        super().check()

    def _has_left(self, amount: int) -> None:
        self._on_its_way, self._amount = True, amount
        self.stop_walking()
        self.fail_at(self.context.now + RECEIPT_TIMEOUT, f"{RECEIPT_TIMEOUT:.0f} s have passed")
        self._look_for_it()

    def _look_for_it(self) -> None:
        if (theirs := self._to.inventory) and self._is_in(theirs):
            super()._has_left(self._amount)
        else:
            self.call_at(self.context.now + _RECEIPT_INTERVAL, self._look_for_it)

    def _is_in(self, theirs: InventoryState) -> bool:
        """A part of a stack has a new guid, which only the receiver learns. It may have been merged since."""
        if self._command.item in theirs.items:
            return True
        before, stacks = self._before, theirs.of_class(self._class_id)
        if self._amount < self._held and any(
            each.guid not in before.items and each.amount == self._amount for each in stacks
        ):
            return True
        merged = all(each.guid in before.items for each in stacks)
        return merged and theirs.amount_of(self._class_id) >= before.amount_of(self._class_id) + self._amount

    def interrupt(self, reason: str) -> None:
        (self.fail if self._on_its_way else super().interrupt)(reason)

    def fail(self, detail: str, **data: object) -> None:
        if self._on_its_way:
            what = some_of(self._amount, self._what)
            detail = f"{what} has left, but {self.name} has not been seen to have it: {detail}"
        super().fail(detail, **data)
