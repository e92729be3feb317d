"""A report as one HTML file, which needs no script and no network."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from farm.loadtest import figures, plots
from farm.loadtest.measures import COVERS, Measure
from farm.loadtest.plots import Axis, Line
from farm.loadtest.report import Report, Slice, Timings

SIGNATURE = '<!doctype html>\n<html lang="en"><head><meta name="generator" content="farm load">'

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_PLOTTED = ("max", "p95", "p50")
_STYLE = """
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5b6575; --rule: #dde1e8; --paper: #fff;
  --good: #17753c; --bad: #c22a2a; --warn: #fff4d6; --p50: #1f6fc4; --p95: #d9730d; --max: #97a0af }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ef; --soft: #9aa4b4; --rule: #333b49;
  --paper: #151922; --good: #55c281; --bad: #ff7b7b; --warn: #40340f; --p50: #62a8f5; --p95: #f5a04c;
  --max: #707a8a } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1080px; margin: 2rem auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin: 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 .25rem; padding-top: 1rem; border-top: 1px solid var(--rule) }
p { margin: .35rem 0 }
.soft, th { color: var(--soft) }
.good { color: var(--good) } .bad { color: var(--bad) }
.warning { background: var(--warn); padding: .6rem .9rem; border-radius: 6px; margin: .75rem 0 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; margin: .75rem 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; font-weight: normal; padding: .3rem 1.5rem .3rem 0;
  border-bottom: 1px solid var(--rule) }
.numbers { width: 100%; white-space: nowrap } .numbers tr > * + * { text-align: right }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr));
  gap: .75rem 1.5rem; margin-top: .75rem }
svg { width: 100% } svg text { font-size: 12px; fill: var(--soft) }
svg .failure { fill: var(--bad); font-size: 18px; font-weight: bold }
.grid { stroke: var(--rule) }
.line { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round }
circle { fill: currentColor }
.p50 { color: var(--p50) } .p95 { color: var(--p95) } .max { color: var(--max) }
.key span { margin-right: 1rem; font-size: 13px; white-space: nowrap }
"""
_KEY = (
    '<p class="key">'
    + "".join(f'<span><b class="{name}">&#9679;</b> {name}</span>' for name in reversed(_PLOTTED))
    + '<span><b class="bad">&#215;</b> failed requests</span></p>'
)


def render_page(report: Report) -> str:
    """Render the report as HTML. Every text is escaped, as a reason can quote the server."""
    time = plots.elapsed("time into the run", report.seconds, figures.clock)
    online = plots.linear("sessions online", report.plan.count, "{:.0f}".format, 1)
    title = escape(f"Load test of {report.server}")
    verdict = "passed" if report.passed else "cut short" if report.cut_short else "failed"
    if report.passed and not report.thresholds:
        verdict = "finished"
    parts = [
        SIGNATURE,
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{title}</title><style>{_STYLE}</style></head><body>",
        f'<h1>{title}: <span class="{"good" if report.passed else "bad"}">{verdict}</span></h1>',
        *_overview(report),
        *(
            part
            for measure, timings in report.measures.items()
            for part in _measure(measure, timings, online, time)
        ),
        *_farm(report, online, time),
        "</body></html>\n",
    ]
    return "\n".join(parts)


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
    yield _paragraph(f"{report.address}, from {report.started}, for {figures.clock(report.seconds)}", "soft")
    yield _paragraph(figures.plan(report.plan), "soft")
    yield from (_paragraph(warning, "warning") for warning in report.warnings)
    if report.thresholds:
        verdicts = [
            (each.condition, each.found, "ok" if each.met else "missed") for each in report.thresholds
        ]
        yield _table(("fail if", "found", "threshold"), verdicts)
    yield _table(figures.HEADINGS, figures.rows(report), "numbers")
    yield _table((), figures.facts(report).items())
    yield from (_paragraph(note, "soft") for note in report.notes)


def _measure(measure: Measure, timings: Timings, online: Axis, time: Axis) -> Iterator[str]:
    yield f"<h2>{measure}</h2>"
    yield _paragraph(COVERS[measure], "soft")
    if not timings.count:
        yield _paragraph("None was due in this run.", "")
        return
    slices = (*timings.by_online, *timings.by_time)
    y = plots.times(
        "latency", [value for each in slices for name in _PLOTTED if (value := each.percentile(name))]
    )
    yield _KEY
    yield '<div class="plots">'
    yield _latency(online, y, timings.by_online)
    yield _latency(time, y, timings.by_time)
    yield "</div>"
    if timings.reasons:
        yield _table(("failures", "why"), [(str(count), why) for why, count in timings.reasons.items()])


def _latency(x: Axis, y: Axis, slices: Sequence[Slice]) -> str:
    lines = [Line(name, name, [(each.at, each.percentile(name)) for each in slices]) for name in _PLOTTED]
    return plots.plot(x, y, lines, [(each.at, each.failures) for each in slices if each.failures])


def _farm(report: Report, online: Axis, time: Axis) -> Iterator[str]:
    moments = report.timeline
    cpu = plots.linear("CPU, of one core", max([1.0, *(each.cpu for each in moments)]), "{:.0%}".format, 0.1)
    lateness = plots.times("worst lateness", [each.lateness for each in moments])
    yield "<h2>The farm itself</h2>"
    yield _paragraph(
        "Where the farm's own lateness rises with a latency, the server is not the cause.", "soft"
    )
    yield '<div class="plots">'
    for y, name in ((online, "online"), (lateness, "lateness"), (cpu, "cpu")):
        yield plots.plot(time, y, [Line(name, "p50", [(each.at, getattr(each, name)) for each in moments])])
    yield "</div>"
