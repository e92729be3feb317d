"""The objects round the character. See docs/internals/protocol/world.md, section 3."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import lru_cache
from math import inf, isfinite
from types import MappingProxyType
from typing import NamedTuple, cast

from farm.model import views
from farm.model.commands.world import Look
from farm.model.names import same_name
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Note, Signal
from farm.runtime.world.character import CharacterState
from farm.runtime.world.geography import (
    Landblock,
    are_neighbours,
    distance,
    is_finite,
    landblock,
    place_of,
)
from farm.runtime.world.position import Displaced, PositionState, Stepped, is_newer
from farm.runtime.world.vitals import VitalsState
from farm.wire.buffer import Direction, MalformedError
from farm.wire.message import decode
from farm.wire.movement import UpdateMotion, UpdatePosition, is_a_near_step
from farm.wire.object_parts import IS_PLAYER
from farm.wire.objects import CreateObject, DeleteObject, HoldObject, PickUpObject, SetState, UpdateObject
from farm.wire.player import IntProperty
from farm.wire.position import Position
from farm.wire.properties import PublicInstanceId, PublicInt

FORGET_AFTER = 25.0
MAX_OBJECTS = 4096
"""Beyond this, one that is out of range makes room, or else the one announced longest ago."""

DEFAULT_USE_RADIUS = 0.6
CREATURE = 0x10
"""An item type."""
KILLER_BITS = 0x20 | 0x200000 | 0x2000000
"""Of a player's behaviour: a player killer, one who is free to attack anybody, and PK Lite."""

_LANDBLOCK_BITS = 0xFFFF0000
_IS_ATTACKABLE = 0x10
_IS_DOOR = 0x1000
_MONARCH = 26
_BEHAVIOUR_BY_KILLER_STATUS = {0x4: 0x20, 0x20: 0x200000, 0x40: 0x2000000}
# Bits of the physics state.
_PASSABLE = 0x4
_REPORTS_COLLISIONS = 0x8
# A door's forward commands.
_OPENING = 0x0B
_CLOSING = 0x0C
# The first bit that matches names the kind, and behaviour goes before item type.
_KIND_BY_BEHAVIOUR: dict[int, views.NearbyKind] = {
    IS_PLAYER: "player",
    0x200: "vendor",
    _IS_DOOR: "door",
    0x2000: "corpse",
    0x4000: "lifestone",
    0x40000: "portal",
}
_KIND_BY_ITEM_TYPE: dict[int, views.NearbyKind] = {
    CREATURE: "creature",
    0x200: "container",
    0x10000: "portal",
    0x10000000: "lifestone",
}


def with_killer_status(behaviour: int, status: int) -> int:
    """A player's behaviour after the server has changed its int 134."""
    return behaviour & ~KILLER_BITS | _BEHAVIOUR_BY_KILLER_STATUS.get(status, 0)


@lru_cache(maxsize=256)
def _kind(behaviour: int, item_type: int) -> views.NearbyKind:
    kinds = [kind for bit, kind in _KIND_BY_BEHAVIOUR.items() if behaviour & bit]
    kinds += [kind for bit, kind in _KIND_BY_ITEM_TYPE.items() if item_type & bit]
    return kinds[0] if kinds else "item"


class NearbyObject(NamedTuple):
    """Something that has a place in the world. `stamp` is that of its position."""

    guid: int
    name: str
    item_type: int
    behaviour: int
    position: Position
    instance: int = 0
    stamp: int = 0
    teleport_stamp: int = 0
    class_id: int = 0
    use_radius: float = DEFAULT_USE_RADIUS
    """Between the edges of the two bodies. A portal's can be negative."""
    physics_state: int = 0
    """As it was announced. Only a door's is kept up to date."""
    pet_owner: int = 0
    radar_colour: int = 0

    @property
    def is_closed_door(self) -> bool:
        """Whether it is a door that is shut, or is swinging shut."""
        return bool(self.behaviour & _IS_DOOR) and not self.physics_state & _PASSABLE

    @property
    def fires_on_touch(self) -> bool:
        """Whether it is a portal that takes whoever runs into it. The others have to be used."""
        return self.kind == "portal" and bool(self.physics_state & _REPORTS_COLLISIONS)

    @property
    def is_creature(self) -> bool:
        """Players, pets and NPCs are too."""
        return bool(self.item_type & CREATURE)

    @property
    def is_attackable(self) -> bool:
        """By the server's word. `check_harm` says whether the farm may."""
        return bool(self.behaviour & _IS_ATTACKABLE)

    @property
    def is_player(self) -> bool:
        return bool(self.behaviour & IS_PLAYER)

    @property
    def kind(self) -> views.NearbyKind:
        return _kind(self.behaviour, self.item_type)

    def outdates(self, instance: int, stamp: int) -> bool:
        """Whether an update with these stamps is to be dropped."""
        return is_newer(self.stamp, stamp) if instance == self.instance else is_newer(self.instance, instance)

    def moved_by(self, message: UpdatePosition) -> "NearbyObject":
        """Itself, if the update is to be dropped."""
        instance, stamp = message.instance, message.stamp
        if self.outdates(instance, stamp) or not is_finite(position := message.position):
            return self
        # `_replace` would take twice as long.
        moved = (position, instance, stamp, message.teleport_stamp)
        return tuple.__new__(NearbyObject, self[:4] + moved + self[8:])

    def after_step(self, data: bytes) -> "NearbyObject":
        """As `moved_by`, for a message that `Nearby` has kept."""
        try:
            return self.moved_by(cast("UpdatePosition", decode(data, Direction.TO_CLIENT)))
        except MalformedError:
            return self


