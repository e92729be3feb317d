"""Compares two reports, figure by figure."""

from collections.abc import Iterator
from dataclasses import dataclass

from farm.loadtest.report import Report, duration, percentage, spread_of
from farm.loadtest.scenario import PLAYS
from farm.loadtest.timing import Measure

COMPARED = ("p50", "p95", "p99", "max")
COLUMNS = ("figure", "before", "after", "change")
FEW_REQUESTS = 20

_NEXT_TO_NOTHING = 1e-9


@dataclass(frozen=True)
class Difference:
    """One figure, named as `--fail-if` names it. A value is None where the report's is."""

    figure: str
    before: float | None
    after: float | None
    shown: tuple[str, str]
    is_share: bool = False
    """If so, its change is shown in points, as `--fail-if` judges it."""

    @property
    def change(self) -> float | None:
        """The change as a share of `before`."""
        if self.before is None or self.after is None:
            return None
        if self.before < _NEXT_TO_NOTHING:
            return None if self.after else 0.0
        return round(self.after / self.before - 1, 4)

    @property
    def row(self) -> tuple[str, ...]:
        """The figure in words, under `COLUMNS`."""
        if self.is_share and self.before is not None and self.after is not None:
            points = round(100 * (self.after - self.before))
            return self.figure, *self.shown, f"{points:+} pp" if points else ""
        return self.figure, *self.shown, f"{self.change:+.0%}" if self.change else ""

    def to_json(self) -> dict[str, object]:
        return {"figure": self.figure, "before": self.before, "after": self.after, "change": self.change}


def differences(before: Report, after: Report) -> Iterator[Difference]:
    """Compare each measure that either report has, and then the totals."""
    for measure in Measure:
        old, new = (report.measures.get(measure) or spread_of(()) for report in (before, after))
        if old.count or new.count:
            for name in COMPARED:
                shown = old.shown(name), new.shown(name)
                yield Difference(f"{measure}.{name}", old.percentile(name), new.percentile(name), shown)
            shown = f"{old.failures} of {old.count}", f"{new.failures} of {new.count}"
            yield Difference(f"{measure}.failures", old.failures, new.failures, shown)
    for role in PLAYS:
        first, second = (report.not_playing(role) for report in (before, after))
        if (first, second) != (None, None):
            shown = "-" if first is None else percentage(first), "-" if second is None else percentage(second)
            yield Difference(f"{role}.not_playing", first, second, shown, is_share=True)
    for name in ("resends", "disconnects"):
        was, now = (sum(getattr(report, name).values()) for report in (before, after))
        yield Difference(name, was, now, (str(was), str(now)))


def caveats(before: Report, after: Report) -> Iterator[str]:
    """The reasons why a difference may not be the server's doing."""
    if str(before.plan) != str(after.plan):
        yield f"The runs differ. Before: {before.plan}. After: {after.plan}."
    if before.address != after.address:
        yield f"The servers differ: {before.address} before, {after.address} after."
    if before.farm.handshake_step != after.farm.handshake_step:
        steps = " before and ".join(duration(each.farm.handshake_step) for each in (before, after))
        yield f"The farm timed handshake and enter_world in steps of {steps} after."
    if (Measure.CREATE in before.measures) != (Measure.CREATE in after.measures):
        yield "Only one of the runs made characters, and its enter_world includes that."
    for name, report in (("Before", before), ("After", after)):
        yield from (f"{name}: {warning}" for warning in report.warnings)
    thin = [
        measure
        for measure, old in before.measures.items()
        if measure in after.measures and 0 < min(old.count, after.measures[measure].count) < FEW_REQUESTS
    ]
    if thin:
        yield f"With under {FEW_REQUESTS} requests, p95 is just the slowest one: {', '.join(thin)}."
