"""States how much any input may hold, in the elements that cost work and not in bytes alone.

Each limit is well above what users bring, and low enough that its reader ends within 10 s and 600 MB.
`benchmarks/readers.py` measures that, and docs/reference/reliability.md lists the limits for users.
"""

from typing import NamedTuple


class LimitError(Exception):
    """An input is past a limit, so reading stops. The text leaves naming the input to the caller."""


class Limit(NamedTuple):
    """The most that an input may hold of something, and what to do if it holds more."""

    most: int
    what: str
    way_out: str = "is it the right file?"

    def check(self, count: int) -> None:
        """Raise `LimitError` if `count` is too many."""
        if count > self.most:
            raise LimitError(f"holds more than the limit of {self.most:,} {self.what}; {self.way_out}")


class Tally:
    """Counts towards a limit that the parts of one input share."""

    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self._count = 0

    def add(self, count: int = 1) -> None:
        """Raise `LimitError` if these are too many, with all that came before."""
        self._count += count
        self._limit.check(self._count)


_DIVIDE = "divide them between farms"
_AS_CSV = "save the sheet of accounts as CSV"
_SHORTER = "look less far ahead with --next"
_CUT = "cut it into parts, as with editcap"
_SAVE = "save the capture to a file, and name that"

ITEMS = Limit(400_000, "lines and items")
TABLES = Limit(150_000, "tables and lists")
TEXT = Limit(100_000, "characters in one text")

ACCOUNTS = Limit(10_000, "accounts", _DIVIDE)
SERVERS = Limit(1_000, "servers", _DIVIDE)
FELLOWSHIPS = Limit(5_000, "fellowships", _DIVIDE)
POPULATIONS = Limit(1_000, "populations", _DIVIDE)
ALLEGIANCES = Limit(5_000, "allegiances", _DIVIDE)
NAME = Limit(200, "characters in a name", "shorten it")
VALUES = Limit(1_000_000, "values, counted for each account that gets them", "shorten the lists")
CHARACTERS = Limit(20_000_000, "characters, counted for each account that gets them", "shorten the texts")
BEHAVIOURS = Limit(50_000, "behaviours, counted for each account that runs them", _DIVIDE)
SEARCHES = Limit(2_500, "globs and fellowship: targets", "use tags or ranges")
PICKS = Limit(200_000, "accounts that targets pick or try", "use fewer or narrower targets")
ORDER_PICKS = PICKS._replace(most=50_000)
ORDER_WILDCARDS = Limit(300, "wildcards", "use tags or ranges")
WINDOWS = Limit(20_000, "windows in schedules", _DIVIDE)

PLAN_WINDOWS = Limit(50_000, "windows in a plan, counted for each of their days", _SHORTER)
PLAN_ENTRIES = Limit(750_000, "seats and servers in a plan, counted for each interval", _SHORTER)

LINES = Limit(1_100_000, "lines")  # Excel can write all of a sheet's 1,048,576 rows
IMPORTED_VALUES = Limit(200_000, "tags, options and commands", "import fewer accounts at a time")
REMARKS = Limit(100_000, "parts that are left out")
FOLDER_FILES = Limit(50_000, "files")
FOLDER_ITEMS = Limit(1_500_000, "lines and items in all its files")
FOLDER_BYTES = Limit(50_000_000, "bytes in all its files")
LIST_ELEMENTS = Limit(100_000, "XML elements")
WORKBOOK_PARTS = Limit(10_000, "parts", _AS_CSV)
WORKBOOK_ELEMENTS = Limit(2_000_000, "cells, strings, styles and other XML elements", _AS_CSV)
WORKBOOK_CHARACTERS = Limit(10_000_000, "characters in its cells", _AS_CSV)
SHEETS = Limit(50, "sheets", _AS_CSV)

WAYPOINTS = Limit(20_000, "waypoints", "divide the route")
ROUTE_STEPS = Limit(50_000, "steps", "divide the route")
ROUTE_LINES = Limit(250_000, "lines")

RULES = Limit(10_000, "rules")
RULE_REQUIREMENTS = Limit(200, "requirements in one rule")
REQUIREMENTS = Limit(100_000, "requirements")
PROFILE_LINES = Limit(500_000, "lines")
PATTERN = Limit(5_000, "characters in one pattern", "divide the rule")
PATTERNS = Limit(300_000, "characters in patterns, with their repeats written out", "use smaller {counts}")

WORLD_ENTRIES = Limit(60_000, "accounts and characters")
WORLD_PARTS = Limit(
    2_000, "slopes, cells, walls, doors, portals, lifestones, NPCs, vendors, pets and monsters"
)
WORLD_OUTFITS = Limit(20_000, "skills, items and stacks", "a build has about 20")
WORLD_FOLLOWERS = Limit(2_000_000, "followers who change monarch", "list each patron before its vassals")
REPORT_ITEMS = Limit(50_000, "items")

INTERFACE_BYTES = Limit(200_000, "bytes that describe interfaces", _CUT)
CONVERSATIONS = Limit(100_000, "pairs of ports with game traffic", _CUT)
HANDSHAKES = Limit(10_000, "handshakes", _CUT)
WAITING_FRAGMENTS = Limit(100_000, "fragments of incomplete messages", _CUT)
PIPED_BYTES = Limit(4_000_000_000, "bytes in a pipe", _SAVE)
PIPED_OTHER_BYTES = Limit(500_000_000, "bytes in a row in a pipe that are not the game's", _SAVE)
PIPED_OTHER_RECORDS = Limit(200_000, "records in a row in a pipe that are not the game's", _SAVE)


class Expansion:
    """Counts what accounts come to once everything that they share is written out for each."""

    def __init__(self) -> None:
        self._values, self._characters = Tally(VALUES), Tally(CHARACTERS)

    def add(self, written: object, accounts: int = 1) -> None:
        """Count a value, with all that is inside it, for so many accounts. Raises `LimitError`."""
        values, characters = [written], 0
        for value in values:
            if isinstance(value, str):
                characters += len(value)
            elif isinstance(value, dict):
                characters += sum(map(len, value))
                values += value.values()
            elif isinstance(value, list | tuple):
                values += value
        self._values.add(len(values) * accounts)
        self._characters.add(characters * accounts)
