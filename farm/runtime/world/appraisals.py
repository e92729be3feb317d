"""Keeps what the server has said of the objects that were appraised."""

from collections.abc import Mapping
from dataclasses import field

from farm.runtime.owner import Owner, State, handles
from farm.runtime.world.inventory import MAX_ITEMS, Item
from farm.wire.appraisal import Appraisal
from farm.wire.objects import DeleteObject, RemovePossession


class AppraisalsState(State):
    """The latest appraisal of each object, by guid, the oldest first. Its enchantments may have run out."""

    by_guid: Mapping[int, Appraisal] = field(default_factory=dict)

    def of(self, item: Item) -> Appraisal | None:
        return self.by_guid.get(item.guid)


class Appraisals(Owner[AppraisalsState]):
    """Keeps each until its object is gone, or as many newer ones as a character can have items."""

    wakes_planner = False

    @handles(Appraisal)
    def _appraised(self, appraisal: Appraisal) -> None:
        """An object that the server does not know gets one with no flags."""
        if appraisal.flags or appraisal.success:
            others = [each for each in self.state.by_guid.values() if each.guid != appraisal.guid]
            self.update(by_guid={each.guid: each for each in (*others[1 - MAX_ITEMS :], appraisal)})

    @handles(RemovePossession, DeleteObject)
    def _gone(self, message: RemovePossession | DeleteObject) -> None:
        if message.guid in self.state.by_guid:
            self.update(
                by_guid={guid: each for guid, each in self.state.by_guid.items() if guid != message.guid}
            )
