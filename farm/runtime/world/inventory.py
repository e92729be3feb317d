"""What the character carries, wears and wields. See docs/internals/protocol/items.md, section 2."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from types import MappingProxyType
from typing import NamedTuple

from farm.model import views
from farm.model.commands.items import ListItems
from farm.model.materials import MATERIALS
from farm.model.phase import Phase
from farm.model.skills import AttributeId
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.objects import CREATURE
from farm.runtime.world.skills import SkillsState
from farm.wire.items import ContainerClosed, ItemContained, ItemDropped, ItemWielded
from farm.wire.object_parts import Description
from farm.wire.objects import CreateObject, DeleteObject, RemovePossession, SetStackSize, UpdateObject
from farm.wire.player import IntProperty, PackContents, PlayerDescription
from farm.wire.properties import PrivateInt, PublicInt

MAX_ITEMS = 1024
"""Possessions and loose items together. Beyond this, the loose one known longest makes room."""

SPARE_SLOTS = 2
"""So many of the main pack's slots are left for changing weapons."""

_LOCATIONS = 32
_MOST_BURDEN = 3
"""Times the capacity."""
_CAPACITY_PER_STRENGTH = 150
_CAPACITY_PER_AUGMENTATION = 30
_MOST_CAPACITY_PER_STRENGTH = 300
# An item type.
_CONTAINER = 0x200
# Bits of an object's behaviour.
_FIXED_IN_PLACE = 0x4
_RETAINED = 0x1000000
_TAKES_A_PACK_SLOT = 0x800000
# Locations.
MELEE, SHIELD, MISSILE, AMMUNITION, HELD, TWO_HANDED = (0x100000 << bit for bit in range(6))
MAIN_HAND = MELEE | MISSILE | HELD | TWO_HANDED

_FIELDS: Mapping[int, str] = {
    IntProperty.BURDEN: "burden",
    IntProperty.COINS: "coins",
    IntProperty.CARRYING_AUGMENTATIONS: "augmentations",
}


class Item(NamedTuple):
    """One item or stack. `description` is as it was announced, and the other fields outdate its own."""

    guid: int
    description: Description
    container: int
    """The character's guid for its main pack, or a side pack's. It is 0 while the item is wielded."""
    location: int
    """Where it is worn or wielded, or 0."""
    amount: int
    value: int
    """Of the whole stack."""
    uses: int | None
    """How many are left, for a kit and the like."""
    palettes: tuple[int, ...] = ()
    """Those of its model, by which a loot profile can tell its colours."""

    @property
    def name(self) -> str:
        return self.description.name

    @property
    def material(self) -> str:
        return MATERIALS.get(self.description.material or 0, "")

    @property
    def full_name(self) -> str:
        """As the game shows it, such as `Iron Dagger`."""
        return self.name if self.name.startswith(self.material) else f"{self.material} {self.name}"

    @property
    def class_id(self) -> int:
        return self.description.class_id

    @property
    def wielded(self) -> bool:
        return self.location != 0

    @property
    def burden(self) -> int:
        """Of the whole stack. The server does not send it again when the stack changes."""
        return round((self.description.burden or 0) * self.amount / (self.description.stack or 1))

    @property
    def stacks(self) -> bool:
        return (self.description.max_stack or 1) > 1

    @property
    def is_pack(self) -> bool:
        return bool(self.description.item_type & _CONTAINER)

    @property
    def takes_a_pack_slot(self) -> bool:
        """Side packs and foci have slots of their own."""
        return self.is_pack or bool(self.description.behaviour & _TAKES_A_PACK_SLOT)

    @property
    def retained(self) -> bool:
        """Whether a player has marked it as one to keep."""
        return bool(self.description.behaviour & _RETAINED)

    def room_for(self, other: "Item") -> int:
        """How many of another stack this one could take. A merge keeps only the number of the other."""
        alike = (self.class_id, self.name, self.retained) == (other.class_id, other.name, other.retained)
        alike &= not (self.description.workmanship or other.description.workmanship)
        return (
            max(0, (self.description.max_stack or 1) - self.amount)
            if alike and self.guid != other.guid
            else 0
        )


