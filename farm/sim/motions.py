"""The messages that show where a character is and how it moves, to it and to those who know of it."""

from enum import IntEnum
from functools import partial

from farm.sim.world import Player, Stamp, Visible
from farm.wire.movement import (
    ON_THE_GROUND,
    PEACE_STANCE,
    Gesture,
    MotionKind,
    MotionState,
    MoveToState,
    Turn,
    UpdateMotion,
    UpdatePosition,
    Walk,
)

_ONE_GESTURE = 1 << 7
_ABSENT_FROM_FACING = (0x08, 0x10, 0x20, 0x40)
_TURN_OPTIONS, _WALK_OPTIONS = 0x1EE0F, 0x1EE1F
_NEVER_GIVE_UP = 3.4028234663852886e38
_RUN_THRESHOLD = 15.0
_RUN_KEY = 2
_WORD = 0xFFFF


class Motion(IntEnum):
    """The low 16 bits of a motion command."""

    READY = 0x0003
    WALK = 0x0005
    RUN = 0x0007
    DEAD = 0x0011
    BOW = 0x007D
    KNEEL = 0x0092
    LOG_OFF = 0x011E
    HOUSE_RECALL = 0x013A
    LIFESTONE_RECALL = 0x0153
    MARKETPLACE_RECALL = 0x0166
    HOMETOWN_RECALL = 0x0171


def position_update(player: Player) -> UpdatePosition:
    """The player's place, under the next position stamp."""
    place = player.position
    w, x, y, z = place.facing
    absent = sum(flag for flag, part in zip(_ABSENT_FROM_FACING, place.facing, strict=True) if not part)
    return UpdatePosition(
        guid=player.guid,
        flags=ON_THE_GROUND | absent,
        cell=place.cell,
        origin=place.origin,
        w=w,
        x=x,
        y=y,
        z=z,
        instance=player.instance,
        stamp=player.next_stamp(Stamp.POSITION),
        teleport_stamp=player.stamp(Stamp.TELEPORT),
        force_stamp=player.stamp(Stamp.FORCE_POSITION),
    )


def show_gesture(player: Player, motion: Motion) -> None:
    """Play a motion once."""
    gesture = Gesture(command=motion, stamp=player.count(Gesture) + 1 & _WORD)
    state = MotionState(flags=_ONE_GESTURE, stance=PEACE_STANCE, forward=Motion.READY, gestures=(gesture,))
    player.broadcast(_order(player)(kind=MotionKind.STATE, state=state))


def show_pose(player: Player, motion: Motion) -> None:
    """Begin a motion that lasts until the next."""
    state = MotionState(stance=PEACE_STANCE, forward=motion)
    player.broadcast(_order(player)(kind=MotionKind.STATE, state=state))


def order_turn(player: Player, target: Visible) -> None:
    """Tell the player to face an object."""
    turn = Turn(options=_TURN_OPTIONS)
    player.broadcast(
        _order(player)(kind=MotionKind.TURN_TO_OBJECT, target=target.guid, target_heading=0.0, turn=turn)
    )


def order_walk(player: Player, target: Visible, radius: float) -> None:
    """Tell the player to go to an object."""
    walk = Walk(
        cell=target.position.cell,
        origin=target.position.origin,
        options=_WALK_OPTIONS,
        stopping_distance=radius,
        give_up_distance=_NEVER_GIVE_UP,
        run_threshold=_RUN_THRESHOLD,
    )
    player.broadcast(_order(player)(kind=MotionKind.GO_TO_OBJECT, target=target.guid, walk=walk))


def relay(player: Player, keys: MoveToState) -> None:
    """Show the commands that the client has chosen itself."""
    stance, forward, sidestep, turn = (
        command and command & _WORD for command in (keys.stance, keys.forward, keys.sidestep, keys.turn)
    )
    if forward == Motion.WALK and keys.hold_key == _RUN_KEY:
        forward = Motion.RUN
    player.broadcast(
        UpdateMotion(
            guid=player.guid,
            instance=player.instance,
            stamp=player.next_stamp(Stamp.MOVEMENT),
            server_control_stamp=player.stamp(Stamp.SERVER_CONTROL),
            autonomous=1,
            kind=MotionKind.STATE,
            stance=stance or 0,
            state=MotionState(stance=stance, forward=forward, sidestep=sidestep, turn=turn),
        )
    )


def _order(player: Player) -> partial[UpdateMotion]:
    """A motion that the server commands, with the next stamps filled in."""
    return partial(
        UpdateMotion,
        guid=player.guid,
        instance=player.instance,
        stamp=player.next_stamp(Stamp.MOVEMENT),
        server_control_stamp=player.next_stamp(Stamp.SERVER_CONTROL),
    )
