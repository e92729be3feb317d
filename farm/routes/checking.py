"""Checks the routes that a config names."""

from farm.config.model import Config
from farm.config.problems import Findings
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


def first_stop(route: Route) -> str | None:
    """Say where the route stops short of its end, if it does."""
    stops = ((number, step) for number, step in enumerate(route.steps, 1) if isinstance(step, Stop))
    return next((f"{route.name} stops at step {number}: {stop.reason}" for number, stop in stops), None)
