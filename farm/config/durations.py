"""Parses and writes lengths of time, as the config and the command line take them."""

import re

from farm.config.problems import quoted

_DAY = 86_400
_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY}
_LONGEST_YEARS = 50

_NUMBER = r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+"
_PART = re.compile(rf"({_NUMBER})\s*({'|'.join(_SECONDS_PER_UNIT)})\s*")
_DURATION = re.compile(rf"(?:{_PART.pattern})+")


def parse_duration(value: str | float) -> float:
    """The seconds in a number, or in text such as `90`, `90s`, `2h` or `1h30m`. Raises `ValueError`."""
    seconds = _seconds_in(value) if isinstance(value, str) else value
    if not 0 <= seconds <= _LONGEST_YEARS * 365 * _DAY:
        raise ValueError(f"a duration must be between 0 seconds and {_LONGEST_YEARS} years")
    return float(seconds)


def spell_duration(seconds: float) -> str:
    """Write a duration in the largest unit, up to days, that holds it whole."""
    unit = next((unit for unit in "dhms" if seconds % _SECONDS_PER_UNIT[unit] == 0), "ms")
    return f"{seconds / _SECONDS_PER_UNIT[unit]:g}{unit}"


def _seconds_in(written: str) -> float:
    text = written.strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if not _DURATION.fullmatch(text):
        raise ValueError(
            f'{quoted(written)} is not a duration; give seconds, or a number and a unit, such as "90s", '
            f'"2h" or "7d" (units: {", ".join(_SECONDS_PER_UNIT)})'
        )
    return sum(float(number) * _SECONDS_PER_UNIT[unit] for number, unit in _PART.findall(text))
