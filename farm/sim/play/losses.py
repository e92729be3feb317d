"""What a death costs in coins and items. See docs/internals/protocol/combat.md, section 9."""

from farm.sim.play import inventory
from farm.sim.world import catalogue, possessions, skills
from farm.sim.world.catalogue import BONDED, ItemType
from farm.sim.world.entities import Character, Item, Player
from farm.sim.world.notices import line
from farm.sim.world.state import Shard

COINS_FROM_LEVEL, ITEMS_FROM_LEVEL, WIELDED_FROM_LEVEL = 6, 11, 35
LEVELS_PER_ITEM, MOST_ITEMS = 20, 14
FEWER_LOSSES, _SPARED_EACH = 231, 5
"""The int property that counts an augmentation, and the items that each one saves."""

_VARIANCE = 0.1
_KEPT = {ItemType.MONEY, ItemType.CONTAINER}


def take_toll(shard: Shard, player: Player) -> list[Item]:
    """Destroy half the coins, and return the items for the corpse. A stack loses one."""
    character = player.character
    coins = _destroy_coins(shard, player)
    lost = []
    for item in _dearest(shard, character)[: _count(shard, character)]:
        if item.amount > 1:
            inventory.resize(character, item, item.amount - 1)
            lost.append(possessions.part_of(shard.world.take_object_guid(), item, 1))
        else:
            inventory.lose(character, item)
            lost.append(item)
        shard.log_item(player, "lost", lost[-1])
    names = [f"{coins:,} Pyreal{'s' * (coins > 1)}"] * bool(coins) + [f"your {each.name}" for each in lost]
    if len(names) > 1:
        names[-1] = f"and {names[-1]}"
    if names:
        character.send(line(f"You've lost {', '.join(names)}!"))
    return lost


def _destroy_coins(shard: Shard, player: Player) -> int:
    character = player.character
    total = left = possessions.count(character, catalogue.COIN) // 2 * (character.level >= COINS_FROM_LEVEL)
    for stack in possessions.stacks(character, catalogue.COIN):
        if amount := min(left, stack.amount):
            shard.log_item(player, "destroyed", possessions.part_of(stack.guid, stack, amount))
            inventory.consume(character, stack, amount)
            left -= amount
    return total


def _count(shard: Shard, character: Character) -> int:
    level, spared = character.level, _SPARED_EACH * skills.int_property(character.sheet, FEWER_LOSSES)
    if level < ITEMS_FROM_LEVEL:
        return 0
    if level <= LEVELS_PER_ITEM:
        return shard.random.randint(0, 1)
    return max(min(level // LEVELS_PER_ITEM + shard.random.randint(0, 2), MOST_ITEMS) - spared, 0)


def _dearest(shard: Shard, character: Character) -> list[Item]:
    """All but the dearest of each type count for half their value."""
    liable = [
        each
        for each in character.items.values()
        if each.description.item_type not in _KEPT
        and not each.kind.ints.get(BONDED)
        and (character.level >= WIELDED_FROM_LEVEL or not each.description.location)
    ]
    worth, seen = {}, set()
    for item in sorted(liable, key=_value, reverse=True):
        share = 0.5 if item.description.item_type in seen else 1
        worth[item] = _value(item) * share * shard.random.uniform(1 - _VARIANCE, 1 + _VARIANCE)
        seen.add(item.description.item_type)
    return sorted(worth, key=worth.__getitem__, reverse=True)


def _value(item: Item) -> float:
    return (item.description.value or 0) / item.amount
