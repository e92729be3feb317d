"""How our messages answer to the names in the recordings, and a comparison that skips nothing silently."""

from collections.abc import Mapping
from dataclasses import astuple, fields
from operator import attrgetter

from farm.transport.packet import ConnectRequest, Headers
from farm.wire import (
    allegiance,
    appraisal,
    chat,
    combat,
    confirmations,
    creation,
    fellowship,
    items,
    login,
    magic,
    movement,
    object_parts,
    objects,
    options,
    player,
    properties,
    recalls,
    turbine_chat,
    vendors,
)
from farm.wire.buffer import Direction, Reader
from farm.wire.position import Position
from farm.wire.record import Record
from tests import captures

IGNORED = {
    "pad",  # alignment, which re-encoding checks
    "error_name",  # the recorder's label for the code
}

BEHIND_THE_UI_LAYOUT = {"gameplay_options_hex", "inventory", "inventory_ids", "equipped", "equipped_ids"}
"""What a partial PlayerDescription does not reach."""

# Our message types, where the recordings call them something else.
RECORDED_NAMES = {
    allegiance.AllegianceBreak: "BreakAllegiance",
    allegiance.AllegianceInfo: "AllegianceInfoResponse",
    allegiance.AllegianceLogon: "AllegianceLoginNotification",
    allegiance.AllegianceSwear: "SwearAllegiance",
    allegiance.AllegianceUpdateDone: "AllegianceAllegianceUpdateDone",
    appraisal.Appraisal: "IdentifyObjectResponse",
    appraisal.Appraise: "IdentifyObject",
    chat.ChannelLine: "ChannelBroadcast",
    chat.ChannelSay: "ChatChannel",
    chat.FriendsUpdate: "FriendsListUpdate",
    chat.HearTell: "Tell",
    chat.SystemChat: "ServerMessage",
    chat.TellByGuid: "TalkDirect",
    chat.TellByName: "Tell",
    chat.TransientString: "CommunicationTransientString",
    combat.AttackEvaded: "EvasionDefenderNotification",
    combat.CommenceAttack: "CombatCommenceAttack",
    combat.HitDealt: "AttackerNotification",
    combat.HitTaken: "DefenderNotification",
    combat.MeleeAttack: "TargetedMeleeAttack",
    combat.MissileAttack: "TargetedMissileAttack",
    combat.TargetEvaded: "EvasionAttackerNotification",
    confirmations.ConfirmationDone: "CharacterConfirmationDone",
    confirmations.ConfirmationRequest: "CharacterConfirmationRequest",
    creation.CreateRequest: "CharacterCreate",
    creation.CreateResult: "CharacterCreateOrRestoreResponse",
    fellowship.FellowDismissed: "FellowshipDismiss",
    fellowship.FellowQuit: "FellowshipQuit",
    fellowship.FellowUpdate: "FellowshipUpdateFellow",
    fellowship.FellowUpdateDone: "FellowshipFellowUpdateDone",
    fellowship.FellowshipAssignLeader: "FellowshipAssignNewLeader",
    fellowship.FellowshipDisbanded: "FellowshipDisband",
    fellowship.FellowshipPanel: "FellowshipUpdateRequest",
    fellowship.FellowshipSetOpen: "FellowshipChangeOpenness",
    items.CloseContainer: "NoLongerViewingContents",
    items.ContainerClosed: "CloseGroundContainer",
    items.Drop: "DropItem",
    items.DropPart: "StackableSplitTo3D",
    items.Give: "GiveObjectRequest",
    items.ItemContained: "InventoryPutObjInContainer",
    items.ItemDropped: "InventoryPutObjectIn3D",
    items.ItemFailed: "InventoryServerSaveFailed",
    items.ItemWielded: "WieldObject",
    items.Merge: "StackableMerge",
    items.PutInContainer: "PutItemInContainer",
    items.Split: "StackableSplitToContainer",
    items.Wield: "GetAndWieldItem",
    login.DatCheckDone: "DDD_EndDDD",
    login.DatInterrogation: "DDD_Interrogation",
    login.DatInterrogationResponse: "DDD_InterrogationResponse",
    login.DeleteAccepted: "CharacterDelete",
    login.DeleteRequest: "CharacterDelete",
    login.EnterWorld: "CharacterEnterWorld",
    login.EnterWorldReady: "CharacterEnterWorldServerReady",
    login.EnterWorldRequest: "CharacterEnterWorldRequest",
    login.LogOffRequest: "CharacterLogOff",
    login.LoggedOff: "CharacterLogOff",
    login.RestoreRequest: "CharacterRestore",
    magic.ExpireEnchantment: "MagicRemoveEnchantment",
    magic.ForgetSpell: "MagicRemoveSpell",
    magic.LearnSpell: "MagicUpdateSpell",
    magic.PurgeEnchantments: "MagicPurgeEnchantments",
    magic.RemoveSpell: "RemoveSpellC2S",
    magic.UpdateEnchantment: "MagicUpdateEnchantment",
    movement.UpdateMotion: "MovementEvent",
    movement.UpdateVelocity: "VectorUpdate",
    objects.PlaySound: "Sound",
    objects.CreateObject: "ObjectCreate",
    objects.DeleteObject: "ObjectDelete",
    objects.HoldObject: "ParentEvent",
    objects.PickUpObject: "PickupEvent",
    objects.RemovePossession: "InventoryRemoveObject",
    objects.UpdateAppearance: "ObjDescEvent",
    options.SetSingleOption: "SetSingleCharacterOption",
    player.CharacterTitles: "CharacterTitle",
    player.PackContents: "ViewContents",
    properties.PrivateAttribute: "PrivateUpdateAttribute",
    properties.PrivateCurrentVital: "PrivateUpdateAttribute2ndLevel",
    properties.PrivateInstanceId: "PrivateUpdatePropertyInstanceID",
    properties.PrivateInt: "PrivateUpdatePropertyInt",
    properties.PrivateInt64: "PrivateUpdatePropertyInt64",
    properties.PrivatePosition: "PrivateUpdatePosition",
    properties.PrivateSkill: "PrivateUpdateSkill",
    properties.PrivateVital: "PrivateUpdateVital",
    properties.PublicInstanceId: "PublicUpdateInstanceId",
    properties.PublicInt: "PublicUpdatePropertyInt",
    recalls.RecallToLifestone: "TeleToLifestone",
    recalls.RecallToMarketplace: "TeleToMarketPlace",
    recalls.YouDied: "VictimNotification",
    recalls.YouKilled: "KillerNotification",
    turbine_chat.RoomMessage: "TurbineChat",
    turbine_chat.RoomSay: "TurbineChat",
    turbine_chat.SetRooms: "SetTurbineChatChannels",
    vendors.VendorGoods: "ApproachVendor",
}


