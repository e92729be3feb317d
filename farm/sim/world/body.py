"""The messages that describe an object and show its changes and motions to those who know of it."""

from dataclasses import replace
from enum import IntEnum
from functools import partial
from struct import pack

from farm.sim.world import enchantments, possessions, skills
from farm.sim.world.catalogue import MISSILE_HAND, SHIELD_HAND
from farm.sim.world.entities import CREATURE, Character, Item, Player, StampKind, Thing, Visible
from farm.sim.world.fixtures import Portal
from farm.sim.world.sheets import Vitals, run_rate
from farm.wire.magic import CombatMode
from farm.wire.message import ServerMessage
from farm.wire.movement import (
    ON_THE_GROUND,
    PEACE_STANCE,
    Gesture,
    MotionKind,
    MotionState,
    Turn,
    UpdateMotion,
    UpdatePosition,
    Walk,
)
from farm.wire.object_parts import HIDDEN, IS_PLAYER, Description, Physics, Stamps, StoredMovement
from farm.wire.objects import CreateObject, DeleteObject, PlaySound, SetState, UpdateAppearance
from farm.wire.options import HAS_UI_LAYOUT
from farm.wire.player import (
    NAME,
    Attributes,
    EquippedItem,
    Int64Property,
    IntProperty,
    PackContents,
    PackedItem,
    PlayerDescription,
    Vital,
)
from farm.wire.position import Position
from farm.wire.properties import (
    PrivateAttribute,
    PrivateCurrentVital,
    PrivateInt,
    PrivateInt64,
    PrivateSkill,
    PrivateVital,
)

ETHEREAL, REPORTS_COLLISIONS, IGNORES_COLLISIONS, GRAVITY, EDGE_SLIDE = 0x4, 0x8, 0x10, 0x400, 0x400000
"""Bits of an object's physics state."""
IN_PORTAL_SPACE = EDGE_SLIDE | GRAVITY | IGNORES_COLLISIONS | HIDDEN
ARRIVED = EDGE_SLIDE | GRAVITY | REPORTS_COLLISIONS
AT_REST = Physics(state=GRAVITY | IGNORES_COLLISIONS | REPORTS_COLLISIONS | ETHEREAL)

FIXED, ATTACKABLE = 0x4, 0x10
"""Bits of an object's behaviour."""
UNARMED_STANCE = 0x3C
_UNUSABLE, _ALWAYS_ON_RADAR = 0x1, 4
_HUMAN_CLASS, _HUMAN_ICON = 1, 0x06001037
_CURRENT_VITAL_KEYS = {"health": 2, "stamina": 4, "mana": 6}
_KILLER_BEHAVIOUR = {0x4: 0x20, 0x40: 0x2000000}
_STANCES = {
    CombatMode.PEACE: PEACE_STANCE,
    CombatMode.MELEE: 0x3E,
    CombatMode.MISSILE: 0x3F,
    CombatMode.MAGIC: 0x49,
}
_RIGHT_HAND, _ATTACHMENTS = 1, {MISSILE_HAND: 2, SHIELD_HAND: 3}
_PATRON = 25

_STANCE_AND_FORWARD, _ONE_GESTURE = 0x3, 1 << 7
_ABSENT_FROM_FACING = (0x08, 0x10, 0x20, 0x40)
_TURN_OPTIONS, _WALK_OPTIONS, _WALK_TO_PLACE_OPTIONS = 0x1EE0F, 0x1EE1F, 0x1EE0F
_NEVER_GIVE_UP = 3.4028234663852886e38
_RUN_THRESHOLD = 15.0
_CHASE_OPTIONS, _CHASE_DISTANCE, _SPEED_AT_RATE_1 = 0x1EFFF, 0.6, 4.0
_STICKS_TO_TARGET, _SWINGING_TURN_SPEED = 0x1, 2.25
_REPORTS_TO_LOSE_CONTACT = 2
_WORD = 0xFFFF


class Motion(IntEnum):
    """The low 16 bits of a motion command."""

    READY = 0x0003
    WALK = 0x0005
    RUN = 0x0007
    OPEN = 0x000B
    CLOSED = 0x000C
    TURN = 0x000D
    SIDESTEP = 0x000F
    DEAD = 0x0011
    RELOAD = 0x0016
    PICK_UP = 0x0018
    DRINK = 0x001B
    READ = 0x001C
    AIM = 0x001E
    CAST = 0x002C
    ATTUNE = 0x0057
    THRUST = 0x0058
    SLASH = 0x005C
    CLAW = 0x0062
    WINDUP = 0x0070
    BOW = 0x007D
    KNEEL = 0x0092
    HEAL_SELF = 0x010E
    HEAL_OTHER = 0x010F
    LOG_OFF = 0x011E
    HOUSE_RECALL = 0x013A
    LIFESTONE_RECALL = 0x0153
    MARKETPLACE_RECALL = 0x0166
    HOMETOWN_RECALL = 0x0171


