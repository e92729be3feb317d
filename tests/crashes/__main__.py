"""Kill real farms with SIGKILL, and check what they leave and that they come back. Exits 1 on a fault."""

# ruff: noqa: T201

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.crashes import campaign, hanging
from tests.crashes.trial import Moment


def describe(outcome):
    kills = "; ".join(
        f"{kill.moment} ({kill.place}), {kill.loss * 1000:.0f} ms lost" for kill in outcome.kills
    )
    ready = "not ready" if outcome.ready_after is None else f"ready after {outcome.ready_after:.1f} s"
    return f"trial {outcome.number}: {kills}; {ready}"


def summarise(outcomes):
    kills = [kill for outcome in outcomes for kill in outcome.kills]
    print(f"\n{'Killed':32} kills  orders  events  missing  worst loss")
    for moment in (*Moment, None):
        if some := [kill for kill in kills if moment in {None, kill.moment}]:
            print(
                f"{moment or 'in all':32} {len(some):5} {sum(kill.acknowledged for kill in some):7}",
                f"{sum(kill.followed for kill in some):7} {sum(kill.missing for kill in some):8}",
                f"{max(kill.loss for kill in some) * 1000:8.0f} ms",
            )
    print(f"Players were told {sum(outcome.counts for outcome in outcomes)} counts from a behaviour's store")
    if waits := [outcome.ready_after for outcome in outcomes if outcome.ready_after is not None]:
        print(
            f"{len(waits)} of {len(outcomes)} restarts became ready,",
            f"after {median(waits):.1f} s in the median and {max(waits):.1f} s at most",
        )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.crashes", description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1, help="picks the moments and the orders")
    flags = parser.parse_args()
    if flags.kills < 1:
        parser.error("--kills: at least 1")
    folder, outcomes = Path(tempfile.mkdtemp(prefix="farm-crashes-")), []
    for outcome in campaign.run(campaign.plan(flags.kills), flags.seed, folder):
        outcomes.append(outcome)
        print(describe(outcome), *campaign.faults(outcome), sep="\n  FAULT: ", flush=True)
    summarise(outcomes)
    stop_faults = hanging.run(hanging.HANGS, folder)
    print(f"{len(hanging.HANGS)} stops with code that hangs", *stop_faults, sep="\n  FAULT: ")
    if stop_faults or any(map(campaign.faults, outcomes)):
        sys.exit(f"seed {flags.seed} found faults; the state folders and logs are in {folder}")
    shutil.rmtree(folder)


main()
