"""Times `farm report` on a week of 36 accounts. Run it as `python benchmarks/report.py`."""

import json
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from farm.history.database import open_database, reading
from farm.history.writer import write_batch
from farm.model.entry import Entry
from farm.model.events import (
    Death,
    Event,
    FellowshipStateChanged,
    Level,
    OptionSet,
    StateChanged,
    Tell,
    TellSent,
    XpEarned,
    data_of,
)
from farm.model.views import StateName
from farm.planning.history_log import TALLY_INTERVAL
from farm.report.building import build_report
from farm.report.page import render_page

BUDGET = 1.0
RUNS = 5
HOUR = 3600
WEEK = 7 * 24 * HOUR
LOGIN: list[StateName] = ["backoff", "queued", "connecting", "selecting", "entering", "portal", "in_world"]
CAUSES = ["the server fell silent", "the server stopped taking our packets"]
PLAYERS = ["My Main", "Ada Quill", "Tobren"]


def play(rng: random.Random, level: int) -> Iterator[Event]:
    """What a character logs in five minutes of hunting."""
    yield XpEarned(rng.randrange(50_000))
    if rng.random() < 1 / 12:
        yield from (StateChanged("in_world", "portal", None), StateChanged("portal", "in_world", None))
    if rng.random() < 1 / 24:
        player = rng.choice(PLAYERS)
        yield from (Tell(player, 1, "Room for one more?", from_player=True), TellSent(player, "We are full."))
    if rng.random() < 1 / 288:
        yield from (Death("You were killed by a drudge."), Level(level, level + 1))


def account(rng: random.Random, number: int, now: float, end: float) -> Iterator[Entry]:
    """An account that hunts all the time, and drops every 12 hours on average, as does its fellowship."""
    label, level = f"hand{number:02}", 20
    own = Entry(
        time=0, kind="", account=label, character=f"Farmhand {chr(65 + number % 26)}{number // 26 * 'a'}"
    )
    fellowship = Entry(time=0, kind="", fellowship=f"band{number // 9 + 1}")

    def log(whose: Entry, *happenings: Event) -> list[Entry]:
        return [replace(whose, time=now, kind=each.kind, data=data_of(each)) for each in happenings]

    while now < end:
        yield from log(own, *map(StateChanged, LOGIN, LOGIN[1:], [None] * len(LOGIN)))
        yield from log(own, *[OptionSet("ShareXP", value=True)] * 4)
        yield from log(fellowship, FellowshipStateChanged("forming", "formed", None, ()))
        drops_at = now + rng.uniform(1, 23) * HOUR
        while (now := now + TALLY_INTERVAL) < min(drops_at, end):
            happenings = list(play(rng, level))
            level += isinstance(happenings[-1], Level)
            yield from log(own, *happenings)
        if now < end:
            yield from log(own, StateChanged("in_world", "backoff", rng.choice(CAUSES)))
            yield from log(fellowship, FellowshipStateChanged("formed", "forming", None, ()))
            now += rng.uniform(10, 900)


def fill(folder: Path, accounts: int, start: float, end: float) -> int:
    """Write the history, and return the number of its events."""
    rng, engine = random.Random(0), open_database(folder)
    entries = [entry for number in range(accounts) for entry in account(rng, number, start, end)]
    write_batch(engine, sorted(entries, key=attrgetter("time")), [])
    engine.dispose()
    return len(entries)


def main(folder: Path) -> int:
    """Print the median times. Fails if the report takes longer than the budget."""
    now = time.time()
    print(f"{fill(folder, 36, now - 2 * WEEK, now):,} events in two weeks")
    runs = []
    for _ in range(RUNS):
        started, used = time.perf_counter(), time.process_time()
        with reading(folder) as engine:
            report = build_report(engine, now - WEEK, now, running=True)
        json.dumps(report.as_json())
        render_page(report, None)
        runs.append((time.perf_counter() - started, time.process_time() - used))
    elapsed, cpu = map(median, zip(*runs, strict=True))
    print(f"The last week's report, with its JSON and its page: {elapsed:.2f} s, and {cpu:.2f} s of CPU")
    return int(elapsed > BUDGET)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
