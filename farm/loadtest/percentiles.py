"""From samples to percentiles."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from math import inf
from statistics import fmean

from farm.loadtest.ledger import Sample
from farm.loadtest.measures import PERCENTILES
from farm.loadtest.report import Slice, Spread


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


def slices_of(samples: Iterable[Sample], place: Callable[[Sample], float], width: float) -> list[Slice]:
    """The spread within each stretch of `place` that has any samples."""
    groups: dict[float, list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[place(sample) // width].append(sample)
    return [
        Slice(at=round(fmean(map(place, group)), 2), **dict(spread_of(each.seconds for each in group)))
        for _, group in sorted(groups.items())
    ]
