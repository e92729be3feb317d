"""Positions and motion, as the server orders and the client reports them."""

from enum import IntEnum
from typing import Annotated

from farm.wire.codecs import F32, U8, U16, U32, Guid, Vector
from farm.wire.layout import Aligned, CountedBy, If, Unless, When
from farm.wire.message import GameAction, Queue, ServerMessage
from farm.wire.objects import ObjectMessage
from farm.wire.position import Position
from farm.wire.record import Record

ON_THE_GROUND = 0x04
PEACE_STANCE = 0x3D
LOG_OFF_GESTURE = 0x011E


class PlayerTeleport(ServerMessage, code=0xF751, queue=Queue.SMARTBOX, aligned=True):
    """The own character enters portal space, and stays there until it sends LoginComplete."""

    stamp: U16


class UpdatePosition(ObjectMessage, code=0xF748):
    """For the own character it is an order if it has a newer teleport or force stamp, else an echo."""

    flags: U32 = ON_THE_GROUND
    cell: U32
    origin: Vector
    w: Annotated[F32, Unless("flags", 0x08)] = 0.0
    x: Annotated[F32, Unless("flags", 0x10)] = 0.0
    y: Annotated[F32, Unless("flags", 0x20)] = 0.0
    z: Annotated[F32, Unless("flags", 0x40)] = 0.0
    velocity: Annotated[Vector | None, When("flags", 0x01)] = None
    placement: Annotated[U32 | None, When("flags", 0x02)] = None
    instance: U16
    stamp: U16
    teleport_stamp: U16
    force_stamp: U16

    @property
    def position(self) -> Position:
        return Position.of(cell=self.cell, origin=self.origin, facing=(self.w, self.x, self.y, self.z))


def is_a_near_step(update: bytes, cell: int, stamp: int) -> bool:
    """Whether an encoded `UpdatePosition` has the upper half of this cell, and that of this stamp."""
    return int.from_bytes(update[14:16], "little") == cell >> 16 and update[-5] == stamp >> 8


class UpdateVelocity(ObjectMessage, code=0xF74E):
    """A jump or a missile's flight."""

    velocity: Vector
    spin: Vector
    instance: U16
    stamp: U16


class Gesture(Record):
    """A motion that plays once."""

    command: U16
    stamp: U16
    speed: F32 = 1.0


class MotionState(Record, aligned=True):
    """What an object is doing. Commands are the low 16 bits of their full numbers."""

    flags: U32 = 0
    stance: Annotated[U16 | None, When("flags", 0x01)] = None
    forward: Annotated[U16 | None, When("flags", 0x02)] = None
    sidestep: Annotated[U16 | None, When("flags", 0x08)] = None
    turn: Annotated[U16 | None, When("flags", 0x20)] = None
    forward_speed: Annotated[F32 | None, When("flags", 0x04)] = None
    sidestep_speed: Annotated[F32 | None, When("flags", 0x10)] = None
    turn_speed: Annotated[F32 | None, When("flags", 0x40)] = None
    gestures: Annotated[tuple[Gesture, ...], CountedBy("flags", lambda flags: flags >> 7)] = ()


class Walk(Record):
    """An order to go somewhere. The server does not move a player; the client has to."""

    cell: U32
    origin: Vector
    options: U32 = 0
    stopping_distance: F32
    minimum_distance: F32 = 0.0
    give_up_distance: F32 = 0.0
    speed: F32 = 1.0
    run_threshold: F32 = 0.0
    heading: F32 = 0.0
    run_rate: F32 = 1.0


class Turn(Record):
    """An order to turn."""

    options: U32 = 0
    speed: F32 = 1.0
    heading: F32 = 0.0


class MotionKind(IntEnum):
    """Which fields an `UpdateMotion` has."""

    STATE = 0
    GO_TO_OBJECT = 6
    GO_TO_POSITION = 7
    TURN_TO_OBJECT = 8
    TURN_TO_HEADING = 9


def _for(*kinds: MotionKind) -> If:
    return If("kind", lambda kind: kind in kinds)


class UpdateMotion(ObjectMessage, code=0xF74C):
    """An object begins a motion, or is ordered to."""

    instance: U16
    stamp: U16
    server_control_stamp: U16
    autonomous: Aligned[U8] = 0
    kind: U8
    flags: U8 = 0
    stance: U16 = PEACE_STANCE
    state: Annotated[MotionState | None, _for(MotionKind.STATE)] = None
    stuck_to: Annotated[Guid | None, _for(MotionKind.STATE), When("flags", 0x1)] = None
    target: Annotated[Guid | None, _for(MotionKind.GO_TO_OBJECT, MotionKind.TURN_TO_OBJECT)] = None
    walk: Annotated[Walk | None, _for(MotionKind.GO_TO_OBJECT, MotionKind.GO_TO_POSITION)] = None
    target_heading: Annotated[F32 | None, _for(MotionKind.TURN_TO_OBJECT)] = None
    turn: Annotated[Turn | None, _for(MotionKind.TURN_TO_OBJECT, MotionKind.TURN_TO_HEADING)] = None


class ReportStamps(Record):
    """The latest stamps from the server, repeated in each report. ACE checks none of them."""

    instance: U16 = 0
    server_control: U16 = 0
    teleport: U16 = 0
    force_position: U16 = 0


class AutonomousPosition(GameAction, code=0xF753, aligned=True):
    """Where the character has moved itself to."""

    position: Position
    stamps: ReportStamps
    on_the_ground: U8 = 1


class MoveToState(GameAction, code=0xF61C, aligned=True):
    """The keys that the player holds. It cancels any approach that the server is waiting for."""

    flags: U32 = 0
    hold_key: Annotated[U32 | None, When("flags", 0x001)] = None
    stance: Annotated[U32 | None, When("flags", 0x002)] = None
    forward: Annotated[U32 | None, When("flags", 0x004)] = None
    forward_hold_key: Annotated[U32 | None, When("flags", 0x008)] = None
    forward_speed: Annotated[F32 | None, When("flags", 0x010)] = None
    sidestep: Annotated[U32 | None, When("flags", 0x020)] = None
    sidestep_hold_key: Annotated[U32 | None, When("flags", 0x040)] = None
    sidestep_speed: Annotated[F32 | None, When("flags", 0x080)] = None
    turn: Annotated[U32 | None, When("flags", 0x100)] = None
    turn_hold_key: Annotated[U32 | None, When("flags", 0x200)] = None
    turn_speed: Annotated[F32 | None, When("flags", 0x400)] = None
    gestures: Annotated[tuple[Gesture, ...], CountedBy("flags", lambda flags: flags >> 11)] = ()
    position: Position
    stamps: ReportStamps
    contact: U8 = 1


class Jump(GameAction, code=0xF61B):
    """A take-off, with a power from 0 to 1 and a velocity to the right, forwards and up."""

    power: F32
    velocity: Vector
    position: Position
    stamps: ReportStamps
