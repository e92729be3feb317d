"""Line plots as inline SVG. The page's style sheet colours them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from math import ceil, floor, inf, log10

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


@dataclass(frozen=True)
class Line:
    """A plotted line. It has a gap wherever a value is None."""

    name: str
    style: str
    points: Sequence[tuple[float, float | None]]


def _round_step(highest: float) -> float:
    rough = highest / (_MOST_TICKS - 1)
    unit = 10.0 ** floor(log10(rough))
    return next(step * unit for step in _ROUND_STEPS if step * unit >= rough * 0.999)


def linear(title: str, highest: float, label: Callable[[float], str], least_step: float) -> Axis:
    """An axis from zero to a round number."""
    step = max(least_step, _round_step(max(highest, least_step)))
    ticks = [n * step for n in range(max(1, ceil(highest / step)) + 1)]
    return Axis(title, ticks, ticks[-1], label)


def elapsed(title: str, seconds: float, label: Callable[[float], str]) -> Axis:
    """An axis of elapsed time, with ticks at round times."""
    seconds = max(1.0, seconds)
    hours = 3600 * ceil(seconds / 3600 / _MOST_TICKS)
    step = next((step for step in _CLOCK_STEPS if seconds / step <= _MOST_TICKS), hours)
    return Axis(title, [n * step for n in range(int(seconds // step) + 1)], seconds, label)


def times(title: str, values: Sequence[float]) -> Axis:
    """An axis that suits these durations: linear, or logarithmic if they lie far apart."""
    lowest, highest = max(SMALLEST, min(values, default=0)), max(values, default=0)
    if highest / lowest < LOGARITHMIC_FROM:
        return linear(title, highest, _time_label, SMALLEST)
    ticks = [10.0**power for power in range(floor(log10(lowest)), ceil(log10(highest)) + 1)]
    return Axis(f"{title}, log scale", ticks, ticks[-1], _time_label, logarithmic=True)


def _time_label(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if 0 < seconds < 1 else f"{seconds:.3g} s" if seconds else "0"


def plot(x: Axis, y: Axis, lines: Sequence[Line], failures: Sequence[tuple[float, int]] = ()) -> str:
    """Draw a plot as SVG. `failures` are marked above it, each with its place on `x` and its count."""
    marks = (
        f'<text class="failure" x="{_across(x, at)}" y="{TOP + 4}" text-anchor="middle">&#215;'
        f"<title>{count} failed</title></text>"
        for at, count in failures
    )
    parts = [*_frame(x, y), *(part for line in lines for part in _line(x, y, line)), *marks]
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


def _line(x: Axis, y: Axis, line: Line) -> Iterator[str]:
    yield f'<g class="{line.style}">'
    path, previous = [], -inf
    for at, value in line.points:
        if value is None:
            previous = -inf
            continue
        across, down = _across(x, at), _down(y, value)
        path.append(f"{'L' if x.share(at) - previous <= LONGEST_STEP else 'M'}{across} {down}")
        previous = x.share(at)
        tip = escape(f"{line.name}: {y.label(value)} at {x.label(at)}")
        yield f'<circle cx="{across}" cy="{down}" r="2.4"><title>{tip}</title></circle>'
    yield f'<path class="line" d="{"".join(path)}"/></g>'
