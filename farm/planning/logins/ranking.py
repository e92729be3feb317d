"""Who gets a place when more is wanted of a server than fits."""

from collections.abc import Iterable, Sequence

from farm.planning.account import PlannedAccount
from farm.planning.fellowships.lineup import Lineup, by_precedence


def rank(bots: Sequence[PlannedAccount], lineups: Iterable[Lineup], places: float) -> list[PlannedAccount]:
    """Whole fellowships by priority, then those that fit only in part, then the file's order.

    Accounts that are only early for a window, or at the roster, come last: they take spare places.
    """
    seats: dict[str | None, list[PlannedAccount]] = {}
    for bot in bots:
        if bot.desired and bot.hold is None:
            seats.setdefault(bot.desired.fellowship, []).append(bot)
    whole: list[PlannedAccount] = []
    partial: list[PlannedAccount] = []
    for lineup in by_precedence(lineups):
        # The leader first, so that the others have somebody to join.
        members = sorted(seats.get(lineup.name, ()), key=lambda bot: bot.label != lineup.leader)
        (whole if len(whole) + len(members) <= places else partial).extend(members)
    return list(dict.fromkeys([*whole, *partial, *sorted(bots, key=_dispensability)]))


def _dispensability(bot: PlannedAccount) -> tuple[bool, bool]:
    return (bot.desired.early or bot.desired.asks, bot.desired.visit) if bot.desired else (False, False)
