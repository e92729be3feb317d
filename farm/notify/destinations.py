"""Checks the URLs of `[notify]` as part of loading a config."""

from farm.config.model import Config
from farm.config.problems import Findings


def check_destinations(config: Config, findings: Findings) -> None:
    """Report each URL that is unusable, by its number."""
    if notify := config.notify:
        from farm.notify.delivery import check_url  # noqa: PLC0415 - only a farm that notifies pays for it

        for number, url in enumerate(notify.urls, 1):
            if fault := check_url(url):
                findings.error(f"notify.{notify.source}", f"URL {number}: {fault}")
