"""What the dispatcher is given instead of a real clock and real sockets."""

from collections.abc import Callable
from typing import Protocol

Address = tuple[str, int]


class Clock(Protocol):
    """Two clocks: one for deadlines, and one for people."""

    def now(self) -> float:
        """Seconds that never go back."""

    def unix_time(self) -> float:
        """The wall clock, which may jump."""


class Socket(Protocol):
    """An unconnected UDP socket that never blocks. What it cannot send counts as lost."""

    port: int

    def send(self, data: bytes, address: Address) -> None: ...

    def receive(self) -> tuple[bytes, Address] | None:
        """The next datagram and its source, or None."""

    def hurry(self, *, on: bool) -> None:
        """While this is on, the socket does not wait for its turn under load."""

    def close(self) -> None: ...


class Network(Protocol):
    """Opens sockets and waits for them. Only `wake` may be called off the dispatcher's thread."""

    def resolve(self, host: str, done: Callable[[str | OSError], None]) -> None:
        """Look up an IPv4 address without blocking. `done` may be called on any thread."""

    def open(self, server: str, on_readable: Callable[[], None], port: int = 0) -> Socket:
        """A socket on this local port or else a new one, for talking to that address. Raises `OSError`."""

    def wait(self, timeout: float | None) -> None:
        """Sleep until a socket is readable, `wake` is called or the time is up, and call `on_readable`.

        Under load it may sleep a few milliseconds more or less, though never past a `wake`, and may leave
        a socket for a later call if all that it has received can wait.
        """

    def wake(self) -> None: ...
