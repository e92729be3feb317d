"""Finds the routes and loot profiles that a config names, each with the first place that names it."""

from farm.config.duties import hunts_of
from farm.config.hunting import HuntTable
from farm.config.model import Config
from farm.config.problems import Findings, Place


def check_routes(config: Config, findings: Findings) -> None:
    """Warn of each that is missing, damaged or stops short. The rest of the farm can run without it."""
    hunts = [(hunt, place) for hunt, _, place in hunts_of(config, findings)]
    # Backwards, so that the first place is the one that stays.
    accounts = list(config.accounts.items())[::-1]
    profiles = {hunt.loot: place.at("loot") for hunt, place in reversed(hunts) if hunt.loot}
    ways_out = {
        each.leave_academy: findings.at("accounts", label, "leave_academy")
        for label, each in accounts
        if isinstance(each.leave_academy, str)
    }
    errands = {
        (table.route, table.back, table.vendor): findings.at("accounts", label, "restock")
        for label, each in accounts
        if (table := each.restock) and table.route
    }
    named = profiles, _routes(config, findings, hunts), ways_out, errands
    if any(named):  # reading them imports all of play
        from farm.routes.faults import warn_of_faults  # noqa: PLC0415
        from farm.routes.folder import RouteFolder  # noqa: PLC0415

        warn_of_faults(config.path, RouteFolder.of(config), *named)


def _routes(config: Config, findings: Findings, hunts: list[tuple[HuntTable, Place]]) -> dict[str, Place]:
    places: dict[str, Place] = {}
    for table, entries in (("fellowships", config.fellowships), ("accounts", config.accounts)):
        for key, entry in entries.items():
            if entry.route:
                places.setdefault(entry.route, findings.at(table, key, "route"))
    for hunt, place in hunts:
        if hunt.route:
            places.setdefault(hunt.route, place.at("route"))
    return places
