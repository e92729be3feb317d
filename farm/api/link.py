"""The way from a `Bot` to its farm: over ZeroMQ for a script, within the process for a behaviour."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import inf
from typing import Any, Protocol

from farm.api.errors import FarmError, NotRunningError, UsageError
from farm.api.results import Result, Results
from farm.control.client import ORDER_TIMEOUT, NoFarmError
from farm.control.protocol import BAD_REQUEST, RequestError
from farm.model.events import KINDS, Event


class Link(Protocol):
    """Carries a `Bot`'s requests and events. Both methods raise `FarmError`."""

    def request(self, command: str, arguments: Mapping[str, object], timeout: float) -> Mapping[str, Any]:
        """Return the result of a control command."""

    def take(self, wanted: Callable[[Event], object], timeout: float | None) -> Event | None:
        """Take the oldest such event that has not been handed out, or None once the time is up."""


def order(link: Link, command: str, arguments: Mapping[str, object], extra_time: float = 0) -> Results:
    """Give an order, and wait for every account's outcome."""
    answer = link.request(command, arguments, ORDER_TIMEOUT + extra_time)
    return Results(_result(**each) for each in answer["results"])


def _result(*, account: str | None, ok: bool, detail: str, **data: object) -> Result:
    return Result(account=account, ok=ok, detail=detail, data=data)


def kind_of(kind: str | type[Event]) -> str:
    """Return the name of a kind that is given by its name or its class. Raises `UsageError`."""
    for name, cls in KINDS.items():
        if kind in (name, cls):
            return name
    raise UsageError(f"unknown kind of event {kind!r}; the kinds are {', '.join(sorted(KINDS))}")


def deadline_after(timeout: float | None) -> float:
    """Return when a timeout ends, on the monotonic clock. One of None never does."""
    return inf if timeout is None else time.monotonic() + timeout


@contextmanager
def public_errors() -> Iterator[None]:
    """Turn the control protocol's errors into the API's."""
    try:
        yield
    except NoFarmError as error:
        raise NotRunningError(str(error)) from None
    except RequestError as error:
        raise (UsageError if error.code == BAD_REQUEST else FarmError)(str(error)) from None