class _WithSteps(Mapping[int, NearbyObject]):
    """Objects whose latest steps are decoded when they are looked at, as most snapshots never are."""

    def __init__(self, objects: Mapping[int, NearbyObject], steps: Mapping[int, bytes]) -> None:
        self._objects, self._steps = dict(objects), dict(steps)

    def __getitem__(self, guid: int) -> NearbyObject:
        known, step = self._objects[guid], self._steps.get(guid)
        return known.after_step(step) if step else known

    def __iter__(self) -> Iterator[int]:
        return iter(self._objects)

    def __len__(self) -> int:
        return len(self._objects)


class NearbyState(State):
    """The objects nearby, by guid. Neither the own character nor anyone's possessions are among them."""

    objects: Mapping[int, NearbyObject] = field(default_factory=lambda: MappingProxyType({}))

    def player(self, name: str) -> NearbyObject | None:
        players = (each for each in self.objects.values() if each.is_player)
        return next((player for player in players if same_name(player.name, name)), None)


class PlayerSeen(Note):
    """Another player has come into view."""

    guid: int
    name: str


class DoorMoved(Signal):
    """A door in view has begun to open or to close."""

    guid: int
    opened: bool


class Nearby(Owner[NearbyState]):
    """Follows the objects in view.

    Its table is mutable, since a crowd changes it many times for each time that it is read.
    """

    wakes_planner = False

    def clear(self) -> None:
        self._objects: dict[int, NearbyObject] = {}
        self._steps: dict[int, bytes] = {}
        """Of some of those, the latest `UpdatePosition`, not yet decoded."""
        self._forget_at: OrderedDict[int, float] = OrderedDict()
        """Those out of range, soonest first."""
        self._monarchs: dict[int, int] = {}
        """Of the players in view and of the own character, or 0."""
        self._centre: Landblock | None = None
        self._copied_at = self.revision
        self.context.put_off_step = self._put_off

    @property
    def deadline(self) -> float:
        return next(iter(self._forget_at.values())) if self._forget_at else inf

    def on_deadline(self) -> None:
        while self.deadline <= self.context.now:
            self._forget(next(iter(self._forget_at)))

    def snapshot(self) -> NearbyState:
        if self._copied_at != self.revision:
            if self.context.changes_due_at < inf:
                self._take_steps()
            objects, steps = self._objects, self._steps
            copy = _WithSteps(objects, steps) if steps else MappingProxyType(dict(objects))
            self.state, self._copied_at = NearbyState(copy), self.revision
        return self.state

    def _put_off(self, guid: int, data: bytes) -> bool:
        """Return whether an `UpdatePosition` can stay undecoded, which saves a third of a crowd's cost.

        That is a step within a landblock, while no duty looks on. The next takes its place.
        """
        if self.context.changes_due_at < inf:
            return False
        if (known := self._objects.get(guid)) is None:
            return True
        # Stamps wrap. Against one that was left far behind, every later step would count as older.
        if not is_a_near_step(data, known.position.cell, known.stamp):
            return False
        self._steps[guid] = data
        self.changed(quietly=True)
        return True

    def _known(self, guid: int) -> NearbyObject | None:
        if step := self._steps.pop(guid, None):
            self._objects[guid] = self._objects[guid].after_step(step)
        return self._objects.get(guid)

    def _take_steps(self) -> None:
        for guid in list(self._steps):
            self._known(guid)

    def reset(self) -> None:
        if self._objects:
            self.changed(quietly=True)
        self.state = self.empty
        self.clear()

    @handles(CreateObject, UpdateObject)
    def _announced(self, message: CreateObject) -> None:
        guid, what = message.guid, message.description
        position, stamps = message.physics.position, message.physics.stamps
        known = self._known(guid)
        if guid == self.context.guid:
            self._monarchs[guid] = what.monarch or 0
        if guid == self.context.guid or (known and is_newer(known.instance, than=stamps.instance)):
            return
        if what.container or what.wielder or position is None or not is_finite(position):
            self._forget(guid)
            return
        if known is None and len(self._objects) >= MAX_OBJECTS:
            self._forget(next(iter(self._forget_at or self._objects)))
        seen = NearbyObject(
            guid,
            what.name,
            what.item_type,
            what.behaviour,
            position,
            stamps.instance,
            stamps.position,
            stamps.teleport,
            what.class_id,
            what.use_radius
            if what.use_radius is not None and isfinite(what.use_radius)
            else DEFAULT_USE_RADIUS,
            message.physics.state,
            what.pet_owner or 0,
            what.radar_colour or 0,
        )
        self._store(seen)
        if seen.behaviour & _IS_DOOR:
            self.context.watched.add(guid)
        if seen.is_player:
            self._monarchs[guid] = what.monarch or 0
            if known is None or known.instance != seen.instance:
                self.context.publish(PlayerSeen(guid, seen.name))

    @handles(PublicInstanceId)
    def _monarch_changed(self, update: PublicInstanceId) -> None:
        if update.key == _MONARCH and update.guid in self._monarchs:
            self._monarchs[update.guid] = update.value

    @handles(UpdatePosition)
    def _moved(self, message: UpdatePosition) -> None:
        known = self._known(message.guid)
        if known is None or (seen := known.moved_by(message)) is known:
            return
        if seen.stamp == known.stamp or (seen.position.cell ^ known.position.cell) & _LANDBLOCK_BITS:
            self._store(seen)
        else:
            # The commonest message of all: a step within one landblock.
            self._objects[seen.guid] = seen
            self.changed(quietly=True)

    @handles(UpdateMotion, watched=True)
    def _motion_changed(self, message: UpdateMotion) -> None:
        """A closing door's SetState comes only after its animation."""
        if message.state and message.state.forward in {_OPENING, _CLOSING}:
            self._swing(message.guid, opens=message.state.forward == _OPENING)

    @handles(SetState, watched=True)
    def _state_changed(self, message: SetState) -> None:
        """A door that was announced while it was closing has had its motion already."""
        self._swing(message.guid, opens=bool(message.state & _PASSABLE))

    def _swing(self, guid: int, *, opens: bool) -> None:
        door = self._known(guid)
        if door and door.behaviour & _IS_DOOR and door.is_closed_door == opens:
            self._store(door._replace(physics_state=door.physics_state ^ _PASSABLE))
            self.context.publish(DoorMoved(guid, opens))

    @handles(PublicInt)
    def _int_changed(self, update: PublicInt) -> None:
        if update.key == IntProperty.KILLER_STATUS and (known := self._known(update.guid)):
            self._store(known._replace(behaviour=with_killer_status(known.behaviour, update.value)))

    @handles(DeleteObject)
    def _deleted(self, message: DeleteObject) -> None:
        known = self._known(message.guid)
        if known and not is_newer(known.instance, than=message.instance):
            self._forget(message.guid)

    @handles(PickUpObject)
    def _picked_up(self, message: PickUpObject) -> None:
        known = self._known(message.guid)
        if known and not known.outdates(message.instance, message.stamp):
            self._forget(message.guid)

    @handles(HoldObject)
    def _held(self, message: HoldObject) -> None:
        known = self._known(message.item)
        if known and not is_newer(known.stamp, than=message.item_position_stamp):
            self._forget(message.item)

    @handles(Displaced, Stepped)
    def _recentre(self, _: Displaced | Stepped) -> None:
        position = self.context.state(PositionState).position
        if position and landblock(position) != self._centre:
            self._centre = landblock(position)
            for each in self._objects.values():
                self._check_range(each)

    def _store(self, seen: NearbyObject) -> None:
        if self._objects.get(seen.guid) != seen:
            self._objects[seen.guid] = seen
            self.changed(quietly=True)
            self._check_range(seen)

    def _check_range(self, seen: NearbyObject) -> None:
        if self._centre is None or are_neighbours(self._centre, landblock(seen.position)):
            self._forget_at.pop(seen.guid, None)
        else:
            self._forget_at.setdefault(seen.guid, self.context.now + FORGET_AFTER)

    def _forget(self, guid: int) -> None:
        self._forget_at.pop(guid, None)
        self._steps.pop(guid, None)
        if known := self._objects.pop(guid, None):
            self._monarchs.pop(guid, None)
            self.changed(quietly=True)
            if known.behaviour & _IS_DOOR:
                self.context.watched.discard(guid)

    @handles(Look)
    def _look(self, _: Look) -> None:
        character, vitals = self.context.state(CharacterState), self.context.state(VitalsState)
        here = self.context.state(PositionState).position
        self._take_steps()
        ranged = sorted((distance(here, each.position), each) for each in self._objects.values() if here)
        monarch = self._monarchs.get(self.context.guid)
        allies = {guid for guid, theirs in self._monarchs.items() if monarch and theirs == monarch}
        nearby = [
            views.Nearby(
                guid=each.guid,
                name=each.name,
                kind=each.kind,
                distance=round(metres, 1),
                allied=each.guid in allies,
            )
            for metres, each in ranged
        ]
        self.context.defer().done(
            f"{len(nearby)} nearby",
            level=character.level,
            xp=character.total_xp,
            deaths=vitals.deaths,
            vitals=vitals.view,
            place=place_of(here),
            nearby=nearby,
        )
