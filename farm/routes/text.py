"""Writes a route as the text of its file, and reads it back. See "The file" in docs/reference/routes.md."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from types import MappingProxyType
from typing import Any, get_args

from farm.config import limits
from farm.config.files import filled
from farm.config.limits import LimitError
from farm.config.lines import DamagedError, lines_of, name_in, number_in
from farm.model.commands.travel import RecallPlace, RouteKind
from farm.model.spells import shipped_spells
from farm.play.steps import Leap, Pause, Point, RecallTo, Route, Step, Stop, Visit, VisitKind
from farm.play.tracker import LONGEST_LEG
from farm.routes.legs import TOO_FAR, first_one_way, legs_of
from farm.routes.nav import HEADER as NAV_HEADER
from farm.runtime.world import geography
from farm.wire.position import Position

VERSION = 1
LONGEST_TEXT = 500
LONGEST_PAUSE = 86_400.0

_FARTHEST = 500_000.0
_FASTEST = 1_000.0
_FIRST_LINE = f"acfarm route {VERSION}"
_LEGEND = "# A place is a cell, and then metres east, north and up in the cell's landblock."
_STEPS = ("point", *get_args(VisitKind), "recall", "jump", "pause", "stop")
_MOST_WORDS = 16
# The closing quote is optional, so that no text is searched twice.
_WORD = re.compile(r'"(?:[^"\\]++|\\.)*+"?|#.*|[^\s"#]+')
_CELL = re.compile(r"0x[0-9a-f]{8}", re.IGNORECASE)


@cache
def recall_spells() -> Mapping[int, str]:
    """The names of the spells that a route can cast, by id."""
    return {spell.id: spell.name for spell in shipped_spells() if spell.kind == "recall"}


def write_route(route: Route, remarks: Mapping[int, Sequence[str]] = MappingProxyType({})) -> str:
    """Return the file's text. Each of `remarks` becomes a comment, before the step of its index."""
    lines = [_FIRST_LINE, f"kind {route.kind}", f"verified {'yes' if route.verified else 'no'}", "", _LEGEND]
    for index in range(len(route.steps) + 1):
        lines += (f"# {_escaped(remark)}" for remark in remarks.get(index, ()))
        lines += map(spell_step, route.steps[index : index + 1])
    return "\n".join(lines) + "\n"


def spell_step(step: Step) -> str:
    """Return the step's line."""
    match step:
        case Point(position, blind):
            return f"point {_place(position)}{' blind' if blind else ''}"
        case Visit(kind, name, position, arrival):
            return f"{kind} {_quoted(name)} at {_place(position)}{_arrival(arrival)}"
        case RecallTo(place, arrival):
            return f"recall {'spell ' if isinstance(place, int) else ''}{place}{_arrival(arrival)}"
        case Leap(landing, speed, upward):
            return f"jump speed {speed:.3f} upward {upward:.3f} to {_place(landing)}"
        case Pause(seconds):
            return f"pause {round(seconds, 3):.10g}"
        case Stop(reason):
            return f"stop {_quoted(reason)}"


def _place(position: Position) -> str:
    x, y, z = position.origin
    return f"0x{position.cell:08X} {x:z.3f} {y:z.3f} {z:z.3f}"


def _arrival(position: Position | None) -> str:
    return f" to {_place(position)}" if position else ""


def _quoted(text: str) -> str:
    return _escaped(json.dumps(text[:LONGEST_TEXT], ensure_ascii=False))


def _escaped(text: str) -> str:
    """Names come from a server, and must neither break a line nor steer a terminal that shows the file."""
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def parse_route(name: str, text: str) -> Route:
    """Read a file's text. Raises `UnreadableError`."""
    lines = _filled_lines(filled(text))
    _read_version(next(lines, _Line(1, [])))
    header: dict[str, Any] = {}
    steps: list[Step] = []
    numbers: list[int] = []
    for line in lines:
        word = line.choice(("kind", "verified", *_STEPS), "the first word")
        if word in header:
            raise line.damaged(f"`{word}` is given twice")
        if word in _STEPS:
            steps.append(_read_step(word, line))
            numbers.append(line.number)
            line.check_count(len(steps))
        else:
            header[word] = line.choice(get_args(RouteKind) if word == "kind" else ("yes", "no"), f"`{word}`")
        line.end()
    route = Route(name, header.get("kind", "once"), tuple(steps), header.get("verified") == "yes")
    if far := next((leg for leg in legs_of(route) if leg.metres > LONGEST_LEG), None):
        raise DamagedError(numbers[far.step], f"the leg to here is {far.metres:,.0f} m long, {TOO_FAR}")
    if route.kind == "linear" and (index := first_one_way(route)) is not None:
        raise DamagedError(numbers[index], "a linear route runs backwards too, and this step is one-way")
    return route


