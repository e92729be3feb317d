"""Checks before a run that its playing mixes have what they need: their routes, and leave to fight."""

from collections.abc import Callable

from farm.config.model import Config, ServerConfig
from farm.config.problems import dotted
from farm.loadtest.scenario import Role, Scenario
from farm.play.course import Course
from farm.play.duties.leave_academy import fault_in_way_out
from farm.play.steps import Bookmark, Point, Route, Stop
from farm.routes.folder import RouteFolder


def check_ground(scenario: Scenario, own: Config, server: ServerConfig) -> None:
    """Raise `ValueError`, with the flag or key that is at fault."""
    asked = {role for role, weight in scenario.mix.items() if weight}
    if Role.MOVE in asked and scenario.route is None:
        raise ValueError("--mix: move needs --route NAME, a saved route of which to run laps")
    if Role.HUNT in asked and not server.allow_combat:
        key = dotted("servers", server.name, "allow_combat")
        raise ValueError(f"{own.path}: {key}: is false, so no bot can hunt; set it to true")
    routes: list[tuple[str, str | None, list[Role], Callable[[Route], str | None]]] = [
        ("--route", scenario.route, [Role.MOVE], _fault_in_laps),
        ("--hunt-route", scenario.hunt_route, [Role.HUNT], _fault_in_course),
        ("--academy-route", scenario.academy_route, [Role.MOVE, Role.HUNT], fault_in_way_out),
    ]
    for flag, name, users, fault_in in routes:
        if name is None:
            continue
        if asked.isdisjoint(users):
            raise ValueError(f"{flag}: is for the mix {' or '.join(users)}, which --mix does not have")
        found = RouteFolder.of(own).try_load(name)
        if fault := found if isinstance(found, str) else fault_in(found):
            raise ValueError(f"{flag}: {fault}")


def _fault_in_laps(route: Route) -> str | None:
    if route.kind == "once":
        return f"{route.name} is run once, and so has no laps; make its `kind` circular or linear"
    if len({step.position for step in route.steps if isinstance(step, Point)}) <= 1:
        return f"{route.name} goes nowhere; a lap needs two different points"
    return _fault_in_course(route)


def _fault_in_course(route: Route) -> str | None:
    """A lap can also stop where the route does not: on the way back, or from its end to its start."""
    steps = Course.of(route, Bookmark()).way.since(0)
    return next(
        (f"{route.name} stops short: {each.reason}" for each in steps if isinstance(each, Stop)), None
    )
