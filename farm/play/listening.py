"""Tells each of a role's trails what the character hears of its leader, or what it does itself."""

from collections.abc import Collection

from farm.model.names import same_name
from farm.play.doors import DoorTurns
from farm.play.role import RoleChanged
from farm.play.steps import Leap
from farm.play.trail import Stamps, Trail
from farm.runtime.actions.run import Landed
from farm.runtime.owner import Owner, State, handles
from farm.runtime.world.objects import DoorMoved, NearbyObject, NearbyState
from farm.runtime.world.position import Displaced, PositionState, Stepped
from farm.wire.chat import ChatType, SystemChat
from farm.wire.movement import UpdateMotion, UpdatePosition, UpdateVelocity
from farm.wire.objects import CreateObject, DeleteObject

# The gesture is that of a recall to the own house.
_TO_THE_MANSION = " is recalling to the Allegiance housing."


class ListeningState(State):
    """There is nothing to show: what is heard goes into the trails."""


class Listening(Owner[ListeningState]):
    """Watches the leaders. With no trail it watches nobody, so that others' motions are not even decoded."""

    def clear(self) -> None:
        self._own: Trail | None = None
        self._doors: DoorTurns | None = None
        self._trails: list[Trail] = []
        self._by_guid: dict[int, Trail] = {}
        self.context.times_arrivals = False

    def reset(self) -> None:
        if self._own:
            self._own.released(self.context.now, logged_off=True)
        super().reset()

    @property
    def _around(self) -> Collection[NearbyObject]:
        return self.context.state(NearbyState).objects.values()

    @handles(RoleChanged)
    def _role_changed(self, event: RoleChanged) -> None:
        context, role = self.context, event.role
        trails = [*role.listens, *([role.follow.trail] if role.follow else [])]
        self._doors = role.doors
        own = next((trail for trail in trails if same_name(trail.leader, context.name or "")), None)
        if own is not self._own:
            if self._own:
                self._own.released(context.now, logged_off=False)
            self._own = own
            self._placed()
        context.watched -= self._by_guid.keys()
        self._trails, self._by_guid = [trail for trail in trails if trail is not own], {}
        self._time_arrivals()
        for trail in self._trails:
            if leader := context.state(NearbyState).player(trail.leader):
                self._watch(leader.guid, trail)
                # The table can be stale, since nothing says that somebody has gone out of view.
                stamps = Stamps(leader.instance, leader.stamp, leader.teleport_stamp)
                if not trail.exact and trail.is_news(stamps):
                    trail.sighted(leader.position, stamps, context.now)

    def _time_arrivals(self) -> None:
        self.context.times_arrivals = not all(trail.exact for trail in self._trails)

    def _watch(self, guid: int, trail: Trail) -> None:
        self._by_guid[guid] = trail
        self.context.watched.add(guid)

    def _heard(self, guid: int) -> Trail | None:
        """The trail of somebody else, unless that is a bot that feeds it itself."""
        if trail := self._by_guid.get(guid):
            self._time_arrivals()
        return trail if trail and not trail.exact else None

    @handles(CreateObject)
    def _announced(self, message: CreateObject) -> None:
        if not self._trails or not (seen := self.context.state(NearbyState).objects.get(message.guid)):
            return
        for trail in self._trails:
            if seen.kind == "portal":
                trail.explain([seen])
            elif seen.is_player and same_name(seen.name, trail.leader):
                self._watch(seen.guid, trail)
                of = message.physics.stamps
                stamps = Stamps(of.instance, of.position, of.teleport, of.movement, of.vector)
                if not trail.exact:
                    trail.sighted(seen.position, stamps, self.context.now)

    @handles(UpdatePosition, watched=True)
    def _moved(self, update: UpdatePosition) -> None:
        if trail := self._heard(update.guid):
            trail.moved(update, self.context.now, lambda: self._around)

    @handles(UpdateMotion, watched=True)
    def _commanded(self, motion: UpdateMotion) -> None:
        context = self.context
        if trail := self._own if motion.guid == context.guid else self._heard(motion.guid):
            target = context.state(NearbyState).objects.get(motion.target) if motion.target else None
            trail.commanded(motion, context.now, target)

    @handles(UpdateVelocity, watched=True)
    def _jumped(self, update: UpdateVelocity) -> None:
        if trail := self._heard(update.guid):
            trail.jumped(update, self.context.now)

    @handles(DeleteObject, watched=True)
    def _deleted(self, message: DeleteObject) -> None:
        if trail := self._heard(message.guid):
            trail.left(message.instance, self.context.now)

    @handles(SystemChat)
    def _told(self, line: SystemChat) -> None:
        if line.chat_type == ChatType.RECALL and line.text.endswith(_TO_THE_MANSION):
            for trail in filter(None, (self._own, *self._trails)):
                if same_name(trail.leader, line.text.removesuffix(_TO_THE_MANSION)):
                    trail.recalls("mansion", self.context.now)

    @handles(DoorMoved)
    def _door_moved(self, event: DoorMoved) -> None:
        if self._doors and event.opened:
            self._doors.opened(event.guid, self.context.now)

    @handles(Stepped)
    def _stepped(self, event: Stepped) -> None:
        if self._own:
            self._own.stepped(event.position, self.context.now)

    @handles(Landed)
    def _landed(self, event: Landed) -> None:
        if self._own:
            self._own.landed(Leap(event.jump.landing, event.jump.speed, event.jump.upward))

    @handles(Displaced)
    def _placed(self, _: Displaced | None = None) -> None:
        own, where = self._own, self.context.state(PositionState)
        if own and where.position:
            stamps = Stamps(where.stamps.instance, 0, where.stamps.teleport)
            own.placed(where.position, stamps, self.context.now, self._around)
