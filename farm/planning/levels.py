"""Sharing of XP: who should lead for the best of it, and who spoils it."""

from collections.abc import Sequence

from farm.planning.bot import Bot
from farm.runtime.fellowship import Fellowship
from farm.runtime.sharing import EVEN_WITHIN, SHARED_WITHIN, Sharing, sharing_for

_BEST_FIRST = (Sharing.EVEN, Sharing.PROPORTIONAL, Sharing.OFF)


def is_worse(sharing: Sharing, than: Sharing) -> bool:
    """Even is best, and off is worst."""
    return _BEST_FIRST.index(sharing) > _BEST_FIRST.index(than)


def best_leader(candidates: Sequence[Bot], seats: Sequence[Bot]) -> Bot:
    """The first of `candidates` under whom the seats would share best."""
    levels = [bot.level for bot in seats if bot.level] or [1]
    return min(candidates, key=lambda bot: _BEST_FIRST.index(sharing_for(bot.level or 1, levels)))


def allowed_sharing(view: Fellowship) -> Sharing | None:
    """What the levels allow, if the leader is among the members."""
    leader = view.members.get(view.leader)
    return sharing_for(leader.level, [fellow.level for fellow in view.members.values()]) if leader else None


def why_not_even(view: Fellowship, *, wanted: bool) -> str | None:
    """For `status`. `wanted` is the config's `share_xp`."""
    if view.sharing is Sharing.EVEN or len(view.members) == 1:
        return None
    if not wanted:
        return "share_xp is off in the config"
    leader = view.members.get(view.leader)
    if leader is None or not is_worse(allowed_sharing(view) or Sharing.EVEN, Sharing.EVEN):
        return "the levels allow even sharing, but the server has not recomputed it"
    limit = SHARED_WITHIN if allowed_sharing(view) is Sharing.OFF else EVEN_WITHIN
    culprits = [fellow for fellow in view.members.values() if abs(fellow.level - leader.level) > limit]
    names = ", ".join(f"{fellow.name} (level {fellow.level})" for fellow in culprits)
    verb = "is" if len(culprits) == 1 else "are"
    return f"{names} {verb} more than {limit} levels from the leader, {leader.name} (level {leader.level})"
