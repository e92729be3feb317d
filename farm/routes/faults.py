"""Finds what is wrong with the routes and loot profiles that a config names."""

from farm.config.duties import hunts_of
from farm.config.model import Config
from farm.config.problems import Findings, Place
from farm.loot.reading import profile_named
from farm.play.duties.leave_academy import BUILT_IN_WAY, fault_in_way_out
from farm.play.errands import fault_in_errand, up_to_vendor
from farm.play.steps import Route, Stop
from farm.routes.folder import RouteFolder

_MOST_ROUTES = 100


def warn_of_faults(config: Config, findings: Findings) -> None:
    """Warn of each that is missing, damaged or stops short. The rest of the farm can run without it."""
    users: dict[str, Place] = {}
    for table, entries in (("fellowships", config.fellowships), ("accounts", config.accounts)):
        for key, entry in entries.items():
            if entry.route:
                users.setdefault(entry.route, findings.at(table, key))
    for hunt, _, place in hunts_of(config, findings):
        if hunt.route:
            users.setdefault(hunt.route, place)
    _check_profiles(config, findings)
    folder = RouteFolder.of(config)
    for name, place in list(users.items())[:_MOST_ROUTES]:
        found = folder.try_load(name)
        if fault := found if isinstance(found, str) else first_stop(found):
            place.at("route").warn(fault)
    ways_out = {each.leave_academy: label for label, each in reversed(list(config.accounts.items()))}
    for way, label in list(ways_out.items())[:_MOST_ROUTES]:
        found = folder.try_load(way) if isinstance(way, str) else BUILT_IN_WAY
        if fault := found if isinstance(found, str) else fault_in_way_out(found):
            findings.at("accounts", label, "leave_academy").warn(fault)
    _check_errands(config, folder, findings)


def _check_errands(config: Config, folder: RouteFolder, findings: Findings) -> None:
    tables = {label: each.restock for label, each in reversed(list(config.accounts.items())) if each.restock}
    errands = {
        (table.route, table.back, table.vendor): label for label, table in tables.items() if table.route
    }
    for (out, back, vendor), label in list(errands.items())[:_MOST_ROUTES]:
        way_out = up_to_vendor(folder.try_load(out), vendor)
        if fault := fault_in_errand(way_out, folder.try_load(back) if back else None):
            findings.at("accounts", label, "restock").warn(fault)


def _check_profiles(config: Config, findings: Findings) -> None:
    looters = {hunt.loot: place for hunt, _, place in reversed(list(hunts_of(config, findings))) if hunt.loot}
    for name, place in list(looters.items())[:_MOST_ROUTES]:
        if isinstance(profile := profile_named(config.path, name), str):
            place.at("loot").warn(profile)


def first_stop(route: Route) -> str | None:
    """Say where the route stops short of its end, if it does."""
    stops = ((number, step) for number, step in enumerate(route.steps, 1) if isinstance(step, Stop))
    return next((f"{route.name} stops at step {number}: {stop.reason}" for number, stop in stops), None)
