"""Renders a report, or two compared, as one HTML file with inline SVG plots and no script."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from math import ceil, floor, inf, log10

from farm.loadtest.compare import COLUMNS, caveats, differences
from farm.loadtest.report import HEADINGS, Report, Timings, Verdict, clock, percentage
from farm.loadtest.timing import COVERS, Measure
from farm.model.pages import Frame
from farm.model.wording import counted

WIDTH, HEIGHT = 520, 230
LEFT, RIGHT, TOP, BOTTOM = 62, 504, 22, 188
# Beyond this ratio of highest to lowest, a stall would press everything else flat.
LOGARITHMIC_FROM = 30
SMALLEST = 0.001
# A line across more of the width than this would claim what was never measured.
LONGEST_STEP = 0.12

_ROUND_STEPS = (1, 2, 5, 10)
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MOST_TICKS = 6

_PLOTTED = ("max", "p95", "p50")
_STYLE = """
:root { --good: #17753c; --p50: #1f6fc4; --p95: #d9730d; --max: #97a0af }
@media (prefers-color-scheme: dark) {
  :root { --good: #55c281; --p50: #62a8f5; --p95: #f5a04c; --max: #707a8a } }
h2 { padding-top: 1rem; border-top: 1px solid var(--rule) }
.good { color: var(--good) } .bad { color: var(--bad) }
.warning { padding: .6rem .9rem; margin: .75rem 0 }
table { margin: .75rem 0 } th, td { text-align: left; padding: .3rem 1.5rem .3rem 0 }
.numbers { width: 100%; white-space: nowrap } .numbers tr > * { padding-right: 0 }
.numbers tr > * + * { text-align: right; padding-left: .6rem }
@media (max-width: 600px) { .numbers { font-size: 12px } }
.spent { margin: 0; font-size: 14px } .spent td { padding-right: 1rem; vertical-align: top }
.spent tr > :not(:last-child) { white-space: nowrap }
.spent tr:has(td:first-child:empty) { color: var(--soft) }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr));
  gap: .75rem 1.5rem; margin-top: .75rem }
svg { width: 100% } svg text { font-size: 12px; fill: var(--soft) }
svg .failure { fill: var(--bad); font-size: 18px; font-weight: bold }
.grid { stroke: var(--rule) }
.line { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round }
circle { fill: currentColor }
.p50, .after { color: var(--p50) } .p95 { color: var(--p95) } .max, .before { color: var(--max) }
.key span { margin-right: 1rem; font-size: 13px; white-space: nowrap }
"""
FRAME = Frame("farm load", _STYLE)


@dataclass(frozen=True)
class Axis:
    """A plot's axis, which runs from its first tick to `end`."""

    title: str
    ticks: Sequence[float]
    end: float
    label: Callable[[float], str]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        start = self.ticks[0]
        if self.logarithmic:
            return log10(max(value, start) / start) / log10(self.end / start)
        return (value - start) / (self.end - start)


Lines = Mapping[str, Sequence[tuple[float, float | None]]]
"""The points of a plot's lines, by name. A line has a gap wherever a value is None."""


def render_page(report: Report) -> str:
    """Render the report as HTML. Every text is escaped, as a reason can quote the server."""
    time = elapsed_axis("time into the run", report.seconds, clock)
    online = linear_axis("sessions online", report.plan.count, "{:.0f}".format, 1)
    verdict = "passed" if report.passed else "cut short" if report.cut_short else "failed"
    if report.passed and not report.thresholds:
        verdict = "finished"
    return _page(
        f"Load test of {report.server}",
        verdict,
        *_overview(report),
        *_play(report, time),
        *(part for name, each in report.measures.items() for part in _measure(name, each, online, time)),
        *_farm(report, online, time),
    )


def render_comparison(before: Report, after: Report, verdicts: Sequence[Verdict]) -> str:
    """Render two reports as HTML: their figures side by side, and each measure's plots on the same axes."""
    reports = {"before": before, "after": after}
    time = elapsed_axis("time into the run", max(before.seconds, after.seconds), clock)
    online = linear_axis("sessions online", max(before.plan.count, after.plan.count), "{:.0f}".format, 1)
    parts = [
        *(
            _paragraph(f"{name.title()}: {each.address}, from {each.started}; {each.plan}", "soft")
            for name, each in reports.items()
        ),
        *(_paragraph(warning, "warning") for warning in caveats(before, after)),
        *_verdicts(verdicts),
        _table(COLUMNS, (each.row for each in differences(before, after)), "numbers"),
    ]
    for measure in Measure:
        runs = {name: each.measures[measure] for name, each in reports.items() if measure in each.measures}
        if any(timings.count for timings in runs.values()):
            parts += _both(measure, runs, online, time)
    verdict = (
        "failed" if not all(each.met for each in verdicts) else "passed" if verdicts else "before and after"
    )
    return _page(f"Load tests of {after.server}", verdict, *parts)