class Joined:
    """Records and extra values that the recordings give as one object."""

    def __init__(self, *records, **values):
        self.records = records
        self.values = values


def _items(path, *names):
    """The recordings name each item of one of our tuples."""
    return {name: lambda m, i=i: attrgetter(path)(m)[i] for i, name in enumerate(names)}


def _hex(data):
    return bytes(data or b"").hex()


def _stored_motion(data):
    """An announced movement has no stamps: its kind, flags and stance come first."""
    return movement.MotionState.read(Reader(bytes(data[4:]), Direction.TO_CLIENT))


def _guids(items):
    return sorted(item.guid for item in items)


def _enchantment_ids(message):
    held = message.enchantments or magic.Enchantments()
    lists = (held.multiplicative, held.additive, held.cooldowns, held.vitae and [held.vitae])
    return sorted(enchantment.spell for found in lists for enchantment in found or ())


def _in_terms_of_magic(message):
    """The recordings of magic give attributes by number, and only some of the properties and skills."""
    held = message.enchantments or magic.Enchantments()
    each = [getattr(message.attributes, field.name) for field in fields(player.Attributes)[1:]]
    return Joined(
        message,
        unspent_xp=message.int64s[player.Int64Property.UNSPENT_XP],
        ints={key: message.ints[key] for key in _MAGIC_INTS if key in message.ints},
        attributes=dict(enumerate(each[:6], 1)),
        vitals=dict(zip((1, 3, 5), each[6:], strict=True)),
        magic_skills={key: message.skills[key] for key in _MAGIC_SKILLS},
        spells=sorted(message.spells or ()),
        enchantments=[*(held.multiplicative or ()), *(held.additive or ())],
    )


