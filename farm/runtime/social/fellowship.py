"""The fellowship that the character is in. See docs/internals/protocol/fellowship.md, section 2."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from farm.model import views
from farm.model.commands.verb import Command
from farm.model.phase import PLAYING
from farm.model.sharing import Sharing, client_splits_evenly
from farm.runtime.context import Reply
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import LoggedOffUnasked, RefusedError, Signal
from farm.runtime.social.options import OptionsState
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
    as_sent: bool = True
    """Whether the two flags of sharing are the server's, for these very members and levels."""

    @property
    def sharing(self) -> Sharing:
        if not self.share_xp:
            return Sharing.OFF
        return Sharing.EVEN if self.even_split else Sharing.PROPORTIONAL

    @property
    def levels(self) -> dict[int, int]:
        return {guid: fellow.level for guid, fellow in self.members.items()}

    @property
    def full(self) -> bool:
        return len(self.members) >= views.MAX_FELLOWS

    @property
    def leader_name(self) -> str | None:
        return self.members[self.leader].name if self.leader in self.members else None

    @property
    def view(self) -> views.Fellowship:
        return views.Fellowship(
            name=self.name,
            leader=self.leader_name,
            members=tuple(fellow.name for fellow in self.members.values()),
            fellows=tuple(_fellow(guid, fellow) for guid, fellow in self.members.items()),
            sharing=self.sharing.value,
            open=self.open,
            locked=self.locked,
        )

    @property
    def outline(self) -> tuple[object, ...]:
        """What history cares about: not levels and vitals."""
        flags = (self.share_xp, self.even_split, self.open, self.locked)
        return self.name, self.leader, frozenset(self.members), flags


class FellowshipState(State):
    """The character's fellowship and what is under way. `current` is None outside a fellowship."""

    current: Fellowship | None = None
    creating: bool = False
    joining: bool = False
    """From accepting an offer until the server has caught up."""
    watchers: frozenset[str] = frozenset()
    readers: int = 0
    """How many `ReadFellows` are under way."""

    @property
    def panel_open(self) -> bool:
        """Whether the fellowship panel is open. The members' vitals are live only while it is."""
        return bool(self.watchers or self.readers)

    @property
    def taken(self) -> bool:
        """Whether joining or creating one now would leave a ghost in another."""
        return self.current is not None or self.creating or self.joining


class CreateFellowship(Command):
    """Create a fellowship. The character's options at this moment fix its sharing for good."""

    name: str


class QuitFellowship(Command):
    """Leave the fellowship. A leader first hands the lead to `successor`, or to any other member."""

    successor: int | None = None


class Disband(Command):
    """End the fellowship, as its leader. It never hands the lead on first."""


class Dismiss(Command):
    """Remove a member, as the leader."""

    guid: int


class AssignLeader(Command):
    """Hand the lead to another member."""

    guid: int


class SetOpenness(Command):
    """Let every member recruit, or only the leader."""

    open: bool


class WatchVitals(Command):
    """Keep the members' vitals live for as long as any watcher wants them, within this stay."""

    watcher: str
    on: bool


class ReadFellows(Command):
    """Ask for the members' fresh levels and vitals, which come as the outcome's `members`."""


class OfferAccepted(Signal):
    """The character has said yes to an offer of fellowship."""


class OutlineChanged(Signal):
    """The members, the leader or the flags changed. History logs that once for all members, by snapshots."""

    before: Fellowship | None
    after: Fellowship | None


