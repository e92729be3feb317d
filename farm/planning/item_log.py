"""Finds in the accounts' snapshots what is to be stored of their characters' items."""

from collections.abc import Sequence
from dataclasses import dataclass

from farm.model.facts import Holder
from farm.model.game_data import GameData
from farm.model.phase import PLAYING, Phase
from farm.model.views import RosterEntry
from farm.planning.account import PlannedAccount
from farm.planning.fact_cache import FactCache
from farm.planning.logins.ledger import HEARTBEAT
from farm.runtime.snapshot import Snapshot
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.holdings import Holdings
from farm.runtime.world.inventory import InventoryState

INTERVAL = 60.0
"""A stack that only shrinks, as components do with every cast, is stored this often. So is a holder's age.

That is left to the whole passes, which come at least with each heartbeat, so that it brings none of its own.
"""
_DUE_AFTER = INTERVAL - HEARTBEAT + 1


@dataclass
class _Stay:
    """A character's stay in the world."""

    latest: Snapshot
    seen_at: float
    stored: Snapshot | None = None
    stored_at: float = 0.0

    def has_news(self) -> bool:
        if self.stored is None:
            return True
        before, now = self.stored[InventoryState], self.latest[InventoryState]
        if before.gains != now.gains or len(before.items) != len(now.items):
            return True
        # A hunter appraises corpses too, and what it leaves in them.
        old, new = self.stored[AppraisalsState].by_guid, self.latest[AppraisalsState].by_guid
        return old is not new and any(old.get(guid) is not new.get(guid) for guid in now.items)


class ItemLog:
    """Collects holdings for the coordinator to store. The writer's thread works out what has changed."""

    def __init__(self, facts: FactCache) -> None:
        self._facts = facts
        self._stays: dict[PlannedAccount, _Stay] = {}
        self._holdings: list[Holdings] = []

    def take_holdings(self) -> list[Holdings]:
        holdings, self._holdings = self._holdings, []
        return holdings

    def review(
        self, bot: PlannedAccount, game_data: GameData | None, time: float, *, in_a_pass: bool = False
    ) -> None:
        """Look at the latest snapshot. Only in the world is its inventory known to be whole."""
        snapshot, stay = bot.snapshot, self._stays.get(bot)
        if stay and (snapshot.generation != stay.latest.generation or snapshot.phase not in PLAYING):
            self._store(bot, self._stays.pop(bot), game_data, in_world=False)
        if snapshot.phase is Phase.IN_WORLD:
            stay = self._stays.setdefault(bot, _Stay(snapshot, time))
            stay.latest, stay.seen_at = snapshot, time
            if stay.has_news() or (in_a_pass and abs(time - stay.stored_at) >= _DUE_AFTER):
                self._store(bot, stay, game_data, in_world=True)

    def roster_seen(self, bot: PlannedAccount, roster: Sequence[RosterEntry]) -> None:
        """Forget the characters that are gone. An empty roster more likely means a mistyped login."""
        listed = {character.guid for character in roster}
        for holder in self._facts.all(Holder, bot.server.name) if roster else ():
            if holder.login == bot.config.login.lower() and holder.guid not in listed:
                self._facts.forget(holder)
                self._holdings.append(Holdings(holder.server, holder.guid, {}, {}, in_world=False))

    def _store(self, bot: PlannedAccount, stay: _Stay, game_data: GameData | None, *, in_world: bool) -> None:
        seen, server, login = stay.latest, bot.server.name, bot.config.login.lower()
        stay.stored, stay.stored_at = seen, stay.seen_at
        self._facts.remember(Holder(server, seen.guid, bot.label, login, seen.name or "", stay.seen_at))
        items, appraisals = seen[InventoryState].items, seen[AppraisalsState].by_guid
        self._holdings.append(Holdings(server, seen.guid, items, appraisals, game_data, in_world))
