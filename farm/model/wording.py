"""Words the phrases that the output of several layers shares."""

from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo


def counted(number: int, noun: str) -> str:
    """Give the number with its noun, as in `1 account` or `2 accounts`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def length(seconds: float) -> str:
    """Write a length of time in its two largest units, such as `7h 05m`."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def zone_named(name: str | None) -> tzinfo | None:
    """Return the zone of `farm.timezone`. None stands for this machine's."""
    return ZoneInfo(name) if name else None


def date_and_time(moment: float, zone: tzinfo | None) -> str:
    """Give a Unix time on the clock of the zone, as in `2027-01-12 20:00:00`."""
    return f"{datetime.fromtimestamp(moment, zone):%Y-%m-%d %H:%M:%S}"


def end_time(iso_time: str, zone: tzinfo | None) -> str:
    """Give the time at which something ends, with its zone, as in `2027-01-12 20:00:00 CET`."""
    return f"{datetime.fromisoformat(iso_time).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def some_of(amount: int, name: str) -> str:
    """An item or a stack: "Dagger", or "20 of Prismatic Taper"."""
    return name if amount == 1 else f"{amount} of {name}"
