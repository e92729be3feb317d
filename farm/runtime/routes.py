"""Which parts of a session get which message, command or event. All sessions share one table."""

from functools import cache

from farm.runtime.owner import Handler, Part
from farm.wire.objects import ObjectMessage

Route = list[tuple[int, Handler]]
"""Each handler, with its part's place among the parts."""


@cache
def routes_of(parts: tuple[type[Part], ...]) -> tuple[dict[type, Route], dict[type, Route]]:
    """Build each kind's route, with the handlers in the order of the parts.

    The second table has each `ObjectMessage` again, for when it is not about the own character.
    """
    usual: dict[type, Route] = {}
    of_others: dict[type, Route] = {}
    for place, part in enumerate(parts):
        for kind, handler, own in part.handlers():
            usual.setdefault(kind, []).append((place, handler))
            if issubclass(kind, ObjectMessage):
                of_others.setdefault(kind, []).extend([] if own else [(place, handler)])
    return usual, of_others