def _allegiance_records(profile):
    below = [Joined(link.member, parent=link.parent) for link in profile.links]
    return [profile.monarch, *below] if profile.monarch else below


_MAGIC_INTS, _MAGIC_SKILLS = (24, 134, 238, 326), (16, 21, 31, 32, 33, 34, 43)
_ICON = 0x06000000
_PROPERTY = {"seq": "stamp", "property": "key"}
_SPEAKER = {"sender_name": "sender", "sender": "guid"}
_LAYERED = {"spell": "spell.spell", "layer": "spell.layer"}
_ITEM = {"guid": "item"}
_QUESTION = {"type": "kind"}
_BLOB = {"blob_type": "blob", "dispatch_type": "dispatch"}
_ROOM_TRAILER = {"extra_size": "trailer_size", "sender": "guid", "chat_type": "room_kind"}
_UI_LAYOUT = {"gameplay_options_hex": lambda m: _hex(m.ui_layout)}

# For each record: a recorded field, and our attribute or a function. One that is not listed has our name.
# fmt: off
FIELDS = {
    ConnectRequest: {"cookie": lambda m: m.cookie.to_bytes(8, "little").hex()},
    Headers: {"cookie": lambda m: m.cookie.to_bytes(8, "little").hex()},
    Position: {"xyz": "origin", "quat_wxyz": "facing"},
    allegiance.AllegianceLogon: {"logged_in": "online"},
    allegiance.AllegianceMember: {
        "cp_cached": "xp_waiting", "cp_tithed": "xp_passed_up", "allegiance_age": "time_sworn",
    },
    allegiance.AllegianceProfile: {
        "total_vassals": "total_followers", "officers": lambda m: list(m.officers.items()),
        "broadcast_counters": "broadcasts", "motd_set_by": "motd_author", "chat_room": "room",
        "bind_point": "hometown", "allegiance_name": "name", "name_set_time": "name_time",
        "records": _allegiance_records,
    },
    allegiance.AllegianceUpdateRequest: {"panel_open": "subscribe"},
    appraisal.CreatureProfile: {"self": "stats.willpower"},
    chat.ChannelLine: {"sender_name": "sender"},
    chat.Friend: {
        "appear_offline": "appears_offline",
        "n_friends": lambda m: len(m.friends), "n_friend_of": lambda m: len(m.friend_of),
    },
    chat.FriendsUpdate: {"update_type": "kind"},
    chat.HearSpeech: _SPEAKER,
    chat.HearTell: _SPEAKER | {"target": "recipient", "zero": "flags"},
    chat.TellByName: {"target_name": "name"},
    confirmations.ConfirmationDone: _QUESTION,
    confirmations.ConfirmationRequest: _QUESTION,
    confirmations.ConfirmationResponse: _QUESTION | {"accepted": "accept"},
    creation.CreateRequest: {
        "one": "version", "appearance": lambda m: astuple(m.appearance)[:-1], "hues": "appearance.shades",
        "is_admin": "admin", "is_sentinel": "sentinel",
        **_items("attributes", "strength", "endurance", "coordination", "quickness", "focus", "self"),
    },
    creation.CreateResult: {"code": "result"},
    fellowship.Fellow: {"cp_cached": "cached_xp", "lum_cached": "cached_luminance"},
    fellowship.FellowUpdate: {"update_type": "kind"},
    fellowship.FellowshipFullUpdate: {
        "members": lambda m: [Joined(fellow, guid=guid) for guid, fellow in m.members.items()],
        "even_share": "even_split", "departed": lambda m: list(m.departed.items()),
        "locks": lambda m: [Joined(lock, name=name) for name, lock in m.locks.items()],
    },
    fellowship.FellowshipLock: {"data": lambda m: (*m.unused, m.time, m.counter)},
    fellowship.FellowshipPanel: {"panel_open": "open"},
    **dict.fromkeys((items.Drop, items.DropPart, items.PutInContainer, items.Split, items.Wield), _ITEM),
    **dict.fromkeys((items.ItemContained, items.ItemDropped, items.ItemFailed, items.ItemWielded), _ITEM),
    items.Give: _ITEM | {"target": "receiver"},
    login.CharacterList: {"zero": "status", "zero2": lambda m: len(m.deleted)},
    login.DatFile: {
        "dat_type": "kind", "dat_id": "id",
        "iterations": lambda m: m.iterations[0], "ints": lambda m: m.iterations[1:],
    },
    login.DatInterrogationResponse: {"lists": "files", "lists_without_keys": lambda m: len(m.keyless_files)},
    login.ListedCharacter: {"delete_seconds": "greyed_seconds"},
    login.LoginRequest: {"auth_type": "authentication", "auth_flags": "flags", "login_as": "act_as"},
    login.ServerName: {"max": "capacity"},
    magic.Enchantment: {
        "degrade_mod": "degrade_modifier", "mod_type": "modifier_type", "mod_key": "modifier_key",
        "mod_value": "modifier_value",
    },
    magic.Enchantments: {"cooldown": "cooldowns", "vitae": lambda m: [m.vitae]},
    **dict.fromkeys((magic.ExpireEnchantment, magic.ForgetSpell, magic.LearnSpell), _LAYERED),
    movement.AutonomousPosition: {"contact": "on_the_ground"},
    movement.Jump: {"extent": "power"},
    movement.MotionState: {
        "state_flags": "flags", "state_stance": "stance", "commands": lambda m: [*map(astuple, m.gestures)],
    },
    movement.PlayerTeleport: {"teleport_seq": "stamp"},
    movement.ReportStamps: {
        "instance_seq": "instance", "server_control_seq": "server_control", "teleport_seq": "teleport",
        "force_position_seq": "force_position",
    },
    movement.UpdateMotion: {
        "instance_seq": "instance", "movement_seq": "stamp", "server_control_seq": "server_control_stamp",
        "type": "kind", "turn": "state.turn",
    },
    movement.UpdateVelocity: {"instance_seq": "instance", "vector_seq": "stamp"},
    movement.Walk: {
        "xyz": "origin", "stop": "stopping_distance", "minimum": "minimum_distance",
        "give_up": "give_up_distance", "threshold": "run_threshold",
    },
    movement.UpdatePosition: {
        "xyz": "position.origin", "quat_wxyz": "position.facing", "instance_seq": "instance",
        "position_seq": "stamp", "teleport_seq": "teleport_stamp", "force_position_seq": "force_stamp",
    },
    object_parts.Description: {
        "wcid": "class_id", "description_flags": "behaviour", "weenie_flags": "flags",
        "weenie_flags2": "more_flags", "container_capacity": "pack_capacity", "usable": "usability",
        "radar_behavior": "radar_behaviour", "radar_color": "radar_colour", "valid_locations": "locations",
        "wielded_location": "location", "ammo_type": "ammunition", "ui_effects": "icon_effects",
        "structure": "uses", "max_structure": "max_uses", "cooldown_duration": "cooldown",
        "equip_locations": "locations", "equipped": "location", "stack_size": "stack",
        "cooldown": "cooldown_id", "cooldown_length": "cooldown",
        "uses_left": "uses", "ammunition_type": "ammunition",
    },
    object_parts.Model: {"palette": "base_palette", "subpalettes": "palettes"},
    object_parts.Physics: {
        "physics_flags": "flags", "physics_state": "state", "movement_hex": lambda m: _hex(m.movement.data),
        "autonomous": "movement.autonomous", "sequences": lambda m: astuple(m.stamps),
        "held": lambda m: [guid for guid, _ in m.held], "holder": lambda m: m.holder[0],
        "forward": lambda m: _stored_motion(m.movement.data).forward,
    },
    objects.DeleteObject: {"instance_seq": "instance"},
    objects.HoldObject: {"instance_seq": "instance", "position_seq": "item_position_stamp"},
    objects.PickUpObject: {"instance_seq": "instance", "position_seq": "stamp"},
    objects.SetStackSize: {"seq": "stamp"},
    objects.UpdateHealth: {"health": "fraction"},
    objects.PlayEffect: {"script": "effect"},
    objects.SetState: {"instance_seq": "instance", "state_seq": "stamp"},
    options.PlayerModule: {
        "option_flags": "flags", "options1": "word1", "options2": "word2",
        "shortcuts": lambda m: m.shortcuts or (), "spell_bars": lambda m: (m.first_bar, *m.more_bars),
        "desired_comps": lambda m: list((m.components or {}).items()),
    },
    options.SetCharacterOptions: _UI_LAYOUT,
    options.Shortcut: {"index": "slot", "object": "guid"},
    player.Attributes: {"self": "willpower"},
    player.CharacterTitles: {"one": "version"},
    player.PackContents: {"container": "pack"},
    player.PackedItem: {"container_type": "kind"},
    player.PlayerDescription: _UI_LAYOUT | {
        "name": lambda m: m.strings[player.NAME], "level": lambda m: m.ints[player.IntProperty.LEVEL],
        "total_xp": lambda m: m.int64s[player.Int64Property.TOTAL_XP],
        "burden": lambda m: m.ints[player.IntProperty.BURDEN],
        "coins": lambda m: m.ints.get(player.IntProperty.COINS, 0),
        "property_flags": "flags", "dids": "data_ids", "iids": lambda m: m.instance_ids or {},
        **{name: lambda m, name=name: getattr(m, name) or {} for name in ("bools", "floats", "positions")},
        "attribute_flags": "attributes.flags", "vitals": "attributes",
        "skills": lambda m: [Joined(skill, id=key) for key, skill in m.skills.items()],
        "skill_count": lambda m: len(m.skills),
        "spells": lambda m: list(m.spells or ()), "spell_count": lambda m: len(m.spells or ()),
        "enchantments": lambda m: m.enchantments or {}, "enchantment_mask": "enchantments.flags",
        "enchantment_ids": _enchantment_ids,
        "inventory_ids": lambda m: _guids(m.inventory), "equipped_ids": lambda m: _guids(m.equipped),
    },
    player.Skill: {"one": "version", "advancement": "state", "init": "bonus", "initial": "bonus"},
    properties.PrivateAttribute: {"seq": "stamp", "attribute": "key"},
    properties.PrivateCurrentVital: {"seq": "stamp", "vital": "key", "current": "value"},
    properties.PrivateInstanceId: _PROPERTY,
    properties.PrivateInt: _PROPERTY,
    properties.PrivateInt64: _PROPERTY,
    properties.PrivatePosition: _PROPERTY | {"position": "value"},
    properties.PrivateSkill: {"seq": "stamp", "skill": "key"},
    properties.PrivateVital: {"seq": "stamp", "vital": "key"},
    properties.PublicInstanceId: _PROPERTY,
    properties.PublicInt: _PROPERTY,
    turbine_chat.RoomLine: _ROOM_TRAILER | {"sender_name": "sender"},
    turbine_chat.RoomMessage: _BLOB,
    turbine_chat.RoomSay: _BLOB | _ROOM_TRAILER,
    turbine_chat.SetRooms: _items("societies", "celestial_hand", "eldrytch_web", "radiant_blood"),
    vendors.Offer: {"supply": lambda m: -1 if m.supply is None else m.supply},
    vendors.VendorGoods: {"guid": "vendor", "magical": "deals_in_magic", "items": "offers"},
    vendors.Buy: {"items": "lots"},
    vendors.Sell: {"items": "lots"},
}
# fmt: on

