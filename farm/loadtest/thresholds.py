"""`--fail-if`: conditions on a report, any of which fails the run."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from farm.config.durations import parse_duration
from farm.config.problems import quoted, suggestion
from farm.loadtest.report import Report, Verdict, duration
from farm.loadtest.timing import PERCENTILES, Measure

_CONDITION = re.compile(r"(?P<subject>[\w.]+)\s*(?P<sign>>=?)\s*(?P<limit>\S.*)")
_COUNT = re.compile(r"[0-9]{1,12}")
_SHARE = re.compile(r"([0-9]{1,2}(?:\.[0-9]{1,9})?)\s*%")
_FAILURES = "failures"
_SUBJECTS = (
    *(f"{measure}.{figure}" for measure in Measure for figure in (*PERCENTILES, _FAILURES)),
    _FAILURES,
    "disconnects",
    "resends",
)


@dataclass(frozen=True)
class Threshold:
    """One `--fail-if` condition. Only evidence meets it: no empty measure, and no failed percentile."""

    written: str
    measure: Measure | None
    figure: str
    limit: float
    inclusive: bool
    in_percent: bool = False

    def judge(self, report: Report) -> Verdict:
        value, found = self._read(report)
        met = value is not None and (value < self.limit if self.inclusive else value <= self.limit)
        return Verdict(condition=self.written, met=met, found=found)

    def _read(self, report: Report) -> tuple[float | None, str]:
        judged = [each for measure, each in report.measures.items() if self.measure in {None, measure}]
        requests, failures = sum(each.count for each in judged), sum(each.failures for each in judged)
        if not requests:
            return None, "no samples"
        failed = f"{failures} of {requests} requests failed"
        if self.figure == _FAILURES:
            return 100 * failures / requests if self.in_percent else failures, failed
        if self.measure:
            seconds = report.measures[self.measure].percentile(self.figure)
            return seconds, failed if seconds is None else duration(seconds)
        total = sum(getattr(report, self.figure).values())
        return total, str(total)


def parse_thresholds(written: Collection[str], possible: Collection[Measure]) -> list[Threshold]:
    """Parse `--fail-if`'s texts, each one condition or several with commas. Raises `ValueError`."""
    thresholds = [_parse(part.strip()) for text in written for part in text.split(",")]
    for each in thresholds:
        if each.measure and each.measure not in possible:
            raise ValueError(f"{quoted(each.written)} cannot be judged: nobody in this --mix does that")
    return thresholds


def describe(verdict: Verdict) -> str:
    """A verdict as one line. A miss repeats the condition as written, for scripts that look for it."""
    if not verdict.met:
        return f"missed: {verdict.condition} ({verdict.found})"
    threshold = _parse(verdict.condition)
    subject = f"{threshold.measure}.{threshold.figure}" if threshold.measure else threshold.figure
    found = (
        f"{subject}: {verdict.found}" if threshold.figure == _FAILURES else f"{subject} is {verdict.found}"
    )
    limit = f"{threshold.limit:.12g}{'%' if threshold.in_percent else ''}"
    if threshold.figure in PERCENTILES:
        limit = f"{limit} s" if threshold.limit >= 1 else f"{threshold.limit * 1000:g} ms"
    return f"passed: {found}; {'it must be under' if threshold.inclusive else 'the limit is'} {limit}"


def _parse(written: str) -> Threshold:
    if not (found := _CONDITION.fullmatch(written.lower())):
        raise ValueError(
            f"{quoted(written)} is not a condition; write 'enter_world.p95>5s' or 'failures>1%', "
            "in quotes, or the shell takes the >"
        )
    subject, limit, inclusive = found["subject"], found["limit"], found["sign"] == ">="
    if subject not in _SUBJECTS:
        raise ValueError(
            f"unknown figure {quoted(subject)}"
            + (suggestion(subject, _SUBJECTS) or "; `farm load --help` lists the figures")
        )
    name, _, figure = subject.rpartition(".")
    measure = Measure(name) if name else None
    if figure in PERCENTILES:
        if not limit[-1].isalpha():
            raise ValueError(f"{quoted(written)} needs a time with a unit, such as 5s or 200ms")
        return Threshold(written, measure, figure, parse_duration(limit), inclusive)
    if figure == _FAILURES and (share := _SHARE.fullmatch(limit)):
        return Threshold(written, measure, figure, float(share[1]), inclusive, in_percent=True)
    if not _COUNT.fullmatch(limit):
        share_too = ", or a share under 100%" if figure == _FAILURES else ""
        raise ValueError(f"{quoted(written)} needs a whole number{share_too}")
    return Threshold(written, measure, figure, int(limit), inclusive)
