"""Sends messages to the URLs of `[notify]`. A URL is a secret: nothing here repeats one."""

from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import structlog

from farm.notify.message import Message
from farm.notify.outbox import Failure, Outbox, attempt

if TYPE_CHECKING:
    from farm.notify.services import Service

_LATE = "\nThis message is late: it could not be delivered at first."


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

    @property
    def owed(self) -> dict[int, list[Message]]:
        """The messages of problems and their ends that have yet to arrive, by the number of their URL."""
        owed: dict[int, list[Message]] = {}
        for number, (_, outbox) in enumerate(self._outboxes, 1):
            for send in outbox.unsent:
                if isinstance(send, _Sender) and send.message.level != "info":
                    owed.setdefault(number, []).append(send.message)
        return owed

    def take_over(self, owed: Mapping[int, Sequence[Message]]) -> None:
        """Send what an earlier notifier `owed`, each to the URL that now has its number."""
        for number, (destination, outbox) in enumerate(self._outboxes, 1):
            for message in owed.get(number, ()):
                late = replace(message, body=message.body.removesuffix(_LATE) + _LATE)
                outbox.put(_Sender(destination, late))

    def send(self, message: Message) -> None:
        for destination, outbox in self._outboxes:
            outbox.put(_Sender(destination, message))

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
        failure = attempt(_Sender(destination, message))
        return Attempt(destination.name, failure is None, failure.reason if failure else "sent")

    with ThreadPoolExecutor() as pool:
        return list(pool.map(try_one, urls))


@dataclass
class _Destination:
    """One URL, which is not read until the first attempt, so that Apprise loads on the sending thread."""

    url: str = field(repr=False)
    name: str = "unknown service"


class _Sender:
    """Sends one message to one URL. Called again, it goes on with the part that failed."""

    def __init__(self, destination: _Destination, message: Message) -> None:
        self.message = message
        self._destination = destination
        self._parts: deque[tuple[str, str]] = deque()

    def __call__(self) -> Failure | None:
        try:
            service = _service(self._destination.url)
        except ValueError as error:
            return Failure(str(error), final=True)
        self._destination.name = service.name
        if not self._parts:
            self._parts.extend(service.posts(self.message.title, self.message.body))
        while self._parts:
            if failure := service.post(*self._parts[0], self.message.level):
                return failure
            self._parts.popleft()
        return None


def _service(url: str) -> "Service":
    from farm.notify.services import Service  # noqa: PLC0415 - a farm that notifies nobody never loads Apprise

    return Service(url)
