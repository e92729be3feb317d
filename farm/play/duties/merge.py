"""The duty of merging stacks, which the server never does by itself."""

from collections.abc import Iterator

from farm.model.commands.verb import Command
from farm.play.goals import Do, Duty, Goal, World
from farm.play.role import DutyWanted, Role
from farm.runtime.actions.carry import MergeStacks
from farm.runtime.context import Context
from farm.runtime.signals import Outcome
from farm.runtime.world.inventory import SPARE_SLOTS, InventoryState

SETTLED = 3.0
"""The seconds for which a new stack is left alone, so that whoever made or gave it can see it."""


def next_merge(inventory: InventoryState) -> MergeStacks | None:
    """The smallest stack into the largest with room, but only where that frees a slot in the end."""
    for stacks in inventory.by_class.values():
        packed = (
            each for each in stacks if not each.wielded and each.amount < (each.description.max_stack or 1)
        )
        partial = sorted(packed, key=lambda each: (each.amount, -each.guid))
        for source in partial:
            targets = [each for each in partial if each.room_for(source)]
            if sum(each.room_for(source) for each in targets) >= source.amount:
                return MergeStacks(source.guid, targets[-1].guid)
    return None


class MergeCarried(Duty):
    """Comes with any other duty. A character with none has it only for a while after `MergeSoon`."""

    name = "merge"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._gains, self._settled_at = -1, 0.0
        self._nothing_to_merge = False

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.merge

    def goals(self, world: World) -> Iterator[Goal]:
        inventory = world[InventoryState]
        if inventory.gains != self._gains:
            self._gains, self._settled_at, self._nothing_to_merge = (
                inventory.gains,
                world.now + SETTLED,
                False,
            )
        if self._nothing_to_merge or not world.reached(self._settled_at):
            return
        if (merge := next_merge(inventory)) is None:
            self._rest()
        elif not world.keeping_up_with or sum(inventory.free_slots.values()) <= SPARE_SLOTS:
            yield Do(merge)

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:  # noqa: ARG002
        if outcome.ok:
            # Its own merge is nothing to wait after.
            self._gains += 1
        else:
            self._rest()

    def _rest(self) -> None:
        """Until something else comes into the packs."""
        self._nothing_to_merge = True
        self.context.publish(DutyWanted(self.name, wanted=False))
