"""Runs many seeds, or tells the story of one."""

import argparse
import sys

from tests.simulation.scenario import Scenario
from tests.simulation.soak import say, soak
from tests.simulation.trial import run_trial


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--seeds", type=int, default=2000, help="how many seeds of one storm each")
    parser.add_argument("--long-seeds", type=int, default=45, help="how many seeds of --days days each")
    parser.add_argument("--days", type=float, default=3)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--replay", type=int, metavar="SEED", help="with --days 0 for a seed of one storm")
    arguments = parser.parse_args()
    if arguments.replay is not None:
        scenario = Scenario(arguments.replay, arguments.days)
        say(scenario.settings, scenario.server_config, scenario.config, sep="\n")
        say("digest", run_trial(arguments.replay, arguments.days, say).digest)
        return False
    first = arguments.first
    jobs = [(seed, 0) for seed in range(first, first + arguments.seeds)]
    jobs += [(seed, arguments.days) for seed in range(first, first + arguments.long_seeds)]
    return soak(jobs, arguments.workers)


if __name__ == "__main__":
    sys.exit(main())
