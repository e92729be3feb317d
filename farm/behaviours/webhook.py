"""Posts lines to Discord, Slack or anything like them. A webhook's URL is a secret: no error quotes it."""

import json
import re
from contextlib import closing
from html import escape
from http import HTTPStatus
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

from farm.notify.markup import DISCORD_NO_EMBEDS, escape_discord
from farm.notify.outbox import Failure, http_failure

_CONNECTIONS = {"http": HTTPConnection, "https": HTTPSConnection}
_HEADERS = {"Content-Type": "application/json", "User-Agent": "acfarm"}
_VISIBLE_ASCII = re.compile(r"[!-~]+")
_DISCORD_LIMIT = 2000
_LONGEST_ANSWER = 4096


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
        "content": escape_discord(line)[:_DISCORD_LIMIT],
        "allowed_mentions": {"parse": []},
        "flags": DISCORD_NO_EMBEDS,
        "text": escape(line, quote=False),
        "mrkdwn": False,
        "unfurl_links": False,
    }


def post(url: str, line: str, timeout: float) -> Failure | None:
    """Make one attempt to post a line."""
    parts = urlsplit(url)
    target = (parts.path or "/") + (parts.query and f"?{parts.query}")
    with closing(_CONNECTIONS[parts.scheme](parts.netloc, timeout=timeout)) as connection:
        connection.request("POST", target, json.dumps(message(line)), _HEADERS)
        response = connection.getresponse()
        limited = response.status == HTTPStatus.TOO_MANY_REQUESTS
        body = response.read(_LONGEST_ANSWER) if limited else b""
        return http_failure(response.status, response.getheader("Retry-After"), body)
