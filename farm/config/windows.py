"""The entries of a `schedule`, as they are written."""

import re

from farm.config.problems import quoted, suggestion
from farm.config.schedule import DAYS, EVERY_DAY, MINUTES_PER_DAY, MINUTES_PER_HOUR, Window

EXAMPLE = '{ days = ["tue", "fri"], from = "20:00", until = "01:00" }'

_KEYS = ("days", "from", "until")
_TIME = re.compile(r"([0-9]{1,2}):([0-5][0-9])")
_SHORT_DAYS = tuple(day[:3].lower() for day in DAYS)
_DAY_NUMBERS = {name.lower(): number for names in (_SHORT_DAYS, DAYS) for number, name in enumerate(names)}


def parse_window(written: object) -> Window:
    """One entry. Raises `ValueError`."""
    if not isinstance(written, dict):
        raise ValueError(f"must be a table, such as {EXAMPLE}")  # noqa: TRY004
    for key in written:
        if key not in _KEYS:
            way_out = suggestion(key, _KEYS) or f"; the keys here are {', '.join(_KEYS)}"
            raise ValueError(f"unknown key {quoted(key)}{way_out}")
    days = _days(written["days"]) if "days" in written else EVERY_DAY
    return Window(_minutes("from", written.get("from")), _minutes("until", written.get("until")), days)


def _minutes(key: str, written: object) -> int:
    if isinstance(written, str) and (match := _TIME.fullmatch(written.strip())):
        minutes = int(match[1]) * MINUTES_PER_HOUR + int(match[2])
        if minutes <= MINUTES_PER_DAY:
            return minutes
    cause = "is missing" if written is None else "is not a time of day"
    raise ValueError(f'{key} {cause}; give "00:00" to "24:00" in quotes, as in {key} = "20:00"')


def _days(written: object) -> frozenset[int]:
    if not (isinstance(written, list) and written and all(isinstance(day, str) for day in written)):
        raise ValueError('days must be a list such as ["tue", "fri"]; leave it out for every day')
    for day in written:
        if day.strip().lower() not in _DAY_NUMBERS:
            raise ValueError(f"unknown day {quoted(day)}; list each day, of {', '.join(_SHORT_DAYS)}")
    return frozenset(_DAY_NUMBERS[day.strip().lower()] for day in written)
