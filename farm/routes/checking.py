"""Checks a config's routes and loot profiles. That imports all of play, so only if it has any."""

from farm.config.duties import hunts_of
from farm.config.model import Config
from farm.config.problems import Findings


def check_routes(config: Config, findings: Findings) -> None:
    """Warn of each that is missing, damaged or stops short."""
    if (
        any(each.route for each in config.fellowships.values())
        or any(
            each.route or each.restock or isinstance(each.leave_academy, str)
            for each in config.accounts.values()
        )
        or any(hunts_of(config, findings))
    ):
        from farm.routes.faults import warn_of_faults  # noqa: PLC0415

        warn_of_faults(config, findings)
