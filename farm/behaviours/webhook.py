"""Posts lines to Discord, Slack or anything like them. A webhook's URL is a secret: no error quotes it."""

import json
import re
from html import escape
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from queue import SimpleQueue
from threading import Thread
from urllib.parse import urlsplit

from structlog.typing import FilteringBoundLogger

MAX_WAITING = 100

_CONNECTIONS = {"http": HTTPConnection, "https": HTTPSConnection}
_HEADERS = {"Content-Type": "application/json", "User-Agent": "acfarm"}
_VISIBLE_ASCII = re.compile(r"[!-~]+")
_DISCORD_MARKUP = re.compile(r"[\\*_~`|<>\[\]@#]")
_DISCORD_LIMIT = 2000
_DISCORD_NO_EMBEDS = 4


def check_url(url: str) -> None:
    """Raise `ValueError` unless the URL is one that a webhook can post to."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in _CONNECTIONS and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        usable = False
    if not (usable and _VISIBLE_ASCII.fullmatch(url)):
        raise ValueError("the webhook must be a URL like https://host/path, with no spaces and no login")


def message(line: str) -> dict[str, object]:
    """A post's body, in which nobody is mentioned. Discord reads the first three keys, Slack the rest."""
    return {
        "content": _DISCORD_MARKUP.sub(r"\\\g<0>", line)[:_DISCORD_LIMIT],
        "allowed_mentions": {"parse": []},
        "flags": _DISCORD_NO_EMBEDS,
        "text": escape(line, quote=False),
        "mrkdwn": False,
        "unfurl_links": False,
    }


class Webhook:
    """Posts in order on a thread of its own, so that a slow server holds nothing else up."""

    def __init__(self, url: str, timeout: float, log: FilteringBoundLogger) -> None:
        self._url = urlsplit(url)
        self._timeout = timeout
        self._log = log
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        Thread(target=self._run, name="webhook", daemon=True).start()

    def post(self, line: str) -> None:
        if self._lines.qsize() < MAX_WAITING:
            self._lines.put(line)
        else:
            self._log.warning("the webhook missed a line", reason=f"{MAX_WAITING} lines are waiting")

    def close(self) -> None:
        """End the thread. The waiting lines still go out, unless the process ends first."""
        self._lines.put(None)

    def _run(self) -> None:
        for line in iter(self._lines.get, None):
            if failure := self._send(line):
                self._log.warning("the webhook missed a line", reason=failure)

    def _send(self, line: str) -> str | None:
        """Post a line, and return why that failed, if it did. A redirect is a failure."""
        url = self._url
        target = (url.path or "/") + (url.query and f"?{url.query}")
        connection = _CONNECTIONS[url.scheme](url.netloc, timeout=self._timeout)
        try:
            connection.request("POST", target, json.dumps(message(line)), _HEADERS)
            status = connection.getresponse().status
        except (OSError, HTTPException, UnicodeError) as error:
            return type(error).__name__
        finally:
            connection.close()
        return None if status < HTTPStatus.MULTIPLE_CHOICES else f"HTTP status {status}"