def stored_pose(motion: Motion) -> StoredMovement:
    """A lasting motion, as the announcement of an object gives it."""
    data = pack("<BxHIHH", MotionKind.STATE, PEACE_STANCE, _STANCE_AND_FORWARD, PEACE_STANCE, motion)
    return StoredMovement(data=tuple(data))


_HUMAN_PHYSICS = Physics(
    state=IN_PORTAL_SPACE,
    movement=stored_pose(Motion.READY),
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
    pack_capacity=7,
    usability=_UNUSABLE,
    use_radius=0.5,
    radar_behaviour=_ALWAYS_ON_RADAR,
)


def describe(character: Character) -> PlayerDescription:
    """The character's sheet, with everything that can change filled in."""
    sheet = (
        enchantments.with_layers(character.sheet, layers)
        if (layers := character.enchantments)
        else character.sheet
    )
    packed = [
        PackedItem(guid=each.guid, kind=possessions.slot_kind(each))
        for each in possessions.contents(character, character.guid)
    ]
    worn = (
        EquippedItem(
            guid=each.guid, location=each.description.location or 0, priority=each.description.priority or 0
        )
        for each in possessions.equipped(character)
    )
    xp: dict[int, int] = {
        Int64Property.TOTAL_XP: character.xp,
        Int64Property.UNSPENT_XP: character.unspent_xp,
    }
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
        int64s={**(sheet.int64s or {}), **xp},
        instance_ids={_PATRON: character.patron.guid} if character.patron else sheet.instance_ids,
        strings={**(sheet.strings or {}), NAME: character.shown_name},
        attributes=_with_vitals(sheet.attributes or Attributes(), character.vitals),
        module=replace(sheet.module, flags=flags, word1=word1, word2=word2),
        ui_layout=character.ui_layout,
        inventory=(*sorted(packed, key=lambda each: bool(each.kind)), *(sheet.inventory or ())),
        equipped=(*worn, *(sheet.equipped or ())),
    )


def create_object(subject: Visible, place: Position | None = None) -> CreateObject:
    """The message that announces an object as it is now, at its own position unless a `place` is given."""
    if isinstance(subject, Thing):
        physics, description = subject.physics, subject.description
    else:
        monarch = subject.character.monarch
        physics = _HUMAN_PHYSICS
        behaviour = _HUMAN.behaviour | _KILLER_BEHAVIOUR.get(subject.character.killer_status, 0)
        description = replace(
            _HUMAN,
            behaviour=behaviour,
            name=subject.name,
            item_capacity=subject.character.item_slots,
            monarch=monarch.guid if monarch else None,
        )
    stamps = Stamps(
        instance=subject.instance, **{kind.name.lower(): subject.stamp(kind) for kind in StampKind}
    )
    physics = replace(physics, state=_state(subject), position=place or subject.position, stamps=stamps)
    return CreateObject(guid=subject.guid, physics=physics, description=description)


def create_item(item: Item) -> CreateObject:
    """The message that announces a possession."""
    holder = (item.description.wielder or 0, attachment(item)) if item.in_hand else None
    physics = Physics(state=GRAVITY | IGNORES_COLLISIONS | ETHEREAL, holder=holder)
    return CreateObject(guid=item.guid, physics=physics, description=item.description)


def create_possessions(character: Character) -> list[ServerMessage]:
    """The messages that announce all that a character has, to itself."""
    messages: list[ServerMessage] = []
    for item in character.items.values():
        messages.append(create_item(item))
        if possessions.slot_kind(item) == possessions.SIDE_PACK:
            messages.append(pack_contents(character, item))
    return messages


def pack_contents(character: Character, pack: Item) -> PackContents:
    """The message that lists what is in a side pack."""
    inside = tuple(PackedItem(guid=each.guid) for each in possessions.contents(character, pack.guid))
    return PackContents(pack=pack.guid, items=inside)


def held_items(subject: Visible) -> list[Item]:
    """What others see of an object besides itself."""
    return (
        [each for each in subject.character.items.values() if each.in_hand]
        if isinstance(subject, Player)
        else []
    )


