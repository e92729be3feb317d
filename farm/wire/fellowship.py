"""Fellowships. See docs/internals/protocol/fellowship.md."""

from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum
from typing import Annotated

from farm.wire.codecs import I32, U32, Bool, Guid
from farm.wire.layout import TRAILING, Table
from farm.wire.message import GameAction, GameEvent
from farm.wire.record import Record
from farm.wire.text import Text


class FellowshipCreate(GameAction, code=0x00A2):
    """ACE obeys even inside another fellowship, and leaves a ghost there."""

    name: Text
    share_xp: Bool


class FellowshipQuit(GameAction, code=0x00A3):
    """A request to disband from anyone but the leader does nothing at all."""

    disband: Bool


class FellowshipDismiss(GameAction, code=0x00A4):
    """For the leader."""

    guid: Guid


class FellowshipRecruit(GameAction, code=0x00A5):
    """Works on any online player, at any distance."""

    guid: Guid


class FellowshipPanel(GameAction, code=0x00A6):
    """While the panel is open the server sends fellows' vitals. Opening it brings a full update."""

    open: Bool


class FellowshipAssignLeader(GameAction, code=0x0290):
    """For the leader."""

    guid: Guid


class FellowshipSetOpen(GameAction, code=0x0291):
    """In an open fellowship any member may recruit."""

    open: Bool


class Fellow(Record):
    """One member."""

    cached_xp: U32 = 0
    cached_luminance: U32 = 0
    level: U32
    max_health: U32
    max_stamina: U32
    max_mana: U32
    health: U32
    stamina: U32
    mana: U32
    share_loot: U32 = 0
    """Any value but 0 means yes: ACE writes 16 in a full update and 2 in one about a single member."""
    name: Text


class FellowshipLock(Record):
    """Left by the quest script that locked the fellowship."""

    unused: tuple[U32, U32, U32] = (0, 0, 0)
    time: U32
    counter: U32


class FellowshipFullUpdate(GameEvent, code=0x02BE):
    """The whole fellowship, the recipient included."""

    members: Annotated[Mapping[Guid, Fellow], Table(16)]
    name: Text
    leader: Guid
    share_xp: Bool
    """In force now, which may differ from what the creator asked for."""
    even_split: Bool
    open: Bool
    locked: Bool
    departed: Annotated[Mapping[Guid, I32], Table(32)] = field(default_factory=dict)
    """The Unix time at which each left the locked fellowship."""
    locks: Annotated[Mapping[Text, FellowshipLock] | None, Table(32), TRAILING] = None


class UpdateKind(IntEnum):
    """Why a `FellowUpdate` was sent. The record is complete for every kind."""

    FULL = 1
    STATS = 2
    VITALS = 3


class FellowUpdate(GameEvent, code=0x02C0):
    """A member joined or changed."""

    guid: Guid
    fellow: Fellow
    kind: U32


class FellowQuit(GameEvent, code=0x00A3):
    """No full update follows an ordinary member's quit."""

    guid: Guid


class FellowDismissed(GameEvent, code=0x00A4):
    """Sent to every member, the dismissed one included."""

    guid: Guid


class FellowshipDisbanded(GameEvent, code=0x02BF):
    """The fellowship is gone."""


class FellowUpdateDone(GameEvent, code=0x01C9):
    """ACE sends it only after a creation."""


class FellowStatsDone(GameEvent, code=0x01CA):
    """ACE never sends it."""
