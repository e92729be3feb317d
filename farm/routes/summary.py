"""Sums routes up, as `route list` and `route show` give them."""

from typing import Any

from farm.model.wording import counted
from farm.play.steps import Route, Stop
from farm.routes.folder import RouteFolder
from farm.routes.legs import legs_of
from farm.routes.text import spell_step


def summary_of(route: Route) -> dict[str, Any]:
    """Return the route's figures, as JSON."""
    return {
        "name": route.name,
        "kind": route.kind,
        "verified": route.verified,
        "steps": len(route.steps),
        "stops": sum(isinstance(step, Stop) for step in route.steps),
        "metres": round(_metres(route), 1),
    }


def details_of(route: Route) -> dict[str, Any]:
    """Return the summary, and each step as the file spells it."""
    return summary_of(route) | {"lines": [*map(spell_step, route.steps)]}


def listing_of(folder: RouteFolder) -> dict[str, Any]:
    """Return the summary of each sound route, and what is wrong with each other. Raises `RouteError`."""
    found = folder.load_all()
    return {
        "folder": str(folder.root),
        "routes": [summary_of(each) for each in found if isinstance(each, Route)],
        "problems": [each for each in found if isinstance(each, str)],
    }


def in_words(route: Route) -> str:
    """Describe the route in a line, such as `circular, 212 m in 5 steps, verified`."""
    standing = "verified" if route.verified else "unverified: for outdoors only"
    return f"{route.kind}, {_metres(route):,.0f} m in {counted(len(route.steps), 'step')}, {standing}"


def _metres(route: Route) -> float:
    return sum(leg.metres for leg in legs_of(route))
