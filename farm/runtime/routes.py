"""Which parts of a session get which message, command or event. All sessions share one table."""

from functools import cache

from farm.runtime.owner import Handler, Part, Scope
from farm.wire.objects import ObjectMessage

Route = list[tuple[int, Handler]]
"""Each handler, with its part's place among the parts."""


@cache
def routes_of(parts: tuple[type[Part], ...]) -> tuple[dict[type, Route], ...]:
    """Build each kind's route, with the handlers in the order of the parts.

    The second and third tables have each `ObjectMessage` again: for a watched object, and for any other.
    """
    tables: tuple[dict[type, Route], ...] = tuple({} for _ in Scope)
    for place, part in enumerate(parts):
        for kind, handler, scope in part.handlers():
            for about in Scope if issubclass(kind, ObjectMessage) else [Scope.OWN]:
                tables[about].setdefault(kind, []).extend([(place, handler)] if about <= scope else [])
    return tables
