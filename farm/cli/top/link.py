"""All of the console's talk with the farm, on threads of its own. The screen only collects the results."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, Self

from farm.cli.top.feed import Feed
from farm.cli.top.map import Surroundings
from farm.cli.views import found_items
from farm.cli.views.status import Status
from farm.control.client import Client, NoFarmError
from farm.control.events import for_display
from farm.control.protocol import RequestError
from farm.control.subscriber import Subscriber
from farm.history.database import HistoryError
from farm.history.items.expression import QueryError
from farm.history.items.search import find_items

POLL_INTERVAL = 0.5
KEYPRESS_TIMEOUT = 30.0
FIND = "items.find"
"""The one order that the farm does not get: the console reads the database itself."""
MOST_FOUND = 50
_CLOSE_TIMEOUT = 1.0


@dataclass(frozen=True)
class Order:
    """A command for one account."""

    command: str
    account: str
    arguments: Mapping[str, str]


class Outcome(NamedTuple):
    """How an order went."""

    order: Order
    ok: bool
    detail: str
    lines: Sequence[str] = ()
    """The items that were asked for."""


class Sighting(NamedTuple):
    """The last status that came, and why it is out of date, if it is."""

    status: Status
    trouble: str | None = None


class Link:
    """While entered, follows whichever farm runs on `state_dir`. Raises `NoFarmError` if none does yet."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        with Client(state_dir) as client:
            self.latest = Sighting(client.request("status"))
        self.mapped: str | None = None
        """The account whose `surroundings` are wanted."""
        self.surroundings: Surroundings | None = None
        self.feed = Feed()
        self.outcomes: SimpleQueue[Outcome] = SimpleQueue()
        self.listening = threading.Event()
        """Set while events arrive."""
        self._orders: SimpleQueue[Order | None] = SimpleQueue()
        self._closing = threading.Event()
        self._failure: Exception | None = None
        # Daemons, so that a farm that has stopped answering cannot keep the user from quitting.
        self._threads = [
            threading.Thread(target=self._guard, args=(work,), name=f"top{work.__name__}", daemon=True)
            for work in (self._poll, self._listen, self._obey, self._survey)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._closing.set()
        self._orders.put(None)
        give_up_at = time.monotonic() + _CLOSE_TIMEOUT
        for thread in self._threads:
            thread.join(max(0, give_up_at - time.monotonic()))

    def send(self, order: Order) -> None:
        """Queue an order. They run one at a time, so that `up` cannot overtake the `down` before it."""
        self._orders.put(order)

    def check(self) -> None:
        """Raise whatever ended one of the threads. Otherwise the screen would freeze and look alive."""
        if self._failure:
            raise self._failure

    def _guard(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # noqa: BLE001
            self._failure = error

    def _poll(self) -> None:
        while not self._closing.is_set():
            try:
                with Client(self._state_dir) as client:
                    while not self._closing.is_set():
                        self.latest = Sighting(client.request("status"))
                        self._closing.wait(POLL_INTERVAL)
            except NoFarmError:
                self.latest = self.latest._replace(trouble="No farm: waiting for one to start")
            except RequestError as error:
                self.latest = self.latest._replace(trouble=f"No status: {error}")
            self._closing.wait(POLL_INTERVAL)

    def _listen(self) -> None:
        while not self._closing.is_set():
            # `_poll` meets the same trouble, and reports it.
            with suppress(NoFarmError, RequestError), Subscriber(self._state_dir) as subscriber:
                self.listening.set()
                while not self._closing.is_set():
                    if event := subscriber.receive(POLL_INTERVAL):
                        self.feed.add(for_display(event))
            self.listening.clear()
            self._closing.wait(POLL_INTERVAL)

    def _survey(self) -> None:
        """Ask apart from `_poll`: this waits for the dispatcher, which the status never does."""
        while not self._closing.wait(POLL_INTERVAL):
            if account := self.mapped:
                self.surroundings = self._result(Order("map", account, {}))

    def _obey(self) -> None:
        for order in iter(self._orders.get, None):
            self.outcomes.put(self._find(order) if order.command == FIND else self._outcome(order))

    def _outcome(self, order: Order) -> Outcome:
        result = self._result(order)
        lines = [
            f"{item['count']:,} {item['name']}: {item['pack'] or 'wielded'}"
            for item in result.get("items", ())
        ]
        return Outcome(order, result["ok"], result["detail"], lines)

    def _find(self, order: Order) -> Outcome:
        try:
            found = find_items(self._state_dir, order.arguments["text"], None, time.time(), MOST_FOUND)
        except (HistoryError, QueryError) as error:
            return Outcome(order, ok=False, detail=str(error))
        totals = found_items.totals(len(found.items), found.matches, found.unappraised)
        return Outcome(order, ok=True, detail=totals, lines=[*map(found_items.line, found.items)])

    def _result(self, order: Order) -> Mapping[str, Any]:
        try:
            with Client(self._state_dir) as client:
                answer = client.request(
                    order.command, {"target": order.account, **order.arguments}, KEYPRESS_TIMEOUT
                )
        except (NoFarmError, RequestError) as error:
            return {"account": order.account, "ok": False, "detail": str(error)}
        [result] = answer["results"]
        return dict(result)
