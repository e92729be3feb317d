"""`--fail-if`: conditions on a report, any of which fails the run, or on its change since another report."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from math import inf

from farm.config.durations import parse_duration
from farm.config.problems import quoted, suggestion
from farm.loadtest.report import Report, Verdict, duration, percentage
from farm.loadtest.scenario import PLAYS, Role
from farm.loadtest.timing import PERCENTILES, Measure

_CONDITION = re.compile(r"(?P<subject>[\w.]+)\s*(?P<sign>>=?)\s*(?P<rise>\+?)\s*(?P<limit>\S.*)")
_COUNT = re.compile(r"[0-9]{1,12}")
_SHARE = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,9})?)\s*%")
_WHOLE = 100
_FAILURES = "failures"
_NOT_PLAYING = "not_playing"
_SHARES = {_FAILURES, _NOT_PLAYING}
_SUBJECTS = (
    *(f"{measure}.{figure}" for measure in Measure for figure in (*PERCENTILES, _FAILURES)),
    *(f"{role}.{_NOT_PLAYING}" for role in PLAYS),
    _FAILURES,
    "disconnects",
    "resends",
)
_NAMED_FOR_THE_MIX = {
    f"{role}.{figure}": f"{measure}.{figure}"
    for role, measure in PLAYS.items()
    for figure in (*PERCENTILES, _FAILURES)
}


@dataclass(frozen=True)
class Threshold:
    """One `--fail-if` condition. Only evidence meets it: no empty measure, and no failed percentile."""

    written: str
    measure: Measure | None
    """For a figure of a mix, the measure of that mix."""
    figure: str
    limit: float
    inclusive: bool
    in_percent: bool = False
    is_rise: bool = False
    """Whether the limit is on how much the figure has risen since an earlier report."""

    @property
    def _mix(self) -> Role:
        return next(role for role, measure in PLAYS.items() if measure is self.measure)

    @property
    def subject(self) -> str:
        """The figure's whole name."""
        owner = self._mix if self.figure == _NOT_PLAYING else self.measure
        return f"{owner}.{self.figure}" if owner else self.figure

    def judge(self, report: Report, before: Report | None = None) -> Verdict:
        value, found = self._read(report)
        if self.is_rise and before:
            was, was_found = self._read(before)
            value, found = self._rise(was, value), f"{found}, against {was_found} before"
        met = value is not None and (value < self.limit if self.inclusive else value <= self.limit)
        return Verdict(condition=self.written, met=met, found=found)

    def _rise(self, was: float | None, now: float | None) -> float | None:
        """The rise of a figure that is a share already is in points."""
        if was is None or now is None:
            return None
        if not self.in_percent or self.figure in _SHARES:
            return round(now - was, 6)
        return round(100 * (now / was - 1), 6) if was else inf if now else 0

    def _read(self, report: Report) -> tuple[float | None, str]:
        if self.figure == _NOT_PLAYING:
            share = report.not_playing(self._mix)
            return (None, "no such bots") if share is None else (round(100 * share, 2), percentage(share))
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


def parse_thresholds(
    written: Collection[str], possible: Collection[Measure], *, comparing: bool = False
) -> list[Threshold]:
    """Parse `--fail-if`'s texts, each one condition or several with commas. Raises `ValueError`."""
    thresholds = [_parse(part.strip()) for text in written for part in text.split(",")]
    for each in thresholds:
        if each.is_rise and not comparing:
            raise ValueError(f"{quoted(each.written)} is about a change, so it is for `farm load compare`")
        if each.measure and each.measure not in possible:
            raise ValueError(f"{quoted(each.written)} cannot be judged: nobody in this --mix does that")
    return thresholds


def describe(verdict: Verdict) -> str:
    """A verdict as one line. A miss repeats the condition as written, for scripts that look for it."""
    if not verdict.met:
        return f"missed: {verdict.condition} ({verdict.found})"
    threshold = _parse(verdict.condition)
    subject = threshold.subject
    found = (
        f"{subject}: {verdict.found}" if threshold.figure == _FAILURES else f"{subject} is {verdict.found}"
    )
    limit = f"{threshold.limit:.12g}{'%' if threshold.in_percent else ''}"
    if threshold.figure in PERCENTILES and not threshold.in_percent:
        limit = f"{limit} s" if threshold.limit >= 1 else f"{threshold.limit * 1000:g} ms"
    limit = f"{'+' * threshold.is_rise}{limit}"
    return f"passed: {found}; {'it must be under' if threshold.inclusive else 'the limit is'} {limit}"


def _parse(written: str) -> Threshold:
    if not (found := _CONDITION.fullmatch(written.lower())):
        raise ValueError(
            f"{quoted(written)} is not a condition; write 'enter_world.p95>5s' or 'failures>1%', "
            "in quotes, or the shell takes the >"
        )
    subject, limit, inclusive = found["subject"], found["limit"], found["sign"] == ">="
    if subject not in _SUBJECTS:
        nearest = suggestion(_NAMED_FOR_THE_MIX.get(subject, subject), _SUBJECTS)
        raise ValueError(
            f"unknown figure {quoted(subject)}{nearest or '; `farm load --help` lists the figures'}"
        )
    name, _, figure = subject.rpartition(".")
    measure = PLAYS[Role(name)] if figure == _NOT_PLAYING else Measure(name) if name else None
    make = partial(Threshold, written, measure, figure, inclusive=inclusive, is_rise=bool(found["rise"]))
    share = _SHARE.fullmatch(limit)
    if share and (found["rise"] or (figure in _SHARES and float(share[1]) < _WHOLE)):
        return make(float(share[1]), in_percent=True)
    if figure == _NOT_PLAYING:
        raise ValueError(f"{quoted(written)} needs a share under 100%, such as 20%")
    rise_too = f"; in `farm load compare`, write +{limit} for a rise" if share else ""
    if figure in PERCENTILES:
        if not limit[-1].isalpha():
            raise ValueError(f"{quoted(written)} needs a time with a unit, such as 5s or 200ms{rise_too}")
        return make(parse_duration(limit))
    if not _COUNT.fullmatch(limit):
        share_too = ", or a share under 100%" if figure == _FAILURES else rise_too
        raise ValueError(f"{quoted(written)} needs a whole number{share_too}")
    return make(int(limit))
