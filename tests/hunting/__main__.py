"""Runs the nine monsters, many seeds of hunts under faults, or a week of a scheduled hunt."""

import argparse
import sys
from collections import Counter
from functools import partial

from tests.hunting.nine import LINKS, nine
from tests.hunting.seeds import hunt
from tests.hunting.week import week

say = partial(print, flush=True)


def _nine(seed, **story):
    mistakes = []
    for link, (_, limit) in LINKS.items():
        found, seconds = nine(link, seed, **story)
        say(f"seed {seed}, {link}: {seconds:.0f} s")
        mistakes += found + [("in time", f"{link}: over {limit} s")] * (seconds > limit)
    return mistakes, {}


TRIALS = {"nine": (_nine, 10), "seeds": (hunt, 1000), "week": (week, 1)}
"""Each with its usual number of seeds."""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.hunting", description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("--seeds", type=int, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--replay", type=int, metavar="SEED", help="tell the story of one seed")
    arguments = parser.parse_args()
    play, usual = TRIALS[arguments.trial]
    seeds = range(arguments.first, arguments.first + (arguments.seeds or usual))
    if arguments.replay is not None:
        seeds, play = [arguments.replay], partial(play, tell=say)
    total, failed = Counter(), 0
    for seed in seeds:
        mistakes, figures = play(seed)
        total.update(figures)
        failed += bool(mistakes)
        for rule, evidence in dict(reversed(mistakes)).items():
            say(f"FAILED seed {seed}, {rule}: {evidence}")
    for name, count in sorted(total.items()):
        say(f"{count:8,} {name}")
    say(f"{len(seeds) - failed:,} of {len(seeds):,} seeds without a mistake")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
