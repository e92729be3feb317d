"""Pieces of PromQL that several panels use."""

from collections.abc import Iterable

# Grafana's own escaping spoils a name with an apostrophe or a quote. Between backticks none is needed.
FARM = "farm=`${farm:raw}`"
ACCOUNT = FARM + ", account=`${account:raw}`"
ACCOUNTS = FARM + ", account=~`${account:regex}`"
FELLOWSHIPS = FARM + ", fellowship=~`${fellowship:regex}`"

STALLED = f"farm_dispatcher_stalled_seconds{{{FARM}}} > 10"
RUNNING = f"(farm_ready{{{FARM}}} unless {STALLED})"
"""One series while the farm answers and has not stalled, and otherwise none."""


class Always(str):
    """A query that is still true when the farm has stalled or is gone. Panels blank any other then."""

    __slots__ = ()


def while_running(query: str) -> str:
    """Nothing while the farm is gone or stalled. A stalled farm goes on serving its last good figures."""
    return f"({query}) and on () {RUNNING}"


def or_zero(query: str) -> str:
    """0 in place of nothing."""
    return f"{query} or on () vector(0)"


def rate(counter: str, where: str) -> str:
    """Per second, over a window that suits the zoom."""
    return f"rate({counter}{{{where}}}[$__rate_interval])"


def per_minute(counter: str, where: str) -> str:
    """For what happens less than once a second, which Grafana would give in thousandths."""
    return f"60 * {rate(counter, where)}"


def hourly(counter: str, where: str) -> str:
    """Per hour. XP comes in lumps, so the window is a long one."""
    return f"3600 * rate({counter}{{{where}}}[15m])"


def increase(counter: str, where: str) -> str:
    """Whole events, over a window that suits the zoom."""
    return f"round(increase({counter}{{{where}}}[$__rate_interval]))"


def counted(counter: str, where: str, *, by: str) -> str:
    """Whole events in the chosen time, where there were any.

    `increase` misses what a series had at its first scrape, such as a login refused at the start.
    """
    series = f"{counter}{{{where}}}"
    window = f"{series}[$__range]"
    rise = f"increase({window})"
    begun_since = f"max_over_time({window}) unless {series} offset $__range"
    return f"round(sum by ({by}) (({begun_since}) unless resets({window}) > 0 or {rise})) > 0"


def quantile(fraction: float, histogram: str) -> str:
    """Of one of the farm's histograms. It is 0 while nothing is observed."""
    buckets = f"sum by (le) ({rate(f'{histogram}_bucket', FARM)})"
    return or_zero(f"histogram_quantile({fraction}, {buckets}) >= 0")


def numbered(gauge: str, where: str, *, by: str, label: str, values: Iterable[str]) -> str:
    """One series per `by`, whose value is the place of its `label` in `values`. Timelines draw numbers."""
    cases = (f'{place} * {gauge}{{{where}, {label}="{value}"}}' for place, value in enumerate(values))
    return f"max by ({by}) (\n  " + "\n  or ".join(cases) + "\n)"


def labelled(query: str, label: str, value: str) -> str:
    """With this value for the label, in each series that has none."""
    return f'label_replace({query}, "{label}", "{value}", "{label}", "")'
