"""Items in a real database, written as the farm's History writes them."""

from farm.history.database import open_database
from farm.history.items.search import find_items
from farm.history.store import Store
from farm.model.facts import Holder, Remember
from farm.runtime.world.holdings import Holdings
from farm.runtime.world.inventory import Item
from farm.wire.appraisal import Appraisal
from farm.wire.object_parts import Description

PACK = Holder("home", 0x50000001, "mule", "mule01", "Pack", seen_at=1000.0)
ORLA = Holder("home", 0x50000002, "orla", "orla", "Orla Venn", seen_at=4000.0)


def item(guid, name, item_type=0x80, *, count=1, location=0, class_id=1, **more):
    what = Description(name=name, class_id=class_id, item_type=item_type, **more)
    return Item(guid, what, 0 if location else 1, location, count, what.value or 0, None)


def appraisal(guid, **tables):
    return Appraisal(guid=guid, success=True, **tables)


def held(holder, *things, **more):
    items, appraisals = (
        {each.guid: each for each in things if type(each) is cls} for cls in (Item, Appraisal)
    )
    return Holdings(holder.server, holder.guid, items, appraisals, **more)


class Stock:
    def __init__(self, state_dir):
        self.state_dir = state_dir
        self.store = Store(open_database(state_dir), print)
        self.close = self.store.close

    def write(self, *holdings):
        self.store.write([], [Remember(PACK), Remember(ORLA)], holdings)

    def find(self, text="", where=None, limit=None):
        return find_items(self.state_dir, text, where, 5000.0, limit)

    def names(self, text="", where=None):
        return [each.name for each in self.find(text, where).items]
