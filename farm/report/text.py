"""Words a report: the cells of its tables, and a short form for a message."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, tzinfo

from farm.model.wording import counted, length
from farm.report.model import CharacterRow, FellowshipRow, Gains, Report, Span, seconds_of

CHARACTER_HEADINGS = ("Account", "Character", "Online", "Drops", "Deaths", "Tells in/out", "XP", "Levels")
FELLOWSHIP_HEADINGS = ("Fellowship", "Wanted", "Whole", "Repairs")
HUNT_HEADINGS = ("Hunter", "XP", "XP/h", "Kills", "Deaths", "Loot", "Worth")

_MOST_NAMED = 5


def clock(moment: float, zone: tzinfo | None, layout: str = "%a %d %b %H:%M") -> str:
    """Write a time as the clock of `zone` shows it, or else that of this machine."""
    return datetime.fromtimestamp(moment, zone).astimezone(zone).strftime(layout)


def period(report: Report, zone: tzinfo | None) -> str:
    """Say which time the report covers."""
    start, end = clock(report.since, zone), clock(report.until, zone, "%a %d %b %Y %H:%M %Z")
    return f"{start} to {end} ({length(report.until - report.since)})"


def character_cells(row: CharacterRow) -> tuple[str, ...]:
    """Give the cells under `CHARACTER_HEADINGS`. A dash stands for none, so that the rest stands out."""
    cells = (
        row.character,
        row.online and length(seconds_of(row.online)),
        len(row.drops),
        len(row.deaths),
        (row.tells or row.tells_sent) and f"{row.tells}/{row.tells_sent}",
        row.xp and f"{row.xp:,}",
        row.level and f"{row.level - row.levels} -> {row.level}",
    )
    return row.account, *(str(each or "-") for each in cells)


def fellowship_cells(row: FellowshipRow) -> tuple[str, ...]:
    """Give the cells under `FELLOWSHIP_HEADINGS`."""
    return row.name, length(seconds_of(row.wanted)), length(seconds_of(row.whole)), str(row.repairs or "-")


def hunt_rows(report: Report) -> list[tuple[str, ...]]:
    """Give the rows under `HUNT_HEADINGS`, the fellowships' first. There are none unless somebody hunted."""

    def cells(name: str, row: Gains, spans: list[Span], deaths: int) -> tuple[str, ...]:
        figures = row.xp, row.xp_per_hour(spans), row.kills, deaths, row.items_looted, row.loot_value
        return name, *(f"{each:,}" if each else "-" for each in figures)

    def has_gained(row: Gains) -> bool:
        return bool(row.xp or row.kills or row.items_looted)

    if not (report.killed or report.looted):
        return []
    fellowships, characters = filter(has_gained, report.fellowships), filter(has_gained, report.characters)
    return [
        *(cells(f"fellowship:{row.name}", row, row.wanted, row.deaths) for row in fellowships),
        *(cells(row.character or row.account, row, row.online, len(row.deaths)) for row in characters),
    ]


def spoils(report: Report, most_named: int | None = None) -> list[str]:
    """Give a line for what was killed and one for what was looted, if anything was."""
    both = {"Killed": report.killed, "Looted": report.looted}
    return [f"{what}: {_some(counts, most_named)}" for what, counts in both.items() if counts]


def troubles(report: Report, most_named: int | None = None) -> Iterator[str]:
    """Yield a line for each cause of drops, for each thing that keeps accounts out, and for a flood."""
    drops: dict[str, Counter[str]] = {}
    problems: dict[str, Counter[str]] = {}
    for row in report.characters:
        for cause, count in row.drop_causes.items():
            drops.setdefault(cause, Counter())[row.account] += count
        if row.problem:
            problems.setdefault(row.problem, Counter())[row.account] = 1
    for problem, accounts in problems.items():
        yield f"Offline at the end: {problem}: {_some(accounts, most_named)}"
    for cause, accounts in sorted(drops.items(), key=lambda each: -each[1].total()):
        yield f"{counted(accounts.total(), 'drop')}: {cause}: {_some(accounts, most_named)}"
    if report.tells_left_out:
        yield f"{counted(report.tells_left_out, 'more tell')} came too fast to be stored or counted here"


def totals(report: Report) -> str:
    """Sum up the characters in one line."""
    rows = report.characters
    online = [seconds_of(row.online) for row in rows if row.online]
    figures = (
        f"{counted(len(online), 'character')} online for {length(sum(online))} in all",
        counted(sum(len(row.drops) for row in rows), "drop"),
        counted(sum(len(row.deaths) for row in rows), "death"),
        f"{counted(sum(row.tells for row in rows), 'tell')} received",
        f"{sum(row.xp for row in rows):,} XP",
        counted(sum(row.levels for row in rows), "level"),
    )
    kills, loot = sum(row.kills for row in rows), sum(row.items_looted for row in rows)
    hunt = (counted(kills, "kill"), f"{counted(loot, 'item')} looted") if kills or loot else ()
    return ", ".join((*figures, *hunt))


def short_text(report: Report, zone: tzinfo | None) -> str:
    """Give the report in 15 lines at most, however large the farm. It names players, but quotes no tell."""
    fellowships = (
        f"{row.name}: whole for {length(seconds_of(row.whole))} of {length(seconds_of(row.wanted))}, "
        f"{counted(row.repairs, 'repair')}"
        for row in report.fellowships
    )
    senders = Counter(each.other for each in report.conversations for line in each.lines if not line.sent)
    lines = [period(report, zone), totals(report)]
    lines += _first(troubles(report, _MOST_NAMED), _MOST_NAMED) + _first(fellowships, _MOST_NAMED)
    return "\n".join([*lines, f"Tells from {_some(senders, _MOST_NAMED)}"] if senders else lines)


def _first(lines: Iterable[str], most: int | None) -> list[str]:
    every = list(lines)
    rest = len(every[most:]) if most else 0
    return [*every[:most], f"and {rest} more"] if rest > 1 else every


def _some(counts: Mapping[str, int], most: int | None) -> str:
    ranked = Counter(counts).most_common()
    return ", ".join(_first((name if count == 1 else f"{name} ({count})" for name, count in ranked), most))
