"""The answer to `status`: the planner's latest view, with each account's figures of this moment."""

from typing import Any

from farm.metrics.live_state import AccountFigures, LiveState
from farm.model.phase import Phase
from farm.model.plain import to_json
from farm.play.buffs import BuffsState
from farm.runtime.session import offline_snapshot
from farm.runtime.world.character import CharacterState
from farm.runtime.world.geography import place_of
from farm.runtime.world.position import PositionState
from farm.runtime.world.vitals import VitalsState

_NOBODY = offline_snapshot(0)


def read_status(live: LiveState, now: float) -> dict[str, Any]:
    """Return the status object. Any thread may call this, and it waits for no actor."""
    status, accounts = live.status, live.accounts
    answer: dict[str, Any] = status.to_json(now)
    for account in answer["accounts"]:
        # A reload takes an account out of the live state a moment before it takes it out of the status.
        account.update(_readings(accounts.get(account["account"]) or AccountFigures(), now))
    journal = live.journal
    answer["history"] = {"problem": journal.obstacle, "queued": journal.queued, "dropped": journal.dropped}
    answer["log"] = to_json(live.log_status())
    answer["stalled_seconds"] = int(live.turn_seconds) if (stalled := live.stalled) else None
    answer["ready"] &= not stalled
    answer["file_warnings"] = list(journal.warnings)
    return answer


def _readings(figures: AccountFigures, now: float) -> dict[str, object]:
    snapshot, counters = figures.snapshot or _NOBODY, figures.counters
    connected = snapshot.phase is not Phase.OFFLINE
    vitals = snapshot[VitalsState]
    described = vitals.health.maximum > 0
    return {
        "vitals": to_json(vitals.view) if described else None,
        "place": to_json(place_of(snapshot[PositionState].position)),
        "xp": snapshot[CharacterState].total_xp if described else None,
        "buffs_missing": snapshot[BuffsState].count_lacking(snapshot.guid, now),
        "rtt": counters.link.round_trip if connected else None,
        "resends": sum(counters.resends.values()),
        "xp_earned": counters.xp_earned,
        "xp_per_hour": figures.earnings.per_hour(now),
        "kills": counters.kills,
        "deaths": counters.deaths,
        "items_looted": counters.items_looted,
    }
