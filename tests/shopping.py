"""A virtual farm with routes and a vendor, judged by the practice server's own state."""

from farm.sim.world import possessions
from farm.sim.world.fixtures import Vendor
from tests.farm.play.duties.test_route import Field, at

TAPER, SCARAB, COIN = "Prismatic Taper", "Lead Scarab", "Pyreal"


class Market(Field):
    """Orla has 5,000 pyreals, and a taper costs 29.7."""

    def __init__(self, folder, x, y):
        super().__init__(folder)
        self.operator = self.server.operator
        self.wyn = self.operator.place(
            Vendor(position=at(x, y), name="Wyn", sells=(TAPER, SCARAB, "Dagger", "Apple"))
        )
        self.operator.take("Orla", COIN)
        self.operator.give("Orla", COIN, 5000)

    def has(self, item):
        return possessions.count(self.orla, item)

    def deals(self):
        return [(e.deed, e.item, e.amount) for e in self.world.item_log if e.deed in {"bought", "sold"}]

    def fill_packs(self, free=0):
        """With rings, which do not stack and weigh little."""
        (ring,) = self.operator.give("Orla", "Ring")
        slots = sum(possessions.free_slots(self.orla, pack, ring) for pack in possessions.packs(self.orla))
        self.operator.give("Orla", "Ring", slots - 1 - free)  # the first one's slot counts as free
