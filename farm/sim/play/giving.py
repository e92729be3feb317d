"""Gifts. Nobody is asked whether it wants one. See docs/internals/protocol/items.md, section 4."""

from functools import partial

from farm.sim.play import heartbeat, inventory, npcs, wielding
from farm.sim.play.inventory import refuse
from farm.sim.world import approach, body, possessions, sight
from farm.sim.world.entities import Item, Player, Visible
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.items import Give, ItemFailed
from farm.wire.objects import DeleteObject, RemovePossession
from farm.wire.option_table import Option

UNWIELDING_SECONDS = 0.5
"""For so long, a gift that was wielded is with neither of the two."""


def give(shard: Shard, player: Player, action: Give) -> None:
    """Approach somebody to give it an item, or some of a stack."""
    receiver, item = sight.find(shard, player, action.receiver), player.character.items.get(action.item)
    if player.busy or player.in_portal_space or player.suicidal:
        player.send(Notice.TOO_BUSY.plain(), ItemFailed(item=action.item))
    elif receiver is None:
        refuse(player, action.item, "Target not found!")
    elif item is None:
        refuse(player, action.item, "Item not found!")
    elif not 0 < action.amount <= item.amount:
        refuse(player, action.item, "Give amount not valid!")
    else:
        approach.reach(shard, player, receiver, partial(_offer, shard, player, receiver, action))


def _offer(shard: Shard, giver: Player, receiver: Visible, action: Give, arrived: bool, /) -> None:  # noqa: FBT001
    item, failed = giver.character.items.get(action.item), ItemFailed(item=action.item)
    if not arrived or item is None:
        giver.send(ItemFailed(item=action.item, error=Notice.ACTION_CANCELLED))
        return
    if not isinstance(receiver, Player):
        npcs.offer(shard, giver, receiver, item)
        return
    character, bundle = receiver.character, possessions.bundle(giver.character, item)
    attempt = line(f"{giver.name} tries to give you {_counted(item)}.")
    if possessions.is_attuned(bundle):
        giver.send(ItemFailed(item=item.guid, error=Notice.ATTUNED))
    elif not character.options.has(Option.ALLOW_GIVE):
        giver.send(Notice.ACCEPTS_NO_GIFTS.about(receiver.name), failed)
        receiver.send(attempt)
    elif receiver.logging_off:
        giver.send(failed)
    elif receiver.busy:
        giver.send(Notice.RECEIVER_TOO_BUSY.about(receiver.name), failed)
        receiver.send(attempt)
    elif possessions.pack_with_room(character, item) is None or not possessions.can_carry(character, bundle):
        giver.send(failed)  # ACE weighs the whole stack, however little of it is offered
    else:
        _hand_over(shard, giver, receiver, item, action.amount)


def _hand_over(shard: Shard, giver: Player, receiver: Player, item: Item, amount: int) -> None:
    wielded = False
    if amount < item.amount:
        bundle = [possessions.part_of(shard.world.take_object_guid(), item, amount)]
        inventory.consume(giver.character, item, amount)
    else:
        wielded, bundle = bool(item.description.location), wielding.take_out(giver, item)
        if not wielded:
            giver.send(RemovePossession(guid=item.guid))
        inventory.show_load(giver.character, bundle)
    deliver = partial(_deliver, shard, giver, receiver, bundle, whole=bundle[0] is item)
    if wielded:
        shard.timers.after(UNWIELDING_SECONDS, deliver)
    else:
        deliver()


def _deliver(shard: Shard, giver: Player, receiver: Player, bundle: list[Item], *, whole: bool) -> None:
    gift = bundle[0]
    if not inventory.accept(receiver.character, bundle):
        refuse(giver, gift.guid, "TryCreateInInventoryWithNetworking failed!")
        if not inventory.accept(giver.character, bundle):
            shard.log_item(giver, "vanished", gift)
        return
    shard.log_item(giver, "gave", gift, receiver.character.name)
    if whole:
        giver.send(inventory.contained(gift, receiver.guid), DeleteObject(guid=gift.guid, instance=0))
    giver.send(line(f"You give {receiver.name} {_counted(gift)}."))
    receiver.send(line(f"{giver.name} gives you {_counted(gift)}."))
    body.play_sound(receiver, npcs.RECEIVING_SOUND)
    heartbeat.start(shard, receiver)


def _counted(item: Item) -> str:
    return item.name if item.amount == 1 else f"{item.amount:,} {item.counted_name}"
