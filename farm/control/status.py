"""The answer to `status`: the planner's latest view, with each account's figures of this moment."""

from typing import Any

from farm.metrics.board import AccountFigures, Board
from farm.runtime.body import BodyState
from farm.runtime.geography import describe_place
from farm.runtime.phase import Phase

_NOBODY = BodyState()


def read_status(board: Board, now: float) -> dict[str, Any]:
    """For any thread. It waits for no actor."""
    status, accounts = board.status, board.accounts
    answer: dict[str, Any] = status.to_json(now)
    for account in answer["accounts"]:
        label = account["account"]
        # A reload takes an account off the board a moment before it takes it out of the status.
        account.update(_readings(accounts.get(label) or AccountFigures()), tags=sorted(status.tags[label]))
    journal = board.journal
    answer["history"] = {"problem": journal.obstacle, "queued": journal.queued, "dropped": journal.dropped}
    return answer


def _readings(figures: AccountFigures) -> dict[str, object]:
    snapshot, link = figures.snapshot, figures.counters.link
    connected = snapshot is not None and snapshot.phase is not Phase.OFFLINE
    body = snapshot[BodyState] if snapshot else _NOBODY
    described = body.health.maximum > 0
    gauges = {"health": body.health, "stamina": body.stamina, "mana": body.mana}
    return {
        "vitals": {name: dict(vars(gauge)) for name, gauge in gauges.items()} if described else None,
        "place": describe_place(body.position),
        "xp": body.total_xp if described else None,
        "rtt": link.round_trip if connected else None,
        "resends": link.nak_resends + link.timeout_resends,
    }
