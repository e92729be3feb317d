"""Parses a time in the past as people say it, such as `8h`, `yesterday`, `20:00` or `2026-12-25`."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta, tzinfo

from farm.config.durations import parse_duration
from farm.config.problems import quoted

_DAYS_AGO = {"today": 0, "yesterday": 1}
_SPOKEN = re.compile(
    r"(?P<day>today|yesterday)?\s*(?:(?P<clock>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)"
    r"|(?P<hour>0?[1-9]|1[0-2])(?::(?P<minute>[0-9]{2}))?\s*(?P<half>am|pm))?"
)
_YEARS = range(1971, 3000)


def parse_moment(written: str, now: float, zone: tzinfo | None, before: float | None = None) -> float:
    """Return the Unix time that the text means in `zone`, or else on this machine. Raises `ValueError`.

    A day means its start. A time of day alone means the last time that the clock showed it, up to `before`.
    """
    with suppress(ValueError):
        return now - parse_duration(written)
    text = written.strip()
    with suppress(ValueError):
        if text and (spoken := _SPOKEN.fullmatch(text.lower())):
            clock = _clock(spoken)
            if spoken["day"]:
                return _on_day(now, _DAYS_AGO[spoken["day"]], clock, zone)
            latest = now if before is None else before
            same_day = _on_day(latest, 0, clock, zone)
            return same_day if same_day <= latest else _on_day(latest, 1, clock, zone)
        if (given := datetime.fromisoformat(text.upper())).year in _YEARS:
            return given.replace(tzinfo=given.tzinfo or zone).timestamp()
    raise ValueError(
        f'{quoted(written)} is not a time; give one such as "8h" (ago), "yesterday", "20:00", '
        '"2026-12-25" or "2026-12-25T20:00"'
    )


def _clock(spoken: re.Match[str]) -> time:
    if spoken["half"]:
        return time(
            int(spoken["hour"]) % 12 + (12 if spoken["half"] == "pm" else 0), int(spoken["minute"] or 0)
        )
    return time(*map(int, (spoken["clock"] or "0").split(":")))  # type: ignore[arg-type]


def _on_day(moment: float, days_earlier: int, clock: time, zone: tzinfo | None) -> float:
    day = datetime.fromtimestamp(moment, zone).date() - timedelta(days=days_earlier)
    return datetime.combine(day, clock, zone).timestamp()
