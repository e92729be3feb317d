"""A farm's status object, put into words and tables."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from farm.cli.terminal import cell, table
from farm.runtime.phase import Phase

Status = Mapping[str, Any]
_Account = Mapping[str, Any]
_Fellowship = Mapping[str, Any]

_GOOD, _BUSY, _BAD, _RESTING = "green", "yellow", "bold red", "dim"
_STATE_STYLES = {
    "in_world": _GOOD,
    "formed": _GOOD,
    "failed": _BAD,
    "offline": _RESTING,
    "released": _RESTING,
    "idle": _RESTING,
}


def render_status(status: Status) -> RenderableType:
    """The summary, the accounts, and the fellowships with their empty seats."""
    parts: list[RenderableType] = [summary(status)]
    if accounts := status["accounts"]:
        headings = ("Account", "State", "Character", "Level", "Fellowship", "Reason")
        parts += ["", table(headings, map(_account_row, accounts))]
    if fellowships := status["fellowships"]:
        parts += ["", fellowship_table(fellowships)]
    return Group(*parts)


def fellowship_table(fellowships: Iterable[_Fellowship]) -> RenderableType:
    """A row for each fellowship, with its empty seats and its overrides."""
    headings = ("Fellowship", "State", "Seats", "Leader", "Sharing", "Reason")
    return table(headings, map(_fellowship_row, fellowships))


def render_overview(status: Status) -> RenderableType:
    """The same in a small and steady height, for a screen that is redrawn."""
    width = max(map(len, Phase))
    accounts = [
        Text.assemble(cell(each["account"]), " ", _state(each["state"].ljust(width)))
        for each in status["accounts"]
    ]
    lines = [
        Text("  ", no_wrap=True, overflow="ellipsis").join(
            [
                cell(f"{each['name']:<8}"),
                _state(f"{each['state']:<7}"),
                cell(_seats(each)),
                cell(next(iter(_obstacles(each)), f"led by {each['leader']}" if each["leader"] else "")),
            ]
        )
        for each in status["fellowships"]
    ]
    return Group("", summary(status), "", Columns(accounts, equal=True), "", *lines)


def summary(status: Status) -> Text:
    """One line, such as `Ready: 36 of 36 in the world, 4 of 4 fellowships formed`."""
    accounts = Counter(account["state"] for account in status["accounts"] if account["wanted"])
    fellowships = Counter(each["state"] for each in status["fellowships"] if each["state"] != "idle")
    counts = [f"{accounts['in_world']} of {accounts.total()} in the world"]
    if accounts["failed"]:
        counts.append(f"{accounts['failed']} failed")
    if released := sum(account["state"] == "released" for account in status["accounts"]):
        counts.append(f"{released} released")
    if not_wanted := len(status["accounts"]) - accounts.total() - released:
        counts.append(f"{not_wanted} not wanted now")
    if fellowships:
        counts.append(f"{fellowships['formed']} of {fellowships.total()} fellowships formed")
    return Text.assemble(_verdict(status), ": ", ", ".join(counts))


def failures(status: Status) -> list[str]:
    """A line for each wanted account that has failed, with its reason."""
    return [_describe(each) for each in status["accounts"] if each["wanted"] and each["state"] == "failed"]


def unmet(status: Status) -> list[str]:
    """A line for each thing that keeps the farm from being ready."""
    if status["stopping"]:
        return ["the farm is stopping"]
    if status["ready"]:
        return []
    lines = [
        _describe(account)
        for account in status["accounts"]
        if account["wanted"] and (account["state"] != "in_world" or account["reason"])
    ]
    for fellowship in status["fellowships"]:
        if fellowship["state"] not in {"idle", "formed"}:
            progress = f"fellowship {fellowship['name']}: {fellowship['state']}, {_seats(fellowship)} seats"
            lines.append("; ".join([progress, *_obstacles(fellowship)]))
    return lines


def _verdict(status: Status) -> Text:
    if status["stopping"]:
        return cell("Stopping", _BUSY)
    if status["ready"]:
        return cell("Ready", _GOOD)
    return cell("Not ready", _BAD if failures(status) else _BUSY)


def _describe(account: _Account) -> str:
    return ": ".join(filter(None, (account["account"], account["state"], account["reason"])))


def _state(state: str) -> Text:
    return cell(state, _STATE_STYLES.get(state.strip(), _BUSY))


def _account_row(account: _Account) -> tuple[object, ...]:
    character = account["character"] or {}
    return (
        account["account"],
        _state(account["state"]),
        character.get("name"),
        character.get("level"),
        account["fellowship"],
        account["reason"],
    )


def _fellowship_row(fellowship: _Fellowship) -> tuple[object, ...]:
    guests = [f"{guest['name']}: kept for a guest" for guest in fellowship["guests"] if not guest["present"]]
    overrides = map(_override, fellowship.get("overrides", ()))
    return (
        fellowship["name"],
        _state(fellowship["state"]),
        _seats(fellowship),
        fellowship["leader"],
        fellowship["sharing"],
        Text("\n").join(map(cell, [*_obstacles(fellowship), *guests, *overrides])),
    )


def _override(override: Mapping[str, Any]) -> str:
    until = override["until"]
    end = f"{datetime.fromisoformat(until).astimezone():%Y-%m-%d %H:%M:%S}" if until else "`fellowship auto`"
    return f"override: {override['what']}, until {end}"


def _seats(fellowship: _Fellowship) -> str:
    """Filled out of wanted. Guests, and members that nobody declared, are in neither number."""
    return f"{fellowship['wanted'] - len(fellowship['missing'])}/{fellowship['wanted']}"


def _obstacles(fellowship: _Fellowship) -> list[str]:
    """Its own reason, then its empty seats, with those that have the same reason named together."""
    by_reason: dict[str, list[str]] = {}
    for seat in fellowship["missing"]:
        by_reason.setdefault(seat["reason"], []).append(seat["who"])
    seats = [f"{', '.join(who)}: {reason}" for reason, who in by_reason.items()]
    return [fellowship["reason"], *seats] if fellowship["reason"] else seats
