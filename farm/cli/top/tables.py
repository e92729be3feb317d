"""The console's two tables: the accounts, with their columns, filter and order, and the fellowships."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from operator import itemgetter
from typing import Any, NamedTuple, Self

from farm.cli.top.grid import Cell, Row
from farm.cli.views.status import (
    guest_note,
    hold_note,
    missing_by_reason,
    place_name,
    play_note,
    seats_filled,
    state_style,
)

Account = Mapping[str, Any]

_VITAL_STYLES = ((0.25, "bold red"), (0.5, "yellow"))
"""The style of a vital that is below this share of its maximum."""


class Column(NamedTuple):
    """A column of the table. `value` is what it sorts by, or None where it is blank."""

    title: str
    value: Callable[[Account], Any]
    cell: Callable[[Account], Cell]
    flush_right: bool = False
    optional: bool = False
    """Whether it takes no room until some account has a value in it."""

    def is_used(self, accounts: Iterable[Account]) -> bool:
        return not self.optional or any(self.value(each) is not None for each in accounts)


def state_cell(state: str) -> Cell:
    """An account's or a fellowship's state, in its colour."""
    return Cell(state, state_style(state))


def _words(title: str, value: Callable[[Account], str | None]) -> Column:
    return Column(
        title, lambda each: (value(each) or "").casefold() or None, lambda each: Cell(value(each) or "")
    )


def _number(title: str, value: Callable[[Account], float | None], form: str = "{}") -> Column:
    return Column(
        title, value, lambda each: Cell(form.format(value(each)), flush_right=True), flush_right=True
    )


def _count(title: str, key: str) -> Column:
    return _number(title, lambda each: each.get(key) or None, "{:,}")._replace(optional=True)


def _vital(name: str) -> Column:
    def share(account: Account) -> float | None:
        vital = (account["vitals"] or {}).get(name)
        return vital["current"] / max(1, vital["maximum"]) if vital else None

    def cell(account: Account) -> Cell:
        style = next((style for limit, style in _VITAL_STYLES if (share(account) or 0) < limit), "")
        return Cell("{current}/{maximum}".format_map(account["vitals"][name]), style, flush_right=True)

    return Column(name.title(), share, cell, flush_right=True)


def _character(key: str) -> Callable[[Account], Any]:
    return lambda account: (account["character"] or {}).get(key)


def _milliseconds(account: Account) -> float | None:
    return None if account["rtt"] is None else account["rtt"] * 1000


def _buffs_missing(account: Account) -> int | None:
    return account.get("buffs_missing")


def _buffs(account: Account) -> Cell:
    missing = _buffs_missing(account)
    return Cell(f"{missing} missing", "yellow") if missing else Cell("all")


def _reason(account: Account) -> str | None:
    """The account's reason, its duty's problem, or what holds it, since `farm up` leaves no other trace."""
    holds = (hold["what"] for hold in account.get("holds", ()))
    return account["reason"] or account.get("play", {}).get("problem") or next(holds, None)


COLUMNS = (
    _words("Account", itemgetter("account")),
    Column("State", itemgetter("state"), lambda each: state_cell(each["state"])),
    _words("Character", _character("name")),
    _number("Level", _character("level")),
    _words("Fellowship", itemgetter("fellowship")),
    _words("Duty", lambda each: each.get("play", {}).get("duty"))._replace(optional=True),
    _count("XP gained", "xp_earned"),
    _count("XP/h", "xp_per_hour"),
    _count("Kills", "kills"),
    _count("Deaths", "deaths"),
    _count("Loot", "items_looted"),
    *map(_vital, ("health", "stamina", "mana")),
    Column("Buffs", _buffs_missing, _buffs),
    _words("Place", lambda each: place_name(each["place"])),
    _number("RTT", _milliseconds, "{:.0f} ms"),
    _number("Resends", itemgetter("resends")),
    _words("Reason", _reason),
)


@dataclass(frozen=True)
class View:
    """Which accounts are shown, and in what order."""

    filter: str = ""
    sort: int = 0
    descending: bool = False

    def by_next_column(self, accounts: Collection[Account]) -> Self:
        used = (index for index in range(self.sort + 1, len(COLUMNS)) if COLUMNS[index].is_used(accounts))
        return replace(self, sort=next(used, 0))

    def heading(self, accounts: Collection[Account]) -> Row:
        """The titles. That of a column which nobody uses is blank."""
        arrow = "▼" if self.descending else "▲"
        return tuple(
            Cell(column.title + (arrow if index == self.sort else ""), flush_right=column.flush_right)
            if index == self.sort or column.is_used(accounts)
            else Cell()
            for index, column in enumerate(COLUMNS)
        )

    def rows(self, accounts: Iterable[Account]) -> dict[str, Row]:
        """The rows by label. Those with a blank in the sorted column come last, either way."""
        words, value = self.filter.casefold().split(), COLUMNS[self.sort].value
        shown = [each for each in accounts if all(word in _searchable(each) for word in words)]
        known = sorted(
            (each for each in shown if value(each) is not None), key=value, reverse=self.descending
        )
        blank = [each for each in shown if value(each) is None]
        return {each["account"]: _row(each) for each in (*known, *blank)}


def particulars(account: Account, zone: tzinfo | None) -> str:
    """What a narrow screen cuts off the row, the reason first, and what has no column."""
    rtt, xp = _milliseconds(account), account["xp"]
    clauses = (
        account["reason"],
        play_note(account),
        *(hold_note(hold, zone) for hold in account.get("holds", ())),
        place_name(account["place"]),
        None if rtt is None else f"{rtt:.0f} ms",
        account["resends"] and f"{account['resends']} resent",
        None if xp is None else f"{xp:,} XP",
        " ".join(f"tag:{tag}" for tag in account["tags"]),
    )
    return f"{account['account']}: {' · '.join(filter(None, clauses)) or account['state']}"


def _row(account: Account) -> Row:
    return tuple(Cell() if column.value(account) is None else column.cell(account) for column in COLUMNS)


def _searchable(account: Account) -> str:
    fields = (
        account["account"],
        account["state"],
        _character("name")(account),
        account["fellowship"] and f"fellowship:{account['fellowship']}",
        place_name(account["place"]),
        _reason(account),
        *(f"tag:{tag}" for tag in account["tags"]),
    )
    return " ".join(filter(None, fields)).casefold()


FELLOWSHIP_HEADING = Cell("Name"), Cell("State"), Cell("Seats", flush_right=True), Cell("Notes")
_MOST_NAMED = 2
"""More names would push the reason off the screen."""

_Fellowship = Mapping[str, Any]


def fellowship_rows(fellowships: Iterable[_Fellowship]) -> dict[str, Row]:
    """A row for each note on each fellowship. Those that need attention come first."""
    result: dict[str, Row] = {}
    for each in sorted(fellowships, key=lambda each: (each["state"] == "idle", each["state"] == "formed")):
        first, *others = list(_notes(each)) or [Cell()]
        result[each["name"]] = (
            Cell(each["name"]),
            state_cell(each["state"]),
            Cell(seats_filled(each), flush_right=True),
            first,
        )
        for number, note in enumerate(others):
            result[f"{each['name']}/{number}"] = Cell(), Cell(), Cell(), note
    return result


def _notes(fellowship: _Fellowship) -> Iterator[Cell]:
    if fellowship["reason"]:
        yield Cell(fellowship["reason"], "yellow")
    for line in missing_by_reason(fellowship["missing"], _MOST_NAMED):
        yield Cell(line, "yellow")
    if fellowship["leader"]:
        sharing = f", sharing {fellowship['sharing']}" if fellowship["sharing"] else ""
        yield Cell(f"led by {fellowship['leader']}{sharing}")
    if fellowship["sharing_reason"]:
        yield Cell(f"sharing: {fellowship['sharing_reason']}")
    for guest in fellowship["guests"]:
        yield Cell(guest_note(guest))
    for override in fellowship.get("overrides", ()):
        yield Cell(f"override: {override['what']}")
