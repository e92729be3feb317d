"""Moving, splitting, merging, dropping and picking up. See docs/internals/protocol/items.md, section 3.

Nothing can be put into a chest or a corpse, and a stack on the ground cannot be split or added to.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from farm.sim.play import corpses, heartbeat, inventory, wielding
from farm.sim.play.inventory import refuse
from farm.sim.world import approach, body, possessions, sight
from farm.sim.world.body import Motion
from farm.sim.world.creatures import Corpse
from farm.sim.world.entities import Item, Player, StampKind, Thing
from farm.sim.world.notices import Notice
from farm.sim.world.state import Shard
from farm.wire.items import Drop, DropPart, ItemDropped, ItemFailed, Merge, PutInContainer, Split
from farm.wire.magic import CombatMode
from farm.wire.objects import CreateObject, DeleteObject, PickUpObject, RemovePossession

STOOPING_SECONDS = 0.5
"""The length of the animation down to the ground, and of that back up."""
RETURN_SECONDS = 2.0
"""How long an item that found no room is away from the ground."""

_PICKING_UP_SOUND, _DROPPING_SOUND = 143, 144
_TOO_HEAVY = "You are too encumbered to carry that!"


def move(shard: Shard, player: Player, action: PutInContainer, *, lowered: bool = False) -> None:
    """Put an item into one of the own packs, from another, the body, the ground or a corpse."""
    if not player.online or not _is_free_to_move(shard, player, action):
        return
    character, failed = player.character, ItemFailed(item=action.item)
    item, thing = _find(shard, player, action.item)
    if item is None and sight.find(shard, player, action.item):
        player.send(Notice.FIXED_IN_PLACE.plain(), failed)
    elif item is None:
        refuse(player, action.item, "Source item not found!")
    elif thing and not possessions.can_carry(character, thing.bundle or [item]):
        refuse(player, action.item, _TOO_HEAVY)
    elif action.container not in possessions.packs(character):
        refuse(player, action.item, "Target container not found!")
    elif possessions.slot_kind(item) == possessions.SIDE_PACK and action.container != player.guid:
        player.send(failed)
    elif thing:
        _stoop_for(
            shard, player, thing, item, partial(_pick_up, shard, player, thing, item, action.container)
        )
    elif item.in_hand and player.mode is not CombatMode.PEACE and not lowered:
        seconds = wielding.lower_weapon(shard, player)
        shard.timers.after(seconds, partial(move, shard, player, action, lowered=True))
    else:
        _move_own(shard, player, item, action.container)


def split(shard: Shard, player: Player, action: Split) -> None:
    """Make a new stack in one of the own packs."""
    character = player.character
    if (stack := _stack_to_split(player, action.item, action.amount)) is None:
        return
    part = possessions.part_of(shard.world.take_object_guid(), stack, action.amount)
    if action.container not in possessions.packs(character):
        refuse(player, stack.guid, "Target container not found!")
    elif not possessions.free_slots(character, action.container, part):
        refuse(player, stack.guid, "TryAddToInventory failed!")
    else:
        possessions.take_in(character, [part], action.container)
        player.send(body.create_item(part), inventory.contained(part))
        inventory.resize(character, stack, stack.amount - action.amount)


def merge(shard: Shard, player: Player, action: Merge) -> None:
    """Add to one of the own stacks, from another, from the ground or from a corpse."""
    character = player.character
    source, thing = _find(shard, player, action.source)
    target = character.items.get(action.target)
    if source is None or target is None:
        refuse(player, action.source, f"{'Target' if source else 'Source'} stack not found!")
    elif thing and not possessions.can_carry(character, [source]):
        refuse(player, source.guid, _TOO_HEAVY)
    elif unstackable := [each for each in (source, target) if not each.description.max_stack]:
        refuse(player, unstackable[0].guid, "You cannot merge those items!")
    elif source.class_id != target.class_id:
        refuse(player, source.guid, "Stacks not compatible!", Notice.DIFFERENT_STACKS)
    elif target.amount == target.description.max_stack or target is source:
        refuse(player, source.guid, "Target not valid!")
    elif not 0 < action.amount <= source.amount:
        refuse(player, source.guid, "Merge amount not valid!")
    elif thing:
        _stoop_for(shard, player, thing, source, partial(_gather, shard, player, thing, source, action))
    elif not _fits(target, action.amount):
        player.send(ItemFailed(item=source.guid))
    else:
        inventory.resize(character, source, source.amount - action.amount)
        inventory.resize(character, target, target.amount + action.amount)


def drop(shard: Shard, player: Player, action: Drop) -> None:
    """Drop an item, with what it holds. The animation does not make the player busy."""
    item = player.character.items.get(action.item)
    if player.busy or player.in_portal_space or player.suicidal:
        player.send(Notice.TOO_BUSY.plain(), ItemFailed(item=action.item))
    elif item is None:
        refuse(player, action.item, "Item not found!")
    else:
        _stoop_to_drop(shard, player, item, None)


def drop_part(shard: Shard, player: Player, action: DropPart) -> None:
    """Drop some of a stack. This alone works while the player is busy."""
    if stack := _stack_to_split(player, action.item, action.amount):
        _stoop_to_drop(shard, player, stack, action.amount)


def _find(shard: Shard, player: Player, guid: int) -> tuple[Item | None, Thing | None]:
    """One of the player's items, or one on the ground or in the open corpse together with that thing."""
    if (corpse := corpses.open_for(shard, player)) and guid in corpse.items:
        return corpse.items[guid], corpse
    thing = sight.find(shard, player, guid)
    if isinstance(thing, Thing) and thing.bundle:
        return thing.bundle[0], thing
    return player.character.items.get(guid), None


