"""The operating system's clock and sockets."""

import contextlib
import ipaddress
import selectors
import socket
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from math import inf

from actors.descriptors import raise_limit, refuse_if_spare, refuse_if_unwatchable
from actors.environment import Address
from farm.transport.packet import can_wait

MAX_DATAGRAM = 2048
# A whole flush leaves the server at once, and nothing slows it down.
RECEIVE_BUFFER = 1 << 20

LOOK_INTERVAL = 0.016
HURRIED_LOOK_INTERVAL = 0.003
"""Waking costs more than a packet does, so under load packets and timers gather between two looks."""
TURNS_PER_SECOND = 1000
"""For datagrams that can wait. Most of a tick's cost is fetching the session from memory."""
MAX_BACKLOG = 128
"""A socket that has kept this many has its turn at once."""
_TURNS_AT_A_TIME = 2
"""So that timers and commands get in between."""
_BURST = 0.5
"""Neither rate holds back a farm that has been quieter, until it has used so many seconds' worth."""
_BREATH = 0.00005
"""A system call is too brief for a thread that waits for the interpreter to get it. A sleep is not."""
_ALARM_READ_BYTES = 4096


class SystemClock:
    """The real time."""

    # On Windows, `time.monotonic` moves in steps of 16 ms before Python 3.13.
    now = staticmethod(time.perf_counter)
    unix_time = staticmethod(time.time)


class UdpSocket:
    """A real socket, which `selector` watches while it is open. It is in `hurried` while it is."""

    def __init__(
        self,
        local: Address,
        selector: selectors.BaseSelector,
        hurried: set["UdpSocket"],
        on_readable: Callable[[], None],
    ) -> None:
        self.on_readable = on_readable
        self.backlog: deque[tuple[bytes, Address]] = deque()
        self._selector, self._hurried = selector, hurried
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            refuse_if_spare(self._socket.fileno())
            self._socket.setblocking(False)  # noqa: FBT003
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
            self._socket.bind(local)
            self.port: int = self._socket.getsockname()[1]
            selector.register(self._socket, selectors.EVENT_READ, self)
        except OSError:
            self._socket.close()
            raise

    def send(self, data: bytes, address: Address) -> None:
        try:  # noqa: SIM105 - `suppress` is slow, and this is most of what an idle session does
            self._socket.sendto(data, address)
        except OSError:
            pass

    def receive(self) -> tuple[bytes, Address] | None:
        if not self.backlog:
            self.read()
        return self.backlog.popleft() if self.backlog else None

    def read(self) -> bytes | None:
        """Move one datagram to the backlog, and return it."""
        try:
            received = self._socket.recvfrom(MAX_DATAGRAM)
        except OSError:
            # Nothing to read; or, on Windows, an ICMP error or an oversized datagram. The protocol's
            # own timeouts judge those, and the selector reports the socket again if more is waiting.
            return None
        self.backlog.append(received)
        return received[0]

    def hurry(self, *, on: bool) -> None:
        if on:
            self._hurried.add(self)
        else:
            self._hurried.discard(self)

    def close(self) -> None:
        self.hurry(on=False)
        self.backlog.clear()
        self._selector.unregister(self._socket)
        self._socket.close()


class _Pace:
    """Spaces events out, after a burst that is not held back."""

    def __init__(self) -> None:
        self.next_at = -inf

    def spend(self, now: float, interval: float) -> None:
        self.next_at = min(max(self.next_at, now - _BURST), now) + interval


class SystemNetwork:
    """Real sockets under one selector. With `prompt`, it keeps to neither rate, and so delays nothing.

    Every datagram is read at the next look. One that `can_wait` is kept until its socket's turn.
    """

    def __init__(self, *, prompt: bool = False) -> None:
        raise_limit()
        self._alarm, self._bell = socket.socketpair()
        for end in (self._alarm, self._bell):
            end.setblocking(False)  # noqa: FBT003
        self._selector, self._only_alarm = selectors.DefaultSelector(), selectors.DefaultSelector()
        for selector in (self._selector, self._only_alarm):
            selector.register(self._alarm, selectors.EVENT_READ)
        self._prompt = prompt
        self._looks, self._turns = _Pace(), _Pace()
        self._hurried: set[UdpSocket] = set()
        self._waiting: OrderedDict[UdpSocket, None] = OrderedDict()
        """Those that have kept a datagram, in the order of their turns."""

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
        return UdpSocket((local, port), self._selector, self._hurried, on_readable)

    def wait(self, timeout: float | None) -> None:
        if self._prompt:
            for each in self._select(self._selector, timeout):
                each.on_readable()
            return
        now, waiting = SystemClock.now(), self._waiting
        interval = HURRIED_LOOK_INTERVAL if self._hurried else LOOK_INTERVAL
        if waiting and self._turns.next_at <= now:
            timeout = 0
        elif waiting:
            timeout = interval if timeout is None else min(timeout, interval)
        pause = min(self._looks.next_at - now, interval)
        if pause <= 0:
            self._look(timeout, interval)
        elif timeout != 0:
            self._select(self._only_alarm, pause)
            self._look(0, interval)
        else:
            time.sleep(_BREATH)
        self._give_turns()

    def wake(self) -> None:
        with contextlib.suppress(OSError):
            self._bell.send(b"!")

    def close(self) -> None:
        self._selector.close()
        self._only_alarm.close()
        self._alarm.close()
        self._bell.close()

    def _look(self, timeout: float | None, interval: float) -> None:
        """Read what has arrived. Most sockets have one datagram, and a read that finds none is costly."""
        readable = self._select(self._selector, timeout)
        self._looks.spend(SystemClock.now(), interval)
        if [each for each in readable if self._keep(each)]:
            for each in self._select(self._selector, 0):
                while self._keep(each):
                    pass

    def _keep(self, readable: UdpSocket) -> bool:
        """Read a datagram, and return whether it is kept for the socket's turn. If not, that turn is now."""
        if readable not in self._hurried and len(readable.backlog) < MAX_BACKLOG:
            if (datagram := readable.read()) is None:
                return False
            if can_wait(datagram):
                self._waiting[readable] = None
                return True
        self._waiting.pop(readable, None)
        readable.on_readable()
        return False

    def _give_turns(self) -> None:
        now, waiting = SystemClock.now(), self._waiting
        for _ in range(_TURNS_AT_A_TIME):
            if waiting and self._turns.next_at <= now and (first := waiting.popitem(last=False)[0]).backlog:
                self._turns.spend(now, 1 / TURNS_PER_SECOND)
                first.on_readable()

    def _select(self, selector: selectors.BaseSelector, timeout: float | None) -> list[UdpSocket]:
        ready = selector.select(timeout)
        readable = [key.data for key, _ in ready if key.data]
        if len(readable) < len(ready):
            with contextlib.suppress(OSError):
                self._alarm.recv(_ALARM_READ_BYTES)
        return readable


def _look_up(host: str) -> str | OSError:
    try:
        return socket.gethostbyname(host)
    except OSError as error:
        return error
    except UnicodeError:
        return OSError("not a valid host name")
