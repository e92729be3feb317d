"""A timeline as a chart, a list and JSON."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

from farm.config.demand import WaitingList
from farm.config.model import Config, Member, Online
from farm.config.schedule import MINUTES_PER_DAY, MINUTES_PER_HOUR, moment
from farm.config.timeline import Interval, by_schedule

_MINUTES_PER_CELL = 30
_HOURS_PER_TICK = 3
_ON, _SHORT, _OFF, _OUTSIDE = "#", "+", ".", " "
_LEGEND = f"{_ON} on   {_SHORT} on, but loses members to another   {_OFF} off"
_DAY = "%a %d %b"
_NUMBERED = re.compile(r"([a-z0-9_-]*?)([0-9]+)")
_SHORTEST_RANGE = 3
_LONGEST_ROW_NAME = 24
_SCHEDULED = "scheduled"


def has_timetable(config: Config) -> bool:
    """Whether there is anything to chart."""
    return bool(config.fellowships or config.populations or by_schedule(config.accounts.values()))


def plan_lines(config: Config, intervals: Sequence[Interval]) -> list[str]:
    """The chart, then the list. There must be a timetable and an interval."""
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
                    {
                        "server": name,
                        "wanted": wanted,
                        "cap": config.servers[name].room,
                        "waiting": _waiting_report(interval.waiting.get(name, WaitingList())),
                    }
                    for name, wanted in interval.sessions.items()
                ],
                "scheduled": [label for group in interval.scheduled for label in group],
                "populations": [
                    {"name": name, "online": number, "size": len(config.populations[name].members)}
                    for name, number in interval.populations.items()
                ],
            }
            for interval in intervals
        ],
    }


def _waiting_report(waiting: WaitingList) -> dict[str, object]:
    return {
        "accounts": waiting.accounts,
        "pools": dict(waiting.pools),
        "populations": dict(waiting.populations),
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
    """For each day, a row of half hours for each fellowship and schedule that is on, and each population."""
    first, last = (_local(config, edge).date() for edge in (intervals[0].start, intervals[-1].end - 1))
    groups = {labels[0]: _row_name(labels) for labels in by_schedule(config.accounts.values()).values()}
    day_width = len(f"{first:{_DAY}}")
    name_width = max(map(len, [*config.fellowships, *groups.values(), *config.populations]))
    tick = _HOURS_PER_TICK * MINUTES_PER_HOUR
    ruler = "".join(
        f"{minute // MINUTES_PER_HOUR:02}".ljust(tick // _MINUTES_PER_CELL)
        for minute in range(0, MINUTES_PER_DAY, tick)
    )
    yield f"Times are in {_zone(config)}.   {_LEGEND}" + (
        "   5-- so many online" if config.populations else ""
    )
    yield ""
    yield f"{'':{day_width}}  {'':{name_width}}  {ruler}"
    for day in (first + timedelta(days=number) for number in range((last - first).days + 1)):
        cells = _cells(day, _zone(config), intervals)
        blank = [_OFF if cell else _OUTSIDE for cell in cells]
        scheduled = [{group[0]: _ON for each in cell for group in each.scheduled} for cell in cells]
        rows = [
            *_rows({name: name for name in config.fellowships}, list(map(_marks, cells)), blank),
            *_rows(groups, scheduled, blank),
            *((name, _numbers(name, cells)) for name in config.populations),
        ]
        heading = f"{day:{_DAY}}"
        for name, row in rows or [("", "".join(blank))]:
            yield f"{heading:{day_width}}  {name:{name_width}}  {row}"
            heading = ""


def _row_name(labels: Sequence[str]) -> str:
    name = _shortened(labels)
    return (
        name
        if len(name) <= _LONGEST_ROW_NAME or not labels[1:]
        else f"{labels[0]} and {len(labels) - 1} more"
    )


def _rows(
    names: Mapping[str, str], marks: Sequence[Mapping[str, str]], blank: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """The name and the row of each key that has a mark in some half hour."""
    on = {key for cell in marks for key in cell}
    for key in filter(on.__contains__, names):
        yield names[key], "".join(cell.get(key, other) for cell, other in zip(marks, blank, strict=True))


def _numbers(population: str, cells: Sequence[Sequence[Interval]]) -> str:
    """A population's row: each number where it begins, if it fits before the next, and then a line."""
    row = ""
    for number, run in groupby(cell[-1].populations[population] if cell else None for cell in cells):
        width = len(list(run))
        if not number:
            row += (_OUTSIDE if number is None else _OFF) * width
        else:
            row += str(number).ljust(width, "-") if len(str(number)) < width else _ON * width
    return row


def _cells(day: date, zone: str, intervals: Sequence[Interval]) -> list[Sequence[Interval]]:
    """The intervals that reach into each half hour on the day's clock. One that is skipped has none."""
    edges = (moment(day, minute, zone) for minute in range(0, MINUTES_PER_DAY + 1, _MINUTES_PER_CELL))
    cells = []
    for start, end in pairwise(edges):
        first = bisect_right(intervals, start, key=lambda interval: interval.end)
        beyond = bisect_left(intervals, end, key=lambda interval: interval.start)
        cells.append(intervals[first:beyond] if start < end else ())
    return cells


def _marks(cell: Sequence[Interval]) -> dict[str, str]:
    """The mark of each fellowship that is on in a half hour."""
    on = {name: _ON for interval in cell for name in interval.fellowships}
    short = {name: _SHORT for interval in cell for name, lost in interval.lost.items() if lost}
    return on | short


def _listing(config: Config, intervals: Sequence[Interval]) -> Iterator[str]:
    any_scheduled = any(interval.scheduled for interval in intervals)
    width = max(map(len, [*config.fellowships, *config.populations, _SCHEDULED if any_scheduled else ""]))
    for interval in intervals:
        start, end = (f"{_local(config, edge):{_DAY} %H:%M %Z}" for edge in (interval.start, interval.end))
        sessions = ", ".join(_load(config, server, wanted) for server, wanted in interval.sessions.items())
        yield ""
        yield f"{start} to {end}; sessions: {sessions}"
        if config.fellowships and not interval.fellowships:
            yield "  no fellowship"
        for name in interval.fellowships:
            for number, line in enumerate(_seats(config, interval, name)):
                yield f"  {'' if number else name:{width}}  {line}"
        if interval.scheduled:
            yield f"  {_SCHEDULED:{width}}  {', '.join(map(_shortened, interval.scheduled))}"
        for name, number in interval.populations.items():
            yield f"  {name:{width}}  {number} of its {len(config.populations[name].members)} members"
        for server, waiting in interval.waiting.items():
            who = filter(None, [_shortened(waiting.accounts), *waiting.unnamed])
            yield f"  waiting for a place on {server}: {', '.join(who)}"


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
