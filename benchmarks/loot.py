"""Times profiles of 2,000 rules: `python -m benchmarks.loot`. Exits 1 if the first two rows pass 5 ms."""

import sys
import time
from statistics import median

from farm.loot.profile import Judging
from farm.loot.properties import Properties
from farm.loot.reading import parse_profile
from tests.loot import ITEMS, LOOTER, judge, known, rule, utl

RULES, ROUNDS, MOST_MILLISECONDS = 2000, 7, 5.0


def _mixed(number: int) -> str:
    """A rule that none of the items meets, so that all rules are tried. Three in five have a pattern."""
    of_class = 7, (1, 2, 3, 4, 9, 31)[number % 6]
    kinds = (
        [(1, f"^Trophy {number}$", 1)],
        [of_class, (1, f"(Coat|Cap) of {number}", 1), (12, number, 265)],
        [of_class, (9, f"Legendary (Strength|Focus) {number}", "Bane|Impen", 2)],
        [of_class, (2003, 400 + number, 28), (3, 1, 105)],
        [of_class, (2008, 100 + number, 1.15, 1.15), (1001, 2)],
    )
    return str(rule(*kinds[number % 5], (9999, "false")))


def _named(number: int) -> str:
    return str(rule((1, f"(Coat|Cap) of {number}", 1)))


def _searching(number: int) -> str:
    """The most costly kind: with no words that a match must hold, each rule takes a whole search."""
    return str(rule((1, f"Coat of {number}|Cap of {number}", 1)))


def _measure(name: str, text: str) -> float:
    """Print a row, and return the slowest item's milliseconds when the profile has not seen it before."""
    first: dict[str, list[float]] = {}
    again: dict[str, list[float]] = {}
    readings = []
    for _ in range(ROUNDS):
        began = time.thread_time()
        profile = parse_profile(text)
        readings.append(time.thread_time() - began)
        for times in (first, again):
            for key, item in ITEMS.items():
                began = time.thread_time()
                judge(profile, *item)
                times.setdefault(key, []).append(1000 * (time.thread_time() - began))
    new, seen = ([median(each) for each in times.values()] for times in (first, again))
    print(f"| {name} | {median(readings):.2f} | {median(new):.1f} | {max(new):.1f} | {max(seen):.1f} |")
    return max(new)


def _longest_turn() -> float:
    profile = parse_profile(utl(*(rule((1, f"^(a|aa)+{number}?$", 1)) for number in range(RULES))))
    item, _ = known({"name": "a" * 200 + "!"}, None)
    judging, turns = Judging(profile, Properties(item, None, LOOTER)), []
    while not judging.verdict:
        turns.append(judging.take_turn())
    return 1000 * max(turns)


def main() -> None:
    """Print a Markdown table of processor times."""
    print("| Rules | Reading, s | Median item, ms | Slowest item, ms | The same again, ms |")
    print("|---|--:|--:|--:|--:|")
    slowest = max(
        _measure(name, utl(*map(make, range(RULES))))
        for name, make in {"Mixed": _mixed, "Each with its own pattern": _named}.items()
    )
    _measure("Each with a pattern that needs a whole search", utl(*map(_searching, range(RULES))))
    print(f"\nWith patterns that never end, the longest turn took {_longest_turn():.0f} ms by the clock.")
    sys.exit(slowest > MOST_MILLISECONDS)


if __name__ == "__main__":
    main()
