"""A vendor's goods, buying and selling. See docs/internals/protocol/items.md, section 7."""

from farm.wire.codecs import F32, I32, U32, Bool, Guid
from farm.wire.message import GameAction, GameEvent
from farm.wire.object_parts import Description
from farm.wire.record import Record
from farm.wire.text import Text

IS_VENDOR = 0x200
"""A bit of `Description.behaviour`."""
DESCRIBED, NO_LIMIT = 0xFF000000, 0xFFFFFF
"""The two parts of `Offer.stock`: a marker, and the supply."""


class Offer(Record):
    """Something that a vendor sells. It gets no `CreateObject`, and what is bought has another guid."""

    stock: U32 = DESCRIBED | NO_LIMIT
    guid: Guid
    description: Description

    @property
    def supply(self) -> int | None:
        """How many the vendor has, or None if it never runs out."""
        return None if self.stock & NO_LIMIT == NO_LIMIT else self.stock & NO_LIMIT


class VendorGoods(GameEvent, code=0x0062):
    """Comes after a vendor's use, and again after each deal. The rates multiply an item's value."""

    vendor: Guid
    item_types: U32
    """Those that it buys."""
    min_value: U32 = 0
    max_value: U32
    deals_in_magic: Bool = True
    buy_rate: F32
    """At which the vendor buys."""
    sell_rate: F32
    currency: U32 = 0
    """A class of item, or 0 for coins."""
    currency_held: U32 = 0
    currency_name: Text = ""
    offers: tuple[Offer, ...] = ()


class Lot(Record):
    """One line of a deal."""

    amount: I32
    guid: Guid


class Buy(GameAction, code=0x005F):
    """Buys offers, each as new stacks. `UseDone` 0 follows whether or not anything was bought."""

    vendor: Guid
    lots: tuple[Lot, ...]


class Sell(GameAction, code=0x0060):
    """Sells possessions. ACE ignores each amount and takes the whole stack."""

    vendor: Guid
    lots: tuple[Lot, ...]
