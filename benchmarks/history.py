"""Times starts, queries and pruning on a million events. Run it as `python benchmarks/history.py`."""

import random
import sys
import time
from collections.abc import Callable, Iterator, Sized
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from sqlalchemy import create_engine

from farm.history.database import connect, is_intact, open_database, reading
from farm.history.migrate import alembic_config
from farm.history.queries import PAGE_SIZE, Filter, read_events, recorded_accounts, recorded_fellowships
from farm.history.recovery import latest_states
from farm.history.store import Store
from farm.history.story import account_story, fellowship_story
from farm.history.writer import prune_step, write_batch
from farm.model.entry import Entry
from farm.model.events import (
    Death,
    FellowshipChanged,
    Level,
    OptionFlush,
    OptionSet,
    OverrideChanged,
    StateChanged,
    Tell,
)

EVENTS = 1_000_000
BUDGET_MS = 200
RUNS = 3
DAY = 86_400
NOW = 1_800_000_000
SPAN = 90 * DAY
RETIRED_AFTER = 50
HANDS = [f"hand{number:02}" for number in range(36)]
FELLOWSHIPS = ["red", "green", "blue", "gold"]

LOGIN = [("queued", None), ("connecting", None), ("selecting", None), ("entering", None), ("in_world", None)]
RETRY = [("queued", None), ("connecting", None), ("backoff", "no answer from the server")]
WEIGHTS = {
    StateChanged.kind: 150,
    OptionSet.kind: 200,
    OptionFlush.kind: 200,
    FellowshipChanged.kind: 200,
    Tell.kind: 220,
    Level.kind: 29,
    Death.kind: 1,
}
DATA: dict[str, dict[str, object]] = {
    OptionSet.kind: {"option": "ShareXP", "value": True},
    OptionFlush.kind: {
        "word1": 0x50C4A54A,
        "word2": 0x948700,
        "changed": {"AllowGive": False},
        "trigger": "timer",
    },
    Tell.kind: {"sender": "Orla Venn", "guid": 0x50000001, "text": "Room for one more?"},
    Level.kind: {"from": 20, "to": 21},
    Death.kind: {"text": "You were killed by a drudge."},
}
FILTERS = {
    "no filter": Filter(),
    "one account": Filter(accounts=["hand07"]),
    "36 accounts": Filter(accounts=HANDS),
    "an account that left long ago": Filter(accounts=["retired"]),
    "a common kind": Filter(kinds=[StateChanged.kind]),
    "a rare kind": Filter(kinds=[Death.kind]),
    "a fellowship": Filter(fellowships=["red"]),
    "since 8h": Filter(since=NOW - DAY / 3),
    "since 90d": Filter(since=NOW - SPAN),
    "since 50d, until 40d": Filter(since=NOW - 50 * DAY, until=NOW - 40 * DAY),
    "account, rare kind": Filter(accounts=["hand07"], kinds=[Death.kind]),
    "36 accounts, two kinds, since 7d": Filter(HANDS, [Tell.kind, Level.kind], since=NOW - 7 * DAY),
    "fellowship, rare kind, since 90d": Filter(fellowships=["red"], kinds=[Death.kind], since=NOW - SPAN),
    "36 accounts, fellowship": Filter(accounts=HANDS, fellowships=["red"]),
    "36 accounts, absent kind": Filter(accounts=HANDS, kinds=[OverrideChanged.kind]),
    "27 accounts, another's fellowship": Filter(accounts=HANDS[9:], fellowships=["red"]),
    "the same, and a common kind": Filter(HANDS[9:], [StateChanged.kind], ["red"]),
}


def episode(rng: random.Random, name: str) -> list[tuple[str, dict[str, object]]]:
    """A few events that belong together."""
    [kind] = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
    if kind == StateChanged.kind:
        return states(RETRY * rng.randrange(4) + LOGIN)
    if kind == FellowshipChanged.kind:
        moved = rng.choice([{"joined": [name], "left": []}, {"joined": [], "left": [name]}])
        flags = {"share_xp": True, "even_split": True, "open": False, "locked": False}
        return [(kind, {"leader": name, "members": HANDS[:9], **moved, **flags})]
    return [(kind, DATA[kind])]


