"""Reads a Virindi Tank `.nav` file as it stands. See "Virindi Tank's format" in docs/reference/routes.md."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeVar

from farm.config import limits
from farm.config.limits import LimitError
from farm.config.lines import DamagedError, lines_of, name_in, number_in
from farm.runtime.world.geography import METRES_PER_MAP_UNIT, Point

HEADER = "uTank2 NAV 1.2"

NavKind = Literal["circular", "linear", "follow", "once"]
T = TypeVar("T")

_KINDS: Mapping[int, NavKind] = {1: "circular", 2: "linear", 3: "follow", 4: "once"}
_DIRECTIONS = {4: "left", 5: "right"}
_MAP_OFFSET = 101.95  # 12 m less than that of the coordinates which the game prints
_FAR_OFF_THE_MAP = 1_000
_GUIDS = 2**32
_LONGEST_MILLISECONDS = 2**31
_INTEGER = re.compile(r"[+-]?[0-9]{1,20}")


class Type(IntEnum):
    """The types of waypoint, by their number in the file."""

    POINT = 0
    PORTAL_BY_ID = 1
    RECALL = 2
    PAUSE = 3
    CHAT = 4
    VENDOR = 5
    PORTAL = 6
    NPC = 7
    CHECKPOINT = 8
    JUMP = 9


_TYPES = {each.value: each for each in Type}


@dataclass(slots=True)
class Waypoint:
    """One waypoint. Its type says which of the fields after `metres` the file gives."""

    line: int
    type: Type
    metres: Point
    """Global. Unless the type is a place to go to, it is wherever the author stood while editing."""
    name: str = ""
    guid: int = 0
    object_class: int = 0
    object_known: bool = False
    object_metres: Point = (0, 0, 0)
    spell: int = 0
    milliseconds: float = 0
    text: str = ""
    heading: float = 0
    walk: bool = False
    direction: str = "forward"


@dataclass(frozen=True)
class Nav:
    """A whole file. One of the kind `follow` has a character's name and guid, and no waypoints."""

    kind: NavKind
    waypoints: tuple[Waypoint, ...] = ()
    name: str = ""
    guid: int = 0
    left_over_from_line: int | None = None


def parse_nav(text: str) -> Nav:
    """Read a file's text. Raises `UnreadableError`."""
    values = _Values(lines_of(text))
    if values.text("its first line").strip() != HEADER:
        raise values.damaged(f"not a Virindi Tank route, which begins with {HEADER}")
    kind = values.one_of(_KINDS, "route type")
    if kind == "follow":
        return Nav(kind, (), values.name(), values.guid(), values.left_over())
    if (count := values.integer("the count of waypoints")) < 0:
        raise values.damaged("the count of waypoints is negative")
    waypoints = tuple(_waypoint(values, number) for number in range(1, count + 1))
    return Nav(kind, waypoints, left_over_from_line=values.left_over())


def _waypoint(values: "_Values", number: int) -> Waypoint:
    kind = values.one_of(_TYPES, "waypoint type")
    try:
        limits.WAYPOINTS.check(number)
    except LimitError as error:
        raise values.damaged(f"the file {error}") from None
    found = Waypoint(values.line, kind, values.metres())
    values.number("the 0 after the height")
    match kind:
        case Type.PORTAL_BY_ID:
            found.guid = values.guid()
        case Type.RECALL:
            found.spell = values.integer("the spell")
        case Type.PAUSE:
            found.milliseconds = values.number("the pause", 0, _LONGEST_MILLISECONDS)
        case Type.CHAT:
            found.text = values.text("the chat text")
        case Type.VENDOR:
            found.guid, found.name = values.guid(), values.name()
        case Type.PORTAL | Type.NPC:
            found.name, found.object_class = values.name(), values.integer("the object's class")
            found.object_known, found.object_metres = (
                values.truth("the line after the class"),
                values.metres(),
            )
        case Type.JUMP:
            found.heading, found.walk = values.number("the heading"), values.truth("the jump's pace")
            charge = values.number("the jump's charge", 0, _LONGEST_MILLISECONDS)
            steps, direction = divmod(round(charge * 100_000), 10)  # the fifth decimal
            found.milliseconds, found.direction = steps / 10_000, _DIRECTIONS.get(direction, "forward")
    return found


class _Values:
    """Hands out the lines in turn, each as the kind of value that is due."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self.line = 0
        """The number of the line that was read last."""

    def damaged(self, cause: str) -> DamagedError:
        return DamagedError(self.line, cause)

    def text(self, what: str) -> str:
        self.line += 1
        if self.line > len(self._lines):
            cause = f"the file ends before {what}; it is cut short" if self._lines else "the file is empty"
            raise self.damaged(cause)
        return self._lines[self.line - 1]

    def name(self) -> str:
        return name_in(self.text("the name"))

    def number(self, what: str, least: float = -_GUIDS, most: float = _GUIDS) -> float:
        try:
            return number_in(self.text(what).strip(), what, least, most)
        except ValueError as error:
            raise self.damaged(str(error)) from None

    def integer(self, what: str) -> int:
        if not _INTEGER.fullmatch(written := self.text(what).strip()):
            raise self.damaged(f"{what} must be a whole number")
        return int(written)

    def one_of(self, choices: Mapping[int, T], what: str) -> T:
        if (number := self.integer(f"the {what}")) not in choices:
            raise self.damaged(f"unknown {what}; those known are {min(choices)} to {max(choices)}")
        return choices[number]

    def truth(self, what: str) -> bool:
        if (written := self.text(what).strip().lower()) not in {"true", "false"}:
            raise self.damaged(f"{what} must be True or False")
        return written == "true"

    def guid(self) -> int:
        return self.integer("the guid") % _GUIDS  # it is written with a sign

    def metres(self) -> Point:
        east, north, height = (
            self.number(what, -_FAR_OFF_THE_MAP, _FAR_OFF_THE_MAP)
            for what in ("the east coordinate", "the north coordinate", "the height")
        )
        unit = METRES_PER_MAP_UNIT
        return unit * (east + _MAP_OFFSET), unit * (north + _MAP_OFFSET), unit * height

    def left_over(self) -> int | None:
        """The first line after those that were read, unless all such are blank."""
        return self.line + 1 if any(map(str.strip, self._lines[self.line :])) else None
