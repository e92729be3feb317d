"""Yes-or-no questions from the server. See docs/internals/protocol/fellowship.md, section 4."""

from enum import IntEnum

from farm.wire.codecs import U32, Bool
from farm.wire.message import GameAction, GameEvent
from farm.wire.text import Text


class QuestionKind(IntEnum):
    """A player has at most one open question of each kind."""

    ALLEGIANCE = 1
    SKILL = 2
    ATTRIBUTE = 3
    FELLOWSHIP = 4
    CRAFTING = 5
    AUGMENTATION = 6
    YES_OR_NO = 7


class ConfirmationRequest(GameEvent, code=0x0274):
    """For an oath or a fellowship, the text is only the other player's name."""

    kind: U32
    context: U32
    text: Text


class ConfirmationResponse(GameAction, code=0x0275):
    """Repeats the request's kind and context."""

    kind: U32
    context: U32
    accept: Bool


class ConfirmationDone(GameEvent, code=0x0276):
    """The question timed out. It does not follow an answer."""

    kind: U32
    context: U32
