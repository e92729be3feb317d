"""Hands an item to an NPC or a player. See docs/internals/protocol/items.md, section 4."""

from farm.model.commands.verb import Command
from farm.model.events import Gave
from farm.model.wording import some_of
from farm.runtime.actions.approach import Approach
from farm.runtime.actions.carry import amount_to_part_with, possession
from farm.runtime.context import Context
from farm.runtime.notices import sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.geography import distance
from farm.runtime.world.objects import NearbyState
from farm.wire.chat import TransientString, WeenieError, WeenieErrorWithString
from farm.wire.items import Give, ItemContained, ItemFailed
from farm.wire.objects import SetStackSize

# The giver is busy; the receiver is busy, accepts no gifts, or does not want this one.
_REFUSALS = {0x001D, 0x001E, 0x04CE, 0x03EF, 0x046A}
_OUT_OF_REACH = 3.0
"""The metres from which the server cannot have handed the item over yet."""


class GiveItem(Command):
    """Give a possession, or `amount` of a stack. An NPC mostly takes one, whatever the amount.

    A success has the `amount` that left in its data.
    """

    item: int
    receiver: int
    amount: int | None = None


class Giving(Approach):
    """Judges a gift by the item's leaving or the stack's shrinking."""

    kind = "give"

    def __init__(self, context: Context, command: GiveItem) -> None:
        super().__init__(context, command.receiver)
        self._command = command
        self._what, self._held, self._amount = "an item", 0, 0
        self._reason: str | None = None
        self._answered = False
        """Whether it is known what became of the item."""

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

    @handles(ItemContained)
    def _contained(self, message: ItemContained) -> None:
        if (message.item, message.container) == (self._command.item, self.guid):
            self._given(self._held)

    @handles(SetStackSize)
    def _resized(self, message: SetStackSize) -> None:
        if self.sent and message.guid == self._command.item and message.size < self._held:
            self._given(self._held - message.size)

    def _given(self, amount: int) -> None:
        self._answered = True
        self.context.publish(Gave(self._what, self._command.item, amount, self.name))
        self.done(f"gave {some_of(amount, self._what)} to {self.name}", amount=amount)

    def call_off(self) -> None:
        super().call_off()
        receiver = self.context.state(NearbyState).objects.get(self.guid)
        self._answered |= receiver is not None and distance(self._here, receiver.position) > _OUT_OF_REACH

    def leave(self) -> None:
        if self.sent and not self._answered:
            self.context.publish(
                Gave(self._what, self._command.item, self._amount, self.name, confirmed=False)
            )

    @handles(WeenieError, WeenieErrorWithString, TransientString)
    def _told(self, notice: WeenieError | WeenieErrorWithString | TransientString) -> None:
        if isinstance(notice, TransientString) or notice.error in _REFUSALS:
            self._reason = sentence(notice)

    @handles(ItemFailed)
    def _failed(self, message: ItemFailed) -> None:
        """The reason comes in the failure, before it, after it, or not at all."""
        if self.sent and message.item == self._command.item:
            self._answered = True
            if message.error:
                self._reason = self._reason or sentence(WeenieError(error=message.error))
            unexplained = f"{self.name} did not take {self._what}, and may have no room or strength for it"
            self.stop_walking()
            self.after(0, lambda: self.fail(self._reason or unexplained))
