"""Wielding, putting away and the combat modes. See docs/internals/protocol/world.md, section 8."""

from functools import partial

from farm.sim.play import casting, inventory
from farm.sim.world import body, possessions
from farm.sim.world.catalogue import CASTER_HAND, HANDS, MISSILE_HAND, QUIVER
from farm.sim.world.entities import Item, Player, StampKind
from farm.sim.world.notices import Notice
from farm.sim.world.state import Shard
from farm.wire.chat import TransientString
from farm.wire.items import ItemFailed, ItemWielded, PutInContainer, Wield
from farm.wire.magic import ChangeCombatMode, CombatMode
from farm.wire.objects import DeleteObject, HoldObject, PickUpObject
from farm.wire.properties import PublicInstanceId, PublicInt

STANCE_SECONDS = 0.5

_WIELDER, _WIELDED_AT = 3, 10
_WIELDING_SOUND, _UNWIELDING_SOUND = 140, 141


def wield(_shard: Shard, player: Player, action: Wield) -> None:
    """Wield or wear one of the own items. ACE puts nothing away to make room."""
    character = player.character
    item = character.items.get(action.item)
    if item is None:
        player.send(TransientString(text="Item not found!"), ItemFailed(item=action.item))
    elif not possessions.can_wield(character, item, action.location):
        player.send(ItemFailed(item=item.guid))
    else:
        possessions.wear(character, item, action.location)
        _show_unwielded(player, item)  # ACE says so falsely, as it takes the item out of its pack
        player.send(ItemWielded(item=item.guid, location=action.location))
        if item.in_hand:
            _show_in_hand(player, item)
        _show_change(player, action.location, _WIELDING_SOUND)


def put_away(_shard: Shard, player: Player, action: PutInContainer) -> None:
    """Move one of the own items to one of the own packs. Nothing here lies on the ground."""
    character, failed = player.character, ItemFailed(item=action.item)
    item = character.items.get(action.item)
    if player.busy:
        player.send(Notice.TOO_BUSY.plain(), failed)
    elif item is None:
        player.send(TransientString(text="Source item not found!"), failed)
    elif action.container != player.guid and action.container not in character.items:
        player.send(TransientString(text="Target container not found!"), failed)
    elif not possessions.has_room(character, action.container, item):
        player.send(TransientString(text=f"Unable to put {item.name} into container"), failed)
    else:
        place = item.description.location
        possessions.put(character, item, action.container)
        if place:
            _show_unwielded(player, item)
            player.send(PickUpObject(guid=item.guid, instance=0, stamp=item.next_stamp(StampKind.POSITION)))
            for watcher in player.watchers if place & HANDS else ():
                watcher.send(DeleteObject(guid=item.guid, instance=0))
            _show_change(player, place, _UNWIELDING_SOUND)
        player.send(inventory.contained(item))


def change_mode(shard: Shard, player: Player, action: ChangeCombatMode) -> None:
    """Change the combat mode, once the animation of an earlier change has ended."""
    if action.mode not in list(CombatMode):
        return
    player.asked_mode = mode = CombatMode(action.mode)
    if shard.timers.now < player.stance_ready_at:
        shard.timers.at(player.stance_ready_at, partial(_change_mode, shard, player, mode))
    else:
        _change_mode(shard, player, mode)


def _change_mode(shard: Shard, player: Player, mode: CombatMode) -> None:
    if not player.online:
        return
    casting.interrupt(shard, player)
    if mode is not _fighting_mode(player):
        mode = CombatMode.PEACE
    elif mode is CombatMode.MISSILE and not possessions.equipped(player.character, QUIVER):
        player.send(TransientString(text="You are out of ammunition!"))
        mode = CombatMode.PEACE
    if mode is CombatMode.PEACE or mode is not player.mode:
        player.stance_ready_at = shard.timers.now + STANCE_SECONDS * shard.settings.gesture_scale
        body.set_mode(player, mode)


def _fighting_mode(player: Player) -> CombatMode:
    """The one mode besides peace that what it holds allows."""
    if possessions.equipped(player.character, CASTER_HAND):
        return CombatMode.MAGIC
    return CombatMode.MISSILE if possessions.equipped(player.character, MISSILE_HAND) else CombatMode.MELEE


def _show_unwielded(player: Player, item: Item) -> None:
    for kind, key in (PublicInstanceId, _WIELDER), (PublicInt, _WIELDED_AT):
        player.send(kind(stamp=item.property_stamp(kind, key), guid=item.guid, key=key, value=0))


def _show_in_hand(player: Player, item: Item) -> None:
    for watcher in player.watchers:
        watcher.send(body.create_item(item))
    player.broadcast(
        HoldObject(
            guid=player.guid,
            item=item.guid,
            attachment=body.attachment(item),
            placement=body.attachment(item),
            instance=player.instance,
            item_position_stamp=item.next_stamp(StampKind.POSITION),
        )
    )


def _show_change(player: Player, place: int, sound: int) -> None:
    body.show_appearance(player)
    body.play_sound(player, sound)
    if place & HANDS and player.mode not in {CombatMode.PEACE, _fighting_mode(player)}:
        player.asked_mode = _fighting_mode(player)
        body.set_mode(player, player.asked_mode)
