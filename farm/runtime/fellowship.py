"""The fellowship that the character is in. See docs/protocol/fellowship.md, section 2."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from farm.runtime.options import OptionsState
from farm.runtime.owner import Owner, handles
from farm.runtime.sharing import client_splits_evenly
from farm.runtime.signals import Command, Event, RefusedError
from farm.wire import fellowship as wire
from farm.wire.fellowship import Fellow
from farm.wire.option_table import Option

RETURN_TO_LOCKED = 900


@dataclass(frozen=True, kw_only=True)
class Fellowship:
    """A fellowship as one of its members sees it."""

    name: str
    leader: int
    members: Mapping[int, Fellow]
    share_xp: bool
    even_split: bool
    open: bool
    locked: bool
    departed: Mapping[int, int] = field(default_factory=dict)

    @property
    def full(self) -> bool:
        return len(self.members) >= wire.MAX_FELLOWS

    @property
    def leader_name(self) -> str | None:
        return self.members[self.leader].name if self.leader in self.members else None

    @property
    def outline(self) -> tuple[object, ...]:
        """What history cares about: not levels and vitals."""
        flags = (self.share_xp, self.even_split, self.open, self.locked)
        return self.name, self.leader, frozenset(self.members), flags


@dataclass(frozen=True)
class FellowshipState:
    """`current` is None outside a fellowship."""

    current: Fellowship | None = None
    creating: bool = False

    @property
    def taken(self) -> bool:
        """Whether joining or creating one now would leave a ghost in another."""
        return self.current is not None or self.creating


@dataclass(frozen=True)
class CreateFellowship(Command):
    """Sharing follows the character's options at this moment, for the fellowship's whole life."""

    name: str


@dataclass(frozen=True)
class QuitFellowship(Command):
    """A leader first hands the lead to `successor`, or to any other member."""

    successor: int | None = None


@dataclass(frozen=True)
class AssignLeader(Command):
    """Hand the lead to another member."""

    guid: int


@dataclass(frozen=True)
class SetOpenness(Command):
    """Let every member recruit, or only the leader."""

    open: bool


@dataclass(frozen=True)
class FellowshipChanged(Event):
    """Members, leader or flags changed."""

    before: Fellowship | None
    after: Fellowship | None


class Fellowships(Owner[FellowshipState]):
    """Follows the server's events. No command changes the state: several are dropped in silence."""

    empty = FellowshipState()

    @handles(wire.FellowshipFullUpdate)
    def _replace(self, update: wire.FellowshipFullUpdate) -> None:
        self._see(
            Fellowship(
                name=update.name,
                leader=update.leader,
                members=MappingProxyType(update.members),
                share_xp=update.share_xp,
                even_split=update.even_split,
                open=update.open,
                locked=update.locked,
                departed=MappingProxyType(update.departed),
            )
        )

    @handles(wire.FellowUpdate)
    def _upsert(self, update: wire.FellowUpdate) -> None:
        current = self.state.current
        if current is None:
            return
        if update.guid not in current.members and current.locked:
            left_at = current.departed.get(update.guid)
            if left_at is None or self.context.unix_time - left_at > RETURN_TO_LOCKED:
                return
        self._set_members(current, {**current.members, update.guid: update.fellow})

    @handles(wire.FellowQuit, wire.FellowDismissed)
    def _remove(self, event: wire.FellowQuit | wire.FellowDismissed) -> None:
        current = self.state.current
        if event.guid == self.context.guid:
            self._see(None)
        elif current is not None and event.guid in current.members:
            staying = {guid: fellow for guid, fellow in current.members.items() if guid != event.guid}
            self._set_members(current, staying)

    @handles(wire.FellowshipDisbanded)
    def _disbanded(self, _: wire.FellowshipDisbanded) -> None:
        self._see(None)

    def _set_members(self, current: Fellowship, members: dict[int, Fellow]) -> None:
        even = current.even_split
        if current.share_xp:
            leader = members.get(current.leader)
            levels = [fellow.level for fellow in members.values()]
            even = leader is None or client_splits_evenly(leader.level, levels)
        self._see(replace(current, members=MappingProxyType(members), even_split=even))

    def _see(self, after: Fellowship | None) -> None:
        before = self.state.current
        self.update(current=after)
        if (before and before.outline) != (after and after.outline):
            self.context.publish(FellowshipChanged(before, after))

    @handles(CreateFellowship)
    def _create(self, command: CreateFellowship) -> None:
        if self.state.taken:
            raise RefusedError("already in a fellowship")
        share_xp = self.context.state(OptionsState).words.has(Option.FELLOWSHIP_SHARE_XP)
        self.context.send(wire.FellowshipCreate(name=command.name, share_xp=share_xp))
        self.update(creating=True)
        self.context.settle(lambda _: self.update(creating=False))

    @handles(QuitFellowship)
    def _quit(self, command: QuitFellowship) -> None:
        current = self._current()
        others = [guid for guid in current.members if guid != self.context.guid]
        if current.leader == self.context.guid and others:
            successor = command.successor if command.successor in others else others[0]
            self.context.send(wire.FellowshipAssignLeader(guid=successor))
        self.context.send(wire.FellowshipQuit(disband=False))
        self.context.settle()

    @handles(AssignLeader)
    def _assign_leader(self, command: AssignLeader) -> None:
        self._check_other_member(command.guid)
        self.context.send(wire.FellowshipAssignLeader(guid=command.guid))
        self.context.settle()

    @handles(SetOpenness)
    def _set_openness(self, command: SetOpenness) -> None:
        self._led()
        self.context.send(wire.FellowshipSetOpen(open=command.open))
        self.context.settle()

    def _current(self) -> Fellowship:
        if self.state.current is None:
            raise RefusedError("not in a fellowship")
        return self.state.current

    def _led(self) -> Fellowship:
        current = self._current()
        if current.leader != self.context.guid:
            raise RefusedError("not the fellowship's leader")
        return current

    def _check_other_member(self, guid: int) -> None:
        if guid not in self._led().members or guid == self.context.guid:
            raise RefusedError("that is not another member of the fellowship")
