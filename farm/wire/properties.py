"""Updates of single properties. A private one is about the own character; a public one names its object.

Each begins with a one-byte stamp, and nothing is padded after it.
"""

from farm.wire.codecs import F64, I32, I64, U8, U32, Bool, Guid
from farm.wire.layout import Aligned
from farm.wire.message import ServerMessage
from farm.wire.player import Attribute, Skill, Vital
from farm.wire.position import Position
from farm.wire.text import Text


class _Private(ServerMessage):
    stamp: U8 = 0
    key: U32


class _Public(ServerMessage):
    stamp: U8 = 0
    guid: Guid
    key: U32


class PrivateInt(_Private, code=0x02CD):
    """An `i32`, such as the level."""

    value: I32


class PublicInt(_Public, code=0x02CE):
    """An `i32`, such as the level."""

    value: I32


class PrivateInt64(_Private, code=0x02CF):
    """An `i64`, such as the total XP."""

    value: I64


class PublicInt64(_Public, code=0x02D0):
    """An `i64`, such as the total XP."""

    value: I64


class PrivateBool(_Private, code=0x02D1):
    """A flag."""

    value: Bool


class PublicBool(_Public, code=0x02D2):
    """A flag."""

    value: Bool


class PrivateFloat(_Private, code=0x02D3):
    """An `f64`."""

    value: F64


class PublicFloat(_Public, code=0x02D4):
    """An `f64`."""

    value: F64


class PrivateString(ServerMessage, code=0x02D5):
    """A text."""

    stamp: U8 = 0
    key: Aligned[U32]
    value: Text


class PublicString(ServerMessage, code=0x02D6):
    """A text. Here alone the key comes before the guid."""

    stamp: U8 = 0
    key: U32
    guid: Aligned[Guid]
    value: Text


class PrivateDataId(_Private, code=0x02D7):
    """An id in the data files."""

    value: U32


class PublicDataId(_Public, code=0x02D8):
    """An id in the data files."""

    value: U32


class PrivateInstanceId(_Private, code=0x02D9):
    """Another object, such as the monarch; 0 is none."""

    value: Guid


class PublicInstanceId(_Public, code=0x02DA):
    """Another object, such as the monarch; 0 is none."""

    value: Guid


class PrivatePosition(_Private, code=0x02DB):
    """A remembered place, not a move."""

    value: Position


class PublicPosition(_Public, code=0x02DC):
    """A remembered place, not a move."""

    value: Position


class PrivateSkill(_Private, code=0x02DD):
    """A skill, by its id."""

    value: Skill


class PrivateAttribute(_Private, code=0x02E3):
    """Keys 1 to 6: strength, endurance, quickness, coordination, focus, self."""

    value: Attribute


class PrivateVital(_Private, code=0x02E7):
    """Keys 1, 3 and 5: health, stamina, mana."""

    value: Vital


class PrivateCurrentVital(_Private, code=0x02E9):
    """Keys 2, 4 and 6: health, stamina, mana."""

    value: U32
