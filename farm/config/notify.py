"""Reads `[notify]`, and finds its URLs. Each URL is a secret: no message holds one, or any part of one."""

import re
from collections.abc import Mapping
from pathlib import Path

from farm.config.files import UnreadableError, beside, read_text
from farm.config.model import NotifyConfig, NotifySettings
from farm.config.passwords import VARIABLE_NAME, unreadable, warn_if_config_is_open, warn_if_open
from farm.config.problems import Place
from farm.config.schema import NotifyTable
from farm.config.tables import Section, settings_from

MOST_URLS = 20

_SOURCES = ("urls", "urls_env", "urls_file")
# A URL may hold commas of its own, as between a mail's recipients.
_BETWEEN_URLS = re.compile(r",?\s+|,(?=\w+://)")
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")


class _NoUrlsError(Exception):
    """The place that the config names gave no URLs. The text gives the cause and the way out."""


def read_notify(table: Section[NotifyTable]) -> NotifyConfig:
    """Give all that the table says by itself, which is all but the URLs."""
    given = [key for key in _SOURCES if table.gives(key)]
    if len(given) > 1 and not table.refused.issuperset(_SOURCES):
        table.error(f"has both {given[0]} and {given[1]}; keep one")
    elif not given and not table.refused:
        table.error('says nowhere to send to; give urls_env, urls_file or urls = ["..."]')
    return NotifyConfig(
        source=given[0] if len(given) == 1 and given[0] not in table.refused else None,
        **settings_from(NotifySettings, lambda _: table.values),
    )


def find_urls(
    table: Section[NotifyTable], source: str, path: Path, environ: Mapping[str, str]
) -> tuple[str, ...]:
    """Give the URLs from where the key `source` says. If there are none, that is reported."""
    key, values = table.at(source), table.values
    try:
        if values.urls_env:
            urls = _split(_from_environment(values.urls_env, environ))
        elif values.urls_file:
            urls = _split(_from_file(values.urls_file, path, key))
        else:
            urls = [url.strip() for url in values.urls]
            warn_if_config_is_open(path, key, "URLs")
    except _NoUrlsError as error:
        key.error(str(error))
        return ()
    if not 0 < len(urls) <= MOST_URLS:
        key.error(f"gives {len(urls) or 'no'} URLs; give from 1 to {MOST_URLS}")
        return ()
    return tuple(dict.fromkeys(urls))


def _split(text: str) -> list[str]:
    return list(filter(None, _BETWEEN_URLS.split(_COMMENT.sub("", text))))


def _from_environment(name: str, environ: Mapping[str, str]) -> str:
    if name in environ:
        return environ[name]
    if not VARIABLE_NAME.fullmatch(name):
        raise _NoUrlsError('must be the name of an environment variable, such as "FARM_NOTIFY"')
    raise _NoUrlsError(f"the environment variable {name} is not set; set it where the farm is started")


def _from_file(written: str, config: Path, key: Place) -> str:
    if "://" in written:
        raise _NoUrlsError('must be the path of a file; give a URL itself as urls = ["..."]')
    try:
        text = read_text(path := beside(config, written))
    except UnreadableError as error:
        raise _NoUrlsError(unreadable(written, error)) from None
    warn_if_open(path, key, "URLs")
    return text
