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

_MOST_OBSTACLES = 5
_HUNDREDTH = 0.01
_TENTHS_BELOW = 0.00995
_MILLISECONDS_BELOW = 0.9995
_LARGEST = 1e15
"""Beyond any real figure, and small enough that what is worked out from an edited file stays finite."""

Count = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[float, Field(gt=-_LARGEST, lt=_LARGEST)]
Seconds = Annotated[float, Field(ge=0, lt=_LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]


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

    at: Number
    """The mean time, or the mean number."""


class Timings(Spread):
    """One measure's percentiles: overall, by sessions online and over time."""

    reasons: dict[str, Count]
    by_online: list[Slice]
    by_time: list[Slice]


class Plan(_Part):
    """What was run. Two reports are comparable if theirs read the same."""

    count: Count
    ramp: Seconds
    hold: Seconds
    accounts: dict[Role, Count]
    seed: int
    timeout: Seconds
    route: str | None = None
    hunt_route: str | None = None

    def __str__(self) -> str:
        """What was run, on one line."""
        accounts = _counts({str(role): count for role, count in self.accounts.items()})
        return (
            f"{counted(self.count, 'account')} ({accounts}), ramp {self.ramp:g} s, hold {self.hold:g} s, "
            f"timeout {self.timeout:g} s, seed {self.seed}"
            + (f", route {self.route}" if self.route else "")
            + (f", hunt route {self.hunt_route}" if self.hunt_route else "")
        )


class Obstacle(_Part):
    """One reason for which bots did not play."""

    reason: str
    accounts: Count
    share: Share
    """Of the time of all the mix's bots."""

    def __str__(self) -> str:
        return f"{counted(self.accounts, 'bot')}, {percentage(self.share)} of the time: {self.reason}"


class Play(_Part):
    """How much the bots of one mix played. Each one's time counts from its first entry into the world."""

    accounts: Count
    played: Count
    """How many did so at all."""
    share: Share
    deaths: Count
    obstacles: list[Obstacle]
    """The longest first."""

    @property
    def main_obstacles(self) -> list[Obstacle]:
        """Those that are worth a line. A crowd meets dozens."""
        return [each for each in self.obstacles[:_MOST_OBSTACLES] if each.share >= _HUNDREDTH]

    def __str__(self) -> str:
        deaths = f"; {counted(self.deaths, 'death')}" if self.deaths else ""
        bots = counted(self.accounts, "bot")
        return f"{self.played} of {bots} played, for {percentage(self.share)} of the time{deaths}"


class Moment(_Part):
    """The farm during one stretch of time, which ends `at`."""

    at: Seconds
    online: Count
    cpu: Number
    lateness: Seconds
    playing: Count = 0


class OwnFigures(_Part):
    """How the farm itself kept up. CPU is in cores."""

    lateness: Spread
    login_wait: Spread
    late_ticks: Number
    """The share of the accounts' timers that fired over 50 ms late."""
    cpu_mean: Number
    cpu_peak: Number
    bottleneck: bool
    handshake_step: Seconds = CONNECT_RESPONSE_INTERVAL
    """How soon it repeats its ConnectResponse. The default is that of the reports that do not say."""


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
    play: dict[Role, Play] = {}
    resends: dict[str, Count]
    disconnects: dict[str, Count]
    farm: OwnFigures
    timeline: list[Moment]
    thresholds: list[Verdict] = []
    passed: bool = False
    warnings: list[str]
    notes: list[str]

    @property
    def unplayed(self) -> list[Role]:
        """The mixes of which no bot played. They fail the run, which has not tested what it was to."""
        return [role for role, each in self.play.items() if not each.played]

    def not_playing(self, role: Role) -> float | None:
        """The share of their time for which a mix's bots did not play, if the run had that mix."""
        return round(1 - self.play[role].share, 4) if role in self.play else None

    def rows(self) -> list[tuple[str, ...]]:
        """A row under `HEADINGS` for each measure."""
        return [
            (measure, str(each.count), str(each.failures), *(each.shown(name) for name in PERCENTILES))
            for measure, each in self.measures.items()
        ]

    def facts(self) -> dict[str, str]:
        """The labelled figures that stand under the percentiles."""
        own, wait = self.farm, self.farm.login_wait
        return {
            "entered the world": f"{self.entered} of {self.plan.count} accounts",
            "resends": _counts(self.resends),
            "disconnects": _counts(self.disconnects),
            "farm's lateness": (
                f"p99 {own.lateness.shown('p99')}, max {own.lateness.shown('max')}; "
                f"{own.late_ticks:.1%} of its ticks were over 50 ms late"
            ),
            "farm's wait before a login": f"p50 {wait.shown('p50')}, max {wait.shown('max')}",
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


def percentage(share: float) -> str:
    """A share in words. Only nothing is 0%."""
    return "under 1%" if 0 < share < _HUNDREDTH else f"{share:.0%}"


def clock(seconds: float) -> str:
    """A time as minutes and seconds."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _counts(by_name: Mapping[str, int]) -> str:
    """The counts on one line, such as `nak 3, timeout 1`."""
    return ", ".join(f"{name} {count}" for name, count in by_name.items() if count) or "none"
