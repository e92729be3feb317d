"""Finds what is wrong with the routes and loot profiles that a config names."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from farm.config.problems import Place
from farm.loot.reading import profile_named
from farm.play.duties.leave_academy import fault_in_way_out
from farm.play.errands import fault_in_errand, up_to_vendor
from farm.play.steps import Route, Stop
from farm.routes.folder import RouteFolder

_MOST_ROUTES = 100


def warn_of_faults(  # noqa: PLR0913, PLR0917
    config_path: Path,
    folder: RouteFolder,
    profiles: Mapping[str, Place],
    routes: Mapping[str, Place],
    ways_out: Mapping[str, Place],
    errands: Mapping[tuple[str, str | None, str], Place],
) -> None:
    """It is not given the config, so it can check nothing that `check_routes` does not look for."""
    for name, place in islice(profiles.items(), _MOST_ROUTES):
        if isinstance(profile := profile_named(config_path, name), str):
            place.warn(profile)
    for places, fault_in in ((routes, first_stop), (ways_out, fault_in_way_out)):
        for name, place in islice(places.items(), _MOST_ROUTES):
            found = folder.try_load(name)
            if fault := found if isinstance(found, str) else fault_in(found):
                place.warn(fault)
    for (out, back, vendor), place in islice(errands.items(), _MOST_ROUTES):
        way_out = up_to_vendor(folder.try_load(out), vendor)
        if fault := fault_in_errand(way_out, folder.try_load(back) if back else None):
            place.warn(fault)


def first_stop(route: Route) -> str | None:
    """Say where the route stops short of its end, if it does."""
    stops = ((number, step) for number, step in enumerate(route.steps, 1) if isinstance(step, Stop))
    return next((f"{route.name} stops at step {number}: {stop.reason}" for number, stop in stops), None)