def states(steps: list[tuple[str, str | None]]) -> list[tuple[str, dict[str, object]]]:
    """Their `state_changed` events."""
    return [(StateChanged.kind, {"from": "offline", "to": state, "reason": why}) for state, why in steps]


def entries(rng: random.Random) -> Iterator[Entry]:
    """Ninety days of 36 accounts in four fellowships, one that soon left, and one that never got in."""
    count = 0
    while True:
        number = rng.randrange(len(HANDS) + 1)
        if number == len(HANDS):
            account, fellowship, happenings = "stuck", None, states(RETRY)
        else:
            account = "retired" if count < RETIRED_AFTER else HANDS[number]
            fellowship, happenings = FELLOWSHIPS[number // 9], episode(rng, account.title())
        for kind, data in happenings:
            count += 1
            yield Entry(
                time=NOW - SPAN + SPAN * count / EVENTS,
                kind=kind,
                account=account,
                generation=count // 1000,
                character=account.title(),
                fellowship=fellowship,
                data=data,
            )


def report(name: str, query: Callable[[], Sized]) -> float:
    """Print a row, and return its milliseconds: those of the worst run."""
    worst = 0.0
    for _ in range(RUNS):
        started = time.perf_counter()
        rows = len(query())
        worst = max(worst, (time.perf_counter() - started) * 1000)
    print(f"| {name} | {rows} | {worst:.0f} |")
    return worst


def first_page(folder: Path, wanted: Filter, last: int | None = None) -> Sized:
    """What `farm history` does before its first line."""
    with reading(folder) as engine:
        recorded_accounts(engine)
        recorded_fellowships(engine)
        return list(islice(read_events(engine, wanted, last), PAGE_SIZE))


def why(folder: Path, name: str) -> Sized:
    """What `farm why` reads."""
    with reading(folder) as engine:
        accounts, _ = recorded_accounts(engine), recorded_fellowships(engine)
        return (account_story if name in accounts else fellowship_story)(engine, name, 10).changes


def build(path: Path) -> None:
    """Make the database, at the first revision."""
    engine, config = create_engine(f"sqlite:///{path}"), alembic_config()
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
    source = islice(entries(random.Random(0)), EVENTS)
    while batch := list(islice(source, 50_000)):
        write_batch(engine, batch, [])
    engine.dispose()
    print(f"{EVENTS:,} events, {path.stat().st_size / 1e6:.0f} MB\n")


@contextmanager
def timed(name: str) -> Iterator[None]:
    """Print how long the block takes."""
    started = time.perf_counter()
    yield
    print(f"{name}: {time.perf_counter() - started:.2f} s")


def start(folder: Path) -> None:
    """What a starting farm does with its database."""
    engine = open_database(folder)
    latest_states(engine)
    Store(engine, print).close()


def main(folder: Path) -> int:
    """Print the table. Fails if a row is over the budget."""
    build(folder / "history.db")
    for name in ("A start with an upgrade", "A start"):
        with timed(name):
            start(folder)
    with timed("The check beside the running farm"), closing(connect(folder / "history.db", "ro")) as checker:
        is_intact(checker)
    engine = open_database(folder)
    print()
    print("| Query | Rows | Worst, ms |\n|---|--:|--:|")
    queries = {name: partial(first_page, folder, wanted) for name, wanted in FILTERS.items()} | {
        "36 accounts, last 50": partial(first_page, folder, Filter(accounts=HANDS), 50),
        "`why` an account": partial(why, folder, "hand07"),
        "`why` an account that only ever retried": partial(why, folder, "stuck"),
        "`why` a fellowship": partial(why, folder, "red"),
    }
    worst = max(report(name, query) for name, query in queries.items())
    steps = []
    for _ in range(50):
        started = time.perf_counter()
        prune_step(engine, NOW)
        steps.append((time.perf_counter() - started) * 1000)
    print(f"\nA step of pruning: median {sorted(steps)[len(steps) // 2]:.0f} ms, worst {max(steps):.0f} ms")
    engine.dispose()
    return int(worst > BUDGET_MS)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
