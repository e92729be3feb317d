"""The operating system's clock and sockets."""

import contextlib
import ipaddress
import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from actors.descriptors import raise_limit, refuse_if_spare, refuse_if_unwatchable
from actors.environment import Address

MAX_DATAGRAM = 2048
# A whole flush leaves the server at once, and nothing slows it down.
RECEIVE_BUFFER = 1 << 20

WAKES_PER_SECOND = 250
"""Waking costs more than a packet does. Beyond this rate, packets and timers gather between two wakes."""
READS_PER_SECOND = 2500
"""Most of a tick's cost is fetching the session from memory. Beyond this rate, sockets take turns."""
_READS_AT_A_TIME = 5
"""So that timers and commands get in between."""
_BREATH = 0.00005
"""A system call is too brief for a thread that waits for the interpreter to get it. A sleep is not."""
_PROMPT_WAKES, _PROMPT_READS = 100, 64
_ALARM_READ_BYTES = 4096


class SystemClock:
    """The real time."""

    # On Windows, `time.monotonic` moves in steps of 16 ms before Python 3.13.
    now = staticmethod(time.perf_counter)
    unix_time = staticmethod(time.time)


class UdpSocket:
    """A real socket, watched by `selector` while it is open, and by `express` too while it is hurried."""

    def __init__(
        self,
        local: Address,
        selector: selectors.BaseSelector,
        express: selectors.BaseSelector,
        on_readable: Callable[[], None],
    ) -> None:
        self._selector, self._express = selector, express
        self._on_readable = on_readable
        self._hurried = False
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            refuse_if_spare(self._socket.fileno())
            self._socket.setblocking(False)  # noqa: FBT003
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
            self._socket.bind(local)
            self.port: int = self._socket.getsockname()[1]
            selector.register(self._socket, selectors.EVENT_READ, on_readable)
        except OSError:
            self._socket.close()
            raise

    def send(self, data: bytes, address: Address) -> None:
        with contextlib.suppress(OSError):
            self._socket.sendto(data, address)

    def receive(self) -> tuple[bytes, Address] | None:
        try:
            return self._socket.recvfrom(MAX_DATAGRAM)
        except OSError:
            # Nothing to read; or, on Windows, an ICMP error or an oversized datagram. The protocol's
            # own timeouts judge those, and the selector reports the socket again if more is waiting.
            return None

    def hurry(self, *, on: bool) -> None:
        if on and not self._hurried:
            self._express.register(self._socket, selectors.EVENT_READ, self._on_readable)
        elif self._hurried and not on:
            self._express.unregister(self._socket)
        self._hurried = on

    def close(self) -> None:
        self.hurry(on=False)
        self._selector.unregister(self._socket)
        self._socket.close()


class _Allowance:
    """A rate limit: a steady rate, and a burst that is not held to it."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._per_second = per_second
        self._burst = self._left = float(burst)
        self._at = SystemClock.now()

    def has_some(self) -> bool:
        now = SystemClock.now()
        self._at, self._left = now, min(self._burst, self._left + (now - self._at) * self._per_second)
        return self._left >= 1

    def take(self, wanted: int) -> int:
        granted = min(wanted, int(self._left)) if self.has_some() else 0
        self._left -= granted
        return granted


class SystemNetwork:
    """Real sockets under one selector. With `prompt`, it keeps to neither rate, and so delays nothing."""

    def __init__(self, *, prompt: bool = False) -> None:
        raise_limit()
        self._selector = selectors.DefaultSelector()
        self._alarm, self._bell = socket.socketpair()
        for end in (self._alarm, self._bell):
            end.setblocking(False)  # noqa: FBT003
        self._selector.register(self._alarm, selectors.EVENT_READ)
        self._express = selectors.DefaultSelector()
        self._express.register(self._alarm, selectors.EVENT_READ)
        self._prompt = prompt
        self._wakes = _Allowance(WAKES_PER_SECOND, _PROMPT_WAKES)
        self._reads = _Allowance(READS_PER_SECOND, _PROMPT_READS)
        self._readable: deque[Callable[[], None]] = deque()

    def resolve(self, host: str, done: Callable[[str | OSError], None]) -> None:
        try:
            address = str(ipaddress.IPv4Address(host))
        except ValueError:
            # A daemon, since a look-up cannot be interrupted and must not delay the exit.
            threading.Thread(target=lambda: done(_look_up(host)), name="resolver", daemon=True).start()
        else:
            done(address)

    def open(self, server: str, on_readable: Callable[[], None], port: int = 0) -> UdpSocket:
        local = "127.0.0.1" if ipaddress.IPv4Address(server).is_loopback else ""
        # The alarm is among these, and so stands for the new session.
        refuse_if_unwatchable(len(self._selector.get_map()))
        return UdpSocket((local, port), self._selector, self._express, on_readable)

    def wait(self, timeout: float | None) -> None:
        readable = self._readable
        if not self._prompt and self._paused(timeout):
            timeout = 0
        if not readable:
            readable += self._select(self._selector, timeout)
        turns = len(readable) if self._prompt else self._reads.take(min(len(readable), _READS_AT_A_TIME))
        for _ in range(turns):
            readable.popleft()()

    def wake(self) -> None:
        with contextlib.suppress(OSError):
            self._bell.send(b"!")

    def close(self) -> None:
        self._selector.close()
        self._express.close()
        self._alarm.close()
        self._bell.close()

    def _paused(self, timeout: float | None) -> bool:
        """Sleep, deaf to all but hurried sockets, if a rate has been reached. Returns whether it did."""
        if timeout == 0 or (self._reads.has_some() if self._readable else self._wakes.take(1)):
            if self._readable:
                time.sleep(_BREATH)
                self._serve_hurried(0)
            return False
        self._serve_hurried(1 / WAKES_PER_SECOND)
        self._wakes.take(1)
        return True

    def _serve_hurried(self, timeout: float) -> None:
        for on_readable in self._select(self._express, timeout):
            on_readable()

    def _select(
        self, selector: selectors.BaseSelector, timeout: float | None
    ) -> Iterator[Callable[[], None]]:
        for key, _ in selector.select(timeout):
            if key.data:
                yield key.data
            else:
                with contextlib.suppress(OSError):
                    self._alarm.recv(_ALARM_READ_BYTES)


def _look_up(host: str) -> str | OSError:
    try:
        return socket.gethostbyname(host)
    except OSError as error:
        return error
    except UnicodeError:
        return OSError("not a valid host name")
