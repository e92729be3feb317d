"""Closes the states that a killed farm left open. Otherwise history would have it in the world for ever."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sqlalchemy import Engine, func, select

from farm.history.database import explained
from farm.history.queries import Event
from farm.history.tables import events
from farm.model.entry import Entry
from farm.model.events import FellowshipChanged, FellowshipStateChanged, StateChanged
from farm.model.phase import Phase
from farm.model.status import FellowshipPhase, Waiting

CUT_SHORT = "the farm's last run was cut short"

_SUBJECTS = {
    StateChanged.kind: events.c.account,
    FellowshipChanged.kind: events.c.fellowship,
    FellowshipStateChanged.kind: events.c.fellowship,
}
_AT_REST = {Phase.OFFLINE, Waiting.RELEASED, Waiting.FAILED}


def last_words(engine: Engine) -> list[Event]:
    """Each account's and fellowship's latest state, and the latest members. Raises `HistoryError`."""
    with explained(Path(str(engine.url.database))), engine.connect() as connection:
        return [
            Event(*row)
            for kind, subject in _SUBJECTS.items()
            for row in connection.execute(
                select(events).where(
                    events.c.id.in_(
                        select(func.max(events.c.id)).where(events.c.kind == kind).group_by(subject)
                    )
                )
            )
        ]


def closing_entries(latest: Iterable[Event | Entry], time: float) -> Iterator[Entry]:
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


def _closing(last: Event | Entry) -> dict[str, object] | None:
    state, members = last.data.get("to"), last.data.get("members")
    match last.kind:
        case StateChanged.kind if state not in _AT_REST:
            return {"from": state, "to": Phase.OFFLINE.value, "reason": CUT_SHORT}
        case FellowshipStateChanged.kind if state != FellowshipPhase.IDLE:
            return {"from": state, "to": FellowshipPhase.IDLE.value, "reason": CUT_SHORT, "missing": []}
        case FellowshipChanged.kind if members:
            return {**last.data, "leader": None, "members": [], "joined": [], "left": members}
    return None
