"""A farm's status object, put into words and tables."""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import tzinfo
from typing import Any

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from farm.cli.output import cell, table
from farm.model.phase import Phase
from farm.model.wording import counted, end_time, zone_named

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
# How the reasons begin for the failures that a restart does not clear.
_LASTING_FAILURES = ("wrong password", "banned", "booted")


def render_status(status: Status) -> RenderableType:
    """The summary, the accounts, their holds, the fellowships with their empty seats, and the allegiances."""
    parts: list[RenderableType] = [summary(status), *_queue_notes(status)]
    zone = zone_named(status.get("timezone"))
    if accounts := status["accounts"]:
        headings = ("Account", "State", "Character", "Level", "Fellowship", "Reason")
        parts += ["", table(headings, map(_account_row, accounts))]
    if duties := _duty_rows(accounts):
        parts += ["", table(("Duty", "Accounts", "Problem"), duties)]
    if holds := _hold_rows(accounts, zone):
        parts += ["", table(("Hold", "Accounts", "Until"), holds)]
    if fellowships := status["fellowships"]:
        parts += ["", fellowship_table(fellowships, zone)]
    if allegiances := status["allegiances"]:
        parts += ["", table(("Allegiance", "Monarch", "Sworn", "Reason"), map(_allegiance_row, allegiances))]
    return Group(*parts)


def fellowship_table(fellowships: Iterable[_Fellowship], zone: tzinfo | None = None) -> RenderableType:
    """A row for each fellowship, with its empty seats, its guests and its overrides."""
    headings = ("Fellowship", "State", "Seats", "Leader", "Sharing", "Reason")
    return table(headings, (_fellowship_row(each, zone) for each in fellowships))


def render_overview(status: Status, note: str = "") -> RenderableType:
    """The status in a small and steady height, for a screen that is redrawn."""
    width = max(map(len, Phase))
    accounts = [
        Text.assemble(cell(each["account"]), " ", _state(each["state"].ljust(width)))
        for each in status["accounts"]
    ]
    members = defaultdict[str | None, list[_Account]](list)
    for account in status["accounts"]:
        members[account["fellowship"]].append(account)
    lines = [
        Text("  ", no_wrap=True, overflow="ellipsis").join(
            [
                cell(f"{each['name']:<8}"),
                _state(f"{each['state']:<7}"),
                cell(seats_filled(each)),
                cell(next(iter(_obstacles(each)), f"led by {each['leader']}" if each["leader"] else "")),
                cell(earnings(members[each["name"]]), _GOOD),
            ]
        )
        for each in status["fellowships"]
    ]
    caption = cell(note, "bold cyan")
    caption.no_wrap, caption.overflow = True, "ellipsis"
    return Group("", summary(status), caption, Columns(accounts, equal=True), "", *lines)


def earnings(accounts: Collection[_Account]) -> str:
    """What the accounts have gained together since the farm started. It is blank until the first kill."""
    kills, xp, loot = (
        sum(each.get(key, 0) for each in accounts) for key in ("kills", "xp_earned", "items_looted")
    )
    return f"{counted(kills, 'kill')}, {xp:,} XP, {loot} looted" if kills else ""


def summary(status: Status) -> Text:
    """One line, such as `Ready: 36 of 36 in the world, 4 of 4 fellowships formed`."""
    if stall := _stall(status):
        return cell(f"Stalled: {stall}", _BAD)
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
    """A line for each wanted account that has failed, with its reason, and the way out if that lasts."""
    failed = [each for each in status["accounts"] if each["wanted"] and each["state"] == "failed"]
    lines = list(map(_describe, failed))
    if any((each["reason"] or "").startswith(_LASTING_FAILURES) for each in failed):
        lines.append(
            "the farm does not retry a wrong password, a ban or a boot, even after a restart; fix the cause, "
            "then use `farm up TARGET` on a running farm, or start one with `farm run --retry-failed`"
        )
    return lines


def unmet(status: Status) -> list[str]:
    """A line for each thing that keeps the farm from being ready."""
    if stall := _stall(status):
        return [stall]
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
            progress = (
                f"fellowship {fellowship['name']}: {fellowship['state']}, {seats_filled(fellowship)} seats"
            )
            lines.append("; ".join([progress, *_obstacles(fellowship)]))
    return lines


def _queue_notes(status: Status) -> list[Text]:
    # A farm that was started before an upgrade of acfarm may not report this.
    history, log = status.get("history", {}), status.get("log", {})
    notes = list(status.get("file_warnings", ()))
    if problem := history.get("problem"):
        notes.append(f"History is not being written: {problem} (events waiting: {history['queued']})")
    if dropped := history.get("dropped"):
        notes.append(f"Events lost from history since the farm started: {dropped}")
    if problem := log.get("problem"):
        notes.append(f"The log is not being written: {problem} (lines waiting: {log['queued']})")
    if dropped := log.get("dropped"):
        notes.append(f"Lines lost from the log since the farm started: {dropped}")
    notes += [f"Messages are not arriving: {each}" for each in status.get("notify", {}).get("problems", ())]
    return [cell(note, _BAD) for note in notes]


def _stall(status: Status) -> str | None:
    if (seconds := status.get("stalled_seconds")) is None:
        return None
    return f"the farm has served no session for {seconds} s, so its states are out of date; restart it"