def attachment(item: Item) -> int:
    """The part of the body that holds a wielded item."""
    return _ATTACHMENTS.get(item.description.location or 0, _RIGHT_HAND)


def delete_object(subject: Visible) -> DeleteObject:
    """The message that announces an object's end."""
    return DeleteObject(guid=subject.guid, instance=subject.instance)


def show_state(subject: Visible) -> None:
    """Announce the physics state: whether a character is in portal space, or a door can be passed."""
    stamp = subject.next_stamp(StampKind.STATE)
    subject.broadcast(
        SetState(guid=subject.guid, state=_state(subject), instance=subject.instance, stamp=stamp)
    )


def play_sound(subject: Visible, sound: int) -> None:
    """Play a sound at an object."""
    subject.broadcast(PlaySound(guid=subject.guid, sound=sound))


def show_appearance(player: Player) -> None:
    """Announce a change of looks."""
    stamp = player.next_stamp(StampKind.APPEARANCE)
    player.broadcast(UpdateAppearance(guid=player.guid, instance=player.instance, stamp=stamp))


def show_int(player: Player, key: int, value: int) -> None:
    """Announce a property to the player alone."""
    player.send(PrivateInt(stamp=player.property_stamp(PrivateInt, key), key=key, value=value))


def show_xp(player: Player) -> None:
    """Announce the total and the unspent XP."""
    _show_int64(player, Int64Property.TOTAL_XP, player.character.xp)
    show_unspent_xp(player)


def show_unspent_xp(player: Player) -> None:
    """Announce the unspent XP alone."""
    _show_int64(player, Int64Property.UNSPENT_XP, player.character.unspent_xp)


def show_skill(player: Player, key: int) -> None:
    """Announce the record of a skill."""
    record = skills.training(player.character.sheet, key)
    player.send(PrivateSkill(stamp=player.property_stamp(PrivateSkill, key), key=key, value=record))


def show_attribute(player: Player, key: int) -> None:
    """Announce the record of an attribute."""
    record = skills.stat(player.character.sheet, skills.ATTRIBUTES[key])
    player.send(PrivateAttribute(stamp=player.property_stamp(PrivateAttribute, key), key=key, value=record))


def show_vital(player: Player, key: int) -> None:
    """Announce the record of a vital."""
    character = player.character
    record = getattr(
        _with_vitals(character.sheet.attributes or Attributes(), character.vitals), skills.VITALS[key]
    )
    player.send(PrivateVital(stamp=player.property_stamp(PrivateVital, key), key=key, value=record))


def show_current_vital(player: Player, vital: str) -> None:
    """Announce the present "health", "stamina" or "mana", unless the player has left."""
    key, value = _CURRENT_VITAL_KEYS[vital], getattr(player.character.vitals, vital)
    if player.online:
        player.send(
            PrivateCurrentVital(stamp=player.property_stamp(PrivateCurrentVital, key), key=key, value=value)
        )


def show_vitals(player: Player, before: Vitals | None = None) -> None:
    """Announce each vital that differs from `before`, or else all three."""
    for index, vital in enumerate(Vitals._fields):
        if before is None or player.character.vitals[index] != before[index]:
            show_current_vital(player, vital)


def position_update(subject: Visible) -> UpdatePosition:
    """The message that gives an object's place, under the next position stamp."""
    place = subject.position
    in_the_air = isinstance(subject, Player) and (
        subject.flight or subject.reports_aloft >= _REPORTS_TO_LOSE_CONTACT
    )
    w, x, y, z = place.facing
    absent = sum(flag for flag, part in zip(_ABSENT_FROM_FACING, place.facing, strict=True) if not part)
    return UpdatePosition(
        guid=subject.guid,
        flags=absent | (0 if in_the_air else ON_THE_GROUND),
        cell=place.cell,
        origin=place.origin,
        w=w,
        x=x,
        y=y,
        z=z,
        instance=subject.instance,
        stamp=subject.next_stamp(StampKind.POSITION),
        teleport_stamp=subject.stamp(StampKind.TELEPORT),
        force_stamp=subject.stamp(StampKind.FORCE_POSITION),
    )


def show_gesture(player: Player, motion: Motion) -> None:
    """Play a motion once."""
    gesture = Gesture(command=motion, stamp=player.count(Gesture) + 1 & _WORD)
    state = MotionState(flags=_ONE_GESTURE, stance=PEACE_STANCE, forward=Motion.READY, gestures=(gesture,))
    player.broadcast(_order(player)(kind=MotionKind.STATE, stance=PEACE_STANCE, state=state))


