"""Turns the accounts' events and the planner's decisions into entries of history."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from farm.config.model import Selector
from farm.model.causes import causes_first
from farm.model.entry import Entry
from farm.model.events import (
    EmptySeat,
    Event,
    FellowshipChanged,
    FellowshipStateChanged,
    RosterChanged,
    SelectorAssigned,
    StateChanged,
    Tell,
    data_of,
)
from farm.model.facts import KnownCharacter, OpenDeed
from farm.model.phase import PLAYING, Phase
from farm.model.status import AccountState, FellowshipPhase, FellowshipStatus, name_of
from farm.model.views import RosterEntry
from farm.planning.account import PlannedAccount
from farm.planning.fact_cache import FactCache
from farm.runtime.actions.action import Doubt
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.login.selection import RosterSeen
from farm.runtime.signals import Stamped, Tally
from farm.runtime.social.fellowship import Fellowship

TALLY_INTERVAL = 300.0

_FLAGS = ("share_xp", "even_split", "open", "locked")


class _Sighting(NamedTuple):
    witness: PlannedAccount
    guid: int
    view: Fellowship


class _Unlogged(NamedTuple):
    """The sum of the tallies that wait, and the latest of them."""

    tally: Tally
    latest: Stamped
    fellowship: str | None
    """By the time that they are logged, the fellowship's window may have closed."""


class FellowshipLog:
    """Finds fellowships' changes, each through one member while it can, so that time never runs back."""

    def __init__(self) -> None:
        self._logged: dict[str, dict[str, _Sighting]] = {}
        """By name, and then by server."""

    def changes(
        self, suspects: Mapping[str, Iterable[PlannedAccount]]
    ) -> Iterator[tuple[PlannedAccount, str, FellowshipChanged]]:
        """Yield the witness, the name and the change for each fellowship of these names that has changed."""
        for name, bots in suspects.items():
            sightings: dict[str, list[_Sighting]] = defaultdict(list)
            for bot in bots:
                if (view := bot.fellowship) and view.name == name:
                    sightings[bot.config.server].append(_Sighting(bot, bot.guid, view))
            before = self._logged.pop(name, {})
            for server, last in before.items():
                if server not in sightings:
                    yield last.witness, name, _difference(last.view, None)
            for server, found in sightings.items():
                logged = before.get(server)
                latest = _next_sighting(logged, found) or before[server]
                self._logged.setdefault(name, {})[server] = latest
                if logged is None or (
                    logged.view is not latest.view and logged.view.outline != latest.view.outline
                ):
                    yield latest.witness, name, _difference(logged.view if logged else None, latest.view)


def _next_sighting(logged: _Sighting | None, found: list[_Sighting]) -> _Sighting | None:
    if logged is None:
        return found[0]
    same = (each for each in found if each.guid == logged.guid)
    # Whoever has seen the witness go is at least as far on as the witness was.
    caught_up = (each for each in found if logged.guid not in each.view.members)
    return next(same, None) or next(caught_up, None)


def _difference(before: Fellowship | None, after: Fellowship | None) -> FellowshipChanged:
    earlier, members = before.members if before else {}, after.members if after else {}
    return FellowshipChanged(
        leader=after.leader_name if after else None,
        members=tuple(fellow.name for fellow in members.values()),
        joined=tuple(fellow.name for guid, fellow in members.items() if guid not in earlier),
        left=tuple(fellow.name for guid, fellow in earlier.items() if guid not in members),
        **{flag: getattr(after or before, flag) for flag in _FLAGS},
    )


def _is_about_to_leave(bot: PlannedAccount) -> bool:
    return bot.phase in PLAYING and not (bot.playing or bot.current)


