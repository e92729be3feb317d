"""Runs the nine monsters, many seeds of hunts under faults, or a week of a scheduled hunt."""

import sys

from tests.hunting.nine import LINKS, nine
from tests.hunting.seeds import hunt
from tests.hunting.week import week
from tests.trials import run_seeds, say, seeds_parser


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
    parser = seeds_parser("tests.hunting", __doc__)
    parser.add_argument("trial", choices=TRIALS)
    arguments = parser.parse_args()
    return run_seeds(*TRIALS[arguments.trial], arguments)


if __name__ == "__main__":
    sys.exit(main())
