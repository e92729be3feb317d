"""A game client outside the farm: one session, on a socket and a thread of its own."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from threading import Lock, Thread

from farm.model.commands.verb import Command
from farm.model.events import Event
from farm.runtime.counters import SessionCounters
from farm.runtime.session import Session
from farm.runtime.signals import Finished, Outcome, Signal
from farm.runtime.snapshot import Snapshot
from farm.sim.udp import HOST
from farm.transport.handshake import Credentials

TICK_SECONDS = 0.02

_LARGEST_DATAGRAM = 65535


class Client:
    """Runs one session for any thread to command. `listener` gets every event, on the client's thread."""

    def __init__(
        self, credentials: Credentials, port: int, listener: Callable[[Event | Signal], None]
    ) -> None:
        self.outcomes: dict[int, Outcome] = {}
        """By ticket, once a command has ended."""
        self._session = Session(credentials, SessionCounters())
        self._port = port
        self._listener = listener
        self._tickets = count(1)
        self._lock = Lock()
        self._closing = False
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((HOST, 0))
        self._socket.settimeout(TICK_SECONDS)
        self._thread = Thread(target=self._run, name=f"client of {credentials.login}", daemon=True)
        self._thread.start()

    def snapshot(self) -> Snapshot:
        with self._lock:
            return self._session.snapshot()

    def begin(self, command: Command) -> int:
        """Give a command, and return its ticket."""
        with self._lock:
            ticket, session = next(self._tickets), self._session
            session.execute(command, session.context.generation, time.monotonic(), ticket)
            self._send()
        return ticket

    def close(self) -> None:
        """End the session as a crash does, without telling the server."""
        self._closing = True
        self._thread.join()
        self._socket.close()

    def _run(self) -> None:
        while not self._closing:
            datagram = None
            # Windows reports here that an earlier datagram found no listener.
            with suppress(TimeoutError, ConnectionError):
                datagram = self._socket.recv(_LARGEST_DATAGRAM)
            with self._lock:
                if datagram:
                    self._session.receive(datagram, time.monotonic())
                self._send()
                events = [stamped.event for stamped in self._session.take_events()]
            for event in events:
                if isinstance(event, Finished):
                    self.outcomes[event.ticket] = event.outcome
                self._listener(event)

    def _send(self) -> None:
        now = time.monotonic()
        if self._session.wants_socket:
            self._session.socket_opened(now)
        for data, port in self._session.poll(now):
            self._socket.sendto(data, (HOST, self._port + port))