def _page(title: str, verdict: str, *body: str) -> str:
    style = "bad" if verdict in {"failed", "cut short"} else "good"
    return FRAME.page(title, [f'<h1>{escape(title)}: <span class="{style}">{verdict}</span></h1>', *body])


def _verdicts(verdicts: Sequence[Verdict]) -> Iterator[str]:
    if verdicts:
        rows = ((each.condition, each.found, "ok" if each.met else "missed") for each in verdicts)
        yield _table(("fail if", "found", "threshold"), rows)


def _both(measure: Measure, runs: Mapping[str, Timings], online: Axis, time: Axis) -> Iterator[str]:
    slices = [each for timings in runs.values() for each in (*timings.by_online, *timings.by_time)]
    y = duration_axis("p95 latency", [each.p95 for each in slices if each.p95])
    yield f"<h2>{measure}</h2>"
    yield _paragraph(COVERS[measure], "soft")
    yield _key(runs, "failed requests, after")
    yield '<div class="plots">'
    for x, name in ((online, "by_online"), (time, "by_time")):
        along = {run: getattr(timings, name) for run, timings in runs.items()}
        lines = {run: [(each.at, each.p95) for each in points] for run, points in along.items()}
        yield plot(
            x, y, lines, [(each.at, each.failures) for each in along.get("after", ()) if each.failures]
        )
    yield "</div>"


def _key(lines: Iterable[str], failures: str) -> str:
    dots = "".join(f'<span><b class="{name}">&#9679;</b> {name}</span>' for name in lines)
    return f'<p class="key">{dots}<span><b class="bad">&#215;</b> {failures}</span></p>'


def _paragraph(text: str, style: str) -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], style: str = "") -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f'<div class="scroll"><table class="{style}"><tr>{head}</tr>{body}</table></div>'


def _cell(text: str) -> str:
    style = {"ok": ' class="good"', "missed": ' class="bad"', "failed": ' class="bad"'}.get(text, "")
    return f"<td{style}>{escape(text)}</td>"


def _overview(report: Report) -> Iterator[str]:
    yield _paragraph(f"{report.address}, from {report.started}, for {clock(report.seconds)}", "soft")
    yield _paragraph(str(report.plan), "soft")
    yield from (_paragraph(warning, "warning") for warning in report.warnings)
    yield from _verdicts(report.thresholds)
    yield _table(HEADINGS, report.rows(), "numbers")
    yield _table((), report.facts().items())
    yield from (_paragraph(note, "soft") for note in report.notes)


def _play(report: Report, time: Axis) -> Iterator[str]:
    if not report.play:
        return
    rows: list[tuple[str, ...]] = []
    for role, each in report.play.items():
        deaths = f", with {counted(each.deaths, 'death')}" if each.deaths else ""
        rows.append((role, f"{each.played} of {each.accounts}", percentage(each.share), f"playing{deaths}"))
        rows += (("", str(one.accounts), percentage(one.share), one.reason) for one in each.main_obstacles)
    yield "<h2>Who played</h2>"
    yield _paragraph("How the bots spent their time, from each one's first entry into the world.", "soft")
    bots = linear_axis(
        "bots playing", sum(each.accounts for each in report.play.values()), "{:.0f}".format, 1
    )
    playing = [(each.at, each.playing) for each in report.timeline]
    table = _table(("mix", "bots", "time", "how"), rows, "spent")
    yield f'<div class="plots">{table}{plot(time, bots, {"playing": playing})}</div>'


def _measure(measure: Measure, timings: Timings, online: Axis, time: Axis) -> Iterator[str]:
    yield f"<h2>{measure}</h2>"
    yield _paragraph(COVERS[measure], "soft")
    if not timings.count:
        yield _paragraph("None was due in this run.", "")
        return
    slices = (*timings.by_online, *timings.by_time)
    values = [value for each in slices for name in _PLOTTED if (value := each.percentile(name))]
    y = duration_axis("latency", values)
    yield _key(reversed(_PLOTTED), "failed requests")
    yield '<div class="plots">'
    for x, along in ((online, timings.by_online), (time, timings.by_time)):
        lines = {name: [(each.at, each.percentile(name)) for each in along] for name in _PLOTTED}
        yield plot(x, y, lines, [(each.at, each.failures) for each in along if each.failures])
    yield "</div>"
    if timings.reasons:
        yield _table(("failures", "why"), [(str(count), why) for why, count in timings.reasons.items()])


