"""Items changing hands. See docs/internals/protocol/movement.md, section 9."""

from farm.wire.codecs import I32, U32, Guid
from farm.wire.message import GameAction, GameEvent


class Give(GameAction, code=0x00CD):
    """Answered by `ItemContained`, which names the receiver, or by `ItemFailed`."""

    receiver: Guid
    item: Guid
    amount: I32 = 1


class ItemContained(GameEvent, code=0x0022):
    """The item is in that container. If the container is somebody else, the item has left."""

    item: Guid
    container: Guid
    slot: U32 = 0
    kind: U32 = 0


class ItemFailed(GameEvent, code=0x00A0):
    """An action on the item has failed, even if the error is 0."""

    item: Guid
    error: U32 = 0
