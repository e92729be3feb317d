"""A user of a farm that is about to be killed, who keeps note of all that the farm says."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from threading import Event

from farm.control.client import Client, NoFarmError
from farm.control.protocol import RequestError
from farm.control.subscriber import Subscriber
from tests.crashes.crowd import CHOOSING, LENT, SWITCHED

TIMEOUT = 30
CHATTER_INTERVAL = 0.03
LONGEST_PAUSE = 0.3


class Witness:
    """Follows the events, causes a steady stream of them, and gives orders that have to be stored."""

    def __init__(self, state, crowd, desired, rng):
        self.events = []
        self.desired = dict(desired)
        """As last acknowledged."""
        self.unanswered = {}
        """Wishes that were asked for and not acknowledged, so that either outcome is right."""
        self.acknowledged = 0
        self.after_acknowledgement = lambda: None
        self._crowd, self._rng = crowd, rng
        self._over = Event()
        self._threads = ThreadPoolExecutor(3)
        connections = Subscriber(state, connect_timeout=TIMEOUT), *(Client(state, TIMEOUT) for _ in "ab")
        self._work = [
            self._threads.submit(self._until_gone, work, connection)
            for work, connection in zip((self._follow, self._chatter, self._steer), connections, strict=True)
        ]

    def finish(self):
        """Once the farm is dead."""
        self._over.set()
        self._threads.shutdown()
        for work in self._work:
            work.result()

    @staticmethod
    def _until_gone(work, connection):
        with connection, suppress(NoFarmError):
            work(connection)

    def _follow(self, subscriber):
        while True:
            if (event := subscriber.receive())["id"] is not None:
                # It numbers the live feed, and history has no such field.
                del event["sequence"]
                self.events.append(event)

    def _chatter(self, client):
        for turn in count():
            if self._over.wait(CHATTER_INTERVAL):
                return
            with suppress(RequestError):
                options = {"AutoRepeatAttack": bool(turn % 2)}
                client.request("options.set", {"target": "m1..m3", "options": options}, TIMEOUT)

    def _steer(self, client):
        while not self._over.is_set():
            label = self._rng.choice(SWITCHED + LENT + CHOOSING)
            order, arguments, self.unanswered[label] = self._crowd.change(label, self.desired.get(label))
            try:
                (result,) = client.request(order, arguments, TIMEOUT)["results"]
            except RequestError as error:
                result = {"ok": False, "detail": str(error)}
            if not result["ok"]:
                assert result["detail"] == "the farm is stopping", f"{order} {label}: {result['detail']}"
                return
            self.desired[label] = self.unanswered.pop(label)
            self.acknowledged += 1
            self.after_acknowledgement()
            time.sleep(self._rng.uniform(0, LONGEST_PAUSE))
