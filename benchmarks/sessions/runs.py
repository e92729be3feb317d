"""The runs of the benchmark. Each starts a server and a farm of its own."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks.sessions.baselines import Loops
from benchmarks.sessions.subject import SCRAPE_INTERVAL, Scrape, running_farm
from benchmarks.sessions.traffic import Traffic, login_of, traffic
from farm.cli.garbage import keep_collections_short

SCRAPES = 2
_WARM_UP = 5.0
_TURNS = 5
_COMMAND_SECONDS, _COMMANDS_PER_SECOND = 90.0, 10
_OFFLINE_AT_ONCE = 10


@dataclass(frozen=True, kw_only=True)
class Run:
    """What one farm did."""

    seconds_to_ready: float
    started: Scrape
    window: Scrape
    """The change over `SCRAPES` intervals."""
    ended: Scrape
    packets_per_second: float
    """That the crowd sent."""
    sessions_ended: int
    command_p99: dict[str, float]

    @property
    def packets_lost(self) -> float:
        return self.ended["farm_session_resend_requests_total"]

    @property
    def packets_read_per_second(self) -> float:
        return self.window["farm_packets_total:in"] / self.window.at

    @property
    def lateness_p99(self) -> float:
        return self.window.bound("farm_tick_lateness_seconds", 0.99)

    @property
    def seconds_per_plan(self) -> float:
        return self.window["farm_plan_duration_seconds_sum"] / self.window["farm_plan_duration_seconds_count"]


def run_farm(accounts: int, *, busy: bool, commands: bool = False) -> Run:
    """The commands come after the window, so that they do not count as the sessions' cost."""
    with traffic(accounts, objects=busy) as server, running_farm(server.port, accounts) as farm:
        if busy:
            server.ask("be_busy")
        time.sleep(_WARM_UP)
        sent, since = server.ask("packets_sent"), time.monotonic()
        window = farm.watch(SCRAPES)
        rate = (server.ask("packets_sent") - sent) / (time.monotonic() - since)
        times = farm.round_trips(accounts, _COMMAND_SECONDS, _COMMANDS_PER_SECOND) if commands else {}
        return Run(
            seconds_to_ready=farm.seconds_to_ready,
            started=farm.started,
            window=window,
            ended=farm.scrape(),
            packets_per_second=rate,
            sessions_ended=server.ask("sessions_ended"),
            command_p99={command: quantiles(each, n=100)[98] for command, each in times.items()},
        )


class Comparison(NamedTuple):
    """The cores that each takes."""

    farm: float
    plain: float
    bare: float


def run_beside_baselines(accounts: int) -> Comparison:
    """Each figure is a median. A machine's speed drifts, so the farm and the plain loop take turns."""
    keep_collections_short()
    with (
        traffic(accounts, objects=True) as farms,
        running_farm(farms.port, accounts) as farm,
        traffic(accounts, objects=True) as ours,
    ):
        loops = Loops(ours.port, accounts)

        def farms_turn() -> float:
            with _busy(farms):
                loops.plain(1.0)
                before = farm.scrape()
                loops.plain(SCRAPE_INTERVAL)
                cores = (farm.scrape() - before).cores
                if ended := farms.ask("sessions_ended"):
                    raise RuntimeError(f"the farm lost {ended} sessions")
                return cores

        def our_turn(loop: Callable[[float], Counter[str]]) -> float:
            with _busy(ours):
                loop(1.0)
                started = time.process_time()
                if faults := loop(SCRAPE_INTERVAL):
                    raise RuntimeError(f"the {loop.__name__} loop failed: {dict(faults)}")
                return (time.process_time() - started) / SCRAPE_INTERVAL

        farm_cores, plain_cores = zip(
            *[(farms_turn(), our_turn(loops.plain)) for _ in range(_TURNS)], strict=True
        )
        # The server ends these sessions a minute after the bare loop has taken them over.
        return Comparison(
            median(farm_cores), median(plain_cores), median(our_turn(loops.bare) for _ in range(3))
        )


@contextmanager
def _busy(server: Traffic) -> Iterator[None]:
    server.ask("be_busy")
    yield
    server.ask("be_idle")


def run_with_relogs(accounts: int, minutes: int) -> tuple[list[float], float]:
    """A busy farm in which an account logs off every second. Its megabytes at each minute, and its logins."""
    with traffic(accounts, objects=True) as server, running_farm(server.port, accounts) as farm:
        server.ask("be_busy")
        labels, offline = cycle(map(login_of, range(1, accounts + 1))), deque[str]()
        megabytes, started = [], time.monotonic()
        with farm.client() as client:
            for second in range(1, 60 * minutes + 1):
                time.sleep(max(0.0, started + second - time.monotonic()))
                offline.append(next(labels))
                client.request("down", {"target": offline[-1]})
                if len(offline) > _OFFLINE_AT_ONCE:
                    client.request("up", {"target": offline.popleft()})
                if second % SCRAPE_INTERVAL == 0:
                    scrape = farm.scrape()
                    megabytes += [scrape.megabytes] * (second % 60 == 0)
        return megabytes, scrape["farm_session_logins_total"] - accounts
