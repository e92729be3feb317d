"""Follows where the own character stands. See docs/internals/protocol/world.md, sections 3 and 7."""

from dataclasses import field, replace

from farm.model.phase import Phase
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Signal
from farm.runtime.world.geography import is_finite
from farm.wire.movement import PlayerTeleport, ReportStamps, UpdateMotion, UpdatePosition
from farm.wire.objects import CreateObject
from farm.wire.position import Position

NO_POSITION = "the server has not yet said where the character is"

_HALF_RANGE = 0x7FFF


def is_newer(stamp: int, than: int) -> bool:
    """Compare two of the 16-bit counters that put an object's updates in order.

    They wrap, so a great difference counts the other way round.
    """
    return stamp < than if abs(stamp - than) > _HALF_RANGE else stamp > than


def newest(first: int, second: int) -> int:
    """The later of two stamps."""
    return second if is_newer(second, than=first) else first


class PositionState(State):
    """Where the character stands, and the stamps that its next report must carry."""

    position: Position | None = None
    stamps: ReportStamps = field(default_factory=ReportStamps)


class Stepped(Signal):
    """The character has moved itself, and told the server."""

    position: Position


class Displaced(Signal):
    """The server has put the character somewhere."""


class OwnPosition(Owner[PositionState]):
    """Follows the server's orders and the character's own steps, and ignores the echoes of those."""

    wakes_planner = False

    def clear(self) -> None:
        # Not `stamps.teleport`, which PlayerTeleport raises ahead of the order that it announces.
        self._obeyed_teleport = 0

    @handles(CreateObject, own=True)
    def _created(self, message: CreateObject) -> None:
        position, stamps = message.physics.position, message.physics.stamps
        if position and is_finite(position):
            self._obeyed_teleport = stamps.teleport
            self._restamp(
                instance=stamps.instance,
                server_control=stamps.server_control,
                teleport=stamps.teleport,
                force_position=stamps.force_position,
            )
            self._displace(position)

    @handles(PlayerTeleport)
    def _teleported(self, message: PlayerTeleport) -> None:
        self._restamp(teleport=message.stamp)

    @handles(UpdateMotion, own=True)
    def _motion_changed(self, message: UpdateMotion) -> None:
        if self._is_of_this_stay(message):
            self._restamp(
                server_control=newest(self.state.stamps.server_control, message.server_control_stamp)
            )

    @handles(UpdatePosition, own=True)
    def _position_changed(self, message: UpdatePosition) -> None:
        stamps = self.state.stamps
        if not self._is_of_this_stay(message) or is_newer(stamps.teleport, than=message.teleport_stamp):
            return
        is_order = (
            is_newer(message.teleport_stamp, than=self._obeyed_teleport)
            or is_newer(message.force_stamp, than=stamps.force_position)
            # Nothing is reported from there, so this is the server settling the landing.
            or self.context.phase is Phase.PORTAL
        )
        if is_order and is_finite(message.position):
            self._obeyed_teleport = message.teleport_stamp
            force = newest(stamps.force_position, message.force_stamp)
            self._restamp(teleport=message.teleport_stamp, force_position=force)
            self._displace(message.position)

    @handles(Stepped)
    def _stepped(self, event: Stepped) -> None:
        self.update(position=event.position)

    def _is_of_this_stay(self, message: UpdatePosition | UpdateMotion) -> bool:
        return not is_newer(self.state.stamps.instance, message.instance)

    def _restamp(self, **stamps: int) -> None:
        self.update(stamps=replace(self.state.stamps, **stamps))

    def _displace(self, position: Position) -> None:
        if position != self.state.position:
            self.update(position=position)
            self.context.publish(Displaced())
