"""Checks the routes that a config names."""

from farm.config.model import Config
from farm.config.problems import Findings
from farm.play.duties.leave_academy import BUILT_IN_WAY, fault_in_way_out
from farm.play.steps import Route, Stop
from farm.routes.folder import RouteFolder

_MOST_ROUTES = 100


def check_routes(config: Config, findings: Findings) -> None:
    """Warn of each that is missing, damaged or stops short. The rest of the farm can run without it."""
    users: dict[str, tuple[str, str]] = {}
    for table, entries in (("fellowships", config.fellowships), ("accounts", config.accounts)):
        for key, entry in entries.items():
            if entry.route:
                users.setdefault(entry.route, (table, key))
    folder = RouteFolder.of(config)
    for name, place in list(users.items())[:_MOST_ROUTES]:
        found = folder.try_load(name)
        if fault := found if isinstance(found, str) else first_stop(found):
            findings.at(*place, "route").warn(fault)
    ways_out = {each.leave_academy: label for label, each in reversed(list(config.accounts.items()))}
    for way, label in list(ways_out.items())[:_MOST_ROUTES]:
        found = folder.try_load(way) if isinstance(way, str) else BUILT_IN_WAY
        if fault := found if isinstance(found, str) else fault_in_way_out(found):
            findings.at("accounts", label, "leave_academy").warn(fault)


def first_stop(route: Route) -> str | None:
    """Say where the route stops short of its end, if it does."""
    stops = ((number, step) for number, step in enumerate(route.steps, 1) if isinstance(step, Stop))
    return next((f"{route.name} stops at step {number}: {stop.reason}" for number, stop in stops), None)
