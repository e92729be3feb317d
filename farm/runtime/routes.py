"""Which parts of a session get which message, command or event. All sessions share one table."""

from functools import cache
from typing import NamedTuple

from farm.runtime.owner import Handler, Part
from farm.wire.objects import ObjectMessage

Route = list[tuple[int, Handler]]
"""Each handler, with its part's place among the parts."""


class Routes(NamedTuple):
    """The handlers of each kind of message, command and event."""

    usual: dict[type, Route]
    of_others: dict[type, Route]
    """For each `ObjectMessage` that has a usual route: the one for when it is about something else."""


@cache
def routes_of(parts: tuple[type[Part], ...]) -> Routes:
    """Build the routes, with the handlers in the order of the parts."""
    routes = Routes({}, {})
    for place, part in enumerate(parts):
        for kind, handler, own in part.handlers():
            routes.usual.setdefault(kind, []).append((place, handler))
            if issubclass(kind, ObjectMessage):
                routes.of_others.setdefault(kind, []).extend([] if own else [(place, handler)])
    return routes
