"""The messages that describe a character and show what it does. Only its own client gets them."""

from dataclasses import replace
from enum import IntEnum

from farm.sim.world import Character, Player, Vitals
from farm.wire.movement import PEACE_STANCE, Gesture, MotionKind, MotionState, UpdateMotion
from farm.wire.object_parts import HIDDEN, Description, Physics, Stamps, StoredMovement
from farm.wire.objects import CreateObject, SetState, UpdateAppearance
from farm.wire.options import HAS_UI_LAYOUT
from farm.wire.player import NAME, Attributes, IntProperty, PlayerDescription, Vital
from farm.wire.properties import PrivateCurrentVital, PrivateInt

_REPORTS_COLLISIONS, _IGNORES_COLLISIONS, _GRAVITY, _EDGE_SLIDE = 0x8, 0x10, 0x400, 0x400000
IN_PORTAL_SPACE = _EDGE_SLIDE | _GRAVITY | _IGNORES_COLLISIONS | HIDDEN
ARRIVED = _EDGE_SLIDE | _GRAVITY | _REPORTS_COLLISIONS

_READY = 0x03
_ONE_GESTURE = 1 << 7
_CURRENT_VITAL_KEYS = (2, 4, 6)
_BYTE, _WORD = 0xFF, 0xFFFF

_HUMAN_PHYSICS = Physics(
    state=IN_PORTAL_SPACE,
    movement=StoredMovement(data=(0, 0, PEACE_STANCE, 0, 3, 0, 0, 0, PEACE_STANCE, 0, _READY, 0)),
    motion_table=0x09000001,
    sound_table=0x20000001,
    effect_table=0x34000004,
    setup=0x02000001,
)
_HUMAN = Description(
    name="",
    class_id=1,
    icon=0x06001037,
    item_type=0x10,
    behaviour=0x1C,
    item_capacity=102,
    pack_capacity=7,
    usability=1,
    use_radius=0.5,
    radar_behaviour=4,
)


class Motion(IntEnum):
    """The gestures that the server makes a character perform."""

    BOW = 0x007D
    LOG_OFF = 0x011E


def describe(character: Character) -> PlayerDescription:
    """The character's sheet, with everything that can change filled in."""
    sheet = character.sheet
    flags = sheet.module.flags & ~HAS_UI_LAYOUT | (0 if character.ui_layout is None else HAS_UI_LAYOUT)
    word1, word2 = character.options
    return replace(
        sheet,
        ints={**(sheet.ints or {}), IntProperty.LEVEL: character.level},
        strings={**(sheet.strings or {}), NAME: character.shown_name},
        attributes=_with_vitals(sheet.attributes or Attributes(), character.vitals),
        module=replace(sheet.module, flags=flags, word1=word1, word2=word2),
        ui_layout=character.ui_layout,
    )


def create_object(player: Player) -> CreateObject:
    """The character as it is announced at entry: hidden, in portal space."""
    stamps = Stamps(instance=_instance(player))
    return CreateObject(
        guid=player.guid,
        physics=replace(_HUMAN_PHYSICS, position=player.character.position, stamps=stamps),
        description=replace(_HUMAN, name=player.name),
    )


def show_state(player: Player) -> None:
    """Say whether the character is in portal space."""
    state = IN_PORTAL_SPACE if player.in_portal_space else ARRIVED
    stamp = player.count(SetState) & _WORD
    player.send(SetState(guid=player.guid, state=state, instance=_instance(player), stamp=stamp))


def show_appearance(player: Player) -> None:
    """Announce a change of looks."""
    stamp = player.count(UpdateAppearance) & _WORD
    player.send(UpdateAppearance(guid=player.guid, instance=_instance(player), stamp=stamp))


def show_motion(player: Player, motion: Motion) -> None:
    """Play a gesture once."""
    stamp = player.count(UpdateMotion)
    gesture = Gesture(command=motion, stamp=stamp + 1 & _WORD)
    player.send(
        UpdateMotion(
            guid=player.guid,
            instance=_instance(player),
            stamp=stamp & _WORD,
            server_control_stamp=stamp & _WORD,
            kind=MotionKind.STATE,
            state=MotionState(flags=_ONE_GESTURE, stance=PEACE_STANCE, forward=_READY, gestures=(gesture,)),
        )
    )


def show_level(player: Player) -> None:
    """Announce the character's new level."""
    stamp = player.count((PrivateInt, IntProperty.LEVEL)) - 1 & _BYTE
    player.send(PrivateInt(stamp=stamp, key=IntProperty.LEVEL, value=player.character.level))


def show_vitals(player: Player, before: Vitals) -> None:
    """Announce each vital that has changed."""
    for key, old, new in zip(_CURRENT_VITAL_KEYS, before, player.character.vitals, strict=True):
        if new != old:
            stamp = player.count((PrivateCurrentVital, key)) - 1 & _BYTE
            player.send(PrivateCurrentVital(stamp=stamp, key=key, value=new))


def _instance(player: Player) -> int:
    return player.character.logins & _WORD


def _with_vitals(attributes: Attributes, vitals: Vitals) -> Attributes:
    def filled(vital: Vital | None, current: int) -> Vital:
        return replace(vital, current=current) if vital else Vital(current=current)

    return replace(
        attributes,
        health=filled(attributes.health, vitals.health),
        stamina=filled(attributes.stamina, vitals.stamina),
        mana=filled(attributes.mana, vitals.mana),
    )
