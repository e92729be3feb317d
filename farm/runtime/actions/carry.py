"""Moves, picks up, splits, merges and drops items. See docs/internals/protocol/items.md, section 3.

Each counts the free slots first, since ACE takes an item from its place before it looks for room.
"""

from farm.model.commands.verb import Command
from farm.model.events import Discarded
from farm.model.skills import AttributeId
from farm.model.wording import some_of
from farm.runtime.actions.action import Action
from farm.runtime.actions.approach import Approach
from farm.runtime.context import Context
from farm.runtime.notices import TOO_BUSY, sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.inventory import SPARE_SLOTS, InventoryState, Item
from farm.runtime.world.skills import SkillsState
from farm.wire import items
from farm.wire.chat import TransientString, WeenieError
from farm.wire.message import GameAction
from farm.wire.objects import CreateObject, RemovePossession, SetStackSize

ANSWER_TIMEOUT = 30.0
STRAIGHTENING_UP = 1.0
"""The server answers a pick-up or a drop while the character is still bent down, and busy."""
_LATE_ANSWER = 0.1
"""As an aftermath it has the next action wait for the barrier, and so count slots that are up to date."""
_NO_ROOM = "Unable to put "


class MoveItem(Command):
    """Put a possession into that pack, or else into one with room."""

    item: int
    pack: int | None = None


class PickUp(Command):
    """Take an item from the ground or from the open container, and leave `spare` slots of the main pack free.

    A stack that fits into an own one joins that. A success has the possession's guid as `item` in its data.
    """

    item: int
    spare: int = SPARE_SLOTS


class SplitStack(Command):
    """Make a new stack of `amount`. A success has its guid as `item` in its data."""

    item: int
    amount: int


class MergeStacks(Command):
    """Move as much as fits from one own stack to another."""

    source: int
    target: int


class MergeSoon(Command):
    """Merge what can be merged once the packs have settled, even with no duty. The arbiter takes it."""


class DropItem(Command):
    """Drop a possession, or `amount` of a stack."""

    item: int
    amount: int | None = None


def possession(context: Context, guid: int) -> Item:
    """The item. Raises `RefusedError` if the character does not have it."""
    if (item := context.state(InventoryState).items.get(guid)) is None:
        raise RefusedError("the character does not have that item")
    return item


def amount_to_part_with(context: Context, item: Item, amount: int | None, verb: str) -> int:
    """How many to drop or to give. Raises `RefusedError` if more would go than was named."""
    if inside := context.state(InventoryState).contents(item.guid):
        raise RefusedError(f"cannot {verb} {item.name}: it is not empty, and {inside[0].name} would go too")
    if amount is not None and not 0 < amount <= item.amount:
        raise RefusedError(f"cannot {verb} {amount} of {item.name}: the stack has {item.amount}")
    return amount or item.amount


class ItemAction(Action):
    """Sends one request about an item, and fails when the server says so."""

    item_guid: int
    what = "an item"
    complaint: str | None = None

    @property
    def inventory(self) -> InventoryState:
        return self.context.state(InventoryState)

    @property
    def item(self) -> Item:
        return possession(self.context, self.item_guid)

    def check(self) -> None:
        self.what = self.item.name

    def request(self, message: GameAction) -> None:
        self.context.send(message)
        self.aftermath = _LATE_ANSWER
        self.expect_answer(ANSWER_TIMEOUT)

    def answered(self, detail: str, *, aftermath: float = 0, **data: object) -> None:
        self.aftermath = aftermath
        self.done(detail, **data)

    def refused(self, reason: str) -> None:
        self.aftermath = 0
        self.fail(f"cannot {self.kind.replace('_', ' ')} {self.what}: {reason}")

    def is_about(self, guid: int) -> bool:
        return guid == self.item_guid

    @handles(WeenieError, TransientString)
    def _told(self, notice: WeenieError | TransientString) -> None:
        if isinstance(notice, TransientString) or notice.error == TOO_BUSY:
            self.complaint = sentence(notice)

    @handles(items.ItemFailed)
    def _failed(self, message: items.ItemFailed) -> None:
        if self.is_about(message.item):
            coded = sentence(WeenieError(error=message.error))
            self.refused(coded if message.error else self.complaint or coded)


