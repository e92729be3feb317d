"""Sends messages to the URLs of `[notify]`. A URL is a secret: nothing here repeats one."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import structlog

from farm.notify.message import Message
from farm.notify.outbox import Failure, Outbox, Send, attempt

if TYPE_CHECKING:
    from farm.notify.services import Service


@dataclass(frozen=True)
class Attempt:
    """How one try at one URL went."""

    service: str
    ok: bool
    detail: str


class Notifier:
    """Sends every message to every URL, each from its own queue. Only `close` blocks."""

    def __init__(self, urls: Sequence[str]) -> None:
        log = structlog.get_logger()
        self._outboxes = [
            (_Destination(url), Outbox(log.bind(notify_url=number))) for number, url in enumerate(urls, 1)
        ]

    @property
    def trouble(self) -> tuple[str, ...]:
        """Why messages are not arriving, for each destination where they are not."""
        return tuple(
            f"URL {number} ({destination.name}): {trouble}"
            for number, (destination, outbox) in enumerate(self._outboxes, 1)
            if (trouble := outbox.trouble)
        )

    @property
    def lost(self) -> int:
        """How many messages were given up or displaced, summed over the destinations."""
        return sum(outbox.lost for _, outbox in self._outboxes)

    def send(self, message: Message) -> None:
        for destination, outbox in self._outboxes:
            outbox.put(destination.sender(message))

    def close(self, timeout: float) -> None:
        """Send what is waiting, and return within `timeout` seconds."""
        for _, outbox in self._outboxes:
            outbox.close(timeout)
        for _, outbox in self._outboxes:
            outbox.wait()


def check_url(url: str) -> str | None:
    """Say why a URL is unusable, if it is. It sends nothing, but the first call takes half a second."""
    try:
        _service(url)
    except ValueError as error:
        return str(error)
    return None


def try_each(urls: Sequence[str], message: Message) -> list[Attempt]:
    """Make one attempt at each URL, all at once, and return the results in the URLs' order."""

    def try_one(url: str) -> Attempt:
        destination = _Destination(url)
        failure = attempt(destination.sender(message))
        return Attempt(destination.name, failure is None, failure.reason if failure else "sent")

    with ThreadPoolExecutor() as pool:
        return list(pool.map(try_one, urls))


class _Destination:
    """One URL, which is not read until the first attempt, so that Apprise loads on the sending thread."""

    def __init__(self, url: str) -> None:
        self.name = "unknown service"
        self._url = url

    def sender(self, message: Message) -> Send:
        """Return what sends the message. Called again, that goes on with the part that failed."""
        unsent: deque[tuple[str, str]] = deque()

        def send() -> Failure | None:
            try:
                service = _service(self._url)
            except ValueError as error:
                return Failure(str(error), final=True)
            self.name = service.name
            if not unsent:
                unsent.extend(service.posts(message.title, message.body))
            while unsent:
                if failure := service.post(*unsent[0], message.level):
                    return failure
                unsent.popleft()
            return None

        return send


def _service(url: str) -> "Service":
    from farm.notify.services import Service  # noqa: PLC0415 - a farm that notifies nobody never loads Apprise

    return Service(url)
