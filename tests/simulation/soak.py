"""Many seeds on every core, and their figures."""

import statistics
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.simulation.scenario import DAY
from tests.simulation.trial import run_trial

say = partial(print, flush=True)


def attempt(job):
    try:
        return run_trial(*job)
    except Exception as error:  # noqa: BLE001 - one seed's failure must not hide the others'
        return f"{type(error).__name__}: {error}"


def soak(jobs, workers):
    """Each job is a seed and a number of days. Returns whether any failed."""
    started, figures, recoveries, failures = time.monotonic(), Counter(), [], 0
    with ProcessPoolExecutor(workers) as pool:
        for (seed, days), result in zip(jobs, pool.map(attempt, jobs), strict=True):
            if isinstance(result, str):
                failures += 1
                say(f"--replay {seed} --days {days}: {result[:400]}")
            else:
                figures += result.figures
                recoveries += result.recoveries
    say(f"{len(jobs)} seeds, {failures} failed, {time.monotonic() - started:.0f} s")
    days, in_world = (figures.pop(name, 0) / DAY for name in ("account-seconds", "seconds in the world"))
    say(f"{days:.0f} account-days, at least {in_world:.0f} of them in the world")
    if len(recoveries) > 1:
        cuts = statistics.quantiles(recoveries, n=100, method="inclusive")
        say(
            f"{len(recoveries)} storms; as wanted after {cuts[49]:.0f} s (median), "
            f"{cuts[98]:.0f} s (p99), {max(recoveries):.0f} s (longest)"
        )
    for name, number in figures.most_common():
        say(f"{number:12} {name}")
    return bool(failures)
