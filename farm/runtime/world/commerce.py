"""What goods cost, and what may be bought and sold. See docs/internals/protocol/items.md, section 7."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from farm.runtime.world.inventory import InventoryState, Item
from farm.wire.appraisal import Appraisal
from farm.wire.object_parts import Description
from farm.wire.vendors import Offer, VendorGoods

COINS = 273
"""The class of pyreals."""

# Item types.
_TRADE_NOTE = 0x40000
_SERVICE = 0x100000
_NOTE_SELL_RATE = 1.15
# Keys of an appraisal.
_TIMES_TINKERED, _IMBUE = 171, 179
_SELLABLE, _RETAINED = 69, 91
_INSCRIPTION = 7


class Limit(NamedTuple):
    """The most of some goods that can be bought, and what stands in the way of more."""

    most: int
    reason: str


def price(goods: VendorGoods, what: Description, amount: int) -> int:
    """The coins that the vendor asks. It rounds for each stack."""
    rate = _NOTE_SELL_RATE if what.item_type == _TRADE_NOTE else goods.sell_rate
    each, size = (what.value or 0) / (what.stack or 1), what.max_stack or 1

    def of_stack(count: int) -> int:
        return max(1, math.ceil(rate * each * count - 0.1)) if count else 0

    return amount // size * of_stack(size) + of_stack(amount % size)


def payment(goods: VendorGoods, item: Item, amount: int) -> int:
    """The coins that the vendor gives for so many of a stack."""
    rate = 1 if item.description.item_type == _TRADE_NOTE else goods.buy_rate
    return max(1, math.floor(rate * item.value * amount / item.amount + 0.1))


def limits(
    goods: VendorGoods, offer: Offer, inventory: InventoryState, strength: int, spare_slots: int
) -> Iterator[Limit]:
    """Yield all that bounds a purchase, other than the price. Goods always come as new stacks."""
    what = offer.description
    if goods.currency:
        yield Limit(0, f"the vendor wants {goods.currency_name}, and the farm pays only in pyreals")
    if what.item_type & _SERVICE:
        yield Limit(0, "it is a service, and the farm buys only goods")
    if offer.supply is not None:
        yield Limit(offer.supply, f"the vendor has only {offer.supply}")
    if Item(offer.guid, what, 0, 0, 1, 0, None).takes_a_pack_slot:
        yield Limit(inventory.free_pack_slots, "the character has too few free places for packs and foci")
    else:
        slots = max(0, sum(inventory.free_slots.values()) - spare_slots)
        yield Limit(slots * (what.max_stack or 1), "the packs have too few free slots")
    if what.burden:
        room = max(0, inventory.burden_left(strength))
        yield Limit(room * (what.stack or 1) // what.burden, "the character cannot carry that much")


def is_inscribed(appraisal: Appraisal | None) -> bool:
    """Whether a player is known to have written on the item."""
    return bool(appraisal and appraisal.strings and appraisal.strings.get(_INSCRIPTION))


def reason_to_keep(item: Item, appraisal: Appraisal | None, inventory: InventoryState) -> str | None:
    """Why the farm never sells this item, in words that follow its name. ACE itself would sell most."""
    if appraisal is None or not appraisal.success:
        return "is wielded" if item.wielded else "could not be appraised"
    ints, bools = appraisal.ints or {}, appraisal.bools or {}
    reasons = {
        "is wielded": item.wielded,
        "is retained": item.retained or bools.get(_RETAINED),
        "is inscribed": is_inscribed(appraisal),
        "has been tinkered": ints.get(_TIMES_TINKERED),
        "is imbued": ints.get(_IMBUE),
        "is not empty": item.is_pack and inventory.contents(item.guid),
        "is money": item.class_id == COINS,
        "cannot be sold": not bools.get(_SELLABLE, True),
        "has no value": item.value < 1,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def reason_to_decline(goods: VendorGoods, item: Item) -> str | None:
    """Why the vendor does not take this item, in words that follow its name. ACE checks only the type."""
    kind, each = item.description.item_type, item.value / item.amount
    if not goods.item_types & kind:
        return f"does not buy the likes of {item.name}"
    if each < goods.min_value:
        return f"buys nothing worth less than {goods.min_value} pyreals"
    if 0 < goods.max_value < each and kind != _TRADE_NOTE:
        return f"buys nothing worth more than {goods.max_value} pyreals"
    return None
