"""Writes the tables of metrics from the series' declarations."""

from collections.abc import Iterable
from typing import Any

from docs.generator.markdown import code, table
from farm.metrics.collector import BASIC, BEHAVIOUR, FARM, FELLOWSHIP, FULL
from farm.metrics.series import Count, Durations, Gauge, Series

_TYPES: dict[type, str] = {Count: "counter", Gauge: "gauge", Durations: "histogram"}


def per_account() -> str:
    """Return the table of each account's series."""
    return _table("farm_session_", map(_row, FULL))


def per_fellowship() -> str:
    """Return the table of each fellowship's series."""
    return _table("farm_fellowship_", map(_row, FELLOWSHIP))


def per_behaviour() -> str:
    """Return the table of each behaviour's series."""
    return _table("farm_behaviour_", map(_row, BEHAVIOUR))


def for_the_farm() -> str:
    """Return the table of the whole farm's series."""
    build = code("build_info{version,python}"), "gauge", "Always 1. Its labels give the versions"
    return _table("farm_", [*map(_row, FARM), build])


def _table(prefix: str, rows: Iterable[tuple[str, str, str]]) -> str:
    return table((f"{code(prefix)} …", "Type", "Meaning"), rows)


def _row(series: Series[Any]) -> tuple[str, str, str]:
    name = series.name + ("_total" if isinstance(series, Count) else "")
    labelled = f"{name}{{{series.label}}}" if series.label else name
    kind = _TYPES[type(series)] + (", basic" if series in BASIC else "")
    return code(labelled), kind, series.help.removesuffix(".")
