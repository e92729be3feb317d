"""Builds a report from history, whether or not a farm is running."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Select, func, select, true

from farm.history.queries import distinct_values
from farm.history.recovery import CUT_SHORT, last_sign_of_life
from farm.history.tables import events
from farm.model.events import (
    Death,
    Event,
    FellowshipStateChanged,
    ItemsLooted,
    Level,
    MonstersKilled,
    SelectorAssigned,
    SentTellsLeftOut,
    StateChanged,
    Tell,
    TellSent,
    TellsLeftOut,
    XpEarned,
)
from farm.model.names import name_key
from farm.model.phase import PLAYING, Phase
from farm.model.status import FellowshipPhase, Waiting
from farm.planning.logins.ledger import BOOKED_AHEAD
from farm.report.model import CharacterRow, Conversation, FellowshipRow, Gains, Line, Mark, Report, Span

KILLED = "the farm was killed or it crashed"
_UNEXPLAINED = "the connection ended"

_DAY = 86_400
_ONLINE = PLAYING | {Phase.LOGGING_OFF}
_TROUBLED = {Waiting.BACKOFF, Waiting.FAILED}
_GAINS: Mapping[type[Event], Mapping[str, str]] = {
    XpEarned: {"xp": "amount"},
    MonstersKilled: {"kills": "count"},
    ItemsLooted: {"items_looted": "count", "loot_value": "value"},
}
"""For each kind, the fields of `Gains` that it adds to, and the key of its data for each."""


def _data(key: str) -> ColumnElement[Any]:
    """One value of an event's data. SQLite takes it out faster than Python would parse the whole."""
    return func.json_extract(events.c.data, f"$.{key}")


_BEFORE, _STATE = _data("from"), _data("to")
_CHANGE = select(events.c.id, events.c.time, events.c.character, _BEFORE, _STATE, _data("reason"))


def window_from(since: float | None, until: float | None, now: float) -> Span:
    """Complete a report's window. It ends now at the latest, and is a day long unless `since` is given."""
    end = now if until is None else min(until, now)
    return Span(end - _DAY if since is None else since, end)


def build_report(
    engine: Engine, since: float, until: float, *, running: bool, accounts: Iterable[str] = ()
) -> Report:
    """Report on the time from `since` to `until`, which must not lie in the future.

    Unless a farm is `running`, whatever history leaves open has ended with the last farm.
    Each of `accounts` has a row even if it did nothing, and they come first.
    """
    with engine.connect() as connection:
        ended_at = inf if running else last_sign_of_life(connection, BOOKED_AHEAD)
        return _Builder(connection, Span(since, until), ended_at).build(list(accounts))


