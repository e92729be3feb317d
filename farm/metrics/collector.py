"""Turns the live state into Prometheus's series, at each scrape. docs/reference/metrics.md lists them."""

from collections.abc import Iterator
from importlib.metadata import version
from platform import python_version
from typing import Protocol

from prometheus_client.core import InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from farm.metrics.farm_series import FARM, FELLOWSHIP, Farm, Fellowship
from farm.metrics.live_state import LiveState
from farm.metrics.session_series import BASIC, FULL, Account


class Clock(Protocol):
    """The actors' clock, from which the live state's times come."""

    def now(self) -> float: ...

    def unix_time(self) -> float: ...


class FarmCollector(Collector):
    """Collects every series. Less `detail` leaves more of the interpreter's time to the sessions."""

    def __init__(self, live: LiveState, detail: str, clock: Clock) -> None:
        self._live = live
        self._clock = clock
        self._session_series = FULL if detail == "full" else BASIC
        self._build = {"version": version("acfarm"), "python": python_version()}

    def collect(self) -> Iterator[Metric]:
        live, status, now = self._live, self._live.status, self._clock.now()
        accounts = [
            ([each.account], Account(each, figures.counters, figures.snapshot, now))
            for each in status.accounts
            if (figures := live.accounts.get(each.account))
        ]
        fellowships = [
            ([each.name], Fellowship(each, found))
            for each in status.fellowships
            if (found := live.fellowships.get(each.name))
        ]
        farm = Farm(live, status, live.totals(), self._clock.unix_time())
        yield from (series.collect("farm_session_", ["account"], accounts) for series in self._session_series)
        yield from (series.collect("farm_fellowship_", ["fellowship"], fellowships) for series in FELLOWSHIP)
        yield from (series.collect("farm_", [], [([], farm)]) for series in FARM)
        yield InfoMetricFamily("farm_build", "The versions of acfarm and of Python.", self._build)
