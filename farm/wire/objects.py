"""Objects coming, changing and going. See docs/internals/protocol/world.md, section 3."""

from farm.wire.codecs import F32, U8, U16, U32, Guid
from farm.wire.message import GameAction, GameEvent, Queue, ServerMessage
from farm.wire.object_parts import Description, Model, Physics


class ObjectMessage(ServerMessage, queue=Queue.SMARTBOX):
    """A message about one object."""

    guid: Guid


class PlayerCreate(ObjectMessage, code=0xF746):
    """Names the own character. Its `CreateObject` follows."""


class CreateObject(ObjectMessage, code=0xF745):
    """Announces an object, or replaces a known one."""

    model: Model = Model()
    physics: Physics
    description: Description


class UpdateObject(CreateObject, code=0xF7DB):
    """The same as `CreateObject`."""


class DeleteObject(ObjectMessage, code=0xF747, aligned=True):
    """The object is destroyed or has logged off. One that only goes out of view gets no message."""

    instance: U16


class SetState(ObjectMessage, code=0xF74B):
    """For the own character, a state without `HIDDEN` is the sign of arrival."""

    state: U32
    instance: U16
    stamp: U16


class UpdateAppearance(ObjectMessage, code=0xF625):
    """The object looks different."""

    model: Model = Model()
    instance: U16
    stamp: U16


class HoldObject(ObjectMessage, code=0xF749):
    """`guid` takes an item in its hand."""

    item: Guid
    attachment: U32
    placement: U32
    instance: U16
    item_position_stamp: U16


class PickUpObject(ObjectMessage, code=0xF74A):
    """The object is off the ground, but still exists."""

    instance: U16
    stamp: U16


class PlaySound(ObjectMessage, code=0xF750):
    """A sound at the object."""

    sound: U32
    volume: F32 = 1.0


class PlayEffect(ObjectMessage, code=0xF755):
    """A visual effect on the object."""

    effect: U32
    speed: F32 = 1.0


class RemovePossession(ServerMessage, code=0x0024):
    """An item has left the inventory."""

    guid: Guid


class SetStackSize(ServerMessage, code=0x0197):
    """A stack has grown or shrunk."""

    stamp: U8 = 0
    guid: Guid
    size: U32
    value: U32


class Use(GameAction, code=0x0036):
    """Answered by `UseDone`."""

    guid: Guid


class UseWithTarget(GameAction, code=0x0035):
    """Answered by `UseDone`."""

    guid: Guid
    target: Guid


class UseDone(GameEvent, code=0x01C7):
    """Error 0 means finished, not that it worked."""

    error: U32 = 0


class QueryHealth(GameAction, code=0x01BF):
    """Selects a creature; guid 0 ends the selection."""

    guid: Guid


class UpdateHealth(GameEvent, code=0x01C0):
    """The selected creature's health, from 0 to 1."""

    guid: Guid
    fraction: F32