class HistoryLog:
    """Collects the entries, for the coordinator to store and publish."""

    def __init__(self, facts: FactCache) -> None:
        self._facts = facts
        self._entries: list[Entry] = []
        self._states: dict[str, tuple[AccountState, str | None]] = {}
        self._fellowships = FellowshipLog()
        self._progresses: dict[str, tuple[FellowshipPhase, set[str | None]]] = {}
        self._tallies: dict[str, dict[type, _Unlogged]] = {}
        """By the account, and then by kind."""
        self._tally_due_at: dict[tuple[str, type], float] = {}
        for deed in facts.every(OpenDeed):
            # The last run ended before the answer came.
            self._entries.append(Entry(**vars(deed) | {"data": json.loads(deed.data)}))
            facts.forget(deed)

    @property
    def has_entries(self) -> bool:
        """Whether any entry waits for a pass, which may find its cause. Chat and tells have none to find."""
        return any(entry.stored and entry.kind != Tell.kind for entry in self._entries)

    def take_entries(self) -> list[Entry]:
        entries, self._entries = self._entries, []
        return causes_first(entries)

    def event(self, bot: PlannedAccount, stamped: Stamped, time: float) -> None:
        """Log an account's event, even one from a generation that has ended."""
        log = partial(self._log, bot, time, generation=stamped.generation, character=stamped.character)
        match stamped.event:
            case Event() as happened:
                log(happened)
            # An account without a connection gets its state from the planner, which knows what comes next.
            case PhaseChanged(phase, reason) if phase is not Phase.OFFLINE:
                log(self._state_change(bot, phase, reason))
            case RosterSeen(characters):
                log(self._roster_change(bot, characters))
            case Doubt(None):
                self._facts.forget(self._facts.get(OpenDeed, bot.label))
            case Doubt(Event() as deed):
                whose = stamped.generation, stamped.character, bot.desired.fellowship if bot.desired else None
                self._facts.remember(OpenDeed(bot.label, time, deed.kind, *whose, json.dumps(data_of(deed))))
            case Tally() as tally:
                self._add_up(bot, stamped, tally, time)
        if isinstance(stamped.event, PhaseChanged) and stamped.event.phase not in PLAYING:
            self._log_tallies(bot, time, even_early=True)

    def _add_up(self, bot: PlannedAccount, stamped: Stamped, tally: Tally, time: float) -> None:
        waiting = self._tallies.setdefault(bot.label, {})
        seat = bot.desired.fellowship if bot.desired else None
        if seat and any(each.fellowship != seat for each in waiting.values()):
            self._log_tallies(bot, time, even_early=True)
        if older := waiting.get(type(tally)):
            tally, seat = tally.replacing(older.tally), seat or older.fellowship
        waiting[type(tally)] = _Unlogged(tally, stamped, seat)
        self._log_tallies(bot, time)

    def _log_tallies(self, bot: PlannedAccount, time: float, *, even_early: bool = False) -> None:
        waiting = self._tallies.get(bot.label, {})
        for kind, (tally, latest, seat) in tuple(waiting.items()):
            if even_early or time >= self._tally_due_at.get((bot.label, kind), time):
                del waiting[kind]
                self._tally_due_at[bot.label, kind] = time + TALLY_INTERVAL
                whose = {"generation": latest.generation, "character": latest.character, "fellowship": seat}
                self._log(bot, time, tally.event, **whose)

    def fellowship(self, name: str, happened: Event, time: float) -> None:
        """Log something about a fellowship as a whole."""
        self._entries.append(Entry(time=time, kind=happened.kind, fellowship=name, data=data_of(happened)))

    def review(
        self,
        bots: Iterable[PlannedAccount],
        suspects: Mapping[str, Iterable[PlannedAccount]],
        fellowships: Iterable[FellowshipStatus],
        time: float,
    ) -> None:
        """Log what a pass has found. `suspects` has, for each name that it covered, all who may be in it."""
        for bot in bots:
            self._log_tallies(bot, time, even_early=bot.phase is Phase.OFFLINE)
            resting = bot.state is Phase.OFFLINE and bot.reason and bot.reason.passing
            reason = bot.reason.text if bot.reason and not resting else None
            self._log(bot, time, self._state_change(bot, bot.state, reason))
            known = self._facts.get(KnownCharacter, bot.label, bot.guid)
            if known and bot.level not in {None, known.level}:
                self._facts.remember(replace(known, level=bot.level))
        for witness, name, change in self._fellowships.changes(suspects):
            self._log(witness, time, change, fellowship=name)
        for status in fellowships:
            # A member's logoff comes first, and the report of it brings another pass. By then a disbanding,
            # which no logoff causes, may be over.
            leaving = any(map(_is_about_to_leave, suspects.get(status.name, ())))
            if not leaving or status.state is FellowshipPhase.DISBANDING:
                self._progress(status, time)

    def _progress(self, status: FellowshipStatus, time: float) -> None:
        """Log each change of a fellowship's state, and each new obstacle."""
        reason = status.reason.text if status.reason and not status.reason.passing else None
        missing = tuple(EmptySeat(who, why.text) for who, why in status.missing if not why.passing)
        obstacles = {reason, *(f"{seat.who}: {seat.reason}" for seat in missing)} - {None}
        before, known = self._progresses.get(status.name, (FellowshipPhase.IDLE, set()))
        if status.state is not before or obstacles - known:
            self._progresses[status.name] = status.state, obstacles
            change = FellowshipStateChanged(before.value, status.state.value, reason, missing)
            self.fellowship(status.name, change, time)

    def selector_assigned(
        self, bot: PlannedAccount, selector: Selector, character: RosterEntry, time: float
    ) -> None:
        assigned = SelectorAssigned(str(selector), character.name, character.guid)
        self._log(bot, time, assigned, character=character.name)

    def _log(self, bot: PlannedAccount, time: float, happened: Event | None, **known: object) -> None:
        """Log an account's event, if there is one. `known` holds what its latest snapshot may not show."""
        if happened is not None:
            whose: dict[str, Any] = {
                "account": bot.label,
                "generation": bot.snapshot.generation,
                "character": bot.snapshot.name,
                "fellowship": bot.desired.fellowship if bot.desired else None,
                **known,
            }
            self._entries.append(Entry(time=time, kind=happened.kind, data=data_of(happened), **whose))

    def _state_change(self, bot: PlannedAccount, state: AccountState, reason: str | None) -> Event | None:
        before, known_reason = self._states.get(bot.label, (Phase.OFFLINE, None))
        if state is before and reason in {None, known_reason}:
            return None
        self._states[bot.label] = state, reason
        return StateChanged(name_of(before), name_of(state), reason)

    def _roster_change(self, bot: PlannedAccount, roster: Sequence[RosterEntry]) -> Event | None:
        """Store the roster, and return how it has changed. Another order alone is no change."""
        known = {character.guid: character for character in self._facts.all(KnownCharacter, bot.label)}
        listed = {character.guid: character for character in roster}
        if not roster and (lost := tuple(c.name for c in known.values() if not c.deleting)):
            bot.lost_characters = lost
            if bot.desired and bot.desired.visit:
                # They stay on record, so that the login which would replace them warns of it too.
                return None
        outline = attrgetter("guid", "name", "deleting")
        if set(map(outline, known.values())) == set(map(outline, roster)):
            return None
        for guid in known.keys() - listed.keys():
            self._facts.forget(known[guid])
        for guid, character in listed.items():
            level = known[guid].level if guid in known else None
            self._facts.remember(KnownCharacter(bot.label, guid, character.name, character.deleting, level))
        return RosterChanged(
            tuple(roster),
            added=tuple(character.name for guid, character in listed.items() if guid not in known),
            restored=tuple(
                c.name for c in roster if c.guid in known and known[c.guid].deleting and not c.deleting
            ),
            removed=tuple(character.name for guid, character in known.items() if guid not in listed),
        )
