"""Times `farm items find` on 100,000 items. Run it as `python benchmarks/items.py`."""

import json
import random
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from farm.history.database import open_database
from farm.history.items.search import find_items
from farm.history.items.writing import write_holdings
from farm.history.writer import write_batch
from farm.model.facts import Holder, Remember
from farm.model.spells import shipped_spells
from farm.runtime.world.holdings import Holdings
from farm.runtime.world.inventory import Item
from farm.wire.appraisal import Appraisal
from farm.wire.object_parts import Description

BUDGET = 0.2
RUNS = 5
CHARACTERS, ITEMS_EACH = 500, 200
LIMIT = 100
TYPES = {"Helm": 0x2, "Breastplate": 0x2, "Gauntlets": 0x2, "Ring": 0x8, "Dagger": 0x1, "Orb": 0x8000}
SEARCHES = [
    ("", None),
    ("no such thing", None),
    ("opal ring", None),
    ("strength self", None),
    ("helm", "armour >= 300 and wield_level <= 100"),
    ("", 'kind = armour and (spells ~ "acid bane" or value > 19000) and not wielded and character ~ 1'),
]


def holdings(rng: random.Random, holder: int, spells: list[int]) -> Holdings:
    """A mule that is full of loot, with up to six spells on each piece."""
    items, appraisals = {}, {}
    for guid in range(holder * ITEMS_EACH, (holder + 1) * ITEMS_EACH):
        name = rng.choice([*TYPES])
        what = Description(name=name, class_id=1, item_type=TYPES[name], material=rng.randrange(1, 78))
        items[guid] = Item(guid, what, holder, 0, 1, rng.randrange(20_000), None)
        ints = {28: rng.randrange(400), 158: 7, 160: rng.randrange(200)}
        own = tuple(rng.sample(spells, rng.randrange(7)))
        appraisals[guid] = Appraisal(guid=guid, success=True, ints=ints, spells=own)
    return Holdings("home", holder, items, appraisals, in_world=False)


def fill(folder: Path) -> None:
    """Store every character's items, as the farm does."""
    rng, engine, spells = random.Random(0), open_database(folder), [spell.id for spell in shipped_spells()]
    with engine.begin() as connection:
        write_holdings(connection, [holdings(rng, holder, spells) for holder in range(CHARACTERS)], {})
    holders = [Holder("home", guid, f"mule{guid}", "login", f"Mule {guid}", 0) for guid in range(CHARACTERS)]
    write_batch(engine, [], [*map(Remember, holders)])
    engine.dispose()


def main(folder: Path) -> int:
    """Print each search's median times. Fails if one takes longer than the budget."""
    slowest = 0.0
    for text, where in SEARCHES:
        runs = []
        for _ in range(RUNS):
            started, used = time.perf_counter(), time.process_time()
            found = find_items(folder, text, where, time.time(), LIMIT)
            json.dumps(found.as_json())
            runs.append((time.perf_counter() - started, time.process_time() - used))
        elapsed, cpu = map(median, zip(*runs, strict=True))
        slowest = max(slowest, elapsed)
        print(
            f"{elapsed * 1000:4.0f} ms, {cpu * 1000:4.0f} of CPU, {found.matches:7,} items:",
            text,
            where or "",
        )
    return int(slowest > BUDGET)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        fill(Path(temporary))
        sys.exit(main(Path(temporary)))
