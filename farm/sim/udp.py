"""The practice server on two UDP sockets of this machine."""

import selectors
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from threading import RLock, Thread
from typing import Self, TypeVar

from farm.sim.link import NO_FAULTS, Faults, Link
from farm.sim.net.outbound import Address, Outgoing
from farm.sim.server import Server
from farm.sim.settings import DEFAULT_SETTINGS, Settings

T = TypeVar("T")

HOST = "127.0.0.1"
MAX_PORT = 65534
"""The port above it is needed too."""

_PAIR_ATTEMPTS = 100
_SOCKET_BUFFER = 4 * 1024 * 1024
_LARGEST_DATAGRAM = 65535
_READS_PER_TURN = 256
_LONGEST_WAIT = 0.5
"""On Windows a signal does not interrupt `select`."""


class PortError(OSError):
    """The server cannot have its two ports. The text says why."""


class PracticeServer:
    """Runs a server on `port` and the one above it, which it takes at once; port 0 finds a free pair.

    As a context manager it serves on a thread of its own. `faults` apply to both directions.
    """

    def __init__(
        self,
        server: Server | Settings = DEFAULT_SETTINGS,
        *,
        port: int = 0,
        faults: Faults = NO_FAULTS,
        seed: int = 0,
    ) -> None:
        self._server = server if isinstance(server, Server) else Server(server, seed=seed, epoch=time.time())
        self._inbound: Link[tuple[bytes, Address, int]] = Link(faults, 2 * seed)
        self._outbound: Link[Outgoing] = Link(faults, 2 * seed + 1)
        self._sockets = _bind_pair(port) if port else _bind_free_pair()
        self.port: int = self._sockets[0].getsockname()[1]
        self._bell, self._bell_pull = socket.socketpair()
        for each in (*self._sockets, self._bell, self._bell_pull):
            each.setblocking(False)  # noqa: FBT003
        self._origin = time.monotonic() - self._server.now
        self._lock = RLock()
        self._stopping = False
        self._thread = Thread(target=self.serve_forever, name="practice server", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join()

    def call(self, function: Callable[[Server], T]) -> T:
        """Run `function` on the server, from any thread, while nothing else touches it."""
        with self._lock:
            if not self._stopping:
                self._exchange()
            try:
                return function(self._server)
            finally:
                self._ring()

    def set_faults(self, faults: Faults) -> None:
        """Use other faults from now on, from any thread. Datagrams that are under way keep their fate."""
        with self._lock:
            self._inbound.faults = self._outbound.faults = faults

    def serve_forever(self) -> None:
        """Serve until `stop`, then close the sockets. Like a crash, that tells no client."""
        with ExitStack() as stack:
            selector = stack.enter_context(selectors.DefaultSelector())
            stack.enter_context(self._bell_pull)
            for each in (*self._sockets, self._bell):
                selector.register(stack.enter_context(each), selectors.EVENT_READ)
            while not self._stopping:
                with self._lock:
                    self._read()
                    self._exchange()
                    wait = self._seconds_to_wait()
                selector.select(wait)

    def stop(self) -> None:
        """End `serve_forever`, from any thread or from a signal handler."""
        self._stopping = True
        self._ring()

    def _now(self) -> float:
        return time.monotonic() - self._origin

    def _ring(self) -> None:
        with suppress(OSError):  # ringing already, or closed
            self._bell_pull.send(b"\0")

    def _read(self) -> None:
        with suppress(BlockingIOError):
            self._bell.recv(_LARGEST_DATAGRAM)
        now = self._now()
        for port, listener in enumerate(self._sockets):
            for _ in range(_READS_PER_TURN):
                try:
                    datagram, source = listener.recvfrom(_LARGEST_DATAGRAM)
                except BlockingIOError:
                    break
                except ConnectionError:  # Windows reports here that an earlier datagram found no listener
                    continue
                self._inbound.put((datagram, source, port), now)

    def _exchange(self) -> None:
        now = self._now()
        for datagram, source, port in self._inbound.take(now):
            self._server.receive(datagram, source, port, now)
        for outgoing in self._server.poll(now):
            self._outbound.put(outgoing, now)
        for data, destination, port in self._outbound.take(now):
            with suppress(OSError):  # to the client, one more lost datagram
                self._sockets[port].sendto(data, destination)

    def _seconds_to_wait(self) -> float:
        now = self._now()
        deadlines = (self._server.deadline, self._inbound.deadline, self._outbound.deadline)
        return max(0.0, min([_LONGEST_WAIT, *(each - now for each in deadlines if each is not None)]))


def _bind(port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.bind((HOST, port))
    except OSError as error:
        listener.close()
        raise PortError(f"cannot listen on UDP port {port} of {HOST}: {error.strerror}") from None
    with suppress(OSError):  # macOS refuses a size that Linux would only cap
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BUFFER)
    return listener


def _bind_pair(port: int) -> tuple[socket.socket, socket.socket]:
    with ExitStack() as on_failure:
        first = on_failure.enter_context(_bind(port))
        port = first.getsockname()[1]
        if port > MAX_PORT:
            raise PortError(f"there is no port above {port}")
        second = _bind(port + 1)
        on_failure.pop_all()
    return first, second


def _bind_free_pair() -> tuple[socket.socket, socket.socket]:
    for _ in range(_PAIR_ATTEMPTS - 1):
        with suppress(PortError):
            return _bind_pair(0)
    return _bind_pair(0)