def _farm(report: Report, online: Axis, time: Axis) -> Iterator[str]:
    moments = report.timeline
    cpu = linear_axis("CPU, of one core", max([1.0, *(each.cpu for each in moments)]), "{:.0%}".format, 0.1)
    lateness = duration_axis("worst lateness", [each.lateness for each in moments])
    yield "<h2>The farm itself</h2>"
    yield _paragraph(
        "Where the farm's own lateness rises with a latency, the server is not the cause.", "soft"
    )
    yield '<div class="plots">'
    for y, name in ((online, "online"), (lateness, "lateness"), (cpu, "cpu")):
        yield plot(time, y, {name: [(each.at, getattr(each, name)) for each in moments]})
    yield "</div>"


def linear_axis(title: str, highest: float, label: Callable[[float], str], least_step: float) -> Axis:
    """An axis from zero to a round number."""
    rough = max(highest, least_step) / (_MOST_TICKS - 1)
    unit = 10.0 ** floor(log10(rough))
    step = max(least_step, next(each * unit for each in _ROUND_STEPS if each * unit >= rough * 0.999))
    ticks = [n * step for n in range(max(1, ceil(highest / step)) + 1)]
    return Axis(title, ticks, ticks[-1], label)


def elapsed_axis(title: str, seconds: float, label: Callable[[float], str]) -> Axis:
    """An axis of elapsed time, with ticks at round times."""
    seconds = max(1.0, seconds)
    hours = 3600 * ceil(seconds / 3600 / _MOST_TICKS)
    step = next((step for step in _CLOCK_STEPS if seconds / step <= _MOST_TICKS), hours)
    return Axis(title, [n * step for n in range(int(seconds // step) + 1)], seconds, label)


def duration_axis(title: str, values: Sequence[float]) -> Axis:
    """An axis that suits these durations: linear, or logarithmic if they lie far apart."""
    lowest, highest = max(SMALLEST, min(values, default=0)), max(values, default=0)
    if highest / lowest < LOGARITHMIC_FROM:
        return linear_axis(title, highest, _time_label, SMALLEST)
    ticks = [10.0**power for power in range(floor(log10(lowest)), ceil(log10(highest)) + 1)]
    return Axis(f"{title}, log scale", ticks, ticks[-1], _time_label, logarithmic=True)


def _time_label(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if 0 < seconds < 1 else f"{seconds:.3g} s" if seconds else "0"


def plot(x: Axis, y: Axis, lines: Lines, failures: Sequence[tuple[float, int]] = ()) -> str:
    """Draw a plot as SVG. `failures` are marked above it, each with its place on `x` and its count."""
    marks = (
        f'<text class="failure" x="{_across(x, at)}" y="{TOP + 4}" text-anchor="middle">&#215;'
        f"<title>{count} failed</title></text>"
        for at, count in failures
    )
    parts = [*_frame(x, y), *(part for name in lines for part in _line(x, y, name, lines[name])), *marks]
    described = escape(f"{y.title} against {x.title}")
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{described}">{"".join(parts)}</svg>'


def _across(x: Axis, value: float) -> float:
    return round(LEFT + (RIGHT - LEFT) * x.share(value), 1)


def _down(y: Axis, value: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * y.share(value), 1)


def _frame(x: Axis, y: Axis) -> Iterator[str]:
    for tick in y.ticks:
        at = _down(y, tick)
        yield f'<path class="grid" d="M{LEFT} {at}H{RIGHT}"/>'
        yield f'<text x="{LEFT - 8}" y="{at}" dy="4" text-anchor="end">{escape(y.label(tick))}</text>'
    for tick in x.ticks:
        at = _across(x, tick)
        yield f'<path class="grid" d="M{at} {BOTTOM}v5"/>'
        yield f'<text x="{at}" y="{BOTTOM + 18}" text-anchor="middle">{escape(x.label(tick))}</text>'
    yield f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 5}" text-anchor="middle">{escape(x.title)}</text>'
    yield f'<text x="{LEFT}" y="11">{escape(y.title)}</text>'


def _line(x: Axis, y: Axis, name: str, points: Iterable[tuple[float, float | None]]) -> Iterator[str]:
    yield f'<g class="{name if name in {*_PLOTTED, "before"} else "p50"}">'
    path, previous = [], -inf
    for at, value in points:
        if value is None:
            previous = -inf
            continue
        across, down = _across(x, at), _down(y, value)
        path.append(f"{'L' if x.share(at) - previous <= LONGEST_STEP else 'M'}{across} {down}")
        previous = x.share(at)
        tip = escape(f"{name}: {y.label(value)} at {x.label(at)}")
        yield f'<circle cx="{across}" cy="{down}" r="2.4"><title>{tip}</title></circle>'
    yield f'<path class="line" d="{"".join(path)}"/></g>'
