"""The messages that describe an object and show its changes and motions to those who know of it."""

from dataclasses import replace
from enum import IntEnum
from functools import partial
from struct import pack

from farm.sim.world.entities import CREATURE, Character, Player, StampKind, Thing, Visible
from farm.sim.world.sheets import Vitals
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
from farm.wire.object_parts import HIDDEN, IS_PLAYER, Description, Physics, Stamps, StoredMovement
from farm.wire.objects import CreateObject, DeleteObject, SetState, UpdateAppearance
from farm.wire.options import HAS_UI_LAYOUT
from farm.wire.player import NAME, Attributes, Int64Property, IntProperty, PlayerDescription, Vital
from farm.wire.properties import PrivateCurrentVital, PrivateInt, PrivateInt64

_REPORTS_COLLISIONS, _IGNORES_COLLISIONS, _GRAVITY, _EDGE_SLIDE = 0x8, 0x10, 0x400, 0x400000
IN_PORTAL_SPACE = _EDGE_SLIDE | _GRAVITY | _IGNORES_COLLISIONS | HIDDEN
ARRIVED = _EDGE_SLIDE | _GRAVITY | _REPORTS_COLLISIONS

FIXED, ATTACKABLE = 0x4, 0x10
"""Bits of an object's behaviour."""
_UNUSABLE, _ALWAYS_ON_RADAR = 0x1, 4
_HUMAN_CLASS, _HUMAN_ICON = 1, 0x06001037
_ETHEREAL = 0x4
_AT_REST = _GRAVITY | _IGNORES_COLLISIONS | _REPORTS_COLLISIONS | _ETHEREAL
_CURRENT_VITAL_KEYS = (2, 4, 6)
_XP_KEYS = (Int64Property.TOTAL_XP, Int64Property.UNSPENT_XP)
_PATRON = 25

_STANCE_AND_FORWARD, _ONE_GESTURE = 0x3, 1 << 7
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


_STANDING = pack("<BxHIHH", MotionKind.STATE, PEACE_STANCE, _STANCE_AND_FORWARD, PEACE_STANCE, Motion.READY)
_HUMAN_PHYSICS = Physics(
    state=IN_PORTAL_SPACE,
    movement=StoredMovement(data=tuple(_STANDING)),
    motion_table=0x09000001,
    sound_table=0x20000001,
    effect_table=0x34000004,
    setup=0x02000001,
)
_HUMAN = Description(
    name="",
    class_id=_HUMAN_CLASS,
    icon=_HUMAN_ICON,
    item_type=CREATURE,
    behaviour=FIXED | IS_PLAYER | ATTACKABLE,
    item_capacity=102,
    pack_capacity=7,
    usability=_UNUSABLE,
    use_radius=0.5,
    radar_behaviour=_ALWAYS_ON_RADAR,
)


def describe(character: Character) -> PlayerDescription:
    """The character's sheet, with everything that can change filled in."""
    sheet = character.sheet
    flags = sheet.module.flags & ~HAS_UI_LAYOUT | (0 if character.ui_layout is None else HAS_UI_LAYOUT)
    word1, word2 = character.options
    counts = {
        IntProperty.LEVEL: character.level,
        IntProperty.DEATHS: character.deaths,
        IntProperty.ALLEGIANCE_RANK: character.rank,
    }
    return replace(
        sheet,
        ints={**(sheet.ints or {}), **{key: value for key, value in counts.items() if value}},
        int64s={**(sheet.int64s or {}), **dict.fromkeys(_XP_KEYS, character.xp)},
        instance_ids={_PATRON: character.patron.guid} if character.patron else sheet.instance_ids,
        strings={**(sheet.strings or {}), NAME: character.shown_name},
        attributes=_with_vitals(sheet.attributes or Attributes(), character.vitals),
        module=replace(sheet.module, flags=flags, word1=word1, word2=word2),
        ui_layout=character.ui_layout,
    )


