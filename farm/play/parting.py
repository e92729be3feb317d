"""The goals of dropping and giving. Where a name could mean different things, nothing is done."""

from collections.abc import Callable, Sequence
from dataclasses import field
from difflib import get_close_matches
from typing import NamedTuple, cast

from farm.model.commands.verb import Command
from farm.model.wording import some_of
from farm.play.goals import Goal, World
from farm.play.using import find_nearby, is_called
from farm.runtime.actions.carry import DropItem
from farm.runtime.actions.give import GiveItem, HandOver, Receiver
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.inventory import InventoryState, Item
from farm.runtime.world.objects import NearbyState

_LONGEST_NAME = 80
_MOST_LISTED = 6


class DropCarried(Command):
    """A user's `drop`."""

    item: str
    count: int | None = None


class GiveCarried(Command):
    """A user's `give`, to one of the farm's own characters or to whoever has that name or guid."""

    to: Receiver | str
    item: str
    count: int | None = None


class Lot(NamedTuple):
    """So many of one stack."""

    item: Item
    amount: int


def possessions_called(world: World, what: str) -> list[Item]:
    """Those with this name, in any case, or with this guid. Raises `RefusedError` if there is none."""
    carried = world[InventoryState].items.values()
    if found := [each for each in carried if is_called(each.name, each.guid, what)]:
        return found
    names, what = {each.name.lower(): each.name for each in carried}, what[:_LONGEST_NAME]
    close = get_close_matches(what.lower(), names, n=1, cutoff=0.75)
    hint = f'did you mean "{names[close[0]]}"?' if close else "`farm items list` shows what it has"
    raise RefusedError(f'the character carries no "{what}"; {hint}')


def check_alike(found: Sequence[Item]) -> None:
    """Raise `RefusedError` unless one will do as well as another. No two pieces of random loot are alike."""
    kinds = {each.guid if each.description.workmanship else (each.class_id, each.retained) for each in found}
    if len(kinds) > 1:
        raise RefusedError(
            f"{len(found)} different items are called {found[0].name}; give a guid: {_guids(found)}"
        )


def _guids(found: Sequence[Item]) -> str:
    return ", ".join(
        [f"0x{each.guid:08X}" for each in found[:_MOST_LISTED]] + ["..."] * (len(found) > _MOST_LISTED)
    )


def lots_of(world: World, what: str, count: int | None) -> list[Lot]:
    """`count` of what has that name and is not wielded, or all its stacks. The smallest go first."""
    found = possessions_called(world, what)
    name = found[0].name
    packed = sorted((each for each in found if not each.wielded), key=lambda each: (each.amount, each.guid))
    if not packed:
        raise RefusedError(f"{name} is wielded or worn; `farm unwield` it first")
    check_alike(packed)
    if count is None and len(packed) > 1 and (packed[0].description.max_stack or 1) == 1:
        raise RefusedError(
            f"the character has {len(packed)} of {name}; give --count, or a guid: {_guids(packed)}"
        )
    held = sum(each.amount for each in packed)
    left, lots = count or held, []
    if left > held:
        raise RefusedError(f"the character has only {held} of {name} in its packs")
    for stack in packed:
        if amount := min(left, stack.amount):
            lots.append(Lot(stack, amount))
            left -= amount
    return lots


class Parting(Goal):
    """Drops or gives one stack after another, and tries none twice. The result has the `count` that went."""

    what: str
    count: int | None
    step: Callable[[int, int], Command]
    """It takes a guid and an amount."""
    words: tuple[str, str]
    """Those before and after the item, in the result."""
    lots: list[Lot] = field(default_factory=list, compare=False)
    gone: list[int] = field(default_factory=list, compare=False)

    def next_action(self, world: World) -> Command:
        if not self.gone:
            # Until the first step, stacks may still be merged or used up.
            self.lots[:] = lots_of(world, self.what, self.count)
        item, amount = self.lots[len(self.gone)]
        return self.step(item.guid, amount)

    def result_after(self, action: Command, outcome: Outcome) -> Outcome | None:  # noqa: ARG002
        asked = self.lots[len(self.gone)].amount
        if not outcome.ok:
            detail = f"{self._so_far}, and then: {outcome.detail}" if self.gone else outcome.detail
            return Outcome(ok=False, detail=detail, data={"count": sum(self.gone)})
        self.gone.append(cast("int", outcome.data["amount"]))
        # An NPC takes as many as it wants.
        if self.gone[-1] == asked and len(self.gone) < len(self.lots):
            return None
        return Outcome(ok=True, detail=self._so_far, data={"count": sum(self.gone)})

    @property
    def _so_far(self) -> str:
        return some_of(sum(self.gone), self.lots[0].item.name).join(self.words)


def drop(command: DropCarried, _: World) -> Goal:
    """Drop it where the character stands."""
    return Parting(command.item, command.count, DropItem, ("dropped ", ""))


def give(command: GiveCarried, world: World) -> Goal:
    """Hand it over to one of the farm's own, or give it to somebody else."""
    what, count, to = command.item, command.count, command.to
    if isinstance(to, Receiver):
        return Parting(
            what, count, lambda item, amount: HandOver(item, to, amount), ("gave ", f" to {to.name}")
        )
    other = find_nearby(world, to)
    namesakes = [each for each in world[NearbyState].objects.values() if is_called(each.name, each.guid, to)]
    if len({each.is_player for each in namesakes}) > 1:
        raise RefusedError(
            f"a player and something else are both called {other.name}; give a guid from `farm look --json`"
        )
    return Parting(
        what, count, lambda item, amount: GiveItem(item, other.guid, amount), ("gave ", f" to {other.name}")
    )