class Fellowships(Owner[FellowshipState]):
    """Follows the fellowship by the server's events alone, since it drops several commands in silence."""

    def matters_to_planner(self, before: FellowshipState, after: FellowshipState) -> bool:
        return _for_the_planner(before) != _for_the_planner(after)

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
        after = replace(current, members=MappingProxyType(members), even_split=even)
        same = (after.levels, even) == (current.levels, current.even_split)
        self._see(after if same else replace(after, as_sent=False))

    def _see(self, after: Fellowship | None) -> None:
        before = self.state.current
        self.update(current=after)
        if (before and before.outline) != (after and after.outline):
            self.context.publish(OutlineChanged(before, after))

    @handles(CreateFellowship)
    def _create(self, command: CreateFellowship) -> None:
        if self.state.taken:
            raise RefusedError("already in a fellowship")
        share_xp = self.context.state(OptionsState).words.has(Option.FELLOWSHIP_SHARE_XP)
        self.context.send(wire.FellowshipCreate(name=command.name, share_xp=share_xp))
        self.update(creating=True)
        self.context.settle(lambda _: self.update(creating=False))
        self.context.confirm(f"created {command.name}", lambda: self.state.current)

    @handles(OfferAccepted)
    def _accepted(self, _: OfferAccepted) -> None:
        self.update(joining=True)
        self.context.settle(lambda _: self.update(joining=False))

    @handles(LoggedOffUnasked)
    def _logged_off(self, _: LoggedOffUnasked) -> None:
        # ACE takes a character out of its fellowship as the logoff begins. A seat taken later stays taken.
        if self.state.taken:
            self.context.send(wire.FellowshipQuit(disband=False))

    @handles(QuitFellowship)
    def _quit(self, command: QuitFellowship) -> None:
        current = self._current()
        others = [guid for guid in current.members if guid != self.context.guid]
        if current.leader == self.context.guid and others:
            successor = command.successor if command.successor in others else others[0]
            self.context.send(wire.FellowshipAssignLeader(guid=successor))
        self.context.send(wire.FellowshipQuit(disband=False))
        self.context.confirm(f"left {current.name}", lambda: self.state.current is None)

    @handles(Disband)
    def _disband(self, _: Disband) -> None:
        current = self._led()
        self.context.send(wire.FellowshipQuit(disband=True))
        self.context.confirm(f"disbanded {current.name}", lambda: self.state.current is None)

    @handles(Dismiss)
    def _dismiss(self, command: Dismiss) -> None:
        member = self._other_member(command.guid)
        self.context.send(wire.FellowshipDismiss(guid=command.guid))
        self._confirm(f"dismissed {member.name}", lambda current: command.guid not in current.members)

    @handles(AssignLeader)
    def _assign_leader(self, command: AssignLeader) -> None:
        member = self._other_member(command.guid)
        self.context.send(wire.FellowshipAssignLeader(guid=command.guid))
        self._confirm(f"{member.name} leads", lambda current: current.leader == command.guid)

    @handles(SetOpenness)
    def _set_openness(self, command: SetOpenness) -> None:
        self._led()
        self.context.send(wire.FellowshipSetOpen(open=command.open))
        self._confirm("opened" if command.open else "closed", lambda current: current.open == command.open)

    @handles(WatchVitals)
    def _watch(self, command: WatchVitals) -> None:
        others = self.state.watchers - {command.watcher}
        self._want_vitals(watchers=others | {command.watcher} if command.on else others)

    @handles(ReadFellows)
    def _read(self, _: ReadFellows) -> None:
        self._current()
        self._want_vitals(readers=self.state.readers + 1)
        reply = self.context.defer()
        self.context.settle(lambda _: self._report(reply))

    def _report(self, reply: Reply) -> None:
        self._want_vitals(readers=self.state.readers - 1)
        if (current := self.state.current) is None:
            reply.fail("not in a fellowship")
        else:
            reply.done(current.name, members=[_reading(guid, current) for guid in current.members])

    def _want_vitals(self, **changes: object) -> None:
        was_open = self.state.panel_open
        self.update(**changes)
        if self.state.panel_open != was_open and self.context.phase in PLAYING:
            self.context.send(wire.FellowshipPanel(open=not was_open))

    def _confirm(self, detail: str, holds: Callable[[Fellowship], bool]) -> None:
        self.context.confirm(detail, lambda: self.state.current and holds(self.state.current))

    def _current(self) -> Fellowship:
        if self.state.current is None:
            raise RefusedError("not in a fellowship")
        return self.state.current

    def _led(self) -> Fellowship:
        current = self._current()
        if current.leader != self.context.guid:
            raise RefusedError("not the fellowship's leader")
        return current

    def _other_member(self, guid: int) -> Fellow:
        members = self._led().members
        if guid not in members or guid == self.context.guid:
            raise RefusedError("that is not another member of the fellowship")
        return members[guid]


def _for_the_planner(state: FellowshipState) -> tuple[object, ...]:
    """The state without the vitals, which change every second in a fight."""
    current = state.current
    levels = current and (current.levels, current.as_sent)
    return state.creating, state.joining, state.watchers, current and current.outline, levels


def _fellow(guid: int, sent: Fellow) -> views.Fellow:
    return views.Fellow(name=sent.name, guid=guid, level=sent.level, share_loot=sent.share_loot != 0)


def _reading(guid: int, fellowship: Fellowship) -> views.FellowReading:
    sent = fellowship.members[guid]
    vitals = views.Vitals(
        health=views.Gauge(sent.health, sent.max_health),
        stamina=views.Gauge(sent.stamina, sent.max_stamina),
        mana=views.Gauge(sent.mana, sent.max_mana),
    )
    return views.FellowReading(**vars(_fellow(guid, sent)), leader=guid == fellowship.leader, vitals=vitals)
