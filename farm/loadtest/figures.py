"""A report's figures in words, the same on the terminal and on the page."""

from collections.abc import Mapping

from farm.loadtest.report import Plan, Report, Spread
from farm.loadtest.timing import PERCENTILES
from farm.transport.stream import CONNECT_RESPONSE_INTERVAL

HEADINGS = ("measure", "requests", "failed", *PERCENTILES)

_TENTHS_BELOW = 0.00995
_MILLISECONDS_BELOW = 0.9995


def duration(seconds: float) -> str:
    """A duration in words, to about three digits."""
    if seconds < _MILLISECONDS_BELOW:
        return f"{seconds * 1000:.{1 if seconds < _TENTHS_BELOW else 0}f} ms"
    return f"{seconds:.2f} s"


def clock(seconds: float) -> str:
    """A time as minutes and seconds."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def percentile(spread: Spread, name: str) -> str:
    """A percentile's time, or why it has none."""
    if (value := spread.percentile(name)) is not None:
        return duration(value)
    return "failed" if spread.count else "-"


def rows(report: Report) -> list[tuple[str, ...]]:
    """A row under `HEADINGS` for each measure."""
    return [
        (measure, str(each.count), str(each.failures), *(percentile(each, name) for name in PERCENTILES))
        for measure, each in report.measures.items()
    ]


def counts(by_name: Mapping[str, int]) -> str:
    """The counts on one line, such as `nak 3, timeout 1`."""
    return ", ".join(f"{name} {count}" for name, count in by_name.items() if count) or "none"


def plan(what: Plan) -> str:
    """What was run, on one line."""
    accounts = counts({str(role): count for role, count in what.accounts.items()})
    return (
        f"{what.count} accounts ({accounts}), ramp {what.ramp:g} s, hold {what.hold:g} s, "
        f"timeout {what.timeout:g} s, seed {what.seed}"
    )


def facts(report: Report) -> dict[str, str]:
    """The labelled figures that stand under the percentiles."""
    own = report.farm
    return {
        "entered the world": f"{report.entered} of {report.plan.count} accounts",
        "resends": counts(report.resends),
        "disconnects": counts(report.disconnects),
        "farm's lateness": (
            f"p99 {percentile(own.lateness, 'p99')}, max {percentile(own.lateness, 'max')}; "
            f"{own.late_ticks:.1%} of its ticks were over 50 ms late"
        ),
        "farm's wait before a login": (
            f"p50 {percentile(own.login_wait, 'p50')}, max {percentile(own.login_wait, 'max')}; "
            f"it then repeats its part of the handshake every {CONNECT_RESPONSE_INTERVAL} s"
        ),
        "farm's CPU": f"{own.cpu_mean:.0%} of a core, {own.cpu_peak:.0%} at the peak",
    }
