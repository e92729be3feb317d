"""Renders a report as one HTML file, which needs no script and no network. Every text is escaped."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from html import escape
from itertools import groupby
from operator import attrgetter

from farm.model.pages import Frame
from farm.model.wording import counted, length
from farm.report.model import Conversation, Mark, Report, Span
from farm.report.text import (
    CHARACTER_HEADINGS,
    FELLOWSHIP_HEADINGS,
    HUNT_HEADINGS,
    character_cells,
    clock,
    fellowship_cells,
    hunt_rows,
    period,
    spoils,
    totals,
    troubles,
)

_DAY = 86_400
_STEPS = (60, 300, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600)
_MOST_TICKS = 8
_MOST_OPEN_LINES = 60
"""With more tells than this in all, the conversations start folded."""

_STYLE = """
:root { --lane: #f0f2f5; --on: #7fb2e5; --broken: #f0a030 }
@media (prefers-color-scheme: dark) { :root { --lane: #202632; --on: #35689c } }
time { color: var(--soft) }
table { white-space: nowrap } th, td { text-align: right; padding: .2rem 0 .2rem 2rem }
tr > :first-child { padding-left: 0; text-align: left }
.characters { width: 100% } .characters tr > :nth-child(2) { text-align: left }
.timeline { display: grid; grid-template-columns: fit-content(12rem) 1fr; gap: 3px .75rem; font-size: 13px;
  min-width: 640px; padding-right: 4.5rem }
.lane, .axis { position: relative; min-height: 20px } .lane { background: var(--lane) }
.lane > *, .axis > * { position: absolute; top: 0; bottom: 0 }
.axis > * { border-left: 1px solid var(--soft); padding-left: 3px; white-space: nowrap; color: var(--soft) }
.tick { border-left: 1px solid var(--paper); opacity: .6; pointer-events: none }
.on { background: var(--on); min-width: 1px } .broken { background: var(--broken); min-width: 2px }
.drop { background: var(--bad) } .lane .drop { width: 3px; margin-left: -1px }
.lane .death { transform: translateX(-50%); font-weight: bold; cursor: default }
.key { font-size: 13px } .key span { margin-right: 1rem; white-space: nowrap }
.key i { display: inline-block; width: .8em; height: .8em }
details { border-bottom: 1px solid var(--rule); padding: .3rem 0 } summary { cursor: pointer }
details p { margin: .1rem 0 .1rem 1rem } time { margin-right: .5rem; font-variant-numeric: tabular-nums }
"""
FRAME = Frame("farm report", _STYLE)
_KEY = (
    '<p class="key"><span><i class="on"></i> online, or whole</span><span><i class="drop"></i> drop</span>'
    '<span><b>&dagger;</b> death</span><span><i class="broken"></i> fellowship not whole</span>'
    '<span class="soft">Point at a mark for its time and cause.</span></p>'
)


def render_page(report: Report, zone: tzinfo | None) -> str:
    """Render the report, with times on the clock of `zone`."""
    parts = [
        f'<h1>Farm report</h1><p class="soft">{escape(period(report, zone))}</p><p>{totals(report)}</p>',
        '<p>Go to the <a href="#Characters">figures</a> or the <a href="#Conversations">tells</a>.</p>',
        *(f'<p class="warning">{escape(line)}</p>' for line in troubles(report)),
        f'<h2>Timeline</h2>{_KEY}<div class="scroll"><div class="timeline">',
        *_Timeline(report, zone).lanes(),
        "</div></div>",
        _table("Characters", CHARACTER_HEADINGS, [*map(character_cells, report.characters)]),
        _table("Fellowships", FELLOWSHIP_HEADINGS, [*map(fellowship_cells, report.fellowships)]),
        _table("Hunting", HUNT_HEADINGS, hunt_rows(report)),
        *(f"<p>{escape(line)}</p>" for line in spoils(report)),
        *_conversations(report.conversations, zone),
    ]
    return FRAME.page(f"Farm report, {period(report, zone)}", parts)


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    table = f'<table class="{title.lower()}"><tr>{head}</tr>{body}</table>'
    return f'<h2 id="{title}">{title}</h2><div class="scroll">{table}</div>' if rows else ""


def _conversations(conversations: Sequence[Conversation], zone: tzinfo | None) -> Iterator[str]:
    yield '<h2 id="Conversations">Conversations</h2>'
    yield f'<p class="soft">{"The latest comes first." if conversations else "None."}</p>'
    few = sum(len(each.lines) for each in conversations) <= _MOST_OPEN_LINES
    for each in reversed(conversations):
        about = f"{counted(len(each.lines), 'tell')}, the last on {clock(each.lines[-1].time, zone)}"
        yield f"<details{' open' if few else ''}><summary><bdi>{escape(each.other)}</bdi> with "
        yield f'{escape(each.character)} <span class="soft">({about})</span></summary>'
        for line in each.lines:
            who, text = escape(each.speaker(line)), escape(line.text)
            yield f"<p><time>{clock(line.time, zone)}</time> <b><bdi>{who}</bdi>:</b> <bdi>{text}</bdi></p>"
        yield "</details>"


class _Timeline:
    """Draws a lane for each account and fellowship, with places given as shares of its width."""

    def __init__(self, report: Report, zone: tzinfo | None) -> None:
        self._report, self._zone = report, zone
        self._seconds = max(1.0, report.until - report.since)

    def lanes(self) -> Iterator[str]:
        ticks = dict(self._ticks())
        labels = "".join(f'<span style="{self._left(at)}">{label}</span>' for at, label in ticks.items())
        axis = f'<div></div><div class="axis">{labels}</div>'
        grid = "".join(f'<span class="tick" style="{self._left(at)}"></span>' for at in ticks)
        yield axis
        for account, group in groupby(self._report.characters, attrgetter("account")):
            rows = list(group)
            bars = (self._bars("on", f"{row.character} online", row.online) for row in rows)
            marks = (
                self._marks("drop", row.drops) + self._marks("death", row.deaths, "&dagger;") for row in rows
            )
            yield f'<div>{escape(account)}</div><div class="lane">{"".join([*bars, grid, *marks])}</div>'
        if self._report.fellowships:
            yield axis
        for each in self._report.fellowships:
            lane = self._bars("on", "whole", each.whole) + self._bars("broken", "not whole", each.broken)
            yield f'<div>{escape(each.name)}</div><div class="lane">{lane}{grid}</div>'

    def _ticks(self) -> Iterator[tuple[float, str]]:
        """Yield round times of the zone's clock, with their labels."""
        days = _DAY * -(-self._seconds // (_DAY * _MOST_TICKS))
        step = next((step for step in _STEPS if self._seconds / step <= _MOST_TICKS), days)
        wall = datetime.fromtimestamp(self._report.since, self._zone)
        wall = wall.replace(hour=0, minute=0, second=0, microsecond=0)
        while (at := wall.timestamp()) <= self._report.until:
            if at >= self._report.since:
                yield at, wall.strftime("%H:%M" if wall.hour or wall.minute else "%a %d %b")
            wall += timedelta(seconds=step)

    def _left(self, moment: float) -> str:
        return f"left:{(moment - self._report.since) / self._seconds:.3%}"

    def _bars(self, style: str, what: str, spans: Iterable[Span]) -> str:
        return "".join(
            f'<span class="{style}" style="{self._left(start)};width:{(end - start) / self._seconds:.3%}" '
            f'title="{escape(what)} from {clock(start, self._zone)}, for {length(end - start)}"></span>'
            for start, end in spans
        )

    def _marks(self, style: str, marks: Iterable[Mark], sign: str = "") -> str:
        return "".join(
            f'<span class="{style}" style="{self._left(time)}" '
            f'title="{clock(time, self._zone)}: {escape(text)}">{sign}</span>'
            for time, text in marks
        )
