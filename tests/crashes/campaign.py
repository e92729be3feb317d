"""Many trials against one `farm sim`. They overlap, as most of each is spent waiting for the server."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from threading import Semaphore

from tests.crashes.trial import Moment, Trial
from tests.crashes.vanishing import VanishingTrial
from tests.processes import ENVIRONMENT, FARM

LOSS_LIMIT = 0.25
OVERLAP = 12

# The kills of each trial. A second one hits a farm that is still recovering from the first.
_TRIALS = (
    (Moment.READY, Moment.START_UP),
    (Moment.UPGRADE,),
    (Moment.AT_CAP,),
    (Moment.LOST_FILES,),
    (Moment.FIRST_SCHEMA, Moment.LOGGING_IN),
    (Moment.BACKUP, Moment.UPGRADE),
    (Moment.STOPPING, Moment.START_UP),
    (Moment.LOGGING_IN, Moment.LOGGING_IN),
    (Moment.FIRST_SCHEMA,),
    (Moment.READY, Moment.READY),
    (Moment.READY,),
    (Moment.BLOCKED,),
)


def plan(kills):
    """Trials with that many kills in all."""
    trials, patterns = [], cycle(_TRIALS)
    while (left := kills - sum(map(len, trials))) > 0:
        trials.append(next(patterns)[:left])
    return trials


@contextmanager
def farm_sim(world, seed):
    """The port of a `farm sim` process."""
    command = [*FARM, "sim", "--port", "0", "--seed", str(seed), "--max-sessions", "10000", "--world", world]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(server.stdout.readline().partition(":")[2].split()[0])
        finally:
            server.kill()


def run(planned, seed, folder, serve=farm_sim, at_once=1):
    """Yields each trial's outcome."""
    turn = Semaphore(at_once)
    trials = [
        (VanishingTrial if Moment.LOST_FILES in moments else Trial)(
            number, moments, seed, folder / f"trial{number}", turn
        )
        for number, moments in enumerate(planned, 1)
    ]
    world = folder / "world.toml"
    world.write_text("".join(trial.crowd.world() for trial in trials), encoding="utf-8")
    with serve(world, seed) as port, ThreadPoolExecutor(OVERLAP) as threads:
        yield from threads.map(lambda trial: trial.run(port), trials)


def faults(outcome, loss_limit=LOSS_LIMIT):
    """Every promise that the trial found broken."""
    late = [kill for kill in outcome.kills if kill.loss > loss_limit]
    return outcome.faults + [f"the last {kill.loss * 1000:.0f} ms of events are missing" for kill in late]
