"""Has eight bots follow the modelled person over the course, and prints the worst of the judge's figures."""

import argparse
import sys
from functools import partial

from structlog.testing import capture_logs

from farm.sim.link import NO_FAULTS
from tests.following.judge import TARGETS, Figures, TruePath, missed_targets
from tests.following.outing import LOSSY, Outing

CONDITIONS = {
    "keys": (NO_FAULTS, False),
    "mouse": (NO_FAULTS, True),
    "keys, 5% loss": (LOSSY, False),
    "mouse, 5% loss": (LOSSY, True),
}
say = partial(print, flush=True)


def attempt(seed, faults, by_mouse):
    """The length of the leader's way, and each follower's figures."""
    outing = Outing(seed, by_mouse=by_mouse)
    try:
        with capture_logs():
            outing.gather().walk(faults)
        return TruePath(outing.person.path).metres, outing.figures()
    finally:
        outing.discard()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.following", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="how many, for each condition")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments, failed = parser.parse_args(), False
    for name, (faults, by_mouse) in CONDITIONS.items():
        lengths, everybody = [], []
        for seed in range(arguments.first, arguments.first + arguments.seeds):
            metres, followers = attempt(seed, faults, by_mouse)
            lengths.append(metres)
            everybody += followers
            for rank, figures in enumerate(followers):
                missed = missed_targets(figures) if faults == NO_FAULTS else ()
                for problem in [
                    *figures.mistakes,
                    *(f"{each} {getattr(figures, each):.2f}" for each in missed),
                ]:
                    failed = True
                    say(f"FAILED {name}, seed {seed}, follower {rank}: {problem}")
        arrived = sum(not each.mistakes for each in everybody)
        say(f"{name}: {arrived} of {len(everybody)} without a mistake, over at least {min(lengths):.0f} m")
        for figure in Figures._fields[1:]:
            target = f" (at most {TARGETS[figure]})" if figure in TARGETS and faults == NO_FAULTS else ""
            say(f"{max(getattr(each, figure) for each in everybody):10.2f} {figure}{target}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