def _verdict(status: Status) -> Text:
    if status["stopping"]:
        return cell("Stopping", _BUSY)
    if status["ready"]:
        return cell("Ready", _GOOD)
    return cell("Not ready", _BAD if failures(status) else _BUSY)


def _describe(account: _Account) -> str:
    return ": ".join(filter(None, (account["account"], account["state"], account["reason"])))


def state_style(state: str) -> str:
    """The colour of an account's or a fellowship's state."""
    return _STATE_STYLES.get(state.strip(), _BUSY)


def place_name(place: Mapping[str, Any] | None) -> str | None:
    """A place's map coordinates, or its cell in a dungeon, which has none."""
    return None if place is None else place["coordinates"] or f"cell 0x{place['cell']:08X}"


def _state(state: str) -> Text:
    return cell(state, state_style(state))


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


def _fellowship_row(fellowship: _Fellowship, zone: tzinfo | None) -> tuple[object, ...]:
    sharing = [f"sharing: {fellowship['sharing_reason']}"] if fellowship["sharing_reason"] else []
    guests = map(guest_note, fellowship["guests"])
    overrides = (_override(each, zone) for each in fellowship.get("overrides", ()))
    return (
        fellowship["name"],
        _state(fellowship["state"]),
        seats_filled(fellowship),
        fellowship["leader"],
        fellowship["sharing"],
        Text("\n").join(map(cell, [*_obstacles(fellowship), *sharing, *guests, *overrides])),
    )


def guest_note(guest: Mapping[str, Any]) -> str:
    """A guest, and whether it is there."""
    return f"guest {guest['name']}: {'present' if guest['present'] else guest['reason'] or 'seat kept'}"


def _allegiance_row(allegiance: Mapping[str, Any]) -> tuple[object, ...]:
    return (
        allegiance["name"],
        allegiance["monarch"],
        f"{allegiance['sworn']}/{allegiance['wanted']}",
        Text("\n").join(map(cell, missing_by_reason(allegiance["missing"]))),
    )


def _override(override: Mapping[str, Any], zone: tzinfo | None) -> str:
    until = end_time(override["until"], zone) if override["until"] else "`fellowship auto`"
    return f"override: {override['what']}, until {until}"


def _duty_rows(accounts: Iterable[_Account]) -> list[tuple[str, str, str]]:
    """A row for the accounts that have the same duty and problem."""
    alike: dict[tuple[str, str], list[str]] = {}
    for account in accounts:
        if (play := account.get("play")) and play["duty"]:
            alike.setdefault((play["duty"], play["problem"] or play.get("waiting") or ""), []).append(
                account["account"]
            )
    return [(duty, ", ".join(labels), problem) for (duty, problem), labels in alike.items()]


def play_note(account: _Account) -> str | None:
    """The duty, the action and the problem, such as `duty follow (move)`. None for an idle character."""
    play = account.get("play") or {}
    duty, action = play.get("duty"), play.get("action")
    if not (duty or action):
        return None
    doing = (f"duty {duty}" if duty else "a command") + (f" ({action})" if action else "")
    reason = play["problem"] or play.get("waiting")
    return f"{doing}: {reason}" if reason else doing


def _hold_rows(accounts: Iterable[_Account], zone: tzinfo | None) -> list[tuple[str, str, str]]:
    """A row for the accounts that are held alike. Overrides stand with their fellowships instead."""
    alike: dict[tuple[str, str], list[str]] = {}
    for account in accounts:
        for hold in account.get("holds", ()):
            if hold["kind"] != "override":
                name = hold["what"] if hold["kind"] == "duty" else hold["kind"]
                alike.setdefault((name, _hold_end(hold, zone)), []).append(account["account"])
    return [(kind, ", ".join(labels), end) for (kind, end), labels in alike.items()]


def _hold_end(hold: Mapping[str, Any], zone: tzinfo | None) -> str:
    """When a hold ends: a time, or else the command that it waits for."""
    return end_time(hold["until"], zone) if hold["until"] else str(hold["ended_by"])


def hold_note(hold: Mapping[str, Any], zone: tzinfo | None) -> str:
    """A hold's kind, and when it ends."""
    return f"{hold['kind']} until {_hold_end(hold, zone)}"


def seats_filled(fellowship: _Fellowship) -> str:
    """The seats filled out of those wanted. Guests and undeclared members are in neither number."""
    return f"{fellowship['wanted'] - len(fellowship['missing'])}/{fellowship['wanted']}"


def _obstacles(fellowship: _Fellowship) -> list[str]:
    """The fellowship's own reason, then its empty seats."""
    return list(filter(None, (fellowship["reason"], *missing_by_reason(fellowship["missing"]))))


def missing_by_reason(missing: Iterable[Mapping[str, str]], most_named: int = sys.maxsize) -> Iterator[str]:
    """Give a line for each reason, with who is missing for it. Those beyond `most_named` are counted."""
    by_reason: dict[str, list[str]] = {}
    for seat in missing:
        by_reason.setdefault(seat["reason"], []).append(seat["who"])
    for reason, who in by_reason.items():
        more = f" +{len(who) - most_named}" if len(who) > most_named else ""
        yield f"{', '.join(who[:most_named])}{more}: {reason}"