# Our nested records whose fields the recordings give in the outer object.
FLATTENED = {
    allegiance.AllegianceInfo: ["profile"],
    allegiance.AllegianceUpdate: ["profile"],
    appraisal.CreatureProfile: ["stats"],
    creation.CreateResult: ["character"],
    fellowship.FellowUpdate: ["fellow"],
    magic.UpdateEnchantment: ["enchantment"],
    movement.AutonomousPosition: ["stamps"],
    movement.Jump: ["stamps"],
    movement.MoveToState: ["stamps"],
    movement.UpdateMotion: ["state", "walk", "turn"],
    objects.CreateObject: ["physics", "description"],
    options.SetCharacterOptions: ["module"],
    player.PlayerDescription: ["module"],
    **{
        kind: ["value"]
        for kind in (properties.PrivateAttribute, properties.PrivateSkill, properties.PrivateVital)
    },
    turbine_chat.RoomMessage: ["line", "response"],
    vendors.Offer: ["description"],
}

_NO_SUCH_FIELD = "<no such field>"


def _field(ours, name):
    if isinstance(ours, Joined):
        if name in ours.values:
            return ours.values[name]
        inner = ours.records
    elif name in FIELDS.get(type(ours), ()):
        source = FIELDS[type(ours)][name]
        return source(ours) if callable(source) else attrgetter(source)(ours)
    elif hasattr(ours, name):
        return getattr(ours, name)
    else:
        inner = filter(None, (getattr(ours, part) for part in FLATTENED.get(type(ours), ())))
    found = (_field(record, name) for record in inner)
    return next((value for value in found if value is not _NO_SUCH_FIELD), _NO_SUCH_FIELD)


