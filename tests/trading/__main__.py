"""Runs many seeds of moves, gifts, purchases and sales under faults, or tells the story of one."""

import argparse
import sys
from collections import Counter
from functools import partial

from tests.trading.run import run

say = partial(print, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.trading", description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--replay", type=int, metavar="SEED")
    arguments = parser.parse_args()
    if arguments.replay is None:
        seeds, play = range(arguments.first, arguments.first + arguments.seeds), run
    else:
        seeds, play = [arguments.replay], partial(run, tell=say)
    total, failed = Counter(), 0
    for seed in seeds:
        mistakes, figures = play(seed)
        total.update(figures)
        failed += bool(mistakes)
        for rule, evidence in mistakes:
            say(f"FAILED seed {seed}, {rule}: {evidence}")
    for name, count in sorted(total.items()):
        say(f"{count:8,} {name}")
    say(f"{len(seeds) - failed:,} of {len(seeds):,} seeds without a mistake")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