class Stowing(ItemAction):
    """Puts a possession into a pack.

    A gift can take the slot that was counted. ACE then puts the item wherever there is room, and does not
    say where. So it is moved once more, to learn its place.
    """

    kind = "stow"

    def __init__(self, context: Context, command: MoveItem) -> None:
        super().__init__(context)
        self.item_guid = command.item
        self._wanted, self._pack = command.pack, 0
        self._astray = False

    @property
    def doing(self) -> str:
        return f"putting {self.what} away"

    def check(self) -> None:
        super().check()
        item, inventory = self.item, self.inventory
        if item.takes_a_pack_slot:
            raise RefusedError(f"{item.name} has a slot of its own, and goes into no pack")
        if self._wanted is not None and not inventory.free_slots.get(self._wanted):
            raise RefusedError(f"that pack has no room for {item.name}")
        self._pack = self._wanted or inventory.pack_for(item)

    def start(self) -> None:
        self.request(items.PutInContainer(item=self.item_guid, container=self._pack))

    def refused(self, reason: str) -> None:
        item = self.inventory.items.get(self.item_guid)
        if self._astray or item is None or not reason.startswith(_NO_ROOM):
            super().refused(reason)
        else:
            self._astray = True
            # The gift's announcement travels in another queue.
            self.after(0, lambda: self._find_again(item))

    def _find_again(self, item: Item) -> None:
        others = (pack for pack, slots in self.inventory.free_slots.items() if slots and pack != self._pack)
        self._pack = item.container or next(others, 0)
        if self._pack:
            self.start()
        else:
            super().refused("the last slot was taken meanwhile; the server hides it until the next login")

    @handles(items.ItemContained)
    def _contained(self, message: items.ItemContained) -> None:
        if message.item != self.item_guid:
            return
        if self._wanted in {None, message.container}:
            self.answered(f"put {self.what} away")
        else:
            super().refused("that pack is full")


class PickingUp(ItemAction, Approach):
    """Walks up to the item, or to what holds it, if the server says so."""

    kind = "pick_up"
    is_hurried = False

    def __init__(self, context: Context, command: PickUp) -> None:
        super().__init__(context, command.item)
        self.item_guid, self._spare = command.item, command.spare
        self._message: GameAction = items.PutInContainer(item=command.item, container=context.guid)
        self._joins: Item | None = None

    @property
    def doing(self) -> str:
        return f"picking up {self.what}"

    @property
    def interruptible(self) -> bool:
        """Within reach the server acts at once, and the result must not be missed."""
        return super().interruptible and (not self.sent or self._walk is not None)

    def check(self) -> None:
        inventory = self.inventory
        item = inventory.in_sight.get(self.item_guid)
        if item is None or item.guid in inventory.items:
            raise RefusedError("that item is neither on the ground nor in the open container")
        self.what, self.guid = item.name, item.container or item.guid
        if item.burden > inventory.burden_left(
            self.context.state(SkillsState).attribute(AttributeId.STRENGTH)
        ):
            raise RefusedError(f"{item.name} is too heavy to carry with the rest")
        stacks = (each for each in inventory.of_class(item.class_id) if each.room_for(item) >= item.amount)
        if joins := next(stacks, None):
            self._joins, self._message = (
                joins,
                items.Merge(source=item.guid, target=joins.guid, amount=item.amount),
            )
        else:
            self._message = items.PutInContainer(
                item=item.guid, container=inventory.pack_for(item, self._spare)
            )
        Approach.check(self)

    def send_request(self) -> None:
        self.request(self._message)

    def refused(self, reason: str) -> None:
        self.stop_walking()
        super().refused(reason)

    @handles(items.ItemContained, SetStackSize)
    def _changed(self, _: object) -> None:
        joins = self._joins
        held = self.inventory.items.get(joins.guid if joins else self.item_guid)
        if held and held.amount > (joins.amount if joins else 0):
            self.answered(f"picked up {self.what}", aftermath=STRAIGHTENING_UP, item=held.guid)


