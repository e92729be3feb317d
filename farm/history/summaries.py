"""Puts a row of history into a few words, for people."""

from contextlib import suppress

from farm.history import queries
from farm.model.events import Event, event_from


def summarize(row: queries.Event) -> str:
    """Return the words of the row's kind, or `key=value` if its data does not fit that kind."""
    with suppress(AttributeError, IndexError, TypeError, ValueError):
        return event_from({"kind": row.kind, "fellowship": row.fellowship, "data": row.data}).summary()
    return Event(data=row.data).summary()