def _filled_lines(text: str) -> Iterator["_Line"]:
    for number, line in enumerate(lines_of(text), 1):
        found = zip(range(_MOST_WORDS), _WORD.finditer(line), strict=False)
        if words := [word[0] for _, word in found if word[0][0] != "#"]:
            yield _Line(number, words)


def _read_version(line: "_Line") -> None:
    written = " ".join(line.words).lower()
    if written == NAV_HEADER.lower():
        raise line.damaged("this is a Virindi Tank route; read it with `farm route import`")
    if not (version := re.fullmatch("acfarm route ([0-9]{1,9})", written)):
        raise line.damaged(f"not a route file, which begins with `{_FIRST_LINE}`")
    if int(version[1]) != VERSION:
        raise line.damaged(f"the file has version {version[1]}, and this acfarm reads {VERSION}; upgrade it")


def _read_step(word: Any, line: "_Line") -> Step:  # noqa: ANN401 - any of several literal types
    match word:
        case "point":
            return Point(line.place(), blind=line.has("blind"))
        case "recall":
            place = line.choice((*get_args(RecallPlace), "spell"), "the place")
            return RecallTo(line.recall_spell() if place == "spell" else place, line.arrival())
        case "jump":
            speed = line.after("speed").number_of("the speed", 0, _FASTEST)
            upward = line.after("upward").number_of("the upward speed", 0, _FASTEST)
            return Leap(line.after("to").place(), speed, upward)
        case "pause":
            return Pause(line.number_of("the pause in seconds", 0, LONGEST_PAUSE))
        case "stop":
            return Stop(line.text("the reason"))
    return Visit(word, name_in(line.text("the name")), line.after("at").place(), line.arrival())


class _Line:
    """Hands out a line's words in turn, each as the kind of value that is due."""

    def __init__(self, number: int, words: list[str]) -> None:
        self.number, self.words = number, words

    def damaged(self, cause: str) -> DamagedError:
        return DamagedError(self.number, cause)

    def check_count(self, steps: int) -> None:
        try:
            limits.ROUTE_STEPS.check(steps)
        except LimitError as error:
            raise self.damaged(f"the file {error}") from None

    def choice(self, choices: Sequence[str], what: str) -> Any:  # noqa: ANN401
        if (word := self._next(what).lower()) not in choices:
            raise self.damaged(f"{what} must be one of: {', '.join(choices)}")
        return word

    def after(self, keyword: str) -> "_Line":
        if self._next(f"`{keyword}`").lower() != keyword:
            raise self.damaged(f"a word stands where `{keyword}` belongs")
        return self

    def number_of(self, what: str, least: float, most: float) -> float:
        try:
            return number_in(self._next(what), what, least, most)
        except ValueError as error:
            raise self.damaged(str(error)) from None

    def text(self, what: str) -> str:
        if (word := self._next(what)).startswith('"'):
            with suppress(ValueError):
                if len(text := str(json.loads(word, strict=False))) > LONGEST_TEXT:
                    raise self.damaged(f"{what} is longer than the limit of {LONGEST_TEXT} characters")
                text.encode()  # half of a surrogate pair could be neither stored nor sent
                return text
        raise self.damaged(f'{what} goes in straight quotes, with \\" for a quote and \\\\ for a backslash')

    def place(self) -> Position:
        if not _CELL.fullmatch(cell := self._next("the cell")):
            raise self.damaged("the cell must be 0x and eight hexadecimal digits, such as 0xA9B40019")
        x, y, z = (self.number_of(axis, -_FARTHEST, _FARTHEST) for axis in "xyz")
        written = Position(cell=int(cell, 16), origin=(x, y, z))
        # Outdoors the cell follows from the metres, which somebody may have edited.
        placed = geography.moved(written, (0, 0, 0))
        return written if placed.cell == written.cell else placed

    def recall_spell(self) -> int:
        """No other kind of spell is taken, since a route may come from a stranger."""
        return int(self.choice([str(spell) for spell in recall_spells()], "the id of a recall spell"))

    def has(self, keyword: str) -> bool:
        found = bool(self.words) and self.words[0].lower() == keyword
        del self.words[:found]
        return found

    def arrival(self) -> Position | None:
        return self.after("to").place() if self.words else None

    def end(self) -> None:
        if self.words:
            raise self.damaged("there are words left over; a comment begins with #")

    def _next(self, what: str) -> str:
        if not self.words:
            raise self.damaged(f"the line ends before {what}")
        return self.words.pop(0)
