"""A series as a row of a table: its name, its meaning, and how to read it from its subject.

A scrape shares the interpreter with the sessions, and would stop them until it is done, so it is paced:
whenever the dispatcher makes a system call, a thread that computes keeps the interpreter for a while.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from farm.metrics.live_state import Histogram

T = TypeVar("T")

_ITEMS_AT_A_TIME = 40
_PAUSE = 0.002
_MOST_PAUSES = 25
"""For one series, so that the scrape of a very large farm still ends before Prometheus gives up."""

S = TypeVar("S")

Reading = (
    float | Histogram | Mapping[str, float] | Mapping[str, Histogram] | Mapping[tuple[str, str], int] | None
)


def paced(items: Iterable[T], count: int) -> Iterator[T]:
    """These `count` items, with a pause for the dispatcher after about each millisecond of work."""
    at_a_time = max(_ITEMS_AT_A_TIME, count // _MOST_PAUSES)
    for number, item in enumerate(items, 1):
        yield item
        if number % at_a_time == 0:
            time.sleep(_PAUSE)


class PacedList(list[T]):
    """A list that is `paced` when prometheus-client goes through it."""

    def __iter__(self) -> Iterator[T]:
        return paced(super().__iter__(), len(self))


@dataclass(frozen=True)
class Series(Generic[S]):
    """One metric. `read` gives its value, one for each value of `label`, or None to omit the subject."""

    name: str
    help: str
    read: Callable[[S], Reading]
    label: str | None = None
    """If it is several, joined by commas, the readings are keyed by tuples."""

    family: ClassVar[type[CounterMetricFamily | GaugeMetricFamily | HistogramMetricFamily]]

    def collect(
        self, prefix: str, keys: Sequence[str], subjects: Sequence[tuple[Sequence[str], S]]
    ) -> Metric:
        """Read the series from each subject, which comes with its values for the labels in `keys`."""
        family = self.family(
            prefix + self.name, self.help, labels=[*keys, *self.label.split(",")] if self.label else keys
        )
        for labels, subject in paced(subjects, len(subjects)):
            reading = self.read(subject)
            if isinstance(reading, Mapping):
                for label, value in reading.items():
                    _add(family, [*labels, *([label] if isinstance(label, str) else label)], value)
            elif reading is not None:
                _add(family, labels, reading)
        family.samples = PacedList(family.samples)
        return family


class Count(Series[S]):
    """A counter. Its name gets `_total`."""

    family = CounterMetricFamily


class Gauge(Series[S]):
    """A gauge."""

    family = GaugeMetricFamily


class Durations(Series[S]):
    """A histogram."""

    family = HistogramMetricFamily


def _add(family: Metric, labels: Sequence[str], value: float | Histogram) -> None:
    match family, value:
        case HistogramMetricFamily() as histograms, Histogram() as histogram:
            histograms.add_metric(labels, histogram.buckets(), histogram.sum)
        case (CounterMetricFamily() | GaugeMetricFamily()) as numbers, (int() | float()) as number:
            numbers.add_metric(labels, number)
        case _:
            raise TypeError(f"{family.name} cannot take a {type(value).__name__}")
