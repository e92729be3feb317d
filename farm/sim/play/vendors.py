"""Buying and selling. See docs/internals/protocol/items.md, section 7.

Like ACE, a vendor checks no distance and buys what is wielded. UseDone 0 follows a refusal too.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from farm.sim.play import inventory, wielding
from farm.sim.world import approach, body, catalogue, possessions, sight, skills
from farm.sim.world.catalogue import COIN, KINDS, ItemType, Kind
from farm.sim.world.entities import Character, Item, Player, Thing
from farm.sim.world.fixtures import Vendor
from farm.sim.world.geography import angle_to, turned_towards
from farm.sim.world.notices import Notice
from farm.sim.world.state import Shard
from farm.wire.chat import TransientString
from farm.wire.items import ItemFailed
from farm.wire.objects import UseDone
from farm.wire.vendors import DESCRIBED, NO_LIMIT, Buy, Lot, Offer, Sell, VendorGoods

SECOND_HAND_SECONDS = 300.0
"""How long a vendor offers what a player has sold to it."""
TURN_SPEED = 1.5
"""In radians a second."""

_TRADE_NOTE_RATE, _ROUNDING = 1.15, 0.1
_GREATEST_VALUE = 1_000_000
_DEALING_SOUND = 143


class _RefusedError(Exception):
    """Nothing changes hands. Any argument is the text that the player gets."""


def greet(shard: Shard, player: Player, thing: Thing, vendor: Vendor) -> None:
    """Answer a use: turn to the player, and then show the goods."""
    for name in () if thing.wares else vendor.sells:
        ware = possessions.create(shard.world.take_object_guid(), catalogue.named(name))
        thing.wares[ware.guid] = ware
    seconds = angle_to(thing.position, player.position) / TURN_SPEED + approach.TICK_SECONDS
    body.order_turn(thing, player)
    shard.timers.after(seconds, partial(_show_goods, player, thing, vendor))


def deal(shard: Shard, player: Player, action: Buy | Sell) -> None:
    """Buy all that is listed or nothing, or sell whatever of it the vendor takes."""
    thing, failed = sight.find(shard, player, action.vendor), ItemFailed(item=player.guid)
    if player.busy:
        player.send(failed, UseDone(error=Notice.TOO_BUSY))
    elif not isinstance(thing, Thing) or not isinstance(thing.fixture, Vendor):
        player.send(failed, UseDone(error=Notice.NO_OBJECT))
    else:
        try:
            (_buy if isinstance(action, Buy) else _sell)(shard, player, thing, thing.fixture, action.lots)
        except _RefusedError as refusal:
            player.send(*(TransientString(text=text) for text in refusal.args), failed)
        else:
            body.play_sound(player, _DEALING_SOUND)
        player.send(UseDone())


def _buy(shard: Shard, player: Player, thing: Thing, vendor: Vendor, lots: tuple[Lot, ...]) -> None:
    character = player.character
    if any(lot.amount <= 0 for lot in lots):
        raise _RefusedError("Invalid amount")
    new = [(thing.wares[lot.guid].kind, lot.amount) for lot in lots if lot.guid in thing.wares]
    used = [
        *{lot.guid: thing.second_hand[lot.guid] for lot in lots if lot.guid in thing.second_hand}.values()
    ]
    _check_room(character, [*new, *((each.kind, 1) for each in used)], "buy")
    goods = [*(stack for kind, amount in new for stack in _stacks(kind, amount)), *used]
    prices = [_price(vendor, each) for each in goods]
    if sum(prices) > possessions.count(character, COIN):
        raise _RefusedError
    _pay(character, sum(prices))
    for item, price in zip(goods, prices, strict=True):
        item.guid = item.guid or shard.world.take_object_guid()
        _discard(thing, item)
        inventory.accept(character, [item])
        shard.log_item(player, "bought", item, vendor.name, price)
    _show_goods(player, thing, vendor)


def _sell(shard: Shard, player: Player, thing: Thing, vendor: Vendor, lots: tuple[Lot, ...]) -> None:
    """The coins need a slot while the items are still there. A lot's amount does not limit what is taken."""
    character, sold = player.character, dict[Item, int]()
    for lot in lots:
        if (item := character.items.get(lot.guid)) and 0 < lot.amount <= item.amount:
            if objection := _objection(character, vendor, item):
                player.send(TransientString(text=objection))
            else:
                sold[item] = _payment(vendor, item)
    if not sold:
        raise _RefusedError
    _check_room(character, [(KINDS[COIN], sum(sold.values()))], "sell")
    for item, payment in sold.items():
        inventory.show_load(character, wielding.take_out(player, item))
        player.send(inventory.contained(item, thing.guid))
        shard.log_item(player, "sold", item, vendor.name, payment)
        if not (item.description.max_stack or item.description.max_uses or possessions.is_attuned([item])):
            thing.second_hand[item.guid] = item
            item.rotting = shard.timers.after(SECOND_HAND_SECONDS, partial(_discard, thing, item))
    _show_goods(player, thing, vendor)
    inventory.receive(shard, character, KINDS[COIN], sum(sold.values()))


