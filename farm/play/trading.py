"""Turns a user's `buy` and `sell` into goals. Each sends one deal at most, whatever becomes of it."""

from collections.abc import Sequence
from dataclasses import field

from farm.model.commands.vendors import MAX_COUNT, BuyFrom, SellTo
from farm.model.commands.verb import Command
from farm.play.goals import Do, Goal, World
from farm.play.parting import check_alike, possessions_called
from farm.play.using import find_nearby
from farm.runtime.actions.approach import obstacle
from farm.runtime.actions.carry import SplitStack
from farm.runtime.actions.trade import BuyGoods, SellItem
from farm.runtime.actions.use_item import Appraise
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.commerce import reason_to_keep
from farm.runtime.world.inventory import InventoryState, Item
from farm.runtime.world.objects import NearbyObject, NearbyState


class Sale(Goal):
    """Sell one of the items that `what` names, or `count` of one stack."""

    vendor: int
    what: str
    count: int | None
    dry_run: bool
    quoted: set[int] = field(default_factory=set, compare=False)
    """The stacks that a dry run has passed. A part that is split off would lack what protects the whole."""

    def next_action(self, world: World) -> Command:
        inventory, appraisals = world[InventoryState], world[AppraisalsState]
        named = possessions_called(world, self.what)
        if unknown := next((item for item in named if not (item.wielded or appraisals.of(item))), None):
            return Appraise(unknown.guid)
        kept = {item.guid: reason_to_keep(item, appraisals.of(item), inventory) for item in named}
        if all(kept.values()):
            raise RefusedError(f"not sold: {named[0].name} {kept[named[0].guid]}")
        item = self._choose([item for item in named if not kept[item.guid]])
        amount = self.count or item.amount
        # The coins need a slot before the item has left its own, and so does a part that is split off.
        if sum(inventory.free_slots.values()) < 1 + (amount < item.amount):
            raise RefusedError("not sold: the packs have no free slot for the coins")
        if amount < item.amount and item.guid in self.quoted:
            return SplitStack(item.guid, amount)
        return SellItem(self.vendor, item.guid, amount, dry_run=self.dry_run or amount < item.amount)

    def _choose(self, items: Sequence[Item]) -> Item:
        """The smallest stack that has enough. Among items that differ, the user has to choose."""
        check_alike(items)
        if self.count is None and len(items) > 1:
            raise RefusedError(f"{items[0].name} is in {len(items)} slots; give --count, or a guid")
        if enough := [item for item in items if item.amount >= (self.count or 1)]:
            return min(enough, key=lambda item: (item.amount, item.uses or 0, item.guid))
        most = max(item.amount for item in items)
        raise RefusedError(f"a sale takes one item or stack, and the largest of {items[0].name} has {most}")

    def ends_with(self, action: Command) -> bool:
        return isinstance(action, SellItem) and action.dry_run == self.dry_run

    def result_after(self, action: Command, outcome: Outcome) -> Outcome | None:
        if isinstance(action, SellItem):
            self.quoted.add(action.item)
        return super().result_after(action, outcome)


def buy(command: BuyFrom, world: World) -> Goal:
    """The goods are found by name once the vendor has shown them."""
    _check_count(command.count)
    return Do(BuyGoods(find_vendor(world, command.vendor).guid, command.item, command.count))


def sell(command: SellTo, world: World) -> Goal:
    """The vendor is found first, so that no stack is split for one that is out of reach."""
    if command.count is not None:
        _check_count(command.count)
    return Sale(find_vendor(world, command.vendor).guid, command.item, command.count, command.dry_run)


def find_vendor(world: World, what: str) -> NearbyObject:
    """The nearest vendor with this name or guid, if the character can walk up to it."""
    vendor = find_nearby(world, what)
    if vendor.kind != "vendor":
        raise RefusedError(f"{vendor.name} is not a vendor")
    if reason := obstacle(world.position, vendor, vendor.use_radius, world[NearbyState].objects.values()):
        raise RefusedError(reason)
    return vendor


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_COUNT:
        raise RefusedError(f"the count must be from 1 to {MAX_COUNT}")