def create_object(subject: Visible) -> CreateObject:
    """The message that announces an object as it is now."""
    if isinstance(subject, Thing):
        physics = Physics(state=_AT_REST, position=subject.position)
        return CreateObject(guid=subject.guid, physics=physics, description=subject.description)
    stamps = Stamps(
        instance=subject.instance, **{kind.name.lower(): subject.stamp(kind) for kind in StampKind}
    )
    monarch = subject.character.monarch
    return CreateObject(
        guid=subject.guid,
        physics=replace(_HUMAN_PHYSICS, state=_state(subject), position=subject.position, stamps=stamps),
        description=replace(_HUMAN, name=subject.name, monarch=monarch.guid if monarch else None),
    )


def delete_object(subject: Visible) -> DeleteObject:
    """The message that announces an object's end."""
    return DeleteObject(guid=subject.guid, instance=subject.instance if isinstance(subject, Player) else 0)


def show_state(player: Player) -> None:
    """Say whether the character is in portal space."""
    stamp = player.next_stamp(StampKind.STATE)
    player.broadcast(SetState(guid=player.guid, state=_state(player), instance=player.instance, stamp=stamp))


def show_appearance(player: Player) -> None:
    """Announce a change of looks."""
    stamp = player.next_stamp(StampKind.APPEARANCE)
    player.broadcast(UpdateAppearance(guid=player.guid, instance=player.instance, stamp=stamp))


def show_int(player: Player, key: int, value: int) -> None:
    """Announce a property to the player alone."""
    player.send(PrivateInt(stamp=player.property_stamp(PrivateInt, key), key=key, value=value))


def show_xp(player: Player) -> None:
    """Announce the total and the unspent XP, which are equal since nothing here spends any."""
    for key in _XP_KEYS:
        stamp = player.property_stamp(PrivateInt64, key)
        player.send(PrivateInt64(stamp=stamp, key=key, value=player.character.xp))


def show_vitals(player: Player, before: Vitals | None = None) -> None:
    """Announce each vital that differs from `before`, or else all three."""
    for index, (key, value) in enumerate(zip(_CURRENT_VITAL_KEYS, player.character.vitals, strict=True)):
        if before is None or value != before[index]:
            stamp = player.property_stamp(PrivateCurrentVital, key)
            player.send(PrivateCurrentVital(stamp=stamp, key=key, value=value))


def position_update(player: Player) -> UpdatePosition:
    """The message that gives the player's place, under the next position stamp."""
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
        stamp=player.next_stamp(StampKind.POSITION),
        teleport_stamp=player.stamp(StampKind.TELEPORT),
        force_stamp=player.stamp(StampKind.FORCE_POSITION),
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
            stamp=player.next_stamp(StampKind.MOVEMENT),
            server_control_stamp=player.stamp(StampKind.SERVER_CONTROL),
            autonomous=1,
            kind=MotionKind.STATE,
            stance=stance or 0,
            state=MotionState(stance=stance, forward=forward, sidestep=sidestep, turn=turn),
        )
    )


def _state(player: Player) -> int:
    return IN_PORTAL_SPACE if player.in_portal_space else ARRIVED


def _with_vitals(attributes: Attributes, vitals: Vitals) -> Attributes:
    def filled(vital: Vital | None, current: int) -> Vital:
        return replace(vital, current=current) if vital else Vital(current=current)

    return replace(
        attributes,
        health=filled(attributes.health, vitals.health),
        stamina=filled(attributes.stamina, vitals.stamina),
        mana=filled(attributes.mana, vitals.mana),
    )


def _order(player: Player) -> partial[UpdateMotion]:
    """A motion that the server commands, with the next stamps filled in."""
    return partial(
        UpdateMotion,
        guid=player.guid,
        instance=player.instance,
        stamp=player.next_stamp(StampKind.MOVEMENT),
        server_control_stamp=player.next_stamp(StampKind.SERVER_CONTROL),
    )