def _objection(character: Character, vendor: Vendor, item: Item) -> str | None:
    description, name = item.description, item.counted_name
    retained, sellable = (
        description.behaviour & catalogue.IS_RETAINED,
        item.kind.bools.get(catalogue.SELLABLE, True),
    )
    if retained or not sellable or not description.item_type & vendor.buys:
        return f"The {name} is unsellable."
    if not description.value:
        return f"The {name} has no value and cannot be sold."
    if possessions.contents(character, item.guid):
        return f"You cannot sell that! The {name} must be empty."
    return None


def _check_room(character: Character, coming: list[tuple[Kind, int]], verb: str) -> None:
    if sum((kind.description.burden or 0) * amount for kind, amount in coming) > possessions.spare_burden(
        character
    ):
        raise _RefusedError(f"You are too encumbered to {verb} that!")
    needed = {True: 0, False: 0}
    for kind, amount in coming:
        sample = possessions.create(0, kind)
        ordinary = possessions.slot_kind(sample) == possessions.ORDINARY
        needed[ordinary] += math.ceil(amount / (kind.description.max_stack or 1))
        if needed[ordinary] > sum(
            possessions.free_slots(character, pack, sample) for pack in possessions.packs(character)
        ):
            room = "container slots" if not ordinary else "pack space" if verb == "buy" else "free pack space"
            raise _RefusedError(f"You do not have enough {room} to {verb} that!")


def _stacks(kind: Kind, amount: int) -> Iterator[Item]:
    """Full stacks and the rest, with no guids yet."""
    most = kind.description.max_stack or 1
    return (possessions.create(0, kind, min(most, amount - done)) for done in range(0, amount, most))


def _price(vendor: Vendor, item: Item) -> int:
    rate = _TRADE_NOTE_RATE if item.description.item_type == ItemType.TRADE_NOTE else vendor.sell_rate
    return max(1, math.ceil(skills.times(item.description.value or 0, rate) - _ROUNDING))


def _payment(vendor: Vendor, item: Item) -> int:
    rate = 1.0 if item.description.item_type == ItemType.TRADE_NOTE else vendor.buy_rate
    return max(1, math.floor(skills.times(item.description.value or 0, rate) + _ROUNDING))


def _pay(character: Character, coins: int) -> None:
    for pack in possessions.packs(character):
        for stack in possessions.contents(character, pack):
            if stack.name == COIN and (part := min(coins, stack.amount)):
                inventory.consume(character, stack, part)
                coins -= part


def _discard(thing: Thing, item: Item) -> None:
    if thing.second_hand.pop(item.guid, None) and item.rotting:
        item.rotting.cancel()


def _show_goods(player: Player, thing: Thing, vendor: Vendor) -> None:
    def offer(item: Item, supply: int) -> Offer:
        return Offer(
            stock=DESCRIBED | supply,
            guid=item.guid,
            description=replace(item.description, container=thing.guid),
        )

    if not player.online:
        return
    offers = (
        *(offer(each, NO_LIMIT) for each in thing.wares.values()),
        *(offer(each, 1) for each in thing.second_hand.values()),
    )
    player.send(
        VendorGoods(
            vendor=thing.guid,
            item_types=vendor.buys,
            max_value=_GREATEST_VALUE,
            buy_rate=vendor.buy_rate,
            sell_rate=vendor.sell_rate,
            offers=offers,
        )
    )
    body.order_turn(thing, player)
    thing.position = turned_towards(thing.position, player.position)
