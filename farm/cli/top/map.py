"""The map of the selected character's surroundings, with north at the top."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from math import ceil, floor
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.widget import Widget

from farm.cli.output import cell, printable

SCALES = (0.25, 0.5, 1, 2, 4, 8)
"""Metres to a column. A row is twice as high as a column is wide."""

Surroundings = Mapping[str, Any]
"""A result of the control command `map`."""


class _Symbol(NamedTuple):
    sign: str
    style: str
    named: bool = True


# An earlier one covers a later one, and has first pick of the room for names.
_SYMBOLS = {
    "self": _Symbol("@", "bold reverse", named=False),
    "leader": _Symbol("L", "bold yellow"),
    "fellow": _Symbol("F", "bold green"),
    "player": _Symbol("P", "bold cyan"),
    "portal": _Symbol("O", "bold magenta"),
    "door": _Symbol("+", "bold", named=False),
    "lifestone": _Symbol("*", "bold blue"),
    "vendor": _Symbol("$", "bold"),
    "creature": _Symbol("c", "bold red"),
    "corpse": _Symbol("x", "dim", named=False),
}
_LINE_STYLE, _NAME_STYLE = "yellow", "dim"

_BLANK_BRAILLE = 0x2800
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
"""The bit of each dot in a Braille character, by row and column."""

_Cells = dict[tuple[int, int], tuple[str, str]]
"""A character and its style, by row and column."""


def draw(surroundings: Surroundings, width: int, height: int, scale: float) -> Text:
    """The map in so many columns and rows, with the character in the middle."""
    cells = _lines(surroundings["lines"], width, height, scale)
    things: list[Mapping[str, Any]] = [{"kind": "self", "at": (0, 0), "name": ""}, *surroundings["objects"]]
    piles = defaultdict[tuple[int, int], list[Mapping[str, Any]]](list)
    for thing in (each for kind in _SYMBOLS for each in things if each["kind"] == kind):
        x, y = _dot(thing["at"], width, height, scale)
        if 0 <= x < 2 * width and 0 <= y < 4 * height:
            piles[floor(y / 4), floor(x / 2)].append(thing)
    cells |= {place: _SYMBOLS[top["kind"]][:2] for place, (top, *_) in piles.items()}
    for (row, column), (top, *covered) in piles.items():
        name = printable(top["name"]) if _SYMBOLS[top["kind"]].named else ""
        # A name in the next row could be taken for a neighbour's, so only a pile, which hides some, has one.
        pile = f"{name} and {len(covered)} more"
        if not (covered and _label(cells, (row, row - 1, row + 1), column, pile, width)) and name:
            _label(cells, (row,), column, name, width)
    rows = ([cells.get((row, column), " ") for column in range(width)] for row in range(height))
    return Text("\n", no_wrap=True).join(Text.assemble(*row) for row in rows)


def _dot(at: Sequence[float], width: int, height: int, scale: float) -> tuple[float, float]:
    """Where so many metres east and north come among the dots, of which a character has two by four."""
    return width // 2 * 2 + 1 + 2 * at[0] / scale, height // 2 * 4 + 2 - 2 * at[1] / scale


def _lines(lines: Sequence[Sequence[Sequence[float]]], width: int, height: int, scale: float) -> _Cells:
    bits = defaultdict[tuple[int, int], int](int)
    for line in lines:
        for start, end in pairwise(_dot(at, width, height, scale) for at in line):
            for x, y in _visible_dots(start, end, 2 * width, 4 * height):
                bits[y // 4, x // 2] |= _DOTS[y % 4][x % 2]
    return {place: (chr(_BLANK_BRAILLE + dots), _LINE_STYLE) for place, dots in bits.items()}


def _visible_dots(
    start: tuple[float, float], end: tuple[float, float], width: int, height: int
) -> Iterator[tuple[int, int]]:
    """Yield the dots of a straight line, without going through those that are off the screen."""
    first, last = 0.0, 1.0
    for a, b, size in zip(start, end, (width, height), strict=True):
        if a != b:
            enters, leaves = sorted((-a / (b - a), (size - a) / (b - a)))
            first, last = max(first, enters), min(last, leaves)
    across, down = end[0] - start[0], end[1] - start[1]
    count = max(1, ceil(max(abs(across), abs(down))))
    for number in range(ceil(first * count), floor(last * count) + 1):
        x, y = floor(start[0] + across * number / count), floor(start[1] + down * number / count)
        if 0 <= x < width and 0 <= y < height:
            yield x, y


def _label(cells: _Cells, rows: Sequence[int], column: int, name: str, width: int) -> bool:
    """Write a name next to its sign, where it hides nothing. Return whether it fitted."""
    text = f" {name.strip()} "
    for row, first in product(rows, (column + 1, column - len(text))):
        columns = range(first, first + len(text))
        fits = first >= -1 and columns.stop <= width + 1 and cell_len(text) == len(text)
        if fits and all((row, each) not in cells for each in columns):
            cells |= {(row, each): (char, _NAME_STYLE) for each, char in zip(columns, text, strict=True)}
            return True
    return False


class Map(Widget):
    """Draws what it was last shown, or why there is nothing to draw."""

    def __init__(self) -> None:
        super().__init__(id="map")
        self._surroundings: Surroundings | None = None
        self._scale = SCALES.index(1)

    def show(self, surroundings: Surroundings | None) -> None:
        if surroundings != self._surroundings:
            self._surroundings = surroundings
            self._redraw()

    def zoom(self, steps: int) -> None:
        self._scale = min(max(0, self._scale - steps), len(SCALES) - 1)
        self._redraw()

    def on_resize(self) -> None:
        self._redraw()

    def render(self) -> Text:
        if not (shown := self._surroundings):
            return Text()
        if not shown["ok"]:
            return cell(shown["detail"], "dim")
        return draw(shown, self.size.width, self.size.height, SCALES[self._scale])

    def _redraw(self) -> None:
        whose = f" of {self._surroundings['account']}" if self._surroundings else ""
        self.border_title = cell(f"Map{whose}: {self.size.width * SCALES[self._scale]:.0f} m wide (+ -)")
        self.refresh()
