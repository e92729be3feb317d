"""Sends through Apprise, so that text stays text, a failure has a reason and no URL is logged.

Importing this module takes over half a second, and changes `requests` and `logging` as `_watch` says.
"""

import logging
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPStatus
from threading import Lock
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType
from apprise.plugins import url_to_dict
from requests import RequestException, Response
from requests.adapters import HTTPAdapter

from farm.notify.markup import DISCORD_NO_EMBEDS, escape_discord, without_mentions
from farm.notify.outbox import Failure, error_failure, http_failure

LONGEST_TITLE = 100
MOST_PARTS = 10

_TYPES = {"problem": NotifyType.FAILURE, "over": NotifyType.SUCCESS, "info": NotifyType.INFO}
_LIBRARIES = ("apprise", "urllib3", "requests", "requests_oauthlib", "oauthlib")
_DISCORD_HOST = re.compile(r"^https://(?:\w+\.)?discord(?:app)?\.com/api(?:/v\d+)?/")
_SECOND_URL = re.compile(r"\s\w+://")
_EMOJI = re.compile(r":(?=[\w\\+-]+:)")
_SMALLEST_PART = 100
_IGNORED_OPTIONS = ("format", "retry", "optional")
"""With `format` a service would take players' text for markup. The others would hide a failure."""
_ASSET = AppriseAsset(
    app_id="acfarm",
    app_desc="acfarm",
    image_url_mask="",
    image_url_logo="",
    interpret_emojis=False,
    # Apprise then sends on the calling thread. The process's exit would wait for one of its pool.
    async_mode=False,
    service_timeout=0,
)
_CUT = "[cut short]"


@dataclass(frozen=True)
class _Dialect:
    """What one service needs beyond what Apprise does for plain text."""

    escape: Callable[[str], str] = without_mentions
    longest: int | None = None
    """The bytes in one post, where Apprise's own figure is too high."""


_DIALECTS = {
    # Apprise posts plain text to Discord as it is, and without `allowed_mentions`.
    "Discord": _Dialect(lambda text: without_mentions(_EMOJI.sub(r"\\:", escape_discord(text)))),
    # Slack cuts off an attachment's text.
    "Slack": _Dialect(longest=3000),
    # A longer message becomes a file, by ntfy's limit or by Apprise's on the JSON.
    "ntfy": _Dialect(str, longest=2500),
    "E-Mail": _Dialect(str),
}

_failures: ContextVar[list[Failure]] = ContextVar("failures")
"""What has gone wrong in this thread's attempt. Apprise itself says only that it failed."""
_loading = Lock()


class Service:
    """One URL's destination. Raises `ValueError`, which does not quote the URL, if it is unusable."""

    def __init__(self, url: str) -> None:
        if _SECOND_URL.search(url.strip()):
            raise ValueError("it holds more than one URL; give each by itself")
        url, copied = _DISCORD_HOST.subn("https://discord.com/api/", url.strip())
        self._url = url.replace("thread_id=", "thread=") if copied else url
        plugin = self._plugin()
        self.name = str(plugin.service_name)
        if getattr(plugin, "topics", None) == [] and self.name == "ntfy":
            raise ValueError("it names no topic, or one with more than letters, digits, - and _")
        self._dialect = _DIALECTS.get(self.name, _Dialect())
        self._longest = self._dialect.longest or plugin.body_maxlen

    def posts(self, title: str, body: str) -> list[tuple[str, str]]:
        """Escape a message, and split it into titles and bodies that the service accepts."""
        escape = self._dialect.escape
        title = escape(" ".join(_printable(title).split())[:LONGEST_TITLE])
        body = _printable(body).strip()
        if not body:
            return [("", title)]
        room = max(self._longest - len(f"{title} (10/10)\r\n\n{_CUT}".encode()), _SMALLEST_PART)
        parts: list[str] = []
        while body and len(parts) < MOST_PARTS:
            part = _beginning(body, room, escape)
            parts.append(escape(part))
            body = body[len(part) :].strip()
        if body:
            parts[-1] += f"\n{_CUT}"
        if len(parts) == 1:
            return [(title, parts[0])]
        return [(f"{title} ({number}/{len(parts)})", part) for number, part in enumerate(parts, 1)]

    def post(self, title: str, body: str, level: str) -> Failure | None:
        """Make one attempt at one of the `posts`."""
        # A plugin that is used again sleeps between posts by its own rules, Discord's 10 s too long.
        plugin = self._plugin()
        failures: list[Failure] = []
        token = _failures.set(failures)
        try:
            # The plugin's own `notify` would not escape the text for Telegram.
            sent = Apprise(plugin).notify(
                title=title, body=body, notify_type=_TYPES[level], body_format=NotifyFormat.TEXT
            )
        finally:
            _failures.reset(token)
        return None if sent else next(iter(failures), Failure("the service did not accept the message"))

    def _plugin(self) -> NotifyBase:
        with _loading:
            try:
                options = url_to_dict(self._url)  # type: ignore[no-untyped-call]
            except Exception:  # noqa: BLE001 - each plugin parses in its own way
                options = None
            if not options:
                raise ValueError(
                    "it is neither an Apprise URL, such as ntfys://ntfy.sh/TOPIC, "
                    "nor a whole Discord or Slack webhook"
                )
            for name in _IGNORED_OPTIONS:
                options.pop(name, None)
            if options["schema"] == "discord":
                options["flags"] = options.get("flags") or DISCORD_NO_EMBEDS
            plugin = Apprise.instantiate(options, _ASSET)
        if plugin is None:
            raise ValueError(
                f"a part of this {options['schema']}:// URL is missing or wrong, "
                "or the service needs a package that is not installed"
            )
        return plugin


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _beginning(text: str, room: int, escape: Callable[[str], str]) -> str:
    """Return as much of the text as fits in so many bytes once escaped, in whole lines if possible."""
    part = text[:room]
    while (size := len(escape(part).encode())) > room:
        part = part[: len(part) * room // size]
    return part if part == text else part.rpartition("\n")[0] or part


def _note_error(_: logging.LogRecord) -> bool:
    """Drop a line of Apprise's log, but note the network error that its plugin is handling."""
    if isinstance(error := sys.exception(), OSError) and (failures := _failures.get(None)) is not None:
        failures.append(error_failure(error))
    return False


def _watch() -> None:
    """Silence the libraries' logs, which hold URLs, and see the answers that Apprise's plugins get.

    Apprise has no hook for a response, so `requests` is wrapped. Outside `Service.post` it acts as before.
    """
    for name in _LIBRARIES:
        logger = logging.getLogger(name)
        logger.propagate = False
        logger.addHandler(logging.NullHandler())
    logging.getLogger("apprise").addFilter(_note_error)
    logging.getLogger("apprise").setLevel(logging.DEBUG)

    send = HTTPAdapter.send

    def watched(*arguments: Any, **options: Any) -> Response:  # noqa: ANN401
        response = send(*arguments, **options)
        if (failures := _failures.get(None)) is None or response.ok:
            return response
        if failure := http_failure(
            response.status_code, response.headers.get("Retry-After"), response.content
        ):
            failures.append(failure)
        if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            # The outbox does the waiting, and not the plugin.
            raise RequestException
        return response

    HTTPAdapter.send = watched  # type: ignore[method-assign]


_watch()
