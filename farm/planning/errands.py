"""Keeps each character's errand over a relog, and the place to come back to over a restart."""

from collections.abc import Mapping
from typing import NamedTuple

from farm.config.model import Duties
from farm.config.restocking import RestockTable
from farm.model.facts import StoredTrip
from farm.planning.account import PlannedAccount
from farm.planning.fact_cache import FactCache
from farm.play.errands import Errand, Trip
from farm.wire.position import Position


class _Kept(NamedTuple):
    source: str
    settings: object
    errand: Errand


class Errands:
    """Hands out the errands, which the characters' duties then write to."""

    def __init__(self, facts: FactCache) -> None:
        self._facts = facts
        self._kept: dict[PlannedAccount, _Kept] = {}

    def of(self, bot: PlannedAccount, table: RestockTable, routes: object) -> Errand:
        """Changed settings or routes make a new one, so what had failed is tried again at once."""
        source = f"{bot.server.name}/{bot.desired and bot.desired.selector}/{table.route}/{table.back}"
        kept = self._kept.get(bot)
        if kept is None or (kept.source, kept.settings) != (source, (table, routes)):
            stored, errand = self._facts.get(StoredTrip, bot.label), Errand()
            if stored and stored.source == source:
                origin = Position(cell=stored.cell, origin=(stored.x, stored.y, stored.z))
                errand.begin(Trip(origin, stored.homeward))
            kept = self._kept[bot] = _Kept(source, (table, routes), errand)
        return kept.errand

    def store(self, wanted: Mapping[PlannedAccount, Duties]) -> None:
        """Store each trip. One that is under way ends with its duty, but outlasts the time offline."""
        for bot, (source, _, errand) in list(self._kept.items()):
            ended = bot.gone or (bot in wanted and not wanted[bot].restock)
            if ended:
                del self._kept[bot]
            if ended or errand.trip is None:
                self._facts.forget(self._facts.get(StoredTrip, bot.label))
            else:
                place, returning = errand.trip
                self._facts.remember(StoredTrip(bot.label, source, place.cell, *place.origin, returning))
