"""The allegiance that the character is in. See docs/internals/protocol/allegiance.md, section 2."""

from dataclasses import dataclass

from farm.model.commands.allegiance import BreakOath, RequestInfo
from farm.model.events import AllegianceChanged
from farm.model.names import same_name
from farm.model.plain import to_json
from farm.model.views import Allegiance, Member
from farm.runtime.notices import Replies
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import RefusedError, Signal
from farm.wire import allegiance as wire
from farm.wire.allegiance import HAS_LEVEL, MAY_PASS_UP_XP, ONLINE, AllegianceMember, AllegianceProfile
from farm.wire.buffer import MalformedError
from farm.wire.player import PlayerDescription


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
    """Read a profile as its subject sees it. Raises `MalformedError` if the records are no tree."""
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


class AllegianceState(State):
    """The character's allegiance, once `seeded` by the server. A monarch is its own `monarch`."""

    seeded: bool = False
    rank: int = 0
    name: str = ""
    room: int = 0
    monarch: Member | None = None
    patron: Member | None = None
    vassals: tuple[Member, ...] = ()
    total_members: int = 0
    has_hometown: bool = False

    @property
    def ties(self) -> tuple[Member, ...]:
        """The patron and the vassals."""
        return (self.patron, *self.vassals) if self.patron else self.vassals

    @property
    def view(self) -> Allegiance:
        return Allegiance(
            name=self.name,
            rank=self.rank,
            monarch=self.monarch.name if self.monarch else None,
            patron=self.patron.name if self.patron else None,
            vassals=tuple(vassal.name for vassal in self.vassals),
        )

    @property
    def outline(self) -> tuple[object, ...]:
        """What history cares about: not levels, nor who is online."""
        above = [member.guid if member else None for member in (self.monarch, self.patron)]
        return self.rank, *above, frozenset(vassal.guid for vassal in self.vassals)


def describe(state: AllegianceState) -> dict[str, object]:
    """The allegiance as plain JSON."""
    summary = {name: getattr(state, name) for name in ("seeded", "name", "rank", "total_members")}
    return summary | _describe_links(state)


def _describe_links(links: AllegianceState | Kin) -> dict[str, object]:
    return {link: to_json(getattr(links, link)) for link in ("monarch", "patron", "vassals")}


class MemberLogon(Signal):
    """The monarch, the patron or a vassal logged on or off."""

    guid: int
    name: str
    online: bool


class Allegiances(Owner[AllegianceState]):
    """Follows the character's allegiance, and breaks oaths. Only `AllegianceUpdate` writes the state."""

    def clear(self) -> None:
        self._members: tuple[Member, ...] = ()
        self._info: Kin | None = None

    @handles(PlayerDescription)
    def _described(self, _: PlayerDescription) -> None:
        self.context.send(wire.AllegianceUpdateRequest())

    @handles(wire.AllegianceUpdate)
    def _replace(self, update: wire.AllegianceUpdate) -> None:
        before, profile = self.state, update.profile
        if (kin := self._read(self.context.guid, profile)) is None:
            return
        self._members = kin.members
        self.update(
            seeded=True,
            rank=update.rank,
            name=profile.name,
            room=profile.room,
            monarch=kin.monarch,
            patron=kin.patron,
            vassals=kin.vassals,
            total_members=profile.total_members,
            has_hometown=bool(profile.hometown.cell),
        )
        if before.seeded and before.outline != self.state.outline:
            view = self.state.view
            self.context.publish(AllegianceChanged(view.patron, view.monarch, view.vassals, view.rank))

    @handles(wire.AllegianceLogon)
    def _logon(self, logon: wire.AllegianceLogon) -> None:
        for member in self._members:
            if member.guid == logon.guid:
                self.changed()
                self.context.publish(MemberLogon(member.guid, member.name, logon.online))

    @handles(BreakOath)
    def _break(self, command: BreakOath) -> None:
        if not self.state.seeded:
            raise RefusedError("the server has not described the allegiance yet")
        other = next((each for each in self.state.ties if same_name(each.name, command.name)), None)
        if other is None:
            raise RefusedError(f"{command.name} is neither the patron nor a vassal")
        guid = other.guid
        self.context.send(wire.AllegianceBreak(guid=guid))
        self.context.confirm(
            f"broke with {other.name}", lambda: all(each.guid != guid for each in self.state.ties)
        )

    @handles(RequestInfo)
    def _request_info(self, command: RequestInfo) -> None:
        self.context.send(wire.AllegianceInfoRequest(name=command.name))
        reply = self.context.defer()

        def answer(replies: Replies) -> None:
            kin, self._info = self._info, None
            if kin and kin.subject and same_name(kin.subject.name, command.name):
                reply.done(f"found {kin.subject.name}", subject=kin.subject, **_describe_links(kin))
            else:
                reply.fail(replies.explanation)

        self.context.settle(answer)

    @handles(wire.AllegianceInfo)
    def _informed(self, info: wire.AllegianceInfo) -> None:
        self._info = self._read(info.guid, info.profile)

    def _read(self, subject: int, profile: wire.AllegianceProfile) -> Kin | None:
        try:
            return kin_of(subject, profile)
        except MalformedError:
            self.context.counters.malformed_messages += 1
            return None