class InventoryState(State):
    """The possessions by guid, all of which are known by the time that the character is in the world."""

    items: Mapping[int, Item] = field(default_factory=lambda: MappingProxyType({}))
    main_pack: int = 0
    """The character's own guid."""
    item_slots: int = 0
    """Those of the main pack."""
    pack_slots: int = 0
    burden: int = 0
    coins: int = 0
    augmentations: int = 0
    """How often the capacity has been augmented."""
    gains: int = 0
    """Rises whenever a possession comes, grows or changes packs."""
    opened: int = 0
    """The guid of the corpse or chest that is open."""
    by_class: Mapping[int, Sequence[Item]] = field(default_factory=dict)
    in_sight: Mapping[int, Item] = field(default_factory=dict, compare=False, repr=False)
    """The possessions, and what lies on the ground or in a container. It is the owner's table, not a copy."""

    def of_class(self, class_id: int) -> list[Item]:
        return list(self.by_class.get(class_id, ()))

    def amount_of(self, class_id: int) -> int:
        """Over all of its stacks."""
        return sum(item.amount for item in self.of_class(class_id))

    def wielded_at(self, locations: int) -> list[Item]:
        """What covers any of these locations."""
        return [item for item in self.items.values() if item.location & locations]

    def contents(self, pack: int) -> list[Item]:
        return [item for item in self.items.values() if item.container == pack]

    @property
    def free_slots(self) -> dict[int, int]:
        """How many more items each pack holds, the main pack first. A stack is one item."""
        sides = {
            item.guid: item.description.item_capacity or 0 for item in self.items.values() if item.is_pack
        }
        return {
            pack: max(0, slots - sum(not item.takes_a_pack_slot for item in self.contents(pack)))
            for pack, slots in {self.main_pack: self.item_slots, **sides}.items()
        }

    @property
    def free_pack_slots(self) -> int:
        return max(0, self.pack_slots - sum(item.takes_a_pack_slot for item in self.contents(self.main_pack)))

    def pack_for(self, item: Item, spare: int = 0) -> int:
        """The pack with room for it, without the main pack's last `spare` slots, or else `RefusedError`."""
        if item.takes_a_pack_slot:
            packs = [self.main_pack] * self.free_pack_slots
        else:
            free = self.free_slots
            in_main = free.pop(self.main_pack)
            packs = [pack for pack, slots in free.items() if slots]
            if in_main > spare:
                packs.insert(0 if in_main > SPARE_SLOTS else len(packs), self.main_pack)
        if not packs:
            raise RefusedError(f"no pack has room for {item.name}")
        return packs[0]

    def burden_left(self, strength: int) -> int:
        """How much more the server lets a character of that Strength take."""
        return _MOST_BURDEN * self.capacity(strength) - self.burden

    def capacity(self, strength: int) -> int:
        """The burden above which running slows. Nothing can be taken beyond three times as much."""
        each = _CAPACITY_PER_STRENGTH + _CAPACITY_PER_AUGMENTATION * self.augmentations
        return strength * min(each, _MOST_CAPACITY_PER_STRENGTH)


