"""Allegiances. See docs/internals/protocol/allegiance.md."""

from collections.abc import Mapping
from dataclasses import field
from typing import Annotated

from farm.wire.codecs import U8, U16, U32, U64, Bool, Guid
from farm.wire.layout import CountedBy, If, Table, When
from farm.wire.message import GameAction, GameEvent
from farm.wire.position import Position
from farm.wire.record import Record
from farm.wire.text import Text

MAX_VASSALS = 11

ONLINE = 0x01
HAS_AGE = 0x04
HAS_LEVEL = 0x08
MAY_PASS_UP_XP = 0x10


def _since(first: int, last: int = 0xFFFF) -> If:
    return If("version", lambda version: first <= version <= last)


class AllegianceSwear(GameAction, code=0x001D):
    """The two must stand within 2 m, or the oath ends in silence."""

    guid: Guid


class AllegianceBreak(GameAction, code=0x001E):
    """From the own patron, or from an own vassal."""

    guid: Guid


class AllegianceUpdateRequest(GameAction, code=0x001F):
    """ACE ignores the flag and answers with `AllegianceUpdate`."""

    subscribe: Bool = True


class AllegianceInfoRequest(GameAction, code=0x027B):
    """For seneschals and above."""

    name: Text


class AllegianceBoot(GameAction, code=0x0277):
    """For seneschals and above."""

    name: Text
    whole_account: Bool = False


class AllegianceMember(Record):
    """One member."""

    guid: Guid
    xp_waiting: U32 = 0
    xp_passed_up: U32 = 0
    flags: U32 = 0
    gender: U8 = 1
    heritage: U8 = 1
    rank: U16
    level: Annotated[U32 | None, When("flags", HAS_LEVEL)] = None
    loyalty: U16 = 0
    leadership: U16 = 0
    time_online: Annotated[U32 | None, When("flags", HAS_AGE)] = None
    time_sworn: Annotated[U32 | None, When("flags", HAS_AGE)] = None
    old_time_online: Annotated[U64, If("flags", lambda flags: not flags & HAS_AGE)] = 0
    name: Text


class AllegianceLink(Record):
    """A member below the monarch. The subject's patron is always hung under the monarch."""

    parent: Guid
    member: AllegianceMember


class AllegianceProfile(Record):
    """A slice of the tree: the monarch, then the subject's patron, the subject and its vassals."""

    total_members: U32 = 0
    total_followers: U32 = 0
    record_count: U16 = 0
    version: U16 = 11
    officers: Annotated[Mapping[Guid, U32] | None, Table(256), _since(6)] = field(default_factory=dict)
    spokesman: Annotated[Guid, _since(1, 5)] = 0
    officer_titles: Annotated[tuple[Text, ...], _since(9)] = ()
    broadcasts: Annotated[tuple[U32, U32, U32, U32], _since(2)] = (0, 0, 0, 0)
    motd: Annotated[Text, _since(3)] = ""
    motd_author: Annotated[Text, _since(3)] = ""
    room: Annotated[U32, _since(4)] = 0
    hometown: Annotated[Position, _since(7)] = Position()
    name: Annotated[Text, _since(8)] = ""
    name_time: Annotated[U32, _since(8)] = 0
    locked: Annotated[Bool, _since(10)] = False
    approved_vassal: Annotated[Guid, _since(11)] = 0
    monarch: Annotated[AllegianceMember | None, If("record_count", bool)] = None
    links: Annotated[tuple[AllegianceLink, ...], CountedBy("record_count", lambda n: max(0, n - 1))] = ()


class AllegianceUpdate(GameEvent, code=0x0020):
    """The own allegiance. One change can bring it twice."""

    rank: U32
    profile: AllegianceProfile


class AllegianceUpdateDone(GameEvent, code=0x01C8):
    """Follows every `AllegianceUpdate`."""

    error: U32 = 0


class AllegianceUpdateAborted(GameEvent, code=0x0003):
    """ACE never sends it."""

    error: U32 = 0


class AllegianceLogon(GameEvent, code=0x027A):
    """A member logged on or off."""

    guid: Guid
    online: Bool


class AllegianceInfo(GameEvent, code=0x027C):
    """The answer to `AllegianceInfoRequest`, for display only."""

    guid: Guid
    profile: AllegianceProfile
