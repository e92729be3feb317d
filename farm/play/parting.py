"""The goals of dropping and giving. Where a name could mean different things, nothing is done."""

from collections.abc import Callable, Sequence
from dataclasses import field
from difflib import get_close_matches
from typing import NamedTuple, cast

from farm.model.commands.verb import Command
from farm.model.wording import some_of
from farm.play.goals import Goal, World
from farm.play.using import carried_called, find_nearby, is_called
from farm.runtime.actions.carry import DropItem
from farm.runtime.actions.give import GiveItem, HandOver, Receiver
from farm.runtime.actions.use_item import Appraise
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.commerce import is_inscribed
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
    if found := carried_called(world, what):
        return found
    carried = world[InventoryState].items.values()
    names, what = {each.name.lower(): each.name for each in carried}, what[:_LONGEST_NAME]
    close = get_close_matches(what.lower(), names, n=1, cutoff=0.75)
    hint = f'did you mean "{names[close[0]]}"?' if close else "`farm items list` shows what it has"
    raise RefusedError(f'the character carries no "{what}"; {hint}')


def check_alike(found: Sequence[Item]) -> None:
    """Raise `RefusedError` unless one will do as well as another. No two pieces of random loot are alike."""
    if len(set(map(_kind, found))) > 1:
        raise RefusedError(
            f"{len(found)} different items are called {found[0].name}; give a guid: {_guids(found)}"
        )


def _kind(item: Item) -> object:
    """Loot with no workmanship, such as aetheria, shows its sort and its level in its icon."""
    what = item.description
    looks = what.icon, what.icon_overlay, what.icon_underlay, what.material, what.spell
    return item.guid if what.workmanship else (item.class_id, item.retained, *looks)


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
    if count is None and len(packed) > 1 and not packed[0].stacks:
        raise RefusedError(
            f"the character has {len(packed)} of {name}; give --count, or a guid: {_guids(packed)}"
        )
    if len(packed) > 1 and any(is_inscribed(world[AppraisalsState].of(each)) for each in packed):
        raise RefusedError(f"some {name} is inscribed; give a guid: {_guids(packed)}")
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
            if unknown := self._unappraised_rival(world):
                return Appraise(unknown.guid)
        item, amount = self.lots[len(self.gone)]
        return self.step(item.guid, amount)

    def _unappraised_rival(self, world: World) -> Item | None:
        """Only an appraisal shows an inscription, by which things that look alike can differ."""
        rivals = [each for each in possessions_called(world, self.what) if not (each.wielded or each.stacks)]
        unknown = (each for each in rivals if not world[AppraisalsState].of(each))
        return next(unknown, None) if len(rivals) > 1 else None

    def result_after(self, action: Command, outcome: Outcome) -> Outcome | None:
        if outcome.ok and isinstance(action, Appraise):
            return None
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
