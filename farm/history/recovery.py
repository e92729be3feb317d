"""What a starting farm reads back: its stored facts, and the states that a killed run left open.

Unless those are closed, history would have an account in the world for ever.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from sqlalchemy import Connection, Engine, func, inspect, select, text

from farm.history.database import DAMAGED, UnusableError, explained
from farm.history.queries import StoredEvent, distinct_values
from farm.history.tables import FACT_TABLES, REVISION, events
from farm.model.entry import Entry
from farm.model.events import FellowshipChanged, FellowshipStateChanged, LastSignOfLife, StateChanged
from farm.model.facts import BehaviourStore, Fact, OpenSession, StoredHold
from farm.model.phase import Phase
from farm.model.status import FellowshipPhase, Waiting

CUT_SHORT = "the farm's last run was cut short"

_SUBJECTS = {
    StateChanged.kind: events.c.account,
    FellowshipChanged.kind: events.c.fellowship,
    FellowshipStateChanged.kind: events.c.fellowship,
}
_AT_REST = {Phase.OFFLINE, Waiting.RELEASED, Waiting.FAILED}


def last_event_id(engine: Engine) -> int:
    """The highest id ever given, even if its event has been pruned. Raises `HistoryError`."""
    query = text("SELECT seq FROM sqlite_sequence WHERE name = :name").bindparams(name=events.name)
    with explained(Path(str(engine.url.database))), engine.connect() as connection:
        return connection.scalar(query) or 0


def load_facts(engine: Engine, kinds: Iterable[type[Fact]] = FACT_TABLES) -> list[Fact]:
    """Every stored fact of these kinds, by type and then by key. Raises `HistoryError`."""
    path = Path(str(engine.url.database))
    with explained(path), engine.connect() as connection:
        if connection.scalar(text("SELECT version_num FROM alembic_version")) != REVISION:
            # A reader upgrades nothing, so a later revision's table may be lacking.
            kinds = [kind for kind in kinds if inspect(connection).has_table(kind.table)]
        facts = [
            fact_type(**row)
            for fact_type in kinds
            for row in connection.execute(
                select(FACT_TABLES[fact_type]).order_by(*FACT_TABLES[fact_type].primary_key)
            ).mappings()
        ]
    for fact in facts:
        if not _is_sound(fact):
            raise UnusableError(f"{path}: in the table {FACT_TABLES[type(fact)].name}, {DAMAGED}")
    return facts


def _is_sound(fact: Fact) -> bool:
    """Whether a fact's values have the right types. SQLite has no checksums, and checks no types."""
    if isinstance(fact, StoredHold) and fact.state not in set(Waiting):
        return False
    if isinstance(fact, BehaviourStore) and not _is_json_object(fact.content):
        return False
    return all(
        isinstance(value := getattr(fact, column.name), column.type.python_type) or value is None
        for column in FACT_TABLES[type(fact)].columns
    )


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (TypeError, ValueError):
        return False


def latest_states(engine: Engine) -> list[StoredEvent]:
    """Each account's and fellowship's latest state, and the latest members. Raises `HistoryError`."""
    latest: list[StoredEvent] = []
    with explained(Path(str(engine.url.database))), engine.connect() as connection:
        for kind, subject in _SUBJECTS.items():
            # One search of an index for each subject. GROUP BY would read every event of the kind.
            each = distinct_values(subject).subquery()
            newest = select(func.max(events.c.id)).where(events.c.kind == kind, subject == each.c.value)
            ids = select(newest.correlate(each).scalar_subquery()).select_from(each)
            rows = connection.execute(select(events).where(events.c.id.in_(ids)))
            latest += (StoredEvent(*row) for row in rows)
    return latest


def last_sign_of_life(connection: Connection, booked_ahead: float) -> float:
    """The latest time at which the last farm is known to have run.

    A quiet farm logs nothing for hours, but it renews its open sessions, `booked_ahead` seconds ahead.
    """
    logged = connection.scalar(select(events.c.time).order_by(events.c.id.desc()).limit(1))
    booked = connection.scalar(select(func.max(FACT_TABLES[OpenSession].c.ours_until)))
    return max(logged or 0.0, (booked or 0.0) - booked_ahead)


def recovery_entries(engine: Engine, time: float, booked_ahead: float) -> list[Entry]:
    """What a new run logs first: when a killed run ended, and the closing entries. Raises `HistoryError`."""
    if not (closing := list(closing_entries(latest_states(engine), time))):
        return []
    with explained(Path(str(engine.url.database))), engine.connect() as connection:
        ended_at = min(time, last_sign_of_life(connection, booked_ahead))
    return [Entry(time=ended_at, kind=LastSignOfLife.kind), *closing]


def closing_entries(latest: Iterable[StoredEvent | Entry], time: float) -> Iterator[Entry]:
    """The entries with which a new run closes the open states. After an orderly stop there are none."""
    for last in latest:
        if data := _closing(last):
            yield Entry(
                time=time,
                kind=last.kind,
                account=last.account,
                generation=last.generation,
                character=last.character,
                fellowship=last.fellowship,
                data=data,
            )


def _closing(last: StoredEvent | Entry) -> dict[str, object] | None:
    state, members = last.data.get("to"), last.data.get("members")
    match last.kind:
        case StateChanged.kind if state not in _AT_REST:
            return {"from": state, "to": Phase.OFFLINE.value, "reason": CUT_SHORT}
        case FellowshipStateChanged.kind if state != FellowshipPhase.IDLE:
            return {"from": state, "to": FellowshipPhase.IDLE.value, "reason": CUT_SHORT, "missing": []}
        case FellowshipChanged.kind if members:
            return {**last.data, "leader": None, "members": [], "joined": [], "left": members}
    return None
