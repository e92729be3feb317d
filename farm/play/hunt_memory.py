"""What one hunter has to remember over a relog. The coordinator keeps it, and a restart forgets it."""

from collections import Counter
from dataclasses import dataclass, field

from farm.runtime.world.inventory import InventoryState, Item

MOST_DEATHS = 3
DEATHS_WITHIN = 30 * 60.0
"""So many deaths of one character within these seconds stop its party's hunt."""
STOPPED = "the hunt has stopped"
"""How the problem then begins."""


@dataclass(eq=False)
class HuntMemory:
    """Its loot for the mule, and what follows from its deaths."""

    pieces: set[int] = field(default_factory=set)
    """The guids of the loot that does not stack."""
    stacked: Counter[str] = field(default_factory=Counter)
    """The other loot, by name, since it is merged with the character's own."""
    fallen: set[int] = field(default_factory=set)
    """The pieces that it had at its latest death, some of which may be on its corpse."""
    deaths: list[float] = field(default_factory=list)
    """When the latest were."""
    worn: set[int] = field(default_factory=set)
    """The guids of what the character wore and wielded when it died."""
    astray: bool = False
    """From a death until the character is back on its route or trail, or at its party's spot."""
    leaving_since: float | None = None
    """When its time to hunt ran out."""

    def looted(self, item: Item) -> None:
        if item.stacks:
            self.stacked[item.name] += item.amount
        else:
            self.pieces.add(item.guid)

    def keep(self, item: Item) -> None:
        """It cannot be given away."""
        self.pieces.discard(item.guid)
        del self.stacked[item.name]

    def recovered(self, guids: set[int]) -> None:
        self.pieces |= self.fallen & guids
        self.fallen -= guids

    def gave(self, name: str, count: int) -> None:
        self.stacked -= Counter({name: count})

    def for_the_mule(self, inventory: InventoryState) -> list[tuple[Item, int]]:
        """The loot that is still in the packs, and how much of each stack. Never more than was looted."""
        self.pieces &= inventory.items.keys()
        held = Counter[str]()
        for item in inventory.items.values():
            held[item.name] += item.amount
        self.stacked &= held
        return [
            (item, min(item.amount, self.stacked[item.name]) if item.stacks else 1)
            for item in inventory.items.values()
            if (item.name in self.stacked if item.stacks else item.guid in self.pieces)
            if not (item.wielded or item.retained or (item.is_pack and inventory.contents(item.guid)))
        ]

    def died(self, now: float) -> bool:
        """Returns whether that is one death too many."""
        self.deaths = [*(at for at in self.deaths if now < at + DEATHS_WITHIN), now]
        self.astray, self.fallen = True, set(self.pieces)
        return len(self.deaths) >= MOST_DEATHS
