"""Saves a recording as a route."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from farm.config.files import UnreadableError
from farm.model.commands.travel import RouteKind
from farm.model.wording import counted
from farm.play.course import JOIN_REACH, can_join
from farm.play.steps import Route
from farm.routes.faults import first_stop
from farm.routes.folder import RouteError, RouteFolder
from farm.routes.legs import first_one_way, legs_of
from farm.routes.recording import Walked
from farm.routes.text import parse_route, spell_step, write_route


class Saved(NamedTuple):
    """A route as its file now reads."""

    route: Route
    file: Path
    warnings: list[str]


def save_walked(walked: Walked, kind: RouteKind, folder: RouteFolder, *, force: bool) -> Saved:
    """Write the route's file. Raises `RouteError` if that fails, or the steps make no route of that kind."""
    if not walked.steps:
        raise RouteError(f"{walked.leader} has not {'moved' if walked.heard else 'been in view'}")
    # A leader that turns on the spot leaves points that differ only in their facing.
    route = Route(walked.name, kind, tuple(next(same) for _, same in groupby(walked.steps, spell_step)))
    if kind == "linear" and first_one_way(route) is not None:
        raise RouteError("a linear route runs backwards too, and this one has a portal, recall or jump")
    closing = next((leg for leg in legs_of(route) if leg.step == 0), None)
    if closing and not can_join(closing.start, closing.end):
        raise RouteError(
            f"a circular route must end within {JOIN_REACH:.0f} m of its start, on the same ground, and "
            f"{walked.leader} is {closing.metres:,.0f} m from there"
        )
    text = write_route(route)
    try:
        route = parse_route(route.name, text)
    except UnreadableError as error:
        raise RouteError(f"the trail makes no route: {error}") from None
    folder.save(route.name, text, force=force)
    cut = f"it was too long, and lacks its first {counted(walked.forgotten, 'step')}"
    warnings = filter(None, [cut if walked.forgotten else None, first_stop(route)])
    return Saved(route, folder.path(route.name), list(warnings))
