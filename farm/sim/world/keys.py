"""What others are shown of a player's own movement: the keys that it holds, and its position.

See docs/internals/protocol/movement.md, section 2.
"""

from farm.sim.world import body
from farm.sim.world.body import Motion
from farm.sim.world.entities import Player, StampKind
from farm.sim.world.sheets import Vitals, run_rate
from farm.sim.world.state import Shard
from farm.wire.movement import MotionKind, MotionState, MoveToState, UpdateMotion

RELAY_INTERVAL = 1.0
"""How often the position in a MoveToState is passed on to others."""
RUN_KEY = 2

_FORWARD, _BACKWARD, _TURN_LEFT, _STEP_LEFT = 0x45000005, 0x45000006, 0x6500000E, 0x65000010
_BACKWARD_FACTOR, _SIDESTEP_FACTOR, _FASTEST_SIDESTEP, _FASTEST_TURN = -0.65, 1.248, 3.0, 1.5
_CHARGING_A_JUMP = 0x2
"""A bit of `MoveToState.contact` and of `UpdateMotion.flags`. The feet stay where they are."""
_WORD = 0xFFFF


def relay(player: Player, keys: MoveToState, *, autonomous: bool = True) -> None:
    """Show the commands that the client has chosen, at the speeds that its character has."""
    state = _interpreted(keys, run_rate(player.character.sheet, player.character.vitals))
    show(player, state, flags=keys.contact & _CHARGING_A_JUMP, autonomous=autonomous)


def relay_new_rate(player: Player, before: Vitals) -> None:
    """Show the keys again, if the player is on the move and its new vitals have changed its speed."""
    keys, character = player.keys, player.character
    if keys and not player.flight:
        old, new = (
            _interpreted(keys, run_rate(character.sheet, each)) for each in (before, character.vitals)
        )
        if old != new:
            relay(player, keys, autonomous=False)


def show(player: Player, state: MotionState, *, flags: int = 0, autonomous: bool = True) -> None:
    """Show a motion of the player's own."""
    control = player.stamp if autonomous else player.next_stamp
    player.broadcast(
        UpdateMotion(
            guid=player.guid,
            instance=player.instance,
            stamp=player.next_stamp(StampKind.MOVEMENT),
            server_control_stamp=control(StampKind.SERVER_CONTROL),
            autonomous=autonomous,
            kind=MotionKind.STATE,
            flags=flags,
            stance=state.stance or 0,
            state=state,
        )
    )


def relay_position(shard: Shard, player: Player) -> None:
    """Send the player's position to itself and to all who know of it."""
    player.relayed_at = shard.timers.now
    player.broadcast(body.position_update(player))


def echo_position(shard: Shard, player: Player) -> None:
    """Send the player its position. After a MoveToState, others get it only if it is their turn."""
    if player.relays_every_position or shard.timers.now - player.relayed_at >= RELAY_INTERVAL:
        relay_position(shard, player)
    else:
        player.send(body.position_update(player))


def _interpreted(keys: MoveToState, rate: float) -> MotionState:
    running = keys.hold_key == RUN_KEY
    speed = rate if running else 1.0
    forward = sidestep = turn = None
    forward_speed = sidestep_speed = turn_speed = 1.0
    if not keys.contact & _CHARGING_A_JUMP:
        if keys.forward == _FORWARD:
            forward, forward_speed = Motion.RUN if running else Motion.WALK, speed
        elif keys.forward == _BACKWARD:
            forward, forward_speed = Motion.WALK, speed * _BACKWARD_FACTOR
        if keys.sidestep is not None:
            sidestep, sidestep_speed = Motion.SIDESTEP, min(speed * _SIDESTEP_FACTOR, _FASTEST_SIDESTEP)
            sidestep_speed *= -1 if keys.sidestep == _STEP_LEFT else 1
    if keys.turn is not None:
        turn, turn_speed = Motion.TURN, _FASTEST_TURN if running else 1.0
        if keys.turn_speed and keys.turn_speed <= _FASTEST_TURN:
            turn_speed = keys.turn_speed
        turn_speed *= -1 if keys.turn == _TURN_LEFT else 1
    other_command = None if keys.forward in {None, _FORWARD, _BACKWARD} else keys.forward
    return MotionState(
        stance=_low_word(keys.stance),
        forward=forward or _low_word(other_command),
        sidestep=sidestep,
        turn=turn,
        forward_speed=_unless_1(forward_speed),
        sidestep_speed=_unless_1(sidestep_speed),
        turn_speed=_unless_1(turn_speed),
    )


def _low_word(command: int | None) -> int | None:
    return command & _WORD if command else None


def _unless_1(speed: float) -> float | None:
    return None if speed == 1 else speed