class Inventory(Owner[InventoryState]):
    """Follows the possessions.

    It keeps the items on the ground and in corpses too, since one that is picked up is not announced again.
    """

    wakes_planner = False

    def clear(self) -> None:
        self._known: dict[int, Item] = {}
        self._gains = 0
        self._unannounced: dict[int, int] = {}
        """The items that were wielded before they were announced, by location."""
        self._copied_at = self.revision

    def snapshot(self) -> InventoryState:
        if self._copied_at != self.revision:
            owned = {guid: item for guid, item in self._known.items() if self._owns(item)}
            by_class: dict[int, list[Item]] = {}
            for item in owned.values():
                by_class.setdefault(item.class_id, []).append(item)
            # The change was counted when it happened.
            self.state = replace(
                self.state,
                items=MappingProxyType(owned),
                by_class=by_class,
                gains=self._gains,
                in_sight=MappingProxyType(self._known),
            )
            self._copied_at = self.revision
        return self.state

    def reset(self) -> None:
        self.snapshot()
        super().reset()

    def _owns(self, item: Item) -> bool:
        pack = self._known.get(item.container)
        return item.wielded or (pack or item).container == self.context.guid

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        ints = description.ints or {}
        self.update(**{name: ints.get(key, 0) for key, name in _FIELDS.items()})

    @handles(PrivateInt)
    def _own_int_changed(self, update: PrivateInt) -> None:
        if name := _FIELDS.get(update.key):
            self.update(**{name: update.value})

    @handles(PublicInt)
    def _int_changed(self, update: PublicInt) -> None:
        """Wielding sends false values of an item's container, wielder and location, so those are ignored."""
        if update.key == IntProperty.USES_LEFT and (item := self._known.get(update.guid)):
            self._store(item._replace(uses=update.value))

    @handles(CreateObject, UpdateObject)
    def _announced(self, message: CreateObject) -> None:
        guid, what, me = message.guid, message.description, self.context.guid
        if guid == me:
            self.update(main_pack=me, item_slots=what.item_capacity or 0, pack_slots=what.pack_capacity or 0)
            return
        portable = not (what.item_type & CREATURE or what.behaviour & _FIXED_IN_PLACE)
        if early := next((where for where, item in self._unannounced.items() if item == guid), 0):
            del self._unannounced[early]
            container, location = 0, early
        elif what.wielder == me:
            container, location = 0, what.location or 0
        elif what.container or (portable and message.physics.position and not what.wielder):
            container, location = what.container or 0, 0
        else:
            # Scenery, somebody else's equipment, or a stack that a merge has ended.
            if guid in self._known:
                self._forget(guid)
            return
        if guid not in self._known and len(self._known) >= MAX_ITEMS:
            self._forget(min(self._known.values(), key=self._owns).guid)
        palettes = tuple(palette for palette, _, _ in message.model.palettes)
        amount, value = what.stack or 1, what.value or 0
        self._store(Item(guid, what, container, location, amount, value, what.uses, palettes))

    @handles(ItemContained)
    def _contained(self, message: ItemContained) -> None:
        """An item that is not known yet is announced next, with its container."""
        self._place(message.item, container=message.container)

    @handles(ItemWielded)
    def _wielded(self, message: ItemWielded) -> None:
        """It travels in another queue than a new item's announcement, which it can overtake."""
        if message.item not in self._known and len(self._unannounced) < _LOCATIONS:
            self._unannounced[message.location] = message.item
        self._place(message.item, location=message.location)

    @handles(ItemDropped)
    def _dropped(self, message: ItemDropped) -> None:
        self._place(message.item)

    @handles(SetStackSize)
    def _resized(self, message: SetStackSize) -> None:
        if item := self._known.get(message.guid):
            self._store(item._replace(amount=message.size, value=message.value))

    @handles(RemovePossession, DeleteObject)
    def _gone(self, message: RemovePossession | DeleteObject) -> None:
        """Either can come without the other. What the object held goes with it."""
        for item in [item for item in self._known.values() if message.guid in {item.guid, item.container}]:
            self._forget(item.guid)
        if message.guid == self.state.opened:
            self.update(opened=0)

    @handles(PackContents)
    def _opened(self, contents: PackContents) -> None:
        """Side packs are listed too, at the login and when one is picked up."""
        if self.context.phase is Phase.IN_WORLD and contents.pack not in {self.context.guid, *self._known}:
            self.update(opened=contents.pack)

    @handles(ContainerClosed)
    def _closed(self, message: ContainerClosed) -> None:
        """Nothing else says that what is left inside is out of sight."""
        if message.guid == self.state.opened:
            self.update(opened=0)
        if message.guid not in {self.context.guid, *self.snapshot().items}:
            for item in [item for item in self._known.values() if item.container == message.guid]:
                self._forget(item.guid)

    @handles(ListItems)
    def _list(self, _: ListItems) -> None:
        state = self.snapshot()
        packs = {state.main_pack: "main pack"} | {item.guid: item.name for item in state.items.values()}
        listed = [
            views.Possession(
                guid=item.guid,
                name=item.name,
                count=item.amount,
                wielded=item.wielded,
                pack=packs.get(item.container),
                value=item.value,
                burden=item.burden,
            )
            for item in sorted(
                state.items.values(), key=lambda item: (not item.wielded, item.name, item.guid)
            )
        ]
        self.context.defer().done(
            f"{len(listed)} items",
            items=listed,
            coins=state.coins,
            burden=state.burden,
            capacity=state.capacity(self.context.state(SkillsState).attribute(AttributeId.STRENGTH)),
            free_slots=sum(state.free_slots.values()),
        )

    def _place(self, guid: int, *, container: int = 0, location: int = 0) -> None:
        if item := self._known.get(guid):
            self._store(item._replace(container=container, location=location))

    def _store(self, item: Item) -> None:
        before, self._known[item.guid] = self._known.get(item.guid), item
        if item != before and (self._owns(item) or (before and self._owns(before))):
            self._gains += not before or item.amount > before.amount or item.container != before.container
            # Whoever has handed something over waits to see it in the snapshot.
            self.changed(quietly=bool(before) or self.context.phase is not Phase.IN_WORLD)

    def _forget(self, guid: int) -> None:
        if self._owns(self._known.pop(guid)):
            self.changed(quietly=True)
