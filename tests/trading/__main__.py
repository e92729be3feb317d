"""Runs many seeds of moves, gifts, purchases and sales under faults, or tells the story of one."""

import sys

from tests.trading.run import run
from tests.trials import run_seeds, seeds_parser

if __name__ == "__main__":
    sys.exit(run_seeds(run, 1000, seeds_parser("tests.trading", __doc__).parse_args()))
