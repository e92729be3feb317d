"""Declares a load test's report, and puts its figures in words for the terminal and the page.

docs/reference/load.md describes the fields. Times are in seconds.
"""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from farm.loadtest.scenario import Role
from farm.loadtest.timing import PERCENTILES, Measure
from farm.model.wording import counted
from farm.transport.patience import CONNECT_RESPONSE_INTERVAL

VERSION: Literal[1] = 1
HEADINGS = ("measure", "requests", "failed", *PERCENTILES)

_TENTHS_BELOW = 0.00995
_MILLISECONDS_BELOW = 0.9995

Count = Annotated[int, Field(ge=0, lt=2**63)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Spread(_Part):
    """Percentiles, with failures ranked slowest. One that falls on a failure, or has no data, is None."""

    count: Count
    failures: Count
    p50: Seconds | None
    p90: Seconds | None
    p95: Seconds | None
    p99: Seconds | None
    max: Seconds | None

    def percentile(self, name: str) -> float | None:
        value: float | None = getattr(self, name)
        return value

    def shown(self, name: str) -> str:
        """A percentile's time, or why it has none."""
        if (value := self.percentile(name)) is not None:
            return duration(value)
        return "failed" if self.count else "-"


class Slice(Spread):
    """The requests that were due in one stretch of time, or at about one number of sessions."""

    at: float
    """The mean time, or the mean number."""


class Timings(Spread):
    """One measure's percentiles: overall, by sessions online and over time."""

    reasons: dict[str, Count]
    by_online: list[Slice]
    by_time: list[Slice]


class Plan(_Part):
    """What was run. Two reports are comparable if theirs are equal."""

    count: Count
    ramp: Seconds
    hold: Seconds
    accounts: dict[Role, Count]
    seed: int
    timeout: Seconds

    def __str__(self) -> str:
        """What was run, on one line."""
        accounts = _counts({str(role): count for role, count in self.accounts.items()})
        return (
            f"{counted(self.count, 'account')} ({accounts}), ramp {self.ramp:g} s, hold {self.hold:g} s, "
            f"timeout {self.timeout:g} s, seed {self.seed}"
        )


class Moment(_Part):
    """The farm during one stretch of time, which ends `at`."""

    at: Seconds
    online: Count
    cpu: float
    lateness: Seconds


class OwnFigures(_Part):
    """How the farm itself kept up. CPU is in cores."""

    lateness: Spread
    login_wait: Spread
    late_ticks: float
    """The share of the accounts' timers that fired over 50 ms late."""
    cpu_mean: float
    cpu_peak: float
    bottleneck: bool


class Verdict(_Part):
    """The result of one `--fail-if`."""

    condition: str
    met: bool
    found: str


class Report(_Part):
    """A whole report."""

    version: Literal[1] = VERSION
    server: str
    address: str
    started: str
    seconds: Seconds
    plan: Plan
    cut_short: str | None
    entered: Count
    measures: dict[Measure, Timings]
    resends: dict[str, Count]
    disconnects: dict[str, Count]
    farm: OwnFigures
    timeline: list[Moment]
    thresholds: list[Verdict] = []
    passed: bool = False
    warnings: list[str]
    notes: list[str]

    def rows(self) -> list[tuple[str, ...]]:
        """A row under `HEADINGS` for each measure."""
        return [
            (measure, str(each.count), str(each.failures), *(each.shown(name) for name in PERCENTILES))
            for measure, each in self.measures.items()
        ]

    def facts(self) -> dict[str, str]:
        """The labelled figures that stand under the percentiles."""
        own = self.farm
        return {
            "entered the world": f"{self.entered} of {self.plan.count} accounts",
            "resends": _counts(self.resends),
            "disconnects": _counts(self.disconnects),
            "farm's lateness": (
                f"p99 {own.lateness.shown('p99')}, max {own.lateness.shown('max')}; "
                f"{own.late_ticks:.1%} of its ticks were over 50 ms late"
            ),
            "farm's wait before a login": (
                f"p50 {own.login_wait.shown('p50')}, max {own.login_wait.shown('max')}; "
                f"it then repeats its part of the handshake every {CONNECT_RESPONSE_INTERVAL} s"
            ),
            "farm's CPU": f"{own.cpu_mean:.0%} of a core, {own.cpu_peak:.0%} at the peak",
        }


def spread_of(seconds: Iterable[float]) -> Spread:
    """The percentiles of these times. They go by nearest rank, so some request took each."""
    ranked = sorted(seconds)
    found = {
        name: ranked[-(-len(ranked) * percent // 100) - 1] if ranked else inf
        for name, percent in PERCENTILES.items()
    }
    return Spread(
        count=len(ranked),
        failures=ranked.count(inf),
        **{name: None if value == inf else round(value, 4) for name, value in found.items()},
    )


def duration(seconds: float) -> str:
    """A duration in words, to about three digits."""
    if seconds < _MILLISECONDS_BELOW:
        return f"{seconds * 1000:.{1 if seconds < _TENTHS_BELOW else 0}f} ms"
    return f"{seconds:.2f} s"


def clock(seconds: float) -> str:
    """A time as minutes and seconds."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _counts(by_name: Mapping[str, int]) -> str:
    """The counts on one line, such as `nak 3, timeout 1`."""
    return ", ".join(f"{name} {count}" for name, count in by_name.items() if count) or "none"