def _is_free_to_move(shard: Shard, player: Player, action: PutInContainer) -> bool:
    """One move can wait for the player to straighten up from a pick-up. Any other is refused while busy."""
    if player.after_pick_up == [] and not player.suicidal:
        player.after_pick_up.append(partial(move, shard, player, action))
    elif player.busy or player.suicidal:
        player.send(Notice.TOO_BUSY.plain(), ItemFailed(item=action.item))
    else:
        return True
    return False


def _move_own(shard: Shard, player: Player, item: Item, container: int) -> None:
    """ACE takes the item from its place first, and looks for room afterwards."""
    character, place = player.character, item.description.location
    fits = possessions.free_slots(character, container, item)
    if pack := container if fits else possessions.pack_with_room(character, item):
        possessions.put(character, item, pack)
    else:
        possessions.vanish(character, item)
        shard.log_item(player, "vanished", item)
    if place:
        wielding.show_taken_off(player, item, place)
    if fits:
        inventory.show_container(player, item)
        player.send(inventory.contained(item))
    else:
        refuse(player, item.guid, f"Unable to put {item.name} into container")


def _stoop_for(shard: Shard, player: Player, thing: Thing, item: Item, take: Callable[[], None]) -> None:
    cancelled = ItemFailed(item=item.guid, error=Notice.ACTION_CANCELLED)
    seconds = STOOPING_SECONDS * shard.settings.gesture_scale

    def stoop(arrived: bool, /) -> None:  # noqa: FBT001
        if arrived:
            player.occupied = True
            _show_stooping(player)
            shard.timers.after(seconds, grasp)
        else:
            player.send(cancelled)

    def grasp() -> None:
        if not player.online:
            return
        if _holds(shard, thing, item):
            take()
        else:
            player.send(cancelled)
        player.after_pick_up = []
        body.show_pose(player, Motion.READY)
        shard.timers.after(seconds, stand)

    def stand() -> None:
        waiting, player.after_pick_up, player.occupied = player.after_pick_up, None, False
        for act in waiting or ():
            act()

    approach.reach(shard, player, thing, stoop, turning=False)


def _pick_up(shard: Shard, player: Player, thing: Thing, item: Item, container: int) -> None:
    """What finds no room stays in its corpse, or comes back to the ground."""
    character, bundle = player.character, thing.bundle or [item]
    fits = container in possessions.packs(character) and possessions.free_slots(character, container, item)
    if not isinstance(thing, Corpse):
        taken = PickUpObject(guid=item.guid, instance=0, stamp=item.next_stamp(StampKind.POSITION))
        sight.remove(shard, thing, taken)
        if not fits:
            shard.timers.after(
                RETURN_SECONDS / 2, partial(player.send, DeleteObject(guid=item.guid, instance=0))
            )
            shard.timers.after(RETURN_SECONDS, partial(_lay_again, shard, thing))
    elif fits:
        corpses.take_out(shard, thing, item)
    if not fits:
        refuse(player, item.guid, f"Unable to put {item.name} into container")
        return
    possessions.take_in(character, bundle, container)
    shard.log_item(player, "picked_up", item, _source_name(thing))
    inventory.show_container(player, item)
    player.send(inventory.contained(item))
    inventory.show_load(character, bundle)
    inventory.show_contents(character, bundle)
    body.play_sound(player, _PICKING_UP_SOUND)
    heartbeat.start(shard, player)


