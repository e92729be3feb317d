"""Recalls and death, both of which end in a teleport. See docs/internals/protocol/world.md, section 6."""

from farm.wire.codecs import Guid
from farm.wire.message import GameAction, GameEvent, ServerMessage
from farm.wire.text import Text


class RecallToLifestone(GameAction, code=0x0063):
    """To the lifestone that the character is attuned to."""


class RecallToMarketplace(GameAction, code=0x028D):
    """To the marketplace."""


class RecallToHouse(GameAction, code=0x0262):
    """To the character's or the account's house."""


class RecallToHometown(GameAction, code=0x02AB):
    """To the allegiance's hometown."""


class RecallToMansion(GameAction, code=0x0278):
    """To the monarch's villa or mansion."""


class Suicide(GameAction, code=0x0279):
    """Brings neither `YouDied` nor `PlayerKilled`."""


class YouDied(GameEvent, code=0x01AC):
    """To the victim."""

    text: Text


class YouKilled(GameEvent, code=0x01AD):
    """To the killer of a creature."""

    text: Text


class PlayerKilled(ServerMessage, code=0x019E):
    """To the victim and those nearby."""

    text: Text
    victim: Guid
    killer: Guid
