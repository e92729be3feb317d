"""Buys from a vendor and sells to one. See docs/internals/protocol/items.md, section 7.

Each deal begins with a use of the vendor, which brings the character within range and gets a fresh list of
goods. UseDone 0 follows a refusal too, so a deal is judged by the inventory, once the server has caught up.
"""

from bisect import bisect_right
from difflib import get_close_matches

from farm.model.commands.verb import Command
from farm.model.events import Bought, Event, Sold
from farm.model.names import same_name
from farm.model.skills import AttributeId
from farm.model.wording import counted, some_of
from farm.runtime.actions.approach import Approach
from farm.runtime.actions.carry import MergeSoon
from farm.runtime.barrier import PING_TIMEOUT
from farm.runtime.context import Context
from farm.runtime.notices import is_failure, sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.commerce import Limit, limits, payment, price, reason_to_decline, reason_to_keep
from farm.runtime.world.inventory import SPARE_SLOTS, InventoryState, Item
from farm.runtime.world.skills import SkillsState
from farm.wire.appraisal import Appraisal, Appraise
from farm.wire.chat import TransientString, WeenieError, WeenieErrorWithString
from farm.wire.items import ItemContained
from farm.wire.objects import CreateObject, Use, UseDone
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInt
from farm.wire.vendors import Buy, Lot, Offer, Sell, VendorGoods

GOODS_TIMEOUT = 5.0
"""The seconds that a vendor has to turn round and show its goods."""


class BuyGoods(Command):
    """Buy `amount` of the goods with this name. A success has `count` and `coins` in its data.

    A failure has `final` in its data if a short wait will not mend it.
    """

    vendor: int
    name: str
    amount: int
    top_up: bool = False
    """Buy only what the character lacks of `amount`, or as much of that as it can pay for and carry."""


class SellItem(Command):
    """Sell a possession, which must be a stack of exactly `amount` unless this is a dry run."""

    vendor: int
    item: int
    amount: int
    dry_run: bool = False


def amount_called(inventory: InventoryState, name: str) -> int:
    """How many the character has of the items with this name."""
    stacks = (each for each in inventory.by_class.values() if same_name(each[0].name, name))
    return sum(item.amount for each in stacks for item in each)


class _Dealing(Approach):
    """Opens the vendor, and sends one deal at most."""

    def __init__(self, context: Context, vendor: int) -> None:
        super().__init__(context, vendor)
        self._before: InventoryState | None = None
        """The inventory when the deal was sent."""
        self._complaint: str | None = None
        self._answered = False
        self._changing_hands = False
        """A deal's effects come in one run, from the coins' or the item's leaving to UseDone.

        Whatever comes before or after that is somebody's gift.
        """
        self._coming: set[int] = set()
        self._purse = self._gain = 0

    def propose(self, goods: VendorGoods) -> None:
        """Call `offer` or `done`, or raise `RefusedError`."""
        raise NotImplementedError

    def judge(self, before: InventoryState, /) -> None:
        """Give the result of the deal, all of whose effects are in."""
        raise NotImplementedError

    @property
    def inventory(self) -> InventoryState:
        return self.context.state(InventoryState)

    def check(self) -> None:
        if self.target.kind != "vendor":
            raise RefusedError(f"{self.target.name} is not a vendor", final=True)
        super().check()

    def send_request(self) -> None:
        self.context.send(Use(guid=self.guid))

    @handles(UseDone)
    def _use_done(self, message: UseDone) -> None:
        self._changing_hands = False
        if message.error:
            self._complaint = sentence(WeenieError(error=message.error))
        if self.sent and not self._before:
            self.stop_walking()
            closed = f"{self.name} did not show its goods"
            self.after(0 if message.error else GOODS_TIMEOUT, lambda: self.refused(closed))

    @handles(WeenieError, WeenieErrorWithString, TransientString)
    def _told(self, notice: WeenieError | WeenieErrorWithString | TransientString) -> None:
        if isinstance(notice, TransientString) or is_failure(notice):
            self._complaint = sentence(notice)

    @handles(VendorGoods)
    def _shown(self, goods: VendorGoods) -> None:
        if self.sent and not self._before and goods.vendor == self.guid:
            self.stop_walking()
            # What an earlier deal has brought travels in another queue, and has to be counted first.
            self.after(0, lambda: self._deal(goods))

    def _deal(self, goods: VendorGoods) -> None:
        try:
            self.propose(goods)
        except RefusedError as refusal:
            self.fail(str(refusal), final=True)

    def offer(self, deal: Buy | Sell, unconfirmed: Event) -> None:
        self._before, self._complaint, self.in_doubt = self.inventory, None, unconfirmed
        self._purse = self.inventory.coins
        self.context.send(deal)
        self.fail_at(self.context.now + PING_TIMEOUT - 1, "no answer came")
        self.after(0, self._caught_up)

    @handles(ItemContained)
    def _contained(self, message: ItemContained) -> None:
        if self._before and message.container == self.guid:
            self._changing_hands = True
        elif self._changing_hands:
            self._coming.add(message.item)

    @handles(PrivateInt)
    def _counted(self, update: PrivateInt) -> None:
        if self._before and update.key == IntProperty.COINS:
            change, self._purse = update.value - self._purse, update.value
            self._changing_hands |= change < 0
            self._gain += change if self._changing_hands else 0

    def _caught_up(self) -> None:
        self._answered = True
        self._judge_when_complete()

    @handles(CreateObject)
    def _judge_when_complete(self, _: object = None) -> None:
        """New stacks are described in another queue, which the answer to a ping can overtake."""
        if self._before and self._answered and self._coming <= self.inventory.items.keys():
            self.in_doubt = None
            self.context.issue(MergeSoon())
            self.judge(self._before)

    def refused(self, what: str) -> None:
        self.fail(f"{what}: {self._complaint}" if self._complaint else what)

    def disturbed(self, cause: str) -> None:
        """A deal that has been sent may have been made, so it still waits to be judged."""
        if not self._before:
            super().disturbed(cause)