def in_recorded_terms(ours, recorded):
    """Our value, in the shape of the recorded one. Of `recorded` it takes only the names and `IGNORED`."""
    if isinstance(ours, player.PlayerDescription) and "magic_skills" in recorded:
        ours = _in_terms_of_magic(ours)
    elif isinstance(ours, objects.CreateObject) and recorded.get("icon_overlay", _ICON) < _ICON:
        # The recordings of items give these two without their type.
        over, under = ours.description.icon_overlay, ours.description.icon_underlay
        ours = Joined(ours, icon_overlay=over - _ICON, icon_underlay=under - _ICON)
    elif isinstance(ours, chat.HearSpeech) and "guid" in recorded:
        ours = Joined(ours, sender=ours.sender)  # the recordings of fights use our names
    elif isinstance(ours, movement.UpdateMotion) and ours.stuck_to:
        ours = Joined(ours, target=ours.stuck_to)
    elif isinstance(ours, fellowship.FellowshipFullUpdate) and isinstance(recorded.get("members"), dict):
        ours = Joined(ours, members=ours.members, departed=ours.departed, locks=ours.locks)
    if isinstance(ours, Record | Joined):
        return {
            name: value if name in IGNORED else in_recorded_terms(_field(ours, name), value)
            for name, value in recorded.items()
        }
    if isinstance(ours, Mapping):
        return {str(key): in_recorded_terms(value, recorded[str(key)]) for key, value in ours.items()}
    if isinstance(ours, tuple | list):
        return [in_recorded_terms(*pair) for pair in zip(ours, recorded, strict=True)]
    return ours


def vector_messages(direction):
    """The messages of a file of vectors, as `captures.messages` gives those of a capture."""
    return [
        captures.Recorded(line | {"dir": direction}, bytes.fromhex(line["hex"]))
        for line in captures.vectors(f"messages_{direction}")["messages"]
    ]


SOURCES = {name: lambda name=name: captures.messages(name) for name in captures.NAMES} | {
    f"vectors_{way}": lambda way=way: vector_messages(way) for way in Direction
}
"""Every capture and file of vectors, and a function that gives its messages."""
