"""The operating system's clock and sockets."""

import contextlib
import ipaddress
import selectors
import socket
import threading
import time
from collections.abc import Callable

from actors.descriptors import raise_limit, refuse_if_spare
from actors.environment import Address

MAX_DATAGRAM = 2048
# A whole flush leaves the server at once, and nothing slows it down.
RECEIVE_BUFFER = 1 << 20
WAKE_INTERVAL = 0.004
"""Waking costs more than a packet does. Under load, packets and timers gather for this long."""
PROMPT_WAKES = 100
"""So many in a row are not delayed, which keeps a farm with little traffic as quick as it can be."""


class SystemClock:
    """The real time."""

    # On Windows, `time.monotonic` moves in steps of 16 ms before Python 3.13.
    now = staticmethod(time.perf_counter)
    unix_time = staticmethod(time.time)


class UdpSocket:
    """A real socket, watched by the network's selector for as long as it is open."""

    def __init__(self, local: str, selector: selectors.BaseSelector, on_readable: Callable[[], None]) -> None:
        self._selector = selector
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            refuse_if_spare(self._socket.fileno())
            self._socket.setblocking(False)  # noqa: FBT003
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
            self._socket.bind((local, 0))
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

    def close(self) -> None:
        self._selector.unregister(self._socket)
        self._socket.close()


class SystemNetwork:
    """Real sockets under one selector."""

    def __init__(self) -> None:
        raise_limit()
        self._selector = selectors.DefaultSelector()
        self._alarm, self._bell = socket.socketpair()
        for end in (self._alarm, self._bell):
            end.setblocking(False)  # noqa: FBT003
        self._selector.register(self._alarm, selectors.EVENT_READ, self._silence_alarm)
        self._alarm_alone = selectors.DefaultSelector()
        self._alarm_alone.register(self._alarm, selectors.EVENT_READ)
        self._paid_until = 0.0

    def resolve(self, host: str, done: Callable[[str | OSError], None]) -> None:
        try:
            address = str(ipaddress.IPv4Address(host))
        except ValueError:
            # A daemon, since a look-up cannot be interrupted and must not delay the exit.
            threading.Thread(target=lambda: done(_look_up(host)), name="resolver", daemon=True).start()
        else:
            done(address)

    def open(self, server: str, on_readable: Callable[[], None]) -> UdpSocket:
        local = "127.0.0.1" if ipaddress.IPv4Address(server).is_loopback else ""
        return UdpSocket(local, self._selector, on_readable)

    def wait(self, timeout: float | None) -> None:
        if timeout != 0 and (pause := self._pause()) > 0:
            self._alarm_alone.select(pause)
            timeout = 0
        for key, _ in self._selector.select(timeout):
            key.data()

    def wake(self) -> None:
        with contextlib.suppress(OSError):
            self._bell.send(b"!")

    def close(self) -> None:
        self._selector.close()
        self._alarm_alone.close()
        self._alarm.close()
        self._bell.close()

    def _pause(self) -> float:
        now, allowance = SystemClock.now(), PROMPT_WAKES * WAKE_INTERVAL
        self._paid_until = min(max(self._paid_until, now), now + allowance) + WAKE_INTERVAL
        return self._paid_until - allowance - now

    def _silence_alarm(self) -> None:
        with contextlib.suppress(OSError):
            self._alarm.recv(4096)


def _look_up(host: str) -> str | OSError:
    try:
        return socket.gethostbyname(host)
    except OSError as error:
        return error
    except UnicodeError:
        return OSError("not a valid host name")
