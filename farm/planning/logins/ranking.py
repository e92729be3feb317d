"""Who gets a place when more is wanted of a server than fits."""

from collections.abc import Iterable, Sequence

from farm.config.places import seat_order
from farm.planning.account import PlannedAccount
from farm.planning.fellowships.lineup import Lineup, by_precedence


def rank(bots: Sequence[PlannedAccount], lineups: Iterable[Lineup], places: float) -> list[PlannedAccount]:
    """Fellowships that fit by priority, then the other fellowships, the file's order, and populations.

    Accounts that are only early for a window, or at the roster, come last: they take spare places.
    `farm.config.demand` foretells this order.
    """
    seats: dict[str | None, list[PlannedAccount]] = {}
    for bot in bots:
        if bot.desired and bot.hold is None:
            seats.setdefault(bot.desired.fellowship, []).append(bot)
    # The leader first, so that the others have somebody to join.
    fellowships = [
        (sorted(seats.get(each.name, ()), key=lambda bot: bot.label != each.leader), each.config.min_members)
        for each in by_precedence(lineups)
    ]
    return list(dict.fromkeys([*seat_order(fellowships, places), *sorted(bots, key=_dispensability)]))


def _dispensability(bot: PlannedAccount) -> tuple[bool, bool, int]:
    desired = bot.desired
    return (desired.early or desired.asks, desired.visit, desired.turn) if desired else (False, False, 0)
