"""Items being moved, stacked, wielded and given. See docs/internals/protocol/items.md."""

from farm.wire.codecs import I32, U32, Guid
from farm.wire.message import GameAction, GameEvent


class PutInContainer(GameAction, code=0x0019):
    """Moves, picks up or unwields. Slot 0 is the first."""

    item: Guid
    container: Guid
    slot: U32 = 0


class Wield(GameAction, code=0x001A):
    """Answered by `ItemWielded` or `ItemFailed`."""

    item: Guid
    location: U32


class Drop(GameAction, code=0x001B):
    """Answered by `ItemDropped` or `ItemFailed`."""

    item: Guid


class Merge(GameAction, code=0x0054):
    """If more is asked than fits, nothing moves."""

    source: Guid
    target: Guid
    amount: I32


class Split(GameAction, code=0x0055):
    """Makes a new stack, with a new guid, of that amount."""

    item: Guid
    container: Guid
    slot: U32 = 0
    amount: I32


class DropPart(GameAction, code=0x0056):
    """Drops that amount of a stack."""

    item: Guid
    amount: I32


class Give(GameAction, code=0x00CD):
    """Answered by `ItemContained`, which names the receiver, by a smaller stack, or by `ItemFailed`."""

    receiver: Guid
    item: Guid
    amount: I32 = 1


class ItemContained(GameEvent, code=0x0022):
    """The item is in that container. If the container is somebody else, the item has left."""

    item: Guid
    container: Guid
    slot: U32 = 0
    kind: U32 = 0


class ItemWielded(GameEvent, code=0x0023):
    """The own character wears or wields the item, which is then in no container."""

    item: Guid
    location: U32


class ItemDropped(GameEvent, code=0x019A):
    """The item is on the ground."""

    item: Guid


class ItemFailed(GameEvent, code=0x00A0):
    """An action on the item has failed, even if the error is 0."""

    item: Guid
    error: U32 = 0


class CloseContainer(GameAction, code=0x0195):
    """Closes a corpse or a chest. Answered by `ContainerClosed`."""

    guid: Guid


class ContainerClosed(GameEvent, code=0x0052):
    """No `DeleteObject` comes for what is left inside."""

    guid: Guid