def _lay_again(shard: Shard, thing: Thing) -> None:
    inventory.lay(shard, thing.bundle, thing.position)


def _gather(shard: Shard, player: Player, thing: Thing, source: Item, action: Merge) -> None:
    """Merge from the ground or a corpse. ACE then announces the source again, even if it has destroyed it."""
    character, amount = player.character, action.amount
    target = character.items.get(action.target)
    if target is None or amount > source.amount or not _fits(target, amount):
        player.send(ItemFailed(item=source.guid))
        return
    shard.log_item(player, "picked_up", possessions.part_of(source.guid, source, amount), _source_name(thing))
    if amount == source.amount:
        player.send(RemovePossession(guid=source.guid))
        if isinstance(thing, Corpse):
            corpses.take_out(shard, thing, source)
        else:
            sight.remove(shard, thing)
        description = replace(source.description, flags=0, container=None)
        again = CreateObject(guid=source.guid, physics=body.AT_REST, description=description)
    elif isinstance(thing, Corpse):
        possessions.set_amount(source, source.amount - amount)
        player.send(inventory.stack_size(source))
        again = body.create_item(source)
    else:
        possessions.set_amount(source, source.amount - amount)
        thing.description = source.description
        thing.broadcast(inventory.stack_size(source))
        again = body.create_object(thing)
    inventory.resize(character, target, target.amount + amount)
    player.send(again)
    inventory.show_load(character, [source])
    body.play_sound(player, _PICKING_UP_SOUND)


def _stack_to_split(player: Player, guid: int, amount: int) -> Item | None:
    stack = player.character.items.get(guid)
    if stack is None:
        refuse(player, guid, "Source stack not found!")
    elif not stack.description.max_stack:
        refuse(player, guid, "You cannot split that!")
    elif not 0 < amount < stack.amount:
        refuse(player, guid, "Split amount not valid!")
    else:
        return stack
    return None


def _stoop_to_drop(shard: Shard, player: Player, item: Item, amount: int | None) -> None:
    if possessions.is_attuned(possessions.bundle(player.character, item)):
        player.send(ItemFailed(item=item.guid, error=Notice.ATTUNED))
    else:
        _show_stooping(player)
        seconds = STOOPING_SECONDS * shard.settings.gesture_scale
        shard.timers.after(seconds, partial(_let_go, shard, player, item, amount))


def _let_go(shard: Shard, player: Player, item: Item, amount: int | None) -> None:
    character = player.character
    if not player.online:
        return
    if item.guid not in character.items or (amount or 0) >= item.amount:
        refuse(player, item.guid, "Failed to remove item from inventory!")
        return
    if amount:
        bundle = [possessions.part_of(shard.world.take_object_guid(), item, amount)]
        inventory.consume(character, item, amount)
    else:
        packed, bundle = item.description.container, wielding.take_out(player, item)
        if packed:
            inventory.show_container(player, item)
        inventory.show_load(character, bundle)
        inventory.show_container(player, item)
        player.send(ItemDropped(item=item.guid))
    shard.log_item(player, "dropped", bundle[0])
    inventory.lay(shard, bundle, player.position)
    body.play_sound(player, _DROPPING_SOUND)
    body.show_pose(player, Motion.READY)


def _show_stooping(player: Player) -> None:
    player.broadcast(body.position_update(player))
    body.show_pose(player, Motion.PICK_UP)


def _fits(stack: Item, amount: int) -> bool:
    return stack.amount + amount <= (stack.description.max_stack or 1)


def _holds(shard: Shard, thing: Thing, item: Item) -> bool:
    inside = not isinstance(thing, Corpse) or item.guid in thing.items
    return inside and shard.world.things.get(thing.guid) is thing


def _source_name(thing: Thing) -> str:
    return thing.name if isinstance(thing, Corpse) else ""