class _Builder:
    """Reads the events of one window, and on each side of it the change of state that is nearest."""

    def __init__(self, connection: Connection, window: Span, ended_at: float) -> None:
        self._connection = connection
        self._window = window
        self._ended_at = ended_at
        self._rows: dict[str, dict[str | None, CharacterRow]] = {}
        # The sums make SQLite search the index on time, instead of walking every id from one end.
        first = select(func.min(events.c.id + 0)).where(events.c.time >= window.start)
        last = select(func.max(events.c.id + 0)).where(events.c.time.between(*window))
        self._low = connection.scalar(first) or (connection.scalar(select(func.max(events.c.id))) or 0) + 1
        self._high = connection.scalar(last) or self._low - 1

    def build(self, accounts: Sequence[str]) -> Report:
        everyone = dict.fromkeys([*accounts, *self._connection.scalars(distinct_values(events.c.account))])
        for account in everyone:
            self._follow_account(account)
        names = self._connection.scalars(distinct_values(events.c.fellowship)).all()
        fellowships = {row.name: row for row in map(self._follow_fellowship, names) if row.wanted}
        self._count_progress(fellowships)
        conversations = self._conversations()
        characters = [row for each in everyone for row in self._rows_of(each, listed=each in accounts)]
        left_out = self._within([TellsLeftOut, SentTellsLeftOut], _data("count"))
        return Report(
            *self._window,
            characters,
            list(fellowships.values()),
            conversations,
            tells_left_out=sum(n for *_, n in left_out),
            killed=self._by_name(MonstersKilled),
            looted=self._by_name(ItemsLooted),
        )

    def _all(self, query: Select[Any]) -> Sequence[Any]:
        return self._connection.execute(query).all()

    def _of_window(self, kinds: Collection[type[Event]], *values: ColumnElement[Any]) -> Select[Any]:
        """A query for the account, the character and these values of each such event in the window."""
        return select(events.c.account, events.c.character, *values).where(
            events.c.kind.in_([each.kind for each in kinds]),
            events.c.id.between(self._low, self._high),
            (events.c.time + 0).between(*self._window),
        )

    def _within(self, kinds: Collection[type[Event]], *values: ColumnElement[Any]) -> Sequence[Any]:
        return self._all(self._of_window(kinds, *values).order_by(events.c.id))

    def _latest(self, query: Select[Any], up_to: int) -> Sequence[Any]:
        return self._all(query.where(events.c.id <= up_to).order_by(events.c.id.desc()).limit(1))

    def _changes(self, query: Select[Any], start: int, *wanted: ColumnElement[bool]) -> list[Any]:
        """Read the wanted changes from the id `start` to the window's end, and the first change after it."""
        ordered = query.order_by(events.c.id)
        return [
            *self._all(ordered.where(events.c.id.between(start, self._high), *wanted)),
            *self._all(ordered.where(events.c.id > self._high).limit(1)),
        ]

    def _killed_at(self, closing: int, restarted_at: float) -> float:
        """Find when a killed run ended: at its last event, before those with which the next closed it."""
        ((time,),) = self._latest(select(events.c.time).where(events.c.time + 0 != restarted_at), closing)
        return float(time)

    def _row(self, account: str, character: str | None) -> CharacterRow:
        rows = self._rows.setdefault(account, {})
        return rows.get(character) or rows.setdefault(character, CharacterRow(account, character))

    def _clipped(self, start: float, end: float) -> list[Span]:
        span = Span(max(start, self._window.start), min(end, self._window.end))
        return [span] if span.start < span.end else []

    def _covers(self, time: float) -> bool:
        return self._window.start <= time <= self._window.end

    def _follow_account(self, account: str) -> None:
        for character, span, drop in self._stays(account):
            if online := self._clipped(*span):
                self._row(account, character).online += online
            if drop and self._covers(drop.time):
                self._row(account, character).drops.append(drop)

    def _stays(self, account: str) -> Iterator[tuple[str | None, Span, Mark | None]]:
        """Yield each stay in the world that may touch the window: whose, when, and the drop that ended it."""
        query = _states_of(account)
        # Retries and teleports are most of the changes, and neither begins or ends a stay.
        matters = (_BEFORE.in_(_ONLINE) != _STATE.in_(_ONLINE)) | (_STATE == Phase.LOGGING_OFF)
        changes = [*self._latest(query, self._low - 1), *self._changes(query, self._low, matters)]
        entered_at, playing, logoff = None, None, None

        def drop(time: float, cause: str) -> Mark | None:
            # Only a logoff that the server began has a reason.
            return Mark(time, cause) if logoff is None else logoff if logoff.text else None

        for id_, time, character, _, state, reason in changes:
            if entered_at is None and state in _ONLINE:
                entered_at, playing, logoff = time, character, None
            if state == Phase.LOGGING_OFF:
                logoff = logoff or Mark(time, reason or "")
            if entered_at is not None and state not in _ONLINE:
                end, cause = (self._killed_at(id_, time), KILLED) if reason == CUT_SHORT else (time, reason)
                yield playing, Span(entered_at, end), drop(end, cause or _UNEXPLAINED)
                entered_at = None
        if entered_at is not None:
            end = inf if changes[-1].id > self._high else self._ended_at
            yield playing, Span(entered_at, end), drop(end, KILLED)

    def _rows_of(self, account: str, *, listed: bool) -> Iterable[CharacterRow]:
        """Finish an account's rows. If it did nothing, it has one only if it is listed or in trouble."""
        # Between two tries, the latest change has no reason, and the one before it may still hold.
        query = _states_of(account).where(_STATE.not_in([Waiting.QUEUED, Phase.CONNECTING]))
        problem = next(
            (why for *_, state, why in self._latest(query, self._high) if state in _TROUBLED), None
        )
        if account not in self._rows and (listed or problem):
            chosen = select(events.c.character).where(
                events.c.account == account, events.c.kind == SelectorAssigned.kind
            )
            self._row(account, next((name for (name,) in self._latest(chosen, self._high)), None))
        rows = list(self._rows.get(account, {}).values())
        if rows:
            rows[-1].problem = problem
        return rows

    def _follow_fellowship(self, name: str) -> FellowshipRow:
        query = _CHANGE.where(events.c.fellowship == name, events.c.kind == FellowshipStateChanged.kind)
        # Whether it is being repaired or first formed shows only in the state before that.
        settled = self._latest(query.where(_STATE != FellowshipPhase.FORMING), self._low - 1)
        changes = self._changes(query, settled[0].id if settled else 0)
        row, was_whole = FellowshipRow(name), False
        ends = [
            self._killed_at(id_, time) if reason == CUT_SHORT else time
            for id_, time, *_, reason in changes[1:]
        ]
        for (_, time, _, before, state, _), end in zip(changes, [*ends, self._ended_at], strict=False):
            if state == FellowshipPhase.FORMING:
                row.broken += self._clipped(time, end)
                continue
            if state == FellowshipPhase.FORMED:
                row.whole += self._clipped(time, end)
                row.repairs += was_whole and before == FellowshipPhase.FORMING and self._covers(time)
            was_whole = state == FellowshipPhase.FORMED
        return row

    def _count_progress(self, fellowships: Mapping[str, FellowshipRow]) -> None:
        seat = events.c.fellowship
        for account, character, name, time, text in self._within([Death], seat, events.c.time, _data("text")):
            self._row(account, character).deaths.append(Mark(time, text or "died"))
            if name in fellowships:
                fellowships[name].deaths += 1
        for kind, keys in _GAINS.items():
            # These are most of a hunt's events. The concatenation keeps SQLite off the accounts' index.
            query = self._of_window([kind], seat, *(func.sum(_data(key)) for key in keys.values()))
            grouped = query.group_by(events.c.account + "", events.c.character, seat)
            for account, character, name, *sums in self._all(grouped):
                for row in filter(None, (self._row(account, character), fellowships.get(name))):
                    _add(row, dict(zip(keys, sums, strict=True)))
        for account, character, before, level in self._within([Level], _BEFORE, _STATE):
            row = self._row(account, character)
            row.levels, row.level = row.levels + level - before, level

    def _by_name(self, kind: type[Event]) -> dict[str, int]:
        """Add up the `names` of such events, and put the commonest first."""
        names = func.json_each(events.c.data, "$.names").table_valued("key", "value")
        total = func.sum(names.c.value)
        query = self._of_window([kind]).with_only_columns(names.c.key, total).join_from(events, names, true())
        return dict(self._all(query.group_by(names.c.key).order_by(total.desc(), names.c.key)))

    def _conversations(self) -> list[Conversation]:
        """Count the tells to and from players, and gather them by who talked to whom."""
        found: dict[tuple[str, str, str], Conversation] = {}
        values = events.c.time, _data("recipient"), _data("sender"), _data("from_player"), _data("text")
        for account, character, time, to, sender, from_player, text in self._within(
            [Tell, TellSent], *values
        ):
            if to or from_player:
                row, other = self._row(account, character), to or sender
                row.tells_sent += bool(to)
                row.tells += not to
                if (key := (account, character, name_key(other))) not in found:
                    found[key] = Conversation(account, character or account, other)
                found[key].lines.append(Line(time, bool(to), text))
        return sorted(_each_once(found.values()), key=lambda each: each.lines[-1].time)


def _add(gains: Gains, amounts: Mapping[str, int]) -> None:
    for name, amount in amounts.items():
        setattr(gains, name, getattr(gains, name) + amount)


def _states_of(account: str) -> Select[Any]:
    return _CHANGE.where(events.c.account == account, events.c.kind == StateChanged.kind)


def _each_once(conversations: Iterable[Conversation]) -> list[Conversation]:
    """Keep one side of what two of the farm's characters said, if both sides have the same tells."""
    kept: dict[tuple[str, str], list[Conversation]] = {}
    for each in conversations:
        own, other = name_key(each.character), name_key(each.other)
        mirrored = sorted((not line.sent, line.text) for line in each.lines) if (other, own) in kept else None
        if not any(
            sorted(line[1:] for line in side.lines) == mirrored for side in kept.get((other, own), ())
        ):
            kept.setdefault((own, other), []).append(each)
    return [each for sides in kept.values() for each in sides]
