"""A timeline as a chart, a list and JSON."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

from farm.config.model import Config, Member, Online
from farm.config.schedule import MINUTES_PER_DAY, MINUTES_PER_HOUR, moment
from farm.config.timeline import Interval

_MINUTES_PER_CELL = 30
_HOURS_PER_TICK = 3
_ON, _SHORT, _OFF, _OUTSIDE = "#", "+", ".", " "
_LEGEND = f"{_ON} on   {_SHORT} on, but loses members to another   {_OFF} off"
_DAY = "%a %d %b"
_NUMBERED = re.compile(r"([a-z0-9_-]*?)([0-9]+)")
_SHORTEST_RANGE = 3


def plan_lines(config: Config, intervals: Sequence[Interval]) -> list[str]:
    """The chart, then the list. There must be a fellowship and an interval."""
    return [line.rstrip() for line in (*_chart(config, intervals), *_listing(config, intervals))]


def plan_report(config: Config, intervals: Sequence[Interval]) -> dict[str, object]:
    """The object that `--json` prints."""
    return {
        "timezone": _zone(config),
        "intervals": [
            {
                "start": _local(config, interval.start).isoformat(),
                "end": _local(config, interval.end).isoformat(),
                "fellowships": [_fellowship_report(config, interval, name) for name in interval.fellowships],
                "sessions": [
                    {"server": name, "wanted": wanted, "cap": config.servers[name].room}
                    for name, wanted in interval.sessions.items()
                ],
            }
            for interval in intervals
        ],
    }


def _fellowship_report(config: Config, interval: Interval, name: str) -> dict[str, object]:
    return {
        "name": name,
        "split": config.fellowships[name].split,
        "members": [
            {"account": member.label, "character": config.accounts[member.label].character_name(member)}
            for member in interval.fellowships[name]
        ],
        "guests": config.fellowships[name].guests,
        "manual": _manual(config, name),
        "lost": [{"account": label, "to": winner} for label, winner in interval.lost[name].items()],
    }


def _chart(config: Config, intervals: Sequence[Interval]) -> Iterator[str]:
    """For each day, a row of half hours for each fellowship that is on in it."""
    first, last = (_local(config, edge).date() for edge in (intervals[0].start, intervals[-1].end - 1))
    day_width, name_width = len(f"{first:{_DAY}}"), max(map(len, config.fellowships))
    tick = _HOURS_PER_TICK * MINUTES_PER_HOUR
    ruler = "".join(
        f"{minute // MINUTES_PER_HOUR:02}".ljust(tick // _MINUTES_PER_CELL)
        for minute in range(0, MINUTES_PER_DAY, tick)
    )
    yield f"Times are in {_zone(config)}.   {_LEGEND}"
    yield ""
    yield f"{'':{day_width}}  {'':{name_width}}  {ruler}"
    for day in (first + timedelta(days=number) for number in range((last - first).days + 1)):
        cells = [_marks(cell) for cell in _cells(day, _zone(config), intervals)]
        on = {name for marks, _ in cells for name in marks}
        heading = f"{day:{_DAY}}"
        for name in [name for name in config.fellowships if name in on] or [""]:
            row = "".join(marks.get(name, other) for marks, other in cells)
            yield f"{heading:{day_width}}  {name:{name_width}}  {row}"
            heading = ""


def _cells(day: date, zone: str, intervals: Sequence[Interval]) -> list[Sequence[Interval]]:
    """The intervals that reach into each half hour on the day's clock. One that is skipped has none."""
    edges = (moment(day, minute, zone) for minute in range(0, MINUTES_PER_DAY + 1, _MINUTES_PER_CELL))
    cells = []
    for start, end in pairwise(edges):
        first = bisect_right(intervals, start, key=lambda interval: interval.end)
        beyond = bisect_left(intervals, end, key=lambda interval: interval.start)
        cells.append(intervals[first:beyond] if start < end else ())
    return cells


def _marks(cell: Sequence[Interval]) -> tuple[dict[str, str], str]:
    """The mark of each fellowship that is on in a half hour, and the mark of all others."""
    on = {name: _ON for interval in cell for name in interval.fellowships}
    short = {name: _SHORT for interval in cell for name, lost in interval.lost.items() if lost}
    return on | short, _OFF if cell else _OUTSIDE


def _listing(config: Config, intervals: Sequence[Interval]) -> Iterator[str]:
    width = max(map(len, config.fellowships))
    for interval in intervals:
        start, end = (f"{_local(config, edge):{_DAY} %H:%M %Z}" for edge in (interval.start, interval.end))
        sessions = ", ".join(_load(config, server, wanted) for server, wanted in interval.sessions.items())
        yield ""
        yield f"{start} to {end}; sessions: {sessions}"
        if not interval.fellowships:
            yield "  no fellowship"
        for name in interval.fellowships:
            for number, line in enumerate(_seats(config, interval, name)):
                yield f"  {'' if number else name:{width}}  {line}"


def _load(config: Config, server: str, wanted: int) -> str:
    room = config.servers[server].room
    if room is None:
        return f"{wanted} on {server}"
    return f"{wanted} of {room} on {server}" + (f" ({wanted - room} must wait)" if wanted > room else "")


def _seats(config: Config, interval: Interval, name: str) -> Iterator[str]:
    fellowship = config.fellowships[name]
    members = _shortened(_player(config, member) for member in interval.fellowships[name]) or "nobody"
    yield f"split by level: {members}" if fellowship.split else members
    if fellowship.guests:
        yield f"guests: {', '.join(fellowship.guests)}"
    if manual := _manual(config, name):
        yield f"after `farm up`: {_shortened(manual)}"
    losses = defaultdict(list)
    for label, winner in interval.lost[name].items():
        losses[winner].append(label)
    for winner, labels in losses.items():
        yield f"lost to {winner}: {_shortened(labels)}"


def _player(config: Config, member: Member) -> str:
    return str(Member(member.label, config.accounts[member.label].character_name(member)))


def _manual(config: Config, name: str) -> list[str]:
    labels = (member.label for member in config.fellowships[name].members)
    return [label for label in labels if config.accounts[label].online is Online.MANUAL]


def _shortened(names: Iterable[str]) -> str:
    """The names with commas, and each run of numbered labels as a range such as `hand01..hand06`."""

    def run_of(placed: tuple[int, str]) -> object:
        place, name = placed
        match = _NUMBERED.fullmatch(name)
        return (match[1], len(match[2]), int(match[2]) - place) if match else place

    runs = ([name for _, name in run] for _, run in groupby(enumerate(names), run_of))
    return ", ".join(
        f"{run[0]}..{run[-1]}" if len(run) >= _SHORTEST_RANGE else ", ".join(run) for run in runs
    )


def _zone(config: Config) -> str:
    return config.timezone or "UTC"


def _local(config: Config, unix_time: float) -> datetime:
    return datetime.fromtimestamp(unix_time, ZoneInfo(_zone(config)))
