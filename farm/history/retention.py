"""Removing old events, a little at a time. Stored facts are never touched."""

from dataclasses import dataclass

from sqlalchemy import Engine, delete, func, select

from farm.history.tables import events

ROUND_INTERVAL = 3600.0
EVENTS_PER_STEP = 500

# A wall clock that jumps ahead makes everything look old, so one round reaches only so far past the oldest
# event. At the shortest `keep_history`, a day, that is still two hours for each hour that passes.
_LONGEST_REACH = 86_400.0
_LARGEST_SHARE = 1 / 12


@dataclass(frozen=True)
class Round:
    """What one round of pruning removes."""

    before: float
    """The events before this Unix time."""
    spared: float
    """The seconds of history that are past their time as well, but are left to later rounds."""


def plan_round(engine: Engine, keep: float, now: float) -> Round | None:
    """The next round, or None if no event is older than `keep` seconds."""
    with engine.connect() as connection:
        oldest = connection.scalar(select(func.min(events.c.time)))
    due = now - keep
    if oldest is None or oldest >= due:
        return None
    before = min(due, oldest + min(_LONGEST_REACH, keep * _LARGEST_SHARE))
    return Round(before, spared=due - before)


def prune_step(engine: Engine, before: float) -> bool:
    """Remove some of the events before that time, oldest first. False once there are no more."""
    oldest = select(events.c.id).where(events.c.time < before).order_by(events.c.time).limit(EVENTS_PER_STEP)
    with engine.begin() as connection:
        return connection.execute(delete(events).where(events.c.id.in_(oldest))).rowcount == EVENTS_PER_STEP