class Buying(_Dealing):
    """Judges a purchase by the new stacks."""

    kind = "buy"

    def __init__(self, context: Context, command: BuyGoods) -> None:
        super().__init__(context, command.vendor)
        self._command = command
        self._what, self._class_id = command.name, 0

    @property
    def doing(self) -> str:
        return f"buying from {self.name}"

    def propose(self, goods: VendorGoods) -> None:
        command, offer = self._command, self._find(goods)
        self._what, self._class_id = offer.description.name, offer.description.class_id
        wanted = command.amount - (amount_called(self.inventory, self._what) if command.top_up else 0)
        if wanted <= 0:
            self.done(f"the character has enough of {self._what}", count=0, coins=0)
            return
        most, reason = self._most(goods, offer, wanted)
        if most < (1 if command.top_up else wanted):
            raise RefusedError(f"cannot buy {some_of(wanted, self._what)}: {reason}")
        expected = Bought(self._what, most, self.name, price(goods, offer.description, most), confirmed=False)
        self.offer(Buy(vendor=self.guid, lots=(Lot(amount=most, guid=offer.guid),)), expected)

    def _find(self, goods: VendorGoods) -> Offer:
        """The vendor's own stock goes before what players have sold to it, and then the cheapest."""
        name = self._command.name
        if found := [each for each in goods.offers if same_name(each.description.name, name)]:
            return min(found, key=lambda each: (each.supply is not None, price(goods, each.description, 1)))
        close = get_close_matches(name[:80], {each.description.name for each in goods.offers}, n=1)
        hint = f'; did you mean "{close[0]}"?' if close else ""
        raise RefusedError(f'{self.name} does not sell "{name[:80]}"{hint}')

    def _most(self, goods: VendorGoods, offer: Offer, wanted: int) -> Limit:
        inventory, what = self.inventory, offer.description
        strength = self.context.state(SkillsState).attribute(AttributeId.STRENGTH)
        cost = counted(price(goods, what, wanted), "pyreal")
        affordable = Limit(
            bisect_right(range(1, wanted + 1), inventory.coins, key=lambda count: price(goods, what, count)),
            f"that costs {cost}, and the character has {inventory.coins}",
        )
        others = limits(goods, offer, inventory, strength, SPARE_SLOTS if self._command.top_up else 0)
        return min(*others, affordable, key=lambda limit: limit.most)

    def judge(self, _before: InventoryState, /) -> None:
        stacks = self.inventory.of_class(self._class_id)
        count, coins = sum(item.amount for item in stacks if item.guid in self._coming), -self._gain
        if count:
            self.context.publish(bought := Bought(self._what, count, self.name, coins))
            self.done(bought.summary(), count=count, coins=coins)
        elif coins > 0:
            self.fail(f"{counted(coins, 'pyreal')} went, but {self._what} did not come", final=True)
        else:
            self.refused(f"{self.name} did not sell {self._what}")


class Selling(_Dealing):
    """Judges a sale by the item's leaving. It is the one way to sell, and appraises the item afresh."""

    kind = "sell"

    def __init__(self, context: Context, command: SellItem) -> None:
        super().__init__(context, command.vendor)
        self._command = command
        self._appraisal: Appraisal | None = None

    @property
    def doing(self) -> str:
        return f"selling to {self.name}"

    @property
    def _item(self) -> Item:
        command = self._command
        if (item := self.inventory.items.get(command.item)) is None:
            raise RefusedError("the character no longer has that item")
        # ACE ignores the amount and sells the whole stack.
        if item.amount != command.amount and not (command.dry_run and item.amount > command.amount):
            raise RefusedError(f"the stack of {item.name} has {item.amount} now, and not {command.amount}")
        return item

    def send_request(self) -> None:
        self.context.send(Appraise(guid=self._command.item))
        super().send_request()

    @handles(Appraisal)
    def _appraised(self, appraisal: Appraisal) -> None:
        if appraisal.guid == self._command.item:
            self._appraisal = appraisal

    def propose(self, goods: VendorGoods) -> None:
        item, amount = self._item, self._command.amount
        if reason := reason_to_keep(item, self._appraisal, self.inventory):
            raise RefusedError(f"not sold: {item.name} {reason}")
        if reason := reason_to_decline(goods, item):
            raise RefusedError(f"{self.name} {reason}")
        coins = payment(goods, item, amount)
        if self._command.dry_run:
            words = f"would sell {some_of(amount, item.name)} to {self.name} for {counted(coins, 'pyreal')}"
            self.done(words, count=amount, coins=coins)
        else:
            expected = Sold(item.name, item.guid, amount, self.name, coins, confirmed=False)
            self.offer(Sell(vendor=self.guid, lots=(Lot(amount=amount, guid=item.guid),)), expected)

    def judge(self, before: InventoryState) -> None:
        item, coins = before.items[self._command.item], self._gain
        if item.guid in self.inventory.items:
            self.refused(f"{self.name} did not buy {item.name}")
        else:
            self.context.publish(sold := Sold(item.name, item.guid, item.amount, self.name, coins))
            self.done(sold.summary(), count=item.amount, coins=coins)
