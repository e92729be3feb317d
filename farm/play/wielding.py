"""The goal of wielding an item. The server swaps nothing, so what is in the way is put away first."""

from dataclasses import field, replace

from farm.model.commands.items import PutAway, WieldCarried
from farm.model.commands.verb import Command
from farm.play.goals import Do, Goal, World
from farm.play.parting import check_alike, possessions_called
from farm.runtime.actions.equip import Unwield, Wield
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.inventory import (
    AMMUNITION,
    HELD,
    MAIN_HAND,
    SHIELD,
    TWO_HANDED,
    InventoryState,
    Item,
)

_BODY = 0x7FFF
"""The locations of clothing and armour."""


def placement(inventory: InventoryState, item: Item) -> tuple[int, list[Item]]:
    """Where to wield a possession, and what has to go first. A ring takes a free finger if there is one."""
    possible = item.description.locations or 0
    if not possible:
        raise RefusedError(f"{item.name} can be neither wielded nor worn")
    places = [possible] if possible & _BODY else [1 << bit for bit in range(32) if possible >> bit & 1]
    worn = [each for each in inventory.items.values() if each.wielded]
    ways = (
        (place, [each for each in worn if _clash(item._replace(location=place), each)]) for place in places
    )
    return min(ways, key=lambda way: len(way[1]))


def _clash(one: Item, other: Item) -> bool:
    if one.location & _BODY and other.location & _BODY:
        # A shirt and a breastplate share a location, but not a layer.
        return bool((one.description.priority or 0) & (other.description.priority or 0))
    return bool(one.location & other.location) or _excludes(one, other) or _excludes(other, one)


def _excludes(weapon: Item, other: Item) -> bool:
    if not weapon.location & MAIN_HAND:
        return False
    shoots = weapon.description.ammunition
    if other.location & AMMUNITION:
        return bool(shoots) and other.description.ammunition != shoots
    both_hands = shoots or weapon.location & (HELD | TWO_HANDED)
    return bool(other.location & (MAIN_HAND | (SHIELD if both_hands else 0)))


class Equip(Goal):
    """Have this possession wielded or worn."""

    item: int
    put_away: dict[int, str] = field(default_factory=dict, compare=False)
    """The names of what has been in its way."""

    def next_action(self, world: World) -> Command:
        inventory = world[InventoryState]
        if (item := inventory.items.get(self.item)) is None:
            raise RefusedError("the character does not have that item")
        if item.wielded:
            return Wield(item.guid, item.location)
        place, in_the_way = placement(inventory, item)
        if len(in_the_way) > sum(inventory.free_slots.values()):
            raise RefusedError(f"no pack has room for {' and '.join(each.name for each in in_the_way)}")
        self.put_away.update({each.guid: each.name for each in in_the_way})
        return Unwield(in_the_way[0].guid) if in_the_way else Wield(item.guid, place)

    def ends_with(self, action: Command) -> bool:
        return isinstance(action, Wield)

    def result_after(self, action: Command, outcome: Outcome) -> Outcome | None:
        if self.put_away and self.ends_with(action):
            return replace(
                outcome, detail=f"put {' and '.join(self.put_away.values())} away; {outcome.detail}"
            )
        return super().result_after(action, outcome)


def wield(command: WieldCarried, world: World) -> Goal:
    """A name means what is not wielded yet, if there is such an item."""
    found = possessions_called(world, command.item)
    packed = [each for each in found if not each.wielded]
    check_alike(packed)
    return Equip(max(packed or found, key=lambda each: each.amount).guid)


def unwield(command: PutAway, world: World) -> Goal:
    """A name means only what is wielded."""
    found = possessions_called(world, command.item)
    if not (worn := [each for each in found if each.wielded]):
        raise RefusedError(f"{found[0].name} is neither wielded nor worn")
    check_alike(worn)
    return Do(Unwield(worn[0].guid))
