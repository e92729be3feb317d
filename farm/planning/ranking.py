"""Who gets a place when more is wanted of a server than fits."""

from collections.abc import Iterable, Sequence

from farm.planning.bot import Bot
from farm.planning.lineup import Lineup
from farm.planning.wishes import by_precedence


def rank(bots: Sequence[Bot], lineups: Iterable[Lineup], places: float) -> list[Bot]:
    """Whole fellowships by priority, then those that fit only in part, then the file's order.

    Accounts that are only early for a window, or at the roster, come last: they take spare places.
    """
    seats: dict[str | None, list[Bot]] = {}
    for bot in bots:
        if bot.wish and bot.hold is None:
            seats.setdefault(bot.wish.fellowship, []).append(bot)
    whole: list[Bot] = []
    partial: list[Bot] = []
    for lineup in by_precedence(lineups):
        # The leader first, so that the others have somebody to join.
        members = sorted(seats.get(lineup.name, ()), key=lambda bot: bot.label != lineup.leader)
        (whole if len(whole) + len(members) <= places else partial).extend(members)
    return list(dict.fromkeys([*whole, *partial, *sorted(bots, key=_dispensability)]))


def _dispensability(bot: Bot) -> tuple[bool, bool]:
    return (bot.wish.early or bot.wish.asks, bot.wish.visit) if bot.wish else (False, False)
