"""Times `split = "by-level"` for 500 characters. Run it as `python benchmarks/split.py`."""

import random
import time
from collections.abc import Callable
from statistics import median

from farm.planning.fellowships.splitting import split_by_level

CHARACTERS = 500
SEEDS = range(10)

Pool = dict[str, int]

DISTRIBUTIONS: dict[str, Callable[[random.Random], int]] = {
    "1 to 275": lambda rng: rng.randint(1, 275),
    "mostly low": lambda rng: min(275, 1 + int(rng.expovariate(1 / 25))),
    "1 to 49": lambda rng: rng.randint(1, 49),
    "around 50": lambda rng: rng.randint(39, 61),
    "all alike": lambda _: 20,
    "6 apart": lambda rng: rng.randrange(1, 56, 6),
    "11 apart": lambda rng: rng.randrange(1, 56, 11),
    "rare leaders": lambda rng: rng.randrange(5, 50, 10) + 5 * (rng.randrange(20) == 0),
}


def pasts(pool: Pool, rng: random.Random) -> dict[str, Pool]:
    """What the pool was at the plan before, for each kind of change."""
    names = list(pool)
    return {
        "first plan": {},
        "no change": pool,
        "one levels": pool | {names[0]: max(1, pool[names[0]] - 1)},
        "all level": {name: max(1, level - rng.randint(0, 3)) for name, level in pool.items()},
        "5 join": {name: pool[name] for name in names[5:]},
        "250 join": {name: pool[name] for name in names[250:]},
        "50 replaced": {name: pool[name] for name in names[50:]} | {f"ex-{n}": pool[n] for n in names[-50:]},
        "all shuffled": dict(zip(rng.sample(names, len(names)), pool.values(), strict=True)),
    }


def main() -> None:
    """Prints each kind of change's median and worst time, and how many characters it moves."""
    results: dict[str, list[tuple[float, str, int]]] = {}
    for distribution, draw in DISTRIBUTIONS.items():
        for seed in SEEDS:
            rng = random.Random(seed)
            pool = {f"bot{index}": draw(rng) for index in range(CHARACTERS)}
            for change, past in pasts(pool, rng).items():
                before = split_by_level(past)
                start = time.process_time()
                after = split_by_level(pool, before)
                milliseconds = (time.process_time() - start) * 1000
                home = {name: group.number for group in before for name in group.members}
                moved = sum(home.get(name, new.number) != new.number for new in after for name in new.members)
                results.setdefault(change, []).append((milliseconds, distribution, moved))

    print(f"{'change':14}{'median moved':>13}{'median ms':>11}{'worst ms':>10}  worst levels")
    for change, rows in results.items():
        times, _, moves = zip(*rows, strict=True)
        worst, distribution, _ = max(rows)
        print(f"{change:14}{median(moves):13.0f}{median(times):11.1f}{worst:10.1f}  {distribution}")


if __name__ == "__main__":
    main()
