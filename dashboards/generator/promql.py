"""Pieces of PromQL that several panels use."""

from collections.abc import Iterable

FARM = 'farm="$farm"'
ACCOUNT = f'{FARM}, account="$account"'
ACCOUNTS = f'{FARM}, account=~"$account"'
FELLOWSHIPS = f'{FARM}, fellowship=~"$fellowship"'


def rate(counter: str, where: str) -> str:
    """Per second, over a window that suits the zoom."""
    return f"rate({counter}{{{where}}}[$__rate_interval])"


def increase(counter: str, where: str) -> str:
    """Whole events, over a window that suits the zoom."""
    return f"round(increase({counter}{{{where}}}[$__rate_interval]))"


def hourly(counter: str, where: str) -> str:
    """Per hour. XP comes in lumps, so the window is a long one."""
    return f"3600 * rate({counter}{{{where}}}[15m])"


def quantile(fraction: float, histogram: str) -> str:
    """Of one of the farm's histograms."""
    return f"histogram_quantile({fraction}, sum by (le) ({rate(f'{histogram}_bucket', FARM)}))"


def numbered(gauge: str, where: str, *, by: str, label: str, values: Iterable[str]) -> str:
    """One series per `by`, whose value is the place of its `label` in `values`. Timelines draw numbers."""
    cases = (f'{place} * {gauge}{{{where}, {label}="{value}"}}' for place, value in enumerate(values))
    return f"max by ({by}) (\n  " + "\n  or ".join(cases) + "\n)"
