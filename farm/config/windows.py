"""The entries of a `schedule`, as they are written."""

import re
from collections.abc import Mapping
from datetime import time

from farm.config.problems import quoted, suggestion
from farm.config.schedule import DAYS, EVERY_DAY, MINUTES_PER_DAY, MINUTES_PER_HOUR, Window

EXAMPLE = '{ days = ["tue", "fri"], from = "20:00", until = "01:00" }'

_SHORT_DAYS = tuple(day[:3].lower() for day in DAYS)
_KEYS = {
    "days": {
        "description": "The days on which the window starts. Default: every day.",
        "type": "array",
        "minItems": 1,
        "items": {"type": "string", "examples": list(_SHORT_DAYS)},
    },
    "from": {"description": 'When it starts, such as "20:00" or "8pm".', "type": "string"},
    "until": {"description": "When it ends: on the next day, if not after `from`.", "type": "string"},
}
_ENDS = ("from", "until")
WINDOW_SCHEMA = {"type": "object", "properties": _KEYS, "required": [*_ENDS], "additionalProperties": False}

_NOON = 12
_NAMED_TIMES = {"noon": "12:00", "midnight": "00:00"}
_TIME = re.compile(r"(?P<hour>[0-9]{1,2})([:.](?P<minute>[0-5][0-9])(:00)?)?\s*((?P<half>[ap])\.?m\.?)?")
_ON_A_12_HOUR_CLOCK = re.compile(r"[1-9]|1[0-2]")


class WindowError(ValueError):
    """Everything that is wrong with one entry."""

    def __init__(self, *causes: str) -> None:
        super().__init__("\n".join(causes))
        self.causes = causes


def parse_window(written: object) -> Window:
    """One entry. Raises `WindowError`."""
    if not isinstance(written, dict):
        raise WindowError(f"must be a table, such as {EXAMPLE}")
    causes = [
        f"unknown key {quoted(key)}{suggestion(key, _KEYS) or '; the keys here are ' + ', '.join(_KEYS)}"
        for key in written
        if key not in _KEYS
    ]
    if not causes:
        causes += [f'{key} is missing; add it, as in {key} = "20:00"' for key in _ENDS if key not in written]
    days = _days(written["days"], causes) if "days" in written else EVERY_DAY
    minutes = _ends(written, causes)
    if causes:
        raise WindowError(*causes)
    return Window(minutes["from"], minutes["until"], days)


def _ends(written: Mapping[str, object], causes: list[str]) -> dict[str, int]:
    times = {key: _TIME.fullmatch(_spelt(written[key])) for key in _ENDS if key in written}
    twelve_hour = any(match and match["half"] for match in times.values())
    minutes = {}
    for key, match in times.items():
        try:
            minutes[key] = _minutes(match, twelve_hour=twelve_hour and _is_digits(written[key]))
        except ValueError as error:
            causes.append(f"{key} {error}")
    return minutes


def _spelt(written: object) -> str:
    text = str(written).strip().lower() if isinstance(written, str | int | time) else ""
    return _NAMED_TIMES.get(text, text)


def _is_digits(written: object) -> bool:
    """Whether this is neither a TOML time nor a word, which mean one thing on any clock."""
    return isinstance(written, str) and written.strip().lower() not in _NAMED_TIMES


def _minutes(match: re.Match[str] | None, *, twelve_hour: bool) -> int:
    """`twelve_hour` says that the window uses am or pm, so that "11:00" in it could lack its "pm"."""
    if match:
        hour, minute, half = int(match["hour"]), int(match["minute"] or 0), match["half"]
        if half and (hour, minute) == (_NOON, 0):
            raise ValueError(
                'is ambiguous, as people read 12am and 12pm both ways; give "noon" or "midnight"'
            )
        if half and 1 <= hour <= _NOON:
            return (hour % _NOON + (_NOON if half == "p" else 0)) * MINUTES_PER_HOUR + minute
        if _ON_A_12_HOUR_CLOCK.fullmatch(match["hour"]) and (twelve_hour or not match["minute"]):
            am, pm = (f"{hour}:{minute:02}{each}" for each in ("am", "pm"))
            if (hour, minute) == (_NOON, 0):
                am, pm = "midnight", "noon"
            raise ValueError(f'is ambiguous, as it could be before or after noon; give "{am}" or "{pm}"')
        if not half and match["minute"] and hour * MINUTES_PER_HOUR + minute <= MINUTES_PER_DAY:
            return hour * MINUTES_PER_HOUR + minute
    raise ValueError('is not a time of day; give whole minutes in quotes, as in "20:00", "8pm" or "8:30 PM"')


def _days(written: object, causes: list[str]) -> frozenset[int]:
    if not (isinstance(written, list) and written and all(isinstance(day, str) for day in written)):
        causes.append('days must be a list such as ["tue", "fri"]; leave it out for every day')
        return frozenset()
    numbers = set()
    for day in written:
        start = day.strip().lower().removesuffix(".")
        named = {number for number, name in enumerate(DAYS) if start and name.lower().startswith(start)}
        if len(named) != 1:
            cause = "ambiguous" if named else "unknown"
            causes.append(f"{cause} day {quoted(day)}; list each day, of {', '.join(_SHORT_DAYS)}")
        numbers |= named
    return frozenset(numbers)
