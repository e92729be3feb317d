"""Which parts of a session get which message, command or event. All sessions share one table."""

from functools import cache
from typing import NamedTuple

from farm.runtime.owner import Handler, Part, Scope
from farm.wire.objects import ObjectMessage

Route = list[tuple[int, Handler]]
"""Each handler, with its part's place among the parts."""


class AboutOthers(NamedTuple):
    """Who gets a kind of `ObjectMessage` when it is not about the own character."""

    kind: type[ObjectMessage]
    if_watched: Route
    otherwise: Route


@cache
def routes_of(parts: tuple[type[Part], ...]) -> tuple[dict[type, Route], dict[int, AboutOthers]]:
    """Build each kind's route, with the handlers in the order of the parts.

    The second table has each `ObjectMessage` again, by its opcode. Those are most of what a crowd sends.
    """
    routes: dict[type, Route] = {}
    about_others: dict[int, AboutOthers] = {}
    for place, part in enumerate(parts):
        for kind, handler, scope in part.handlers():
            routes.setdefault(kind, []).append((place, handler))
            if issubclass(kind, ObjectMessage):
                others = about_others.setdefault(kind.code, AboutOthers(kind, [], []))
                others.if_watched.extend([(place, handler)] * (scope >= Scope.WATCHED))
                others.otherwise.extend([(place, handler)] * (scope >= Scope.ANY))
    return routes, about_others