def show_pose(subject: Visible, motion: Motion, turn_speed: float | None = None) -> None:
    """Begin a motion that lasts until the next."""
    state = MotionState(stance=_stance(subject), forward=motion, turn_speed=turn_speed)
    subject.broadcast(_order(subject)(kind=MotionKind.STATE, state=state))


def show_swing(subject: Visible, motion: Motion, target: Visible) -> None:
    """Begin a blow. This is how others learn whom somebody is fighting."""
    state = MotionState(stance=_stance(subject), forward=motion, turn_speed=_SWINGING_TURN_SPEED)
    subject.broadcast(
        _order(subject)(kind=MotionKind.STATE, flags=_STICKS_TO_TARGET, state=state, stuck_to=target.guid)
    )


def show_run(monster: Thing, goal: Player | Position, speed: float) -> None:
    """Show that a monster sets off after a player, or for a place."""
    place = goal.position if isinstance(goal, Player) else goal
    walk = Walk(
        cell=place.cell,
        origin=place.origin,
        options=_CHASE_OPTIONS,
        stopping_distance=_CHASE_DISTANCE,
        give_up_distance=_NEVER_GIVE_UP,
        run_threshold=1.0,
        run_rate=speed / _SPEED_AT_RATE_1,
    )
    if isinstance(goal, Player):
        monster.broadcast(_order(monster)(kind=MotionKind.GO_TO_OBJECT, target=goal.guid, walk=walk))
    else:
        monster.broadcast(_order(monster)(kind=MotionKind.GO_TO_POSITION, walk=walk))


def set_mode(player: Player, mode: CombatMode) -> None:
    """Put the player into a combat mode, and show its stance."""
    player.mode = mode
    show_int(player, IntProperty.COMBAT_MODE, mode)
    show_pose(player, Motion.READY)


def make_peace(player: Player) -> None:
    """Take the player out of any combat mode."""
    player.asked_mode = CombatMode.PEACE
    if player.mode is not CombatMode.PEACE:
        set_mode(player, CombatMode.PEACE)


def order_turn(subject: Visible, target: Visible) -> None:
    """Tell a player or an NPC to face an object."""
    turn = Turn(options=_TURN_OPTIONS)
    subject.broadcast(
        _order(subject)(kind=MotionKind.TURN_TO_OBJECT, target=target.guid, target_heading=0.0, turn=turn)
    )


def order_walk(player: Player, target: Visible, radius: float) -> None:
    """Tell the player to go to an object or, for a portal, to its very place."""
    walk = Walk(
        cell=target.position.cell,
        origin=target.position.origin,
        options=_WALK_OPTIONS,
        stopping_distance=radius,
        give_up_distance=_NEVER_GIVE_UP,
        run_threshold=_RUN_THRESHOLD,
        run_rate=run_rate(player.character.sheet, player.character.vitals),
    )
    if isinstance(target, Thing) and isinstance(target.fixture, Portal):
        walk = replace(walk, options=_WALK_TO_PLACE_OPTIONS, stopping_distance=0.0, run_rate=0.0)
        player.broadcast(_order(player)(kind=MotionKind.GO_TO_POSITION, walk=walk))
    else:
        player.broadcast(_order(player)(kind=MotionKind.GO_TO_OBJECT, target=target.guid, walk=walk))


def _show_int64(player: Player, key: int, value: int) -> None:
    player.send(PrivateInt64(stamp=player.property_stamp(PrivateInt64, key), key=key, value=value))


def _stance(subject: Visible) -> int:
    return _STANCES[subject.mode] if isinstance(subject, Player) else subject.stance


def _state(subject: Visible) -> int:
    if isinstance(subject, Thing):
        return subject.physics.state
    return IN_PORTAL_SPACE if subject.in_portal_space else ARRIVED


def _with_vitals(attributes: Attributes, vitals: Vitals) -> Attributes:
    def filled(vital: Vital | None, current: int) -> Vital:
        return replace(vital, current=current) if vital else Vital(current=current)

    return replace(
        attributes,
        health=filled(attributes.health, vitals.health),
        stamina=filled(attributes.stamina, vitals.stamina),
        mana=filled(attributes.mana, vitals.mana),
    )


def _order(subject: Visible) -> partial[UpdateMotion]:
    """A motion that the server commands, with the next stamps filled in."""
    return partial(
        UpdateMotion,
        guid=subject.guid,
        instance=subject.instance,
        stamp=subject.next_stamp(StampKind.MOVEMENT),
        server_control_stamp=subject.next_stamp(StampKind.SERVER_CONTROL),
        stance=_stance(subject),
    )