class Splitting(ItemAction):
    """Ends once the old stack has shrunk and the new one is known, which come in either order."""

    kind = "split"

    def __init__(self, context: Context, command: SplitStack) -> None:
        super().__init__(context)
        self.item_guid = command.item
        self._amount, self._pack = command.amount, 0
        self._before = InventoryState()

    @property
    def doing(self) -> str:
        return f"splitting {self.what}"

    def check(self) -> None:
        super().check()
        item, self._before = self.item, self.inventory
        if not 0 < self._amount < item.amount:
            raise RefusedError(f"cannot split {self._amount} off {item.name}: the stack has {item.amount}")
        self._pack = self._before.pack_for(item)

    def start(self) -> None:
        self.request(items.Split(item=self.item_guid, container=self._pack, amount=self._amount))

    @handles(CreateObject, SetStackSize)
    def _changed(self, _: object) -> None:
        before, old = self._before.items, self.inventory.items.get(self.item_guid)
        if old is None or old.amount > before[old.guid].amount - self._amount:
            return
        for new in self.inventory.of_class(old.class_id):
            if new.guid not in before and (new.amount, new.container) == (self._amount, self._pack):
                self.answered(f"split {self._amount} off {self.what}", item=new.guid)
                return


class Merging(ItemAction):
    """Asks for no more than fits, since otherwise nothing moves."""

    kind = "merge"

    def __init__(self, context: Context, command: MergeStacks) -> None:
        super().__init__(context)
        self.item_guid = command.source
        self._target = command.target
        self._amount = self._source_had = self._target_had = 0

    @property
    def doing(self) -> str:
        return f"merging stacks of {self.what}"

    def check(self) -> None:
        super().check()
        source, target = self.item, possession(self.context, self._target)
        self._source_had, self._target_had = source.amount, target.amount
        self._amount = min(source.amount, target.room_for(source))
        if not self._amount:
            raise RefusedError(f"none of {source.name} fits into that stack of {target.name}")

    def start(self) -> None:
        self.request(items.Merge(source=self.item_guid, target=self._target, amount=self._amount))

    def is_about(self, guid: int) -> bool:
        return guid in {self.item_guid, self._target}

    @handles(RemovePossession, SetStackSize)
    def _changed(self, _: object) -> None:
        source, target = map(self.inventory.items.get, (self.item_guid, self._target))
        if target and target.amount > self._target_had and (not source or source.amount < self._source_had):
            self.answered(f"merged {some_of(self._amount, self.what)}")


class Dropping(ItemAction):
    """Tells history of the drop, also if the answer never came."""

    kind = "drop"

    def __init__(self, context: Context, command: DropItem) -> None:
        super().__init__(context)
        self.item_guid = command.item
        self._asked = command.amount
        self._amount = self._held = 0

    @property
    def doing(self) -> str:
        return f"dropping {self.what}"

    def check(self) -> None:
        super().check()
        self._held = self.item.amount
        self._amount = amount_to_part_with(self.context, self.item, self._asked, "drop")

    def start(self) -> None:
        guid, whole = self.item_guid, self._amount == self._held
        self.request(items.Drop(item=guid) if whole else items.DropPart(item=guid, amount=self._amount))
        self.in_doubt = Discarded(self.what, guid, self._amount, confirmed=False)

    @handles(items.ItemDropped)
    def _dropped(self, message: items.ItemDropped) -> None:
        if message.item == self.item_guid:
            self._succeed()

    @handles(SetStackSize)
    def _resized(self, message: SetStackSize) -> None:
        if (message.guid, message.size) == (self.item_guid, self._held - self._amount):
            self._succeed()

    def _succeed(self) -> None:
        self.in_doubt = None
        self.context.publish(Discarded(self.what, self.item_guid, self._amount))
        self.answered(
            f"dropped {some_of(self._amount, self.what)}", aftermath=STRAIGHTENING_UP, amount=self._amount
        )

    def refused(self, reason: str) -> None:
        self.in_doubt = None
        super().refused(reason)
