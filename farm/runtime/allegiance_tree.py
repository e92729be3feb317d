"""The slice of an allegiance that a profile holds. See docs/internals/protocol/allegiance.md, section 2."""

from dataclasses import dataclass

from farm.wire.allegiance import HAS_LEVEL, MAY_PASS_UP_XP, ONLINE, AllegianceMember, AllegianceProfile
from farm.wire.buffer import MalformedError


@dataclass(frozen=True)
class Member:
    """`online` is as old as the profile."""

    guid: int
    name: str
    level: int | None
    rank: int
    online: bool
    passes_up_xp: bool = False


@dataclass(frozen=True)
class Kin:
    """A profile as seen from its subject. Only the subject's own links are true ones."""

    subject: Member | None = None
    monarch: Member | None = None
    patron: Member | None = None
    vassals: tuple[Member, ...] = ()
    members: tuple[Member, ...] = ()
    """Every record, in wire order."""


def kin_of(subject: int, profile: AllegianceProfile) -> Kin:
    """Raises `MalformedError` if the records are no tree."""
    if profile.monarch is None:
        return Kin()
    members: dict[int, Member] = {}
    parents: dict[int, int] = {}
    for parent, record in [(None, profile.monarch), *((link.parent, link.member) for link in profile.links)]:
        if not record.guid or record.guid in members:
            raise MalformedError(f"allegiance member 0x{record.guid:08X} is nobody, or is listed twice")
        if parent is not None:
            if parent not in members:
                raise MalformedError(f"allegiance member 0x{record.guid:08X} comes before its patron")
            parents[record.guid] = parent
        members[record.guid] = _member(record, is_monarch=parent is None)
    return Kin(
        subject=members.get(subject),
        monarch=members[profile.monarch.guid],
        patron=members[parents[subject]] if subject in parents else None,
        vassals=tuple(members[guid] for guid in reversed(parents) if parents[guid] == subject),
        members=tuple(members.values()),
    )


def _member(record: AllegianceMember, *, is_monarch: bool) -> Member:
    may_pass_up = bool(record.flags & MAY_PASS_UP_XP) or not record.flags & HAS_LEVEL
    online = bool(record.flags & ONLINE)
    return Member(record.guid, record.name, record.level, record.rank, online, may_pass_up and not is_monarch)
