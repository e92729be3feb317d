"""Delivers to one destination in order: the queue, the waits and the retries of `[notify]` and `relay`."""

import json
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException
from math import inf
from smtplib import SMTPAuthenticationError, SMTPRecipientsRefused, SMTPResponseException
from threading import Condition, Event, Thread

from structlog.typing import FilteringBoundLogger

MAX_WAITING = 1000
FIRST_BACKOFF = 1.0
LONGEST_BACKOFF = 60.0
GIVE_UP_AFTER = 6 * 3600.0
ORDINARY_WAIT = 30.0
"""A rate limit that asks for no longer a wait than this is not trouble."""

_PERMANENT_SMTP = 500
_ADVICE = {
    HTTPStatus.UNAUTHORIZED: "the token or password is wrong",
    HTTPStatus.FORBIDDEN: "the URL may not post there",
    HTTPStatus.NOT_FOUND: "the URL is wrong, or its webhook was deleted",
    HTTPStatus.GONE: "the channel is archived or gone",
    HTTPStatus.TOO_MANY_REQUESTS: "too many messages",
}
_NETWORK_ERRORS = {
    socket.gaierror: "the host's name was not found",
    ConnectionRefusedError: "the connection was refused",
    TimeoutError: "no answer came in time",
    ssl.SSLCertVerificationError: "the server's certificate is not trusted",
    ssl.SSLError: "no encrypted connection could be made",
}


@dataclass(frozen=True)
class Failure:
    """Why an attempt failed. It quotes no server and no exception, since either may repeat the URL."""

    reason: str
    final: bool = False
    """The same message would fail again."""
    wait: float | None = None
    """The seconds that a rate limit asks for."""


def http_failure(status: int, retry_after: str | None, body: bytes) -> Failure | None:
    """Judge a server's answer. A redirect is a failure."""
    if status < HTTPStatus.MULTIPLE_CHOICES:
        return None
    advice = next((f": {words}" for code, words in _ADVICE.items() if code == status), "")
    reason = f"HTTP status {status}{advice}"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        wait = _asked_wait(retry_after or "", body)
        return Failure(reason, wait=min(wait, GIVE_UP_AFTER) if wait > 0 else None)
    return Failure(
        reason, final=status < HTTPStatus.INTERNAL_SERVER_ERROR and status != HTTPStatus.REQUEST_TIMEOUT
    )


def _asked_wait(retry_after: str, body: bytes) -> float:
    """Read the header, as seconds or a date, or else the JSON of Discord or Telegram. 0 if none tells."""
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        answer = json.loads(body)
        return float(answer.get("parameters", answer)["retry_after"])
    return 0


def error_failure(error: BaseException) -> Failure:
    """Judge an exception by the first in its chain of causes that is known."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, SMTPRecipientsRefused):
            final = all(code >= _PERMANENT_SMTP for code, _ in cause.recipients.values())
            return Failure("the mail server refused the recipient", final)
        if isinstance(cause, SMTPResponseException):
            what = "name or password" if isinstance(cause, SMTPAuthenticationError) else "message"
            code = cause.smtp_code
            return Failure(f"the mail server refused the {what} ({code})", code >= _PERMANENT_SMTP)
        for kind, reason in _NETWORK_ERRORS.items():
            if isinstance(cause, kind):
                return Failure(reason)
        cause = cause.__cause__ or cause.__context__
    passing = isinstance(error, OSError | HTTPException)
    return Failure(f"sending failed with {type(error).__name__}", final=not passing)


Send = Callable[[], Failure | None]
"""Makes one attempt at one message, and may block."""


class Outbox:
    """Sends messages in order on a thread of its own. Any thread may use it, and only `wait` blocks."""

    def __init__(
        self, log: FilteringBoundLogger, on_trouble: Callable[[str | None], object] = lambda _: None
    ) -> None:
        self.trouble: str | None = None
        """Why messages are not arriving. It lasts until one does."""
        self.lost = 0
        self._log = log
        self._on_trouble = on_trouble
        self._waiting: deque[tuple[Send, float]] = deque(maxlen=MAX_WAITING)
        self._sending: Send | None = None
        self._changed = Condition()
        self._closed = Event()
        self._closes_at = inf
        self._thread = Thread(target=self._run, name="outbox", daemon=True)
        self._thread.start()

    @property
    def unsent(self) -> list[Send]:
        """What has neither arrived nor been dropped, with what `close` has left over."""
        with self._changed:
            return [*filter(None, [self._sending]), *(send for send, _ in self._waiting)]

    def put(self, send: Send) -> None:
        """Queue a message. In a full queue it displaces the oldest."""
        with self._changed:
            if len(self._waiting) == MAX_WAITING:
                self._lose(f"{MAX_WAITING} messages are waiting")
            self._waiting.append((send, time.monotonic() + GIVE_UP_AFTER))
            self._changed.notify()

    def close(self, timeout: float) -> None:
        """End the thread once the queue is empty, or at the first failure after `timeout`.

        A backoff is cut short. A rate limit is still waited out, for as long as the process lives.
        """
        with self._changed:
            self._closes_at = time.monotonic() + timeout
            self._closed.set()
            self._changed.notify()

    def wait(self) -> None:
        """After `close`, wait until all is sent or the timeout has passed."""
        self._thread.join(max(0, self._closes_at - time.monotonic()))

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed.is_set())
                if not self._waiting:
                    return
                send, give_up_at = self._waiting.popleft()
                self._sending = send
            failure = self._deliver(send, give_up_at)
            with self._changed:
                if failure is None:
                    self._report(None)
                elif time.monotonic() < self._closes_at:
                    self._lose(failure.reason)
                else:
                    self._lose(failure.reason, 1 + len(self._waiting))
                    return
                self._sending = None

    def _deliver(self, send: Send, give_up_at: float) -> Failure | None:
        backoff = FIRST_BACKOFF
        while failure := attempt(send):
            if failure.wait is None:
                give_up_at = min(give_up_at, self._closes_at)
            if failure.final or time.monotonic() >= give_up_at:
                return failure
            if failure.wait is None or failure.wait > ORDINARY_WAIT:
                self._report(f"{failure.reason}; trying again")
            if failure.wait is not None:
                time.sleep(failure.wait)
            elif self._closed.is_set():
                time.sleep(FIRST_BACKOFF)
            else:
                self._back_off(backoff)
                backoff = min(2 * backoff, LONGEST_BACKOFF)
        return None

    def _back_off(self, seconds: float) -> None:
        self._closed.wait(seconds)

    def _lose(self, reason: str, count: int = 1) -> None:
        self.lost += count
        self._report(f"{reason}; {self.lost} lost so far")

    def _report(self, trouble: str | None) -> None:
        with self._changed:
            if trouble == self.trouble:
                return
            if trouble:
                self._log.warning("cannot deliver", reason=trouble)
            else:
                self._log.info("delivering again")
            self.trouble = trouble
            self._on_trouble(trouble)


def attempt(send: Send) -> Failure | None:
    """Make one attempt, of which an exception is a failure too."""
    try:
        return send()
    except Exception as error:  # noqa: BLE001 - a traceback could show the URL
        return error_failure(error)
