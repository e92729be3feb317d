"""Draws a route from above, as one HTML file. Each part between two teleports has a map of its own."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from operator import attrgetter

from farm.model.pages import Frame
from farm.play.steps import Leap, Pause, Point, RecallTo, Route, Step, Stop, Visit
from farm.play.tracker import LONGEST_LEG
from farm.routes.legs import LONG_LEG, Leg, legs_of, teleports
from farm.routes.summary import in_words
from farm.routes.text import recall_spells
from farm.runtime.world.geography import distance, global_metres, is_indoors, map_coordinates
from farm.wire.position import Position

_WIDTH, _TALLEST, _MARGIN = 640, 480, 44
_MOST_PIXELS_A_METRE = 16
_MOST_DOTS = 400
_MOST_NUMBERS_AT_A_MARK = 4
_LABEL_SPACING = 24

_STYLE = """
:root { --ground: #f4f6f8; --outdoors: #1f7a45; --indoors: #6a4cc2; --long: #c77700 }
@media (prefers-color-scheme: dark) { :root { --ground: #1c222d; --outdoors: #5fcf8e; --indoors: #b39dff;
  --long: #f0a030 } }
section { display: flex; flex-wrap: wrap; gap: .75rem 1.5rem; align-items: flex-start }
svg { width: 640px; max-width: 100%; background: var(--ground); border-radius: 6px; font-size: 13px }
svg text { fill: var(--ink); paint-order: stroke; stroke: var(--ground); stroke-width: 4px }
path { fill: none; stroke: currentColor; stroke-width: 2.5px; stroke-linecap: round; stroke-linejoin: round }
circle { fill: currentColor } .mark { stroke: var(--ground); stroke-width: 2px }
.outdoors { color: var(--outdoors) } .indoors { color: var(--indoors) } .long { color: var(--long) }
.stop { color: var(--bad) } path.jump { stroke-dasharray: 1 6 } path.scale { stroke-width: 1px }
table { flex: 1 1 16rem } th, td { text-align: left; vertical-align: top; padding: .2rem 1rem .2rem 0 }
tr > :first-child { width: 3rem; white-space: nowrap }
.key span { margin-right: 1rem; white-space: nowrap }
"""
FRAME = Frame("farm route show", _STYLE)
_KEY = (
    '<p class="key"><span><b class="outdoors">&#9473;</b> outdoors</span> '
    '<span><b class="indoors">&#9473;</b> indoors</span> <span><b>&middot;&middot;&middot;</b> jump</span> '
    f'<span><b class="long">&#9473;</b> an unverified leg of over {LONG_LEG:.0f} m</span> '
    '<span class="soft">North is up. Walls and ground are not known.</span></p>'
)


@dataclass
class _Part:
    places: list[Position] = field(default_factory=list)
    legs: list[Leg] = field(default_factory=list)
    marks: list[tuple[int, Position | None]] = field(default_factory=list)
    """The index of each step that is no point, and where it happens if that is known."""


def render_route(route: Route) -> str:
    """Return the page. Every text is escaped."""
    body = [f'<h1>{escape(route.name)}</h1><p class="soft">{in_words(route)}</p>', _KEY]
    parts = _parts_of(route)
    for number, part in enumerate(parts, 1):
        title = f"Part {number} of {len(parts)}" if len(parts) > 1 else "Map"
        drawing = "".join(_Map(route, part).elements()) if part.places else ""
        body += [f'<h2>{title}</h2><p class="soft">{_whereabouts(route, part)}</p>']
        body += [f"<section>{drawing}{_table(route, part)}</section>"]
    return FRAME.page(f"Route {route.name}", body)


def describe(step: Step) -> str:
    """Say what a character does at the step."""
    match step:
        case Point():
            return "run on"
        case Visit(kind, name):
            verb = {"door": "open", "portal": "go through", "lifestone": "bind at", "npc": "talk to"}[kind]
            return f"{verb} {name or f'the {kind}'}"
        case RecallTo(place):
            return f"cast {recall_spells()[place]}" if isinstance(place, int) else f"recall to the {place}"
        case Leap():
            return "jump"
        case Pause(seconds):
            return f"wait for {seconds:g} s"
        case Stop(reason):
            return f"stop: {reason}"


def _parts_of(route: Route) -> list[_Part]:
    parts, part_of = [_Part()], {}
    for index, step in enumerate(route.steps):
        part = parts[-1]
        here = part.places[-1] if part.places else None
        if not isinstance(step, Point):
            part.marks.append((index, step.position if isinstance(step, Visit) else here))
        match step:
            case Point(there) | Leap(there):
                if here and distance(here, there) > LONGEST_LEG:  # after a stop
                    parts.append(_Part())
                parts[-1].places.append(there)
                part_of[index] = parts[-1]
            case Visit(arrival=arrival) | RecallTo(arrival=arrival) if teleports(step):
                if part.places:
                    parts.append(_Part())
                parts[-1].places += [arrival] if arrival else []
    for leg in legs_of(route):
        part_of[leg.step].legs.append(leg)
    return [part for part in parts if part.places or part.marks]


def _whereabouts(route: Route, part: _Part) -> str:
    if not part.places:
        return "Wherever the character then is."
    first, heights = part.places[0], [place.origin[2] for place in part.places]
    start = map_coordinates(first) or f"indoors, in cell 0x{first.cell:08X}"
    guess = "" if route.verified else ", if that is outdoors"
    metres = sum(leg.metres for leg in part.legs)
    rise = round(max(heights) - min(heights))
    return f"From {start}{guess}: {metres:,.0f} m{f', with {rise:,} m between low and high' if rise else ''}."


def _table(route: Route, part: _Part) -> str:
    rows = "".join(
        f"<tr{_stopping(route.steps[index])}><td>{index + 1}</td>"
        f"<td><bdi>{escape(describe(route.steps[index]))}</bdi></td></tr>"
        for index, _ in part.marks
    )
    return rows and f"<table><tr><th>Step</th><th>What happens</th></tr>{rows}</table>"


def _stopping(step: Step) -> str:
    return ' class="stop"' if isinstance(step, Stop) else ""


class _Map:
    """Draws one part, at the same scale both ways."""

    def __init__(self, route: Route, part: _Part) -> None:
        self._route, self._part = route, part
        places = [
            *part.places,
            *(place for _, place in part.marks if place),
            *(leg.start for leg in part.legs),
        ]
        east, north, _ = zip(*map(global_metres, places), strict=True)
        across, up = max(east) - min(east), max(north) - min(north)
        self._scale = 1 / max(
            across / (_WIDTH - 2 * _MARGIN), up / (_TALLEST - 2 * _MARGIN), 1 / _MOST_PIXELS_A_METRE
        )
        self._height = round(up * self._scale) + 2 * _MARGIN
        self._middle = min(east) + across / 2, min(north) + up / 2

    def elements(self) -> Iterator[str]:
        yield f'<svg viewBox="0 0 {_WIDTH} {self._height}" role="img" aria-label="The route from above">'
        lines: dict[str, list[str]] = defaultdict(list)
        for leg in self._part.legs:
            lines[self._style(leg)].append("M{} {}L{} {}".format(*self._at(leg.start), *self._at(leg.end)))
        yield from (f'<path class="{style}" d="{"".join(path)}"/>' for style, path in lines.items())
        if self._part.legs:
            yield self._arrow(max(self._part.legs, key=attrgetter("metres")))
        for place in self._part.places if len(self._part.places) <= _MOST_DOTS else ():
            yield '<circle class="{}" cx="{}" cy="{}" r="2.5"/>'.format(_ground(place), *self._at(place))
        yield from self._marks()
        yield self._scale_bar()
        yield "</svg>"

    def _at(self, place: Position) -> tuple[float, float]:
        east, north, _ = global_metres(place)
        return (
            round(_WIDTH / 2 + (east - self._middle[0]) * self._scale, 1),
            round(self._height / 2 - (north - self._middle[1]) * self._scale, 1),
        )

    def _style(self, leg: Leg) -> str:
        if isinstance(self._route.steps[leg.step], Leap):
            return "jump"
        return "long" if leg.metres > LONG_LEG and not self._route.verified else _ground(leg.start)

    def _arrow(self, leg: Leg) -> str:
        (x, y), (to_x, to_y) = self._at(leg.start), self._at(leg.end)
        degrees = math.degrees(math.atan2(to_y - y, to_x - x))
        moved = f"translate({(x + to_x) / 2:.1f} {(y + to_y) / 2:.1f}) rotate({degrees:.0f})"
        return f'<path class="{self._style(leg)}" transform="{moved}" d="M-4 -6L4 0L-4 6"/>'

    def _marks(self) -> Iterator[str]:
        """Yield a dot for each mark, and one label for all that lie together."""
        labels: dict[tuple[float, float], list[str]] = defaultdict(list)
        anchors: dict[tuple[float, float], tuple[float, float]] = {}
        marks = [
            (str(index + 1), place, _stopping(self._route.steps[index])) for index, place in self._part.marks
        ]
        for label, place, style in [("start", self._part.places[0], ""), *marks]:
            x, y = self._at(place or self._part.places[0])
            yield f'<g{style}><circle class="mark" cx="{x}" cy="{y}" r="6"/></g>'
            labels[anchors.setdefault((x // _LABEL_SPACING, y // _LABEL_SPACING), (x, y))].append(label)
        for (x, y), names in labels.items():
            shown = ", ".join(names[:_MOST_NUMBERS_AT_A_MARK]) + "…" * (len(names) > _MOST_NUMBERS_AT_A_MARK)
            yield f'<text x="{x}" y="{y - 11:.1f}" text-anchor="middle">{shown}</text>'

    def _scale_bar(self) -> str:
        most = _WIDTH / 5 / self._scale
        power = 10 ** math.floor(math.log10(most))
        metres = max(power * each for each in (1, 2, 5) if power * each <= most)
        pixels, y = metres * self._scale, self._height - 12
        bar = f'<path class="scale" d="M12 {y - 5}v5h{pixels:.1f}v-5"/>'
        return f'{bar}<text x="{pixels + 18:.1f}" y="{y + 2}">{metres:,} m</text>'


def _ground(place: Position) -> str:
    return "indoors" if is_indoors(place) else "outdoors"
